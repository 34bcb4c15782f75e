"""What `replay`, `judge` and `record` share: this process reads the files, and a worker plays each run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TypeVar

from vhb.core.environment import CannotStart
from vhb.core.errors import InputError, JobError, SuiteFault
from vhb.core.suite import Suite
from vhb.runs.batch import check_run, each_run
from vhb.runs.format import Run
from vhb.runs.loading import built_in_name
from vhb.workers.runner import SuiteRunner, WornOut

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
    with ExitStack() as runners:

        @cache
        def runner_for(name: str) -> SuiteRunner | InputError:
            try:
                return runners.enter_context(SuiteRunner(name, timeout))
            except InputError as error:
                return error

        def play(path: Path, run: Run) -> list[tuple[Path, Run, R]]:
            runner = runner_for(address or built_in_name(run.suite, path))
            if isinstance(runner, InputError):
                raise InputError(f"{path}: at suite: {runner}")
            try:
                return [(path, run, runner.run(_checked, function, path, run, labelled))]
            except WornOut:
                gave_up = f"Gave up: {path} and the runs after it were not played."
                raise JobError("\n".join([*faults, gave_up])) from None
            except CannotStart as error:  # As an InputError, it would be blamed on each file in turn.
                raise JobError("\n".join([*faults, str(error)])) from None
            except SuiteFault as fault:
                faults.append(f"{path}: {fault}")
                return []

        if address and isinstance(unloadable := runner_for(address), InputError):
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
