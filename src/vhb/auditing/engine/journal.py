"""The finished tasks of an audit in progress, one line each, so that it can be resumed after any interruption."""

import json
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from vhb.auditing.engine.task_report import TaskReport
from vhb.core.data import plain
from vhb.core.errors import InputError
from vhb.runs.files import FORMAT


class Journal:
    def __init__(self, path: Path, *, resume: bool) -> None:
        self._path, self._resume = path, resume
        self._file: BinaryIO | None = None

    def open(self, fingerprint: str) -> dict[str, TaskReport]:
        """Start writing, and return the reports that an earlier audit finished."""
        header = {"format": FORMAT, "fingerprint": fingerprint}
        reports = self._read(header) if self._resume else {}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("ab" if self._resume else "wb")
        except OSError:
            return reports  # In a read-only folder an audit still works, and cannot be resumed.
        self._write(None if self._resume else header)
        return reports

    def add(self, report: TaskReport) -> None:
        self._write(msgspec.to_builtins(report, enc_hook=plain, str_keys=True))

    def close(self, *, finished: bool) -> None:
        if self._file:
            self._file.close()
            if finished:
                self._path.unlink(missing_ok=True)

    def _write(self, entry: Any) -> None:
        if self._file:
            # With nothing to write, the line break ends any line that a kill cut short.
            self._file.write((b"" if entry is None else json.dumps(entry).encode()) + b"\n")
            self._file.flush()

    def _read(self, header: dict[str, Any]) -> dict[str, TaskReport]:
        if not self._path.exists():
            raise InputError(
                "there is no interrupted audit of this suite to resume here; run it without --resume"
            )
        first, *lines = self._path.read_bytes().split(b"\n")
        if first != json.dumps(header).encode():
            raise InputError(
                "the suite or the options have changed since that audit; run it again without --resume"
            )
        reports = {}
        for line in lines:
            try:
                report = msgspec.convert(json.loads(line), TaskReport)
            except (ValueError, msgspec.ValidationError):
                continue  # Cut short, so that task runs again.
            reports[report.task] = report
        return reports
