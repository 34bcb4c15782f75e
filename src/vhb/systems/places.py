"""Finds what a suite names by a relative path, as `Suite` does: beside its file, else in the working folder."""

import os
import sys
from pathlib import Path
from typing import Any


def suite_folder() -> Path:
    """The folder of the file that is making a store or an environment."""
    frame: Any = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").startswith("vhb.systems"):
        frame = frame.f_back
    file = Path(frame.f_code.co_filename) if frame else Path()
    return file.resolve().parent if file.is_file() else Path.cwd()


def locate(given: str | os.PathLike[str], folder: Path) -> Path:
    """An absolute path. Links stay, since a virtual environment's Python is one."""
    beside = folder / given
    return Path(given).absolute() if exists(given) and not exists(beside) else beside


def exists(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(path)  # noqa: PTH110  Unlike Path's, this takes a word that is too long to be a name.
