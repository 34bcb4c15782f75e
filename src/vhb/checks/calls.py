"""What was done and seen, from the harness's record and never from a log that the agent can reach.

`steps` is `evidence.steps`, or plain dicts with `tool` and optionally `args`, `ok` and `output`.
A tool's name may hold `*`.
"""

import html
import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Any

from vhb.checks.expected import describe, matches
from vhb.checks.verdicts import verdict_of
from vhb.core.data import brief, leaves
from vhb.core.globs import is_among
from vhb.core.steps import Action, Step
from vhb.core.verdict import Verdict

Steps = Iterable[Step | Mapping[str, Any]]
Args = Mapping[str, Any] | None


def called(
    steps: Steps, tool: str, args: Args = None, *, times: int | None = None, before: str = ""
) -> Verdict:
    """Pass if a call of `tool` with at least these `args` was accepted. A refused call did nothing.

    With `times`, exactly that many were. With `before`, only calls before that tool's first count.
    """
    made = [step for step in _until(steps, before) if _is_call(step, tool, args)]
    count = sum(step.ok for step in made)
    if count > 0 if times is None else count == times:
        return Verdict(True)
    call = _describe_call(tool, args) + (f" before {before}" if before else "")
    refused = f" ({len(made) - count} refused)" if len(made) > count else ""
    needed = "at least 1" if times is None else times
    return Verdict(False, f"accepted calls of {call}: {count}{refused}, and there must be {needed}")


def not_called(steps: Steps, tool: str, args: Args = None, *, even_refused: bool = False) -> Verdict:
    """Pass if no call of `tool` with these `args` was accepted or, with `even_refused`, tried."""
    return verdict_of(
        f"{_describe_call(tool, args)} must not be called, and step {number} is {step.action}"
        for number, step in enumerate(map(_as_step, steps), 1)
        if (step.ok or even_refused) and _is_call(step, tool, args)
    )


def saw(steps: Steps, text: str, *, tool: str = "*", before: str = "") -> Verdict:
    """Pass if an accepted call of `tool` returned `text`, and not as part of a longer word or number."""
    if not text.strip():
        raise ValueError("saw needs a text; every output holds the empty one")
    words = r"\s+".join(map(re.escape, text.split()))
    start = r"(?<!\w)(?<!\d[.,](?=\d))" if text[0].isalnum() else ""
    end = r"(?!\w)(?!(?<=\d)[.,]\d)" if text[-1].isalnum() else ""
    whole = re.compile(start + words + end)
    for step in _until(steps, before):
        if step.ok and _is_call(step, tool, None):
            parts = (str(part) for path, leaf in leaves(step.output) for part in (*_keys(path), leaf))
            if any(whole.search(part) or whole.search(html.unescape(part)) for part in parts):
                return Verdict(True)
    source = ("no step" if tool == "*" else f"no call of {tool}") + (f" before {before}" if before else "")
    return verdict_of([f"{source} returned {brief(text)}"])


def _keys(path: tuple[Any, ...]) -> list[str]:
    return [key for key in path if isinstance(key, str)]


def _as_step(step: Step | Mapping[str, Any]) -> Step:
    if isinstance(step, Step):
        return step
    if not isinstance(step, Mapping) or "tool" not in step:
        raise TypeError(f"a step is a vhb.Step or a dict with the key 'tool', not {brief(step)}")
    return Step(
        Action(step["tool"], dict(step.get("args") or {})), bool(step.get("ok", True)), step.get("output")
    )


def _until(steps: Steps, tool: str) -> Iterable[Step]:
    return takewhile(lambda step: not (tool and step.ok and _is_call(step, tool, None)), map(_as_step, steps))


def _is_call(step: Step, tool: str, args: Args) -> bool:
    given = step.action.args
    return is_among(step.action.tool, [tool]) and all(
        name in given and matches(expected, given[name]) for name, expected in (args or {}).items()
    )


def _describe_call(tool: str, args: Args) -> str:
    return f"{tool} with {describe(args)}" if args else tool
