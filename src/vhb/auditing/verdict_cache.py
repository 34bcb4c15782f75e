"""Keeps the verdicts of a judging model on disk, so that a second audit does not pay for them again."""

import contextlib
import hashlib
from pathlib import Path
from typing import Literal

import msgspec

from vhb.core.errors import InputError
from vhb.core.verdict import Verdict
from vhb.runs import files

FOLDER = Path(".vhb", "verdicts")


class _Stored(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    verdicts: dict[str, list[Verdict | float]]
    """By run, in the order in which they were given."""


class VerdictCache:
    """One file, for one verifier on one task. `identity` is all that its verdicts depend on, apart from the run."""

    def __init__(self, folder: str | None, identity: object) -> None:
        self._path = Path(folder, f"{digest(identity)}.json") if folder else None
        self._verdicts: dict[str, list[Verdict | float]] = {}
        with contextlib.suppress(InputError):  # A file that is absent or damaged only means asking again.
            self._verdicts = files.read(self._path, _Stored).verdicts if self._path else {}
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
                files.write(self._path, files.to_json(_Stored(verdicts=self._verdicts)))
        self.is_saved = True


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]
