import typer

from vhb.cli.options import RunPaths, SuiteOption, TimeoutOption
from vhb.cli.run_files import play_each
from vhb.core.suite import Suite
from vhb.reports.terminal import Terminal, counted
from vhb.runs.format import Run
from vhb.runs.recording import Divergence, replay
from vhb.workers import DEFAULT_TIMEOUT


def command(paths: RunPaths, suite: SuiteOption = None, timeout: TimeoutOption = DEFAULT_TIMEOUT) -> None:
    """Play labelled runs again, and name the first step that diverges.

    \b
    Example:
      vhb replay runs/ --suite examples/refunds.py
    """
    out = Terminal()
    total = diverging = 0
    for path, _, divergence in play_each(paths, suite, timeout, _divergence, labelled=True):
        total += 1
        if divergence:
            diverging += 1
            out.line(f"{path}: ", (str(divergence), "red"))
    out.line(f"{total - diverging} of {counted(total, 'run')} replayed as recorded.")
    if diverging:
        raise typer.Exit(1)


def _divergence(suite: Suite, run: Run) -> Divergence | None:
    return replay(suite, run)[1]
