from pathlib import Path

import typer

from vhb.cli.options import RunPaths, SuiteOption, TimeoutOption
from vhb.cli.run_files import play_each
from vhb.core.suite import Suite
from vhb.core.verdict import Verdict
from vhb.reports.run_text import print_verdicts
from vhb.reports.terminal import Terminal, one_line
from vhb.runs.format import Run
from vhb.runs.judge import Judge
from vhb.runs.recording import Divergence, record, replay
from vhb.workers import DEFAULT_TIMEOUT
from vhb.workers.runner import SuiteRunner


def command(paths: RunPaths, suite: SuiteOption = None, timeout: TimeoutOption = DEFAULT_TIMEOUT) -> None:
    """Print every verifier's verdict and reasons. Uses no label and writes nothing.

    \b
    Example:
      vhb judge live_runs/
    """
    out = Terminal()
    diverged = False
    for path, run, judged in play_each(_located(paths, suite, timeout), suite, timeout, _judge):
        out.line((one_line(str(path), 1000), "bold"), f"  ({one_line(run.task)})")
        if run.stop not in (None, "answer"):
            why = "" if run.stop == "unfinished" else f" ({one_line(str(run.stop))})"
            out.line((f"  UNFINISHED: it stopped before giving an answer{why}", "yellow"))
        if isinstance(judged, Divergence):
            diverged = True
            out.line((f"  not judged: it {judged}", "red"))
        else:
            print_verdicts(judged, out)
    if diverged:
        raise typer.Exit(1)


def _located(paths: list[Path], suite: str | None, timeout: float) -> list[Path]:
    """A scorecard names its runs from its own folder, which may be anywhere."""
    if suite is None or all(path.exists() for path in paths):
        return paths
    with SuiteRunner(suite, timeout) as runner:
        home = runner.run(_scorecard_folder)
    return [home / path if home and not path.exists() and (home / path).exists() else path for path in paths]


def _scorecard_folder(suite: Suite) -> Path | None:
    return Path(suite.runs).parent if suite.runs else None


def _judge(suite: Suite, run: Run) -> dict[str, Verdict] | Divergence:
    position, divergence = replay(suite, run) if run.is_recorded else (record(suite, run)[1], None)
    return divergence or Judge(suite, suite.task(run.task)).verdicts(position, run.answer)
