import typer

from vhb.cli.options import RunPaths, SuiteOption, optional_suite
from vhb.reports.terminal import Terminal, counted
from vhb.runs.batch import read_runs
from vhb.runs.recording import replay


def command(paths: RunPaths, suite: SuiteOption = None) -> None:
    """Play labelled runs again, and name the first step that diverges.

    \b
    Example:
      vhb replay runs/ --suite examples/refunds.py
    """
    out = Terminal()
    total = diverging = 0
    for path, owner, run in read_runs(paths, optional_suite(suite), labelled=True):
        total += 1
        if divergence := replay(owner, run)[1]:
            diverging += 1
            out.line(f"{path}: ", (str(divergence), "red"))
    out.line(f"{total - diverging} of {counted(total, 'run')} replayed as recorded.")
    if diverging:
        raise typer.Exit(1)
