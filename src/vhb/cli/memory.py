"""The folder in which the command line remembers the last audit and any unfinished one."""

import contextlib
import hashlib
from pathlib import Path

from vhb.core.errors import InputError
from vhb.runs import files

_FOLDER = Path(".vhb")
_LAST_AUDIT = _FOLDER / "last-audit.json"


def last_audit(otherwise: str) -> Path:
    """`otherwise` says how the command takes another audit's result."""
    if not _LAST_AUDIT.exists():
        raise InputError(f"no audit has been run in this folder; run `vhb audit`, or {otherwise}")
    return _LAST_AUDIT


def journal_path(address: str) -> Path:
    return _FOLDER / f"unfinished-{hashlib.sha256(address.encode(errors='replace')).hexdigest()[:12]}.jsonl"


def remember(content: bytes) -> None:
    with contextlib.suppress(InputError):  # A read-only folder must not fail an audit.
        files.write(_LAST_AUDIT, content)
        if not (_FOLDER / ".gitignore").exists():
            files.write(_FOLDER / ".gitignore", b"*\n")
