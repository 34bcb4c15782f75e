"""Copies a seed's folder so that no link in the copy leads out of it, where a server's writes would be real."""

import os
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from vhb.core.errors import InputError


class Plan(NamedTuple):
    """Places are relative to the copy."""

    sources: dict[Path, Path]
    """What is copied to each place: the seed, and each file or folder outside it that a link leads to."""
    links: dict[Path, Path]
    """The place that each of the other links must lead to."""


def plan_copy(seed: Path) -> Plan:
    plan = Plan({Path(): seed}, {})
    waiting = _links_in(seed, Path())
    while waiting:
        _, _, target, link, place = waiting.pop()
        homes = [at / target.relative_to(s) for at, s in plan.sources.items() if target.is_relative_to(s)]
        if homes:
            plan.links[place] = homes[0]
        elif seed.is_relative_to(target) or not (target.is_file() or target.is_dir()):
            why = "holds the seed" if target.is_dir() else "is no file or folder"
            raise InputError(
                f"{link}: this link leads out of the seed to {target}, which {why} and so cannot be copied; "
                "remove the link, or point it at a file or folder to copy"
            )
        else:
            plan.sources[place] = target
            waiting = sorted(waiting + _links_in(target, place), reverse=True)
    return plan


def make_copy(plan: Plan, root: Path) -> None:
    for place, source in plan.sources.items():
        if root.is_relative_to(source):
            raise InputError(f"{source}: the seed holds the temporary folder; point TMPDIR elsewhere")
        (root / place).unlink(missing_ok=True)
        if source.is_dir():
            shutil.copytree(source, root / place, symlinks=True, ignore=_special_files)
        else:
            shutil.copy2(source, root / place)
        _make_writable(root / place)
    for place, wanted in plan.links.items():
        if Path(os.path.realpath(link := root / place)) != root / wanted:
            link.unlink()
            link.symlink_to(os.path.relpath(root / wanted, link.parent))


def _links_in(folder: Path, place: Path) -> list[tuple[int, bool, Path, Path, Path]]:
    """Each link with its target and its place, the most urgent last.

    A folder is copied before anything in it, and a link to a file before a link to that link,
    so that names which share a file in the seed share it in the copy.
    """
    found = []
    for link in filter(Path.is_symlink, _contents(folder)):
        target, is_indirect = Path(os.path.realpath(link)), (link.parent / link.readlink()).is_symlink()
        found.append((len(target.parts), is_indirect, target, link, place / link.relative_to(folder)))
    return sorted(found, reverse=True)


def _contents(folder: Path) -> list[Path]:
    """This enters no link to a folder."""
    return [Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files)]


def _make_writable(top: Path) -> None:
    """A seed may be kept read-only."""
    for path in (top, *_contents(top)):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | stat.S_IWUSR)


def _special_files(folder: str, names: list[str]) -> list[str]:
    paths = (Path(folder, name) for name in names)
    return [path.name for path in paths if not (path.is_symlink() or path.is_file() or path.is_dir())]
