"""Arguments and output that several commands share."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from vhb.core.errors import InputError
from vhb.core.suite import Suite
from vhb.runs import files
from vhb.runs.loading import load_suite

SuiteArgument = Annotated[
    str, typer.Argument(metavar="[SUITE]", help="expenses, file.py[:name], module:name, or a benchmark.")
]
SuiteOption = Annotated[
    str | None, typer.Option("--suite", metavar="SUITE", help="The suite, unless it is a built-in one.")
]
RunPaths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Run files, or folders of them.")]
TasksOption = Annotated[
    list[str] | None, typer.Option("--task", metavar="GLOB", help="Only these tasks. Repeatable.")
]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Worker processes. Default: one a core.")
]
JsonOption = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE", help="Write the result as JSON; - for standard output."),
]


HtmlOption = Annotated[
    str | None, typer.Option("--html", metavar="FILE", help="Write a one-file HTML report.")
]
MarkdownOption = Annotated[
    str | None, typer.Option("--markdown", metavar="FILE", help="Write a summary for a pull request.")
]


JunitOption = Annotated[str | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]


def prints_a_file(*targets: str | None) -> bool:
    """Whether one of the reports goes to standard output, which then holds nothing else."""
    if targets.count("-") > 1:
        raise InputError("only one report can go to standard output")
    return "-" in targets


def optional_suite(address: str | None) -> Suite | None:
    return load_suite(address) if address else None


def emit(target: str | None, content: bytes) -> None:
    """Write a report to the file that the user named, or to standard output for `-`."""
    if target == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    elif target:
        files.write(Path(target), content)


@contextlib.contextmanager
def suite_output_to_stderr() -> Iterator[None]:
    """Keep what a suite's code prints out of a result on standard output."""
    with contextlib.redirect_stdout(sys.stderr):
        yield
