"""One start of a server, as the operating system sees it: its processes, its output and its end."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from vhb.systems import keeper
from vhb.systems.activity import is_working

_LINES_SHOWN = 20
_BYTES_SHOWN = 4000
_LONGEST_LOG = 1_000_000
_POLL_SECONDS = 0.005
_SECONDS_TO_STOP = 2


class Server:
    """Someone else runs `kept(words)` in a new session, with `log` for its output."""

    def __init__(self, scratch: Path) -> None:
        self._report, self._log_path = scratch / "keeper.txt", scratch / "server.log"
        for file in (self._report, self._log_path):
            file.unlink(missing_ok=True)  # An earlier server may still have it open.
            file.touch()
        self.log = self._log_path.open("a", buffering=1, encoding="utf-8", errors="replace")
        self._group = 0

    def kept(self, words: list[str]) -> list[str]:
        return [sys.executable, "-I", "-S", keeper.__file__, str(os.getpid()), str(self._report), *words]

    @property
    def group(self) -> int:
        """0 until the keeper has started."""
        self._group = self._group or int(self._report.read_text().partition("\n")[0] or 0)
        return self._group

    def is_working(self) -> bool:
        return is_working(self.group)

    def ending(self, patience: float = 0) -> str:
        """How it ended, such as `exit code 1`. Empty if it is still running after `patience` seconds."""
        deadline = time.monotonic() + patience
        while (
            not (said := self._report.read_text().partition("\n")[2].strip()) and time.monotonic() < deadline
        ):
            time.sleep(_POLL_SECONDS)
        return said

    def last_lines(self) -> str:
        with self._log_path.open("rb") as file:
            start = file.seek(max(0, self._log_path.stat().st_size - _BYTES_SHOWN))
            # Half a line may be half a password, which no mask would know.
            lines = file.read().decode(errors="replace").strip("\r\n").splitlines()[bool(start) :]
        shown = "".join(f"\n    {line}" for line in lines[-_LINES_SHOWN:])
        return f"Its last lines of output:{shown}" if shown else "It printed nothing."

    def trim_log(self) -> None:
        if os.fstat(self.log.fileno()).st_size > _LONGEST_LOG:
            self.log.truncate(0)

    def stop(self) -> None:
        """Ask first, so that a launcher can end what it started outside the group, such as a container."""
        if self.group and not self.ending():
            with suppress(OSError):
                os.killpg(self.group, signal.SIGTERM)
                if not self.ending(_SECONDS_TO_STOP):
                    os.killpg(self.group, signal.SIGKILL)
        self.log.close()
