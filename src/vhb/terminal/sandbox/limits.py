"""The limits on a sandbox, and the watch that is kept on them from outside.

Control groups need rights that most users lack, and the kernel's own limit on processes spares root. So the sandbox's
processes and files are counted many times a second, and it is ended once it is over a limit.
"""

import contextlib
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from vhb.terminal.sandbox.layers import walk

MEGABYTE = 2**20
# Counting files takes at most a tenth of the time, however many there are.
_SECONDS_BETWEEN_WALKS, _PAUSE_FOR_A_WALK = 0.25, 10
_BLOCK = 512
_COUNT = re.compile(rb"^(RssAnon|RssShmem|Threads):\s*(\d+)", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """For all of a sandbox's processes together. Sizes are in bytes."""

    memory: int = 2048 * MEGABYTE
    processes: int = 512
    """Threads count too."""
    output: int = 16 * MEGABYTE
    disk: int = 2048 * MEGABYTE


class Meter:
    def __init__(self, limits: Limits, first_process: int, written: Path) -> None:
        self._limits, self._written = limits, written
        self._proc = Path(f"/proc/{first_process}/root/proc")
        self._next_walk = time.monotonic() + _SECONDS_BETWEEN_WALKS

    def processes(self) -> list[tuple[int, int]]:
        """The threads and the memory of each living process but the first, which is the sandbox's own."""
        found = []
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # The sandbox has ended.
            for name in os.listdir(self._proc):  # noqa: PTH208
                if name.isdigit() and name != "1":
                    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                        counts = dict(_COUNT.findall((self._proc / name / "status").read_bytes()))
                        if b"RssAnon" in counts:  # One that has ended has no memory.
                            kilobytes = int(counts[b"RssAnon"]) + int(counts[b"RssShmem"])
                            found.append((int(counts[b"Threads"]), kilobytes * 1024))
        return found

    def excess(self, printed: int) -> str:
        """The limit that is exceeded, in words. Empty if none is."""
        limits, processes = self._limits, self.processes()
        if sum(threads for threads, _ in processes) > limits.processes:
            return f"it started more than {limits.processes} processes"
        if sum(memory for _, memory in processes) > limits.memory:
            return f"it used more than {limits.memory // MEGABYTE:,} MB of memory"
        if printed > limits.output:
            return f"it printed more than {limits.output // MEGABYTE:,} MB"
        if (started := time.monotonic()) > self._next_walk:
            size = sum(status.st_blocks * _BLOCK for _, status in walk(self._written))
            pause = _PAUSE_FOR_A_WALK * (time.monotonic() - started)
            self._next_walk = started + max(_SECONDS_BETWEEN_WALKS, pause)
            if size > limits.disk:
                return f"it wrote more than {limits.disk // MEGABYTE:,} MB"
        return ""
