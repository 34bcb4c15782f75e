from typing import Annotated

import typer

from vhb.cli.options import (
    HtmlOption,
    JsonOption,
    JunitOption,
    MarkdownOption,
    SuiteArgument,
    emit,
    prints_a_file,
    suite_output_to_stderr,
)
from vhb.core.errors import InputError
from vhb.reports.scorecard_text import print_scorecard
from vhb.reports.terminal import Terminal, one_line
from vhb.runs import files
from vhb.runs.loading import DEFAULT_SUITE, load_suite
from vhb.scoring.scorecard import Scorecard, differences, score, scorecard_path

_SHOWN_DIFFERENCES = 40


def command(
    suite: SuiteArgument = DEFAULT_SUITE,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 unless the result equals scorecard.json.")
    ] = False,
    write: Annotated[
        bool, typer.Option("--write", help="Save the result as the suite's scorecard.json.")
    ] = False,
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
    out = Terminal(stderr=prints_a_file(json, html, markdown, junit))
    with suite_output_to_stderr():
        loaded = load_suite(suite)
        card = score(loaded)
    print_scorecard(card, out)
    committed = scorecard_path(loaded)
    changed = differences(card, committed) if check else None
    emit(json, card.to_json())
    if html or markdown or junit:
        from vhb.reports import formats

        for target, render in (
            (html, formats.scorecard_html),
            (markdown, formats.scorecard_markdown),
            (junit, formats.scorecard_junit),
        ):
            if target:
                emit(target, render(card, changed).encode())
    if write:
        if committed.exists():
            files.read(committed, Scorecard)  # A file that does not parse is never rewritten.
        out.line(f"\nWrote {files.write(committed, card.to_json())}")
    if changed:
        out.line((f"\nThe result differs from {committed.name}:", "bold red"))
        for line in changed[:_SHOWN_DIFFERENCES]:
            out.line("  ", one_line(line, 300))
        if len(changed) > _SHOWN_DIFFERENCES:
            out.line(f"  ... and {len(changed) - _SHOWN_DIFFERENCES} more")
        raise typer.Exit(1)
    if check:
        out.line((f"\nThe result is byte-identical to {committed.name}.", "green"))
