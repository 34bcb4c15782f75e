"""The folder in which new runs wait for their labels, and the one that they go to."""

import os
from pathlib import Path

from vhb.core.errors import InputError
from vhb.core.suite import Suite
from vhb.reports.terminal import command
from vhb.runs.files import safe_name, write
from vhb.runs.format import Run, write_run
from vhb.runs.loading import DEFAULT_SUITE
from vhb.runs.sources import is_installed

INBOX = Path("live_runs")
LABELLED = Path("labelled_runs")


def labelled_folder(suite: Suite) -> Path | None:
    """The suite's own, unless that is part of an installed package, where an upgrade would lose a user's runs."""
    if suite.runs is None:
        return None
    return LABELLED if is_installed(Path(suite.runs)) else Path(suite.runs)


def inbox_path(folder: Path, task_id: str, agent: str) -> Path:
    return folder / f"{safe_name(task_id)}__{safe_name(agent)}.json"


def save_new_run(path: Path, run: Run, *, overwrite: bool = False) -> Path:
    """Nobody has read a new run yet, and it may hold a typed password. So git is told to ignore the inbox."""
    written = write_run(path, run, overwrite=overwrite)
    if written.parent.name == INBOX.name and not (ignore := written.with_name(".gitignore")).exists():
        write(ignore, b"*\n")
    return written


def check_writable(folder: Path) -> None:
    """Fail before a run is paid for or worked through, and without making the folder."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"cannot save runs in {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"cannot save runs in {folder}: {nearest} is not writable")


def review_command(path: Path, suite: Suite) -> str:
    named = ["--suite", suite.address] if suite.address and suite.address != DEFAULT_SUITE else []
    return command("vhb", "review", str(path), *named)
