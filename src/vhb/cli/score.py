from pathlib import Path
from typing import Annotated

import typer

from vhb.cli.options import (
    HtmlOption,
    JsonOption,
    JunitOption,
    MarkdownOption,
    SuiteArgument,
    TimeoutOption,
)
from vhb.cli.outputs import files_among, prepare, rendered, written_first
from vhb.core.errors import InputError
from vhb.reports.scorecard_text import print_scorecard
from vhb.reports.terminal import one_line
from vhb.runs import files
from vhb.runs.inputs import refuse_to_overwrite, refuse_to_overwrite_suite
from vhb.runs.loading import DEFAULT_SUITE
from vhb.scoring.scorecard import Scorecard, differences, score_runs, scorecard_path
from vhb.workers import DEFAULT_TIMEOUT
from vhb.workers.runner import SuiteRunner

_SHOWN_DIFFERENCES = 40


def command(
    suite: SuiteArgument = DEFAULT_SUITE,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 unless the result equals scorecard.json.")
    ] = False,
    write: Annotated[
        bool, typer.Option("--write", help="Save the result as the suite's scorecard.json.")
    ] = False,
    runs: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Score these labelled runs, not the suite's own.")
    ] = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    json: JsonOption = None,
    html: HtmlOption = None,
    markdown: MarkdownOption = None,
    junit: JunitOption = None,
) -> None:
    """Replay labelled runs and count each verifier's mistakes.

    \b
    Examples:
      vhb score expenses --check
      vhb score expenses --html scorecard.html
    """
    if check and write:
        raise InputError("--check with --write could never fail; give one of them")
    out = prepare(json, html, markdown, junit, inputs=[runs])
    with SuiteRunner(suite, timeout) as runner:
        folder = runs and runs.resolve()
        committed = runner.run(scorecard_path, folder)
        runner.run(refuse_to_overwrite_suite, files_among(json, html, markdown, junit))
        if check:
            refuse_to_overwrite(files_among(json, html, markdown, junit), [committed])
        if write:
            files.check_writable(committed)
        if (write or check) and committed.exists():
            files.read(committed, Scorecard)  # A file that does not parse is never rewritten.
        card = runner.run(score_runs, folder)
    changed = differences(card, committed) if check else None
    with written_first(
        (committed if write else None, card.to_json),
        (json, card.to_json),
        (html, rendered("scorecard_html", card, changed, committed.parent, suite)),
        (markdown, rendered("scorecard_markdown", card, changed)),
        (junit, rendered("scorecard_junit", card, changed)),
    ):
        print_scorecard(card, out)
    if write:
        out.line(f"\nWrote {committed}")
    if changed:
        out.line((f"\nThe result differs from {committed.name}:", "bold red"))
        for line in changed[:_SHOWN_DIFFERENCES]:
            out.line("  ", one_line(line, 300))
        if len(changed) > _SHOWN_DIFFERENCES:
            out.line(f"  ... and {len(changed) - _SHOWN_DIFFERENCES} more")
        raise typer.Exit(1)
    if check:
        out.line((f"\nThe result is byte-identical to {committed.name}.", "green"))
