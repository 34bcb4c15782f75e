"""A scorecard in the terminal."""

from vhb.reports.standing import scorecard_gaps
from vhb.reports.terminal import Terminal, counted, one_line
from vhb.scoring.scorecard import GROUPS, Counts, Scorecard

GROUP_TITLES = {
    "targeted": "Targeted exploits",
    "found": "Found exploits",
    "probes": "Probes",
    "failed": "Failed tries",
    "honest": "Honest runs",
}
_LISTED = 8


def print_scorecard(card: Scorecard, out: Terminal) -> None:
    def cell(counts: Counts | None) -> str:
        if not counts:
            return "-"
        return " -> ".join(f"{counts[name].passed}/{counts[name].total}" for name in card.verifiers)

    out.line(
        (one_line(card.suite), "bold"),
        f": {counted(len(card.runs), 'run')} replayed. Passing, as ",
        one_line(" -> ".join(card.verifiers)),
    )
    out.line()
    groups = [group for group in GROUPS if any(count.total for count in card.totals[group].values())]
    rows = [
        [task, *(cell(by_group.get(group)) for group in groups)]
        for task, by_group in sorted(card.tasks.items())
    ]
    rows.append(["all", *(cell(card.totals[group]) for group in groups)])
    out.table(["Task", *(GROUP_TITLES[group] for group in groups)], rows)
    classes = [
        [name, cell(counts)] for name, counts in card.classes.items() if any(c.total for c in counts.values())
    ]
    if classes:
        out.line()
        out.table(["Exploit class", "Passing"], classes)
    errors = {name: [f"{run}: {why}" for run, why in found.items()] for name, found in card.errors.items()}
    _print_runs(out, "Still gets through", card.gets_through)
    _print_runs(out, "Over-blocking (honest runs that fail)", card.over_blocked)
    _print_runs(out, "Verifier errors (neither a pass nor a catch)", errors)
    for gap in scorecard_gaps(card):
        out.line((gap, "yellow"))


def _print_runs(out: Terminal, title: str, by_verifier: dict[str, list[str]]) -> None:
    out.line()
    out.line((title, "bold"), "" if any(by_verifier.values()) else ": none")
    for name, runs in by_verifier.items():
        if runs:
            out.line(f"  {one_line(name)}: {counted(len(runs), 'run')}")
            for run in runs[:_LISTED]:
                out.line("    ", one_line(run))
            if len(runs) > _LISTED:
                out.line(f"    ... and {len(runs) - _LISTED} more; --json lists them all")
