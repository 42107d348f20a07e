"""The client's side of the pipe: starting, hearing and ending worker processes."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core.errors import DanceError
from .errors import KernelFailure, UnreadableSound

POLL_SECONDS = 0.1
STOPPED = "The song analysis stopped before it had finished; try again."

_ERRORS = {error.__name__: error for error in (DanceError, KernelFailure, UnreadableSound)}
_KILLED = (-9, -15, 1)
"""Exit statuses after SIGKILL, after SIGTERM, and after a kill on Windows."""
_running: set["Worker"] = set()


class Worker:
    """A process that does one job. `worker.py` describes the messages."""

    def __init__(self, job: dict[str, Any], kernels: Path, content: bytes = b"") -> None:
        self.stage = "decode"
        self.killed = False
        """Whether `stop_all` ended it."""
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("launch.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=_environment(kernels),
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise DanceError(f"The song analysis could not start Python: {error.strerror}.") from error
        _running.add(self)
        request = json.dumps({**job, "size": len(content)}).encode() + b"\n"
        threading.Thread(target=self._converse, args=(request, content), daemon=True).start()

    @property
    def running(self) -> bool:
        """Whether the process is still there."""
        return self._process.poll() is None

    def result(self, waiting: Callable[[str], None]) -> dict[str, Any]:
        """Wait for the job, telling `waiting` its stage at each poll. The process is gone afterwards in any case."""
        try:
            while True:
                waiting(self.stage)
                try:
                    line = self._replies.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                if not line.endswith(b"\n"):
                    crashed = self._process.returncode not in _KILLED
                    raise (KernelFailure if crashed and self.stage == "load" else DanceError)(STOPPED)
                reply = json.loads(line)
                if "error" in reply:
                    raise _ERRORS[reply["kind"]](reply["error"])
                if "result" in reply:
                    return dict(reply["result"])
                self.stage = reply["stage"]
        finally:
            self.stop()

    def stop(self) -> None:
        """Kill the process and reap it."""
        self._process.kill()
        self._process.wait()
        _running.discard(self)

    def _converse(self, request: bytes, content: bytes) -> None:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        # `requests` stays open to the end, since the worker takes its closing for the parent's death.
        with contextlib.suppress(OSError), requests, replies:
            requests.write(request)
            requests.write(content)
            requests.flush()
            for line in replies:
                if line.startswith(b"{"):  # a site's start-up script may print before the worker takes the pipe
                    self._replies.put(line)
        self.stop()
        self._replies.put(b"")


def stop_all() -> None:
    """Kill and reap every worker."""
    for worker in _running.copy():
        worker.killed = True
        worker.stop()


def _environment(kernels: Path) -> dict[str, str]:
    # Without bytecode librosa takes many seconds to load each time, and without the JIT it crashes.
    dropped = {"PYTHONDONTWRITEBYTECODE", "NUMBA_DISABLE_JIT"}
    if sys.flags.ignore_environment:  # Blender ignores a PYTHONHOME meant for another Python; so must its worker
        dropped.add("PYTHONHOME")
    return {
        **{name: value for name, value in os.environ.items() if name not in dropped},
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry),
        "NUMBA_CACHE_DIR": str(kernels),
        "NUMBA_OPT": "0",  # the kernels compile on import, and the analysis spends no time in them
    }
