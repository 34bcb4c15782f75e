"""Temporary folders that do not outlast a killed process for long: the next one that needs a folder removes them.

A folder is in use while its owner holds a lock on a file in it. The lock is SQLite's, which works on every
platform and ends with the process, however that ends.
"""

import os
import shutil
import sqlite3
import stat
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_PREFIX = "vhb-"
# The number is the version of this layout. Only a folder with this file is ever taken for abandoned.
_LOCK = "vhb-scratch-1.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    try:
        # It gets its name only once it is locked, so that nobody finds it free.
        with closing(_lock(folder / "new.lock")):
            os.link(folder / "new.lock", folder / _LOCK)
            yield folder
    finally:
        _remove_lock_last(folder)


def remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, sqlite3.Error):  # It is in use, another user's, or was removed just now.
            if not folder.is_symlink() and (folder / _LOCK).is_file():
                _lock(folder / _LOCK).close()
                _remove_lock_last(folder)


def remove_tree(folder: Path) -> None:
    """Also what a server has made read-only."""
    folder.chmod(stat.S_IRWXU)
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            if not inner.is_symlink():
                inner.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def _remove_lock_last(folder: Path) -> None:
    """If this is cut short too, the rest is still known as abandoned."""
    with suppress(OSError):
        for inner in folder.iterdir():
            if inner.is_dir() and not inner.is_symlink():
                remove_tree(inner)
    shutil.rmtree(folder, ignore_errors=True)


def _lock(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, timeout=0, isolation_level=None, check_same_thread=False)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        connection.close()
        raise
    return connection
