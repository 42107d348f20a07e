"""Sound in, a core `Song` out. `client` is the way in; librosa and soundfile load only in its worker process."""
