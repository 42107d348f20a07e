"""The generated song and practice moves."""
