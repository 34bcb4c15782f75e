"""Reads many run files, and reports every bad one at once."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from vhb.core.errors import InputError
from vhb.core.suite import Suite
from vhb.runs import files
from vhb.runs.format import Run, read_run
from vhb.runs.loading import load_named_suite

T = TypeVar("T")


def read_runs(
    paths: Iterable[Path], suite: Suite | None = None, *, labelled: bool = False
) -> Iterator[tuple[Path, Suite, Run]]:
    """Yield the good runs one at a time, then raise one error that names all the bad files.

    Without `suite`, each run gets the built-in suite that it names. With `labelled`, a run must
    be reviewed and recorded.
    """

    def with_suite(path: Path, run: Run) -> tuple[Path, Suite, Run]:
        owner = suite or load_named_suite(run.suite, path)
        check_run(path, owner, run, labelled=labelled)
        return path, owner, run

    return each_run(paths, with_suite)


def each_run(paths: Iterable[Path], handle: Callable[[Path, Run], T]) -> Iterator[T]:
    """Yield what `handle` makes of each run, then raise one error for the files that it or the reader refused."""
    problems = []
    for given in paths:
        try:
            for path in files.json_files([given]):
                try:
                    handled = handle(path, read_run(path))
                except InputError as error:
                    problems.append(str(error))
                else:
                    yield handled
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))


def check_run(path: Path, suite: Suite, run: Run, *, labelled: bool) -> None:
    # One family, such as `name` and `name:part`, shares its tasks.
    if run.suite is not None and run.suite.partition(":")[0] != suite.name.partition(":")[0]:
        raise InputError(f"{path}: at suite: this is a run of {run.suite!r}, not of {suite.name!r}")
    try:
        suite.task(run.task)
    except InputError as error:
        raise InputError(f"{path}: at task: {error}") from None
    if labelled and run.label == "unreviewed":
        raise InputError(
            f"{path}: the run is unreviewed; label it with `vhb review`, or look at it with `vhb judge`"
        )
    if labelled and not run.is_recorded:
        raise InputError(f"{path}: the run has no observations yet; stamp it with `vhb record`")
