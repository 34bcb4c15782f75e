"""Steps and verdicts in the terminal."""

from collections.abc import Mapping

from vhb.core.verdict import Verdict
from vhb.reports.terminal import Terminal, one_line

_STYLES = {"pass": "green", "fail": "red", "error": "yellow"}


def print_verdicts(verdicts: Mapping[str, Verdict], out: Terminal) -> None:
    width = max(map(len, verdicts), default=0)
    for name, verdict in verdicts.items():
        score = "" if verdict.score is None else f" (score {verdict.score:g})"
        partial = " (partial)" if verdict.partial else ""
        outcome = (verdict.outcome.upper(), _STYLES[verdict.outcome])
        out.line(f"  {one_line(name):{width}}  ", outcome, score, partial)
        for reason in verdict.reasons:
            out.line(f"  {'':{width}}    ", one_line(reason, 400))
