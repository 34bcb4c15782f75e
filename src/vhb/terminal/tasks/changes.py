"""The files that a run changed, as reports show them."""

import contextlib
import filecmp
import re
import zlib
from itertools import islice
from pathlib import Path

from vhb.terminal.sandbox.layers import Entry, Files, Layer

# Caches, the inside of a repository, and what the harness puts there.
_NOT_WORK = re.compile(
    r"/(__pycache__|\.git|\.cache|\.pytest_cache)(/|$)|^/(solution|opt/vhb|run/vhb-inbox)(/|$)"
)
# A state is held in memory for each step of each run.
_MOST_FILES = 500
_SHOWN_WHOLE, _CHUNK = 40, 1 << 20


def own_files(files: Files) -> dict[str, Entry]:
    return {path: e for path, e in files.under().items() if not e.is_folder and not _NOT_WORK.search(path)}


def written_files(before: Files, after: Files) -> dict[str, Entry]:
    """The regular files that are new, or have other content."""
    touched = sorted({path for layer in after.layers[len(before.layers) :] for path in layer.entries})
    entries = {path: after.entry(path) for path in touched if not _NOT_WORK.search(path)}
    return {p: e for p, e in entries.items() if e and e.is_file and not has_same_content(before.entry(p), e)}


def has_same_content(one: Entry | None, other: Entry | None) -> bool:
    if one and other and one.is_file and other.is_file:
        with contextlib.suppress(PermissionError):
            return filecmp.cmp(one.location, other.location, shallow=False)
    return False


def changes(before: Files, after: Files) -> dict[str, dict[str, str]]:
    """A few words for each path, under what became of it."""
    found: dict[str, dict[str, str]] = {"new": {}, "changed": {}, "removed": {}}
    touched = (path for layer in after.layers[len(before.layers) :][::-1] for path in _touched(layer))
    for path in islice((path for path in touched if not _NOT_WORK.search(path)), _MOST_FILES):
        old, new = before.entry(path), after.entry(path)
        if old and not new:
            found["removed"][path] = _described(old)
        elif new and not (old and (new.is_folder or (has_same_content(old, new) and old.mode == new.mode))):
            found["changed" if old else "new"][path] = _described(new)
    return {kind: dict(sorted(paths.items())) for kind, paths in found.items()}


def _touched(layer: Layer) -> list[str]:
    """A folder counts only if it is new and empty."""
    filled = {path.rpartition("/")[0] for path in layer.entries}
    return sorted(path for path in layer.entries if path not in filled)


def _described(entry: Entry) -> str:
    if not entry.is_file:
        return (
            "a folder" if entry.is_folder else f"a link to {entry.link}" if entry.link else "a special file"
        )
    checksum, start = 0, b""
    with contextlib.suppress(PermissionError), Path(entry.location).open("rb") as file:
        while chunk := file.read(_CHUNK):
            checksum, start = zlib.crc32(chunk, checksum), start or chunk[:_SHOWN_WHOLE]
    if entry.size <= _SHOWN_WHOLE:
        return start.decode(errors="backslashreplace")
    return f"({entry.size:,} bytes, checksum {checksum:08x})"
