"""Keeps the verdicts of a judging model on disk, so that a second audit does not pay for them again."""

import contextlib
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from vhb.core.errors import InputError
from vhb.core.verdict import Verdict
from vhb.runs import files
from vhb.runs.inputs import own_files_in_use
from vhb.runs.sources import relative_name, sha256_of

FOLDER = Path(".vhb", "verdicts")


class _Stored(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    verdicts: dict[str, list[Verdict | float]]
    """By run, in the order in which they were given."""
    depends_on: dict[str, str] = {}
    """The digest of each of the user's files that had been imported or read by then."""


class StaleCache(BaseException):
    """The verifier no longer gives a cached verdict. Not an Exception, which would pass for a fault of the suite."""


class VerdictCache:
    """One file, for one verifier on one task. `identity` is all that its verdicts depend on, apart from the run."""

    def __init__(self, folder: str | None, identity: object, *, is_stale: bool = False) -> None:
        self._path = Path(folder, f"{digest(identity)}.json") if folder else None
        self._verdicts: dict[str, list[Verdict | float]] = {}
        self._depends_on: dict[str, str] = {}
        with contextlib.suppress(InputError):  # A file that is absent or damaged only means asking again.
            stored = files.read(self._path, _Stored) if self._path and not is_stale else _Stored(verdicts={})
            if stored.depends_on == _digests(map(Path, stored.depends_on)):
                self._verdicts, self._depends_on = stored.verdicts, stored.depends_on
        self.is_saved = True

    def get(self, run: str, index: int) -> Verdict | float | None:
        verdicts = self._verdicts.get(run, [])
        return verdicts[index] if index < len(verdicts) else None

    def add(self, run: str, verdict: Verdict | float) -> None:
        self._verdicts.setdefault(run, []).append(verdict)
        self.is_saved = False

    def save(self) -> None:
        with contextlib.suppress(InputError):  # A folder that cannot be written must not fail an audit.
            if self._path:
                depends_on = self._depends_on | _digests(own_files_in_use())
                files.write(
                    self._path, files.to_json(_Stored(verdicts=self._verdicts, depends_on=depends_on))
                )
        self.is_saved = True

    def discard(self) -> None:
        if self._path:
            with contextlib.suppress(OSError):
                self._path.unlink()


def _digests(paths: Iterable[Path]) -> dict[str, str]:
    return {relative_name(path, Path.cwd()): sha256_of(path) for path in paths if path.is_file()}


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]
