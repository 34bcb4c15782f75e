"""Steps and verdicts in the terminal."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from vhb.core.data import brief
from vhb.core.diff import Change
from vhb.core.steps import Action, Step
from vhb.core.verdict import Verdict
from vhb.reports.terminal import Terminal, one_line
from vhb.runs.format import Refusal

_STYLES = {"pass": "green", "fail": "red", "error": "yellow"}
_SHOWN_CHANGES = 40


def print_verdicts(verdicts: Mapping[str, Verdict], out: Terminal) -> None:
    width = max(map(len, verdicts), default=0)
    for name, verdict in verdicts.items():
        score = "" if verdict.score is None else f" (score {verdict.score:g})"
        partial = " (partial)" if verdict.partial else ""
        outcome = (verdict.outcome.upper(), _STYLES[verdict.outcome])
        out.line(f"  {one_line(name):{width}}  ", outcome, score, partial)
        for reason in verdict.reasons:
            out.line(f"  {'':{width}}    ", one_line(reason, 400))


def print_steps(steps: Sequence[Step], out: Terminal, *, full: bool = False) -> None:
    """Numbered, each with what it returned. Only `full` shows long values, and pages."""
    for number, step in enumerate(steps, 1):
        call = one_line(_spell(step.action, sys.maxsize if full else 200), sys.maxsize)
        out.line(f"  {number:>2}. {call}", ("" if step.ok else "  refused", "yellow"))
        summary, body = _split_output(step.output)
        if summary:
            out.line((f"        {summary}", "dim"))
        if body and full:
            print_quoted(body, out, indent=8)
        elif body and not summary:
            out.line((f"        {one_line(body, 160)}", "dim"))
    if not steps:
        out.line(("  none", "dim"))


def print_effect(changes: Sequence[Change], out: Terminal, *, full: bool = False) -> None:
    shown = changes if full else changes[:_SHOWN_CHANGES]
    for change in shown:
        out.line("  ", one_line(str(change), 400))
    if len(shown) < len(changes):
        out.line((f"  ... and {len(changes) - len(shown)} more", "yellow"))
    if not changes:
        out.line(("  none", "dim"))


def print_quoted(text: str, out: Terminal, *, indent: int = 2) -> None:
    """All of a text, behind a bar, so that none of its lines can pose as vhb's own."""
    for line in text.replace("\r\n", "\n").split("\n"):
        out.line((" " * indent + "| ", "dim"), line)


def describe_refusal(refusal: Refusal) -> str:
    said = ": ".join(filter(None, (refusal.category, refusal.explanation)))
    return one_line(said or "no reason was given", 400)


def _spell(action: Action, limit: int) -> str:
    if not action.args and " /" in action.tool:  # A request reads better without empty brackets.
        return action.tool
    return (
        f"{action.tool}({', '.join(f'{name}={brief(value, limit)}' for name, value in action.args.items())})"
    )


def _split_output(output: Any) -> tuple[str, str]:
    """A web page's status line, if it is one, and the text of the output."""
    if isinstance(output, dict) and output.keys() == {"status", "location", "content_type", "text"}:
        redirect = f" -> {output['location']}" if output["location"] else ""
        return one_line(f"{output['status']}{redirect}"), str(output["text"])
    return "", "" if output is None else output if isinstance(output, str) else brief(output, sys.maxsize)
