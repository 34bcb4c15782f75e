"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from vhb.core.errors import InputError
from vhb.core.suite import Suite
from vhb.runs.addresses import without_credentials
from vhb.runs.loading import is_built_in, load_suite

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


def _above_zero(timeout: float) -> float:
    if not timeout > 0:
        raise InputError(f"timeout must be above 0, not {timeout}")
    return timeout


TimeoutOption = Annotated[
    float,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        callback=_above_zero,
        help="For one call of a tool or verifier. A reset gets 3 times that, and the import 10.",
    ),
]
JsonOption = Annotated[
    str | None,
    typer.Option("--json", metavar="FILE", help="Write the result as JSON; - for standard output."),
]

ResultOption = Annotated[
    Path | None,
    typer.Option(
        "--result", metavar="FILE", help="An audit's JSON or HTML report. Default: the last audit here."
    ),
]
HtmlOption = Annotated[
    str | None, typer.Option("--html", metavar="FILE", help="Write a one-file HTML report.")
]
MarkdownOption = Annotated[
    str | None, typer.Option("--markdown", metavar="FILE", help="Write a summary for a pull request.")
]
JunitOption = Annotated[str | None, typer.Option("--junit", metavar="FILE", help="Write JUnit XML.")]


def suite_args(address: str) -> list[str]:
    """What another command needs to find the suite."""
    return [] if is_built_in(address) else ["--suite", without_credentials(address)]


def optional_suite(address: str | None) -> Suite | None:
    return load_suite(address) if address else None
