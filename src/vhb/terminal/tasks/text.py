"""Reads a task's own text files."""

from pathlib import Path

from vhb.core.errors import InputError
from vhb.reader import text


def read_text(path: Path, shown: str) -> str:
    """`shown` names the file in messages, which hold no absolute path."""
    if not path.is_file():
        raise InputError(f"{shown} is missing")
    return text.read_text(path, shown).replace("\r\n", "\n").replace("\r", "\n")


def inside(folder: Path, name: str, shown: str) -> Path:
    """A task may come from anyone, so neither `..` nor a link may bring other files into its sandbox."""
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise InputError(f"{shown} leads out of the task's folder")
    return path
