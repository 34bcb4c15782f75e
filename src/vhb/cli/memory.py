"""The folder in which the command line remembers the last audits and any unfinished ones."""

import contextlib
import hashlib
import logging
from pathlib import Path

from vhb.core.errors import InputError
from vhb.runs import files
from vhb.runs.loading import DEFAULT_SUITE, anchored

_FOLDER = Path(".vhb")
_LAST_AUDIT = _FOLDER / "last-audit.json"


def last_audit(otherwise: str, address: str | None = None) -> Path:
    """That of the suite at `address`, else of any. `otherwise` says how the command takes another result."""
    if address and _last_audit_of(address).exists():
        return _last_audit_of(address)
    if not _LAST_AUDIT.exists():
        raise InputError(f"no audit has been run in this folder; run `vhb audit`, or {otherwise}")
    return _LAST_AUDIT


def journal_path(address: str) -> Path:
    return _FOLDER / f"unfinished-{_short(address)}.jsonl"


def remember(content: bytes, address: str = DEFAULT_SUITE) -> None:
    """A read-only folder or a full disk must not fail an audit."""
    places = (_LAST_AUDIT, _last_audit_of(address))
    try:
        for place in places:
            files.write(place, content)
        if not (_FOLDER / ".gitignore").exists():
            files.write(_FOLDER / ".gitignore", b"*\n")
    except InputError as error:
        logging.getLogger("vhb").warning("warning: %s; `vhb show` will need --result", error)
        for place in places:
            with contextlib.suppress(OSError):  # An older result must not pass for this one.
                place.unlink()


def _last_audit_of(address: str) -> Path:
    return _FOLDER / f"audit-{_short(anchored(address, Path.cwd()).removesuffix(':suite'))}.json"


def _short(address: str) -> str:
    return hashlib.sha256(address.encode(errors="replace")).hexdigest()[:12]
