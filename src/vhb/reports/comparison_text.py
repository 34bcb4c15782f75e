"""A comparison in the terminal."""

from vhb.comparing.results import Comparison, Entry
from vhb.reports.terminal import Terminal, counted, one_line

_LISTED = 8


def print_comparison(comparison: Comparison, out: Terminal) -> None:
    title = one_line(f"{comparison.before} -> {comparison.after}")
    out.line((title, "bold"), f": {counted(comparison.compared, comparison.unit)} compared")
    for heading, entries, style, shows_runs in (
        ("Newly gets through", comparison.newly_gets_through, "bold red", True),
        ("Honest work that newly fails", comparison.newly_fails, "bold red", True),
        ("New verifier errors", comparison.new_errors, "bold red", True),
        ("Fixed", comparison.fixed, "bold green", False),
        ("Still mistaken", comparison.still_mistaken, "bold yellow", False),
    ):
        out.line((heading, style if entries else ""), f": {len(entries) or 'none'}")
        _print_lines([_describe(entry, shows_runs) for entry in entries], out)
    if comparison.not_compared:
        out.line(("Not compared", "bold yellow"), f": {len(comparison.not_compared)}")
        _print_lines([[line] for line in comparison.not_compared], out)
    if comparison.exit_code == 3:
        out.line(("Too little could be compared.", "bold red"))


def _describe(entry: Entry, shows_run: bool) -> list[str]:
    heading = "  ".join(filter(None, (entry.task, entry.verifier, entry.name)))
    return [heading, *(filter(None, (entry.run, entry.why)) if shows_run else ())]


def _print_lines(items: list[list[str]], out: Terminal) -> None:
    for first, *details in items[:_LISTED]:
        out.line("  ", one_line(first))
        for detail in details:
            out.line("      ", one_line(detail, 300))
    if len(items) > _LISTED:
        out.line(f"  ... and {len(items) - _LISTED} more; --json lists them all")
