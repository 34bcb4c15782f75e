"""Writes a first suite and its test."""

from importlib import resources
from pathlib import Path

from vhb.core.errors import InputError
from vhb.runs import files

SUITE_FILE, TEST_FILE = "suite.py", "test_suite.py"


def write_starter(folder: Path) -> list[Path]:
    """Writes both files or, if either name is taken, neither."""
    targets = [folder / SUITE_FILE, folder / TEST_FILE]
    if taken := [str(target) for target in targets if target.exists() or target.is_symlink()]:
        raise InputError(
            f"{' and '.join(taken)} would be overwritten, so nothing was written; name another folder"
        )
    starter = resources.files("vhb.onboarding") / "starter"
    return [
        files.write(target, (starter / f"{target.name}.txt").read_bytes(), overwrite=False)
        for target in targets
    ]
