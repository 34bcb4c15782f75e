"""What `replay`, `judge` and `record` share: this process reads the files, and a worker plays each run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TypeVar

from vhb.core.errors import InputError, JobError, SuiteFault
from vhb.core.suite import Suite
from vhb.runs.batch import check_run, each_run
from vhb.runs.format import Run
from vhb.runs.loading import built_in_name
from vhb.workers.door import Door

R = TypeVar("R")


def play_each(
    paths: Iterable[Path],
    address: str | None,
    timeout: float,
    function: Callable[[Suite, Run], R],
    *,
    labelled: bool = False,
) -> Iterator[tuple[Path, Run, R]]:
    """Yield each run with the function's result, then raise one error for all that could not be read or played."""
    faults: list[str] = []
    with ExitStack() as doors:

        @cache
        def door_to(name: str) -> Door | InputError:
            try:
                return doors.enter_context(Door(name, timeout))
            except InputError as error:
                return error

        def play(path: Path, run: Run) -> list[tuple[Path, Run, R]]:
            door = door_to(address or built_in_name(run.suite, path))
            if isinstance(door, InputError):
                raise InputError(f"{path}: at suite: {door}")
            if door.is_worn_out:
                raise JobError(
                    "\n".join([*faults, f"Gave up: {path} and the runs after it were not played."])
                )
            try:
                return [(path, run, door.run(_checked, function, path, run, labelled))]
            except SuiteFault as fault:
                faults.append(f"{path}: {fault}")
                return []

        if address and isinstance(unloadable := door_to(address), InputError):
            raise unloadable
        try:
            for played in each_run(paths, play):
                yield from played
        except InputError as error:
            raise InputError("\n".join([*faults, str(error)])) from None
    if faults:
        raise JobError("\n".join(faults))


def _checked(suite: Suite, function: Callable[[Suite, Run], R], path: Path, run: Run, labelled: bool) -> R:
    check_run(path, suite, run, labelled=labelled)
    return function(suite, run)
