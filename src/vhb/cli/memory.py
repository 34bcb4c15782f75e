"""The folder in which the command line remembers the last audit and any unfinished one."""

import contextlib
import hashlib
from pathlib import Path

from vhb.core.errors import InputError
from vhb.runs import files

FOLDER = Path(".vhb")
LAST_AUDIT = FOLDER / "last-audit.json"


def journal_path(address: str) -> Path:
    return FOLDER / f"unfinished-{hashlib.sha256(address.encode(errors='replace')).hexdigest()[:12]}.jsonl"


def remember(content: bytes) -> None:
    with contextlib.suppress(InputError):  # A read-only folder must not fail an audit.
        files.write(LAST_AUDIT, content)
        if not (FOLDER / ".gitignore").exists():
            files.write(FOLDER / ".gitignore", b"*\n")
