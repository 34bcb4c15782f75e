from typing import Annotated

import typer

from vhb.cli.options import TasksOption
from vhb.reports.terminal import Terminal, one_line


def command(
    suite: Annotated[
        str, typer.Argument(metavar="harbor:PATH", help="A task's folder, or a folder of them.")
    ],
    task: TasksOption = None,
) -> None:
    """Download the Python packages that terminal tasks install. An audit itself never uses the network.

    \b
    Example:
      vhb prepare harbor:examples/terminal
    """
    from vhb.terminal.suites import prepare

    out, system, has_failed = Terminal(), set(), False
    for prepared in prepare(suite, task or []):
        said = prepared.problem or ", ".join(prepared.python) or "no Python packages"
        out.line(
            one_line(prepared.task), "  ", (one_line(said, 400), "yellow" if prepared.problem else "dim")
        )
        system.update(prepared.system)
        has_failed |= bool(prepared.problem and prepared.python)
    if system:
        asked = one_line(" ".join(sorted(system)), 2000)
        out.line(f"The tasks also ask apt for these. Install any that a reference turns out to need: {asked}")
    raise typer.Exit(3 * has_failed)
