"""Whether a process is still working. Only Linux shows that, so elsewhere every process seems at rest."""

import os
from contextlib import suppress

_RUNNING_OR_ON_DISK = (b"R", b"D")
_MOST_BYTES = 4096


def is_working(pid: int) -> bool:
    """Whether a thread of this process, or of one that it started, is running or is waiting to run."""
    threads = []
    with suppress(OSError):
        threads = os.listdir(f"/proc/{pid}/task")  # noqa: PTH208  This runs after every call, and Path is slow.
    return any(
        _read(f"/proc/{pid}/task/{thread}/stat").rpartition(b") ")[2][:1] in _RUNNING_OR_ON_DISK
        or any(is_working(int(child)) for child in _read(f"/proc/{pid}/task/{thread}/children").split())
        for thread in threads
    )


def _read(path: str) -> bytes:
    with suppress(OSError):  # The thread has ended.
        file = os.open(path, os.O_RDONLY)
        try:
            return os.read(file, _MOST_BYTES)
        finally:
            os.close(file)
    return b""
