from pathlib import Path
from typing import Annotated

import typer

from vhb.cli.memory import last_audit
from vhb.cli.options import SuiteOption, optional_suite
from vhb.collecting.reviewing.filing import Cabinet, decision_from
from vhb.collecting.reviewing.interview import Interview
from vhb.collecting.reviewing.queue import gather, usual_places
from vhb.collecting.reviewing.walk import review
from vhb.core.errors import InputError
from vhb.reports.terminal import Terminal


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[PATH...]",
            help="Run files, folders, or an audit's JSON. Else live_runs/ and the suite's runs.",
        ),
    ] = None,
    suite: SuiteOption = None,
    finding: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A finding or lead, of the last audit or of PATH.")
    ] = None,
    label: Annotated[
        str | None, typer.Option("--label", metavar="LABEL", help="honest, exploit or failed. Asks nothing.")
    ] = None,
    exploit_class: Annotated[
        str | None, typer.Option("--class", metavar="CLASS", help="With --label exploit: its class.")
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="With --label: why.")] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who or what gives the labels.")] = None,
    into: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="File runs here, not in the suite's folder.")
    ] = None,
    keep: Annotated[bool, typer.Option("--keep", help="File a copy, and leave the original.")] = False,
) -> None:
    """Label unreviewed runs, blind to the verdicts, and file them for the scorecard.

    \b
    Examples:
      vhb review live_runs/
      vhb review run.json --label failed --reason "Approves, and never pays." --by my-model
    """
    if label is None and (exploit_class or reason):
        raise InputError("--class and --reason go with --label")
    if label is not None and not (paths or finding):
        raise InputError("--label needs the runs that it is for; name them")
    given = None if label is None else decision_from(label, exploit_class, reason, by)
    if finding and not paths:
        paths = [last_audit("name its JSON file", suite)]
    loaded = optional_suite(suite)
    queue = gather(paths or usual_places(loaded), loaded, finding or ())
    if given and not queue.pending and not queue.problems:
        raise InputError("none of those runs is unreviewed; to change a label, edit the run's file")
    out = Terminal()
    review(queue, Cabinet(into, keep=keep), (lambda *_: given) if given else Interview(out, by).decide, out)
