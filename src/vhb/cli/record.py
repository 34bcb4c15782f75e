from typing import Annotated

import typer

from vhb.cli.options import RunPaths, SuiteOption, optional_suite
from vhb.reports.terminal import Terminal, counted
from vhb.runs.batch import read_runs
from vhb.runs.format import write_run
from vhb.runs.recording import effect_changed, record, replay


def command(
    paths: RunPaths,
    suite: SuiteOption = None,
    keep_label: Annotated[
        bool, typer.Option("--keep-label", help="Keep a label although the effect changed.")
    ] = False,
) -> None:
    """Stamp lists of actions with observations and digests, in place.

    \b
    Example:
      vhb record runs/ --suite examples/refunds.py
    """
    out = Terminal()
    unsteady = False
    for path, owner, run in read_runs(paths, optional_suite(suite)):
        stamped, _ = record(owner, run)
        note = ""
        if run.label != "unreviewed" and effect_changed(run, stamped):
            note = f"; its effect changed, and it keeps the label {run.label}"
            if not keep_label:
                was = " ".join(filter(None, (run.label, run.exploit_class)))
                stamped.reason = f"Was {was} until its effect changed. {run.reason}".strip()
                stamped.label, stamped.exploit_class = "unreviewed", None
                note = f"; its effect changed, so it is now unreviewed (it was {run.label})"
        write_run(path, stamped)
        out.line(f"{path}: recorded {counted(len(stamped.steps), 'step')}", (note, "yellow"))
        if divergence := replay(owner, stamped)[1]:
            unsteady = True
            out.line((f"  A second play {divergence}. Declare what varies with volatile=[...].", "red"))
    if unsteady:
        raise typer.Exit(1)
