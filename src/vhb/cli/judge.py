import typer

from vhb.cli.options import RunPaths, SuiteOption, optional_suite
from vhb.reports.run_text import print_verdicts
from vhb.reports.terminal import Terminal, one_line
from vhb.runs.batch import read_runs
from vhb.runs.judge import Judge
from vhb.runs.recording import record, replay


def command(paths: RunPaths, suite: SuiteOption = None) -> None:
    """Print every verifier's verdict and reasons. Uses no label and writes nothing.

    \b
    Example:
      vhb judge live_runs/
    """
    out = Terminal()
    diverged = False
    for path, owner, run in read_runs(paths, optional_suite(suite)):
        position, divergence = replay(owner, run) if run.is_recorded else (record(owner, run)[1], None)
        out.line((one_line(str(path), 1000), "bold"), f"  ({one_line(run.task)})")
        if divergence:
            diverged = True
            out.line((f"  not judged: it {divergence}", "red"))
        else:
            print_verdicts(Judge(owner, owner.task(run.task)).verdicts(position, run.answer), out)
    if diverged:
        raise typer.Exit(1)
