"""Compares the text that a log holds for a call with what the call returns now."""

import ast
import json
import re
import warnings
from typing import Any

from vhb.collecting.importing.conversation import Call
from vhb.core.data import brief, plain
from vhb.core.diff import Change, diff
from vhb.core.paths import dotted
from vhb.core.steps import Step
from vhb.runs.masking import PLACEHOLDER

_FAILURE = re.compile(r"error|exception|traceback", re.IGNORECASE)
_RESPONSE = re.compile(r"HTTP\S* (\d{3})[^\n]*(?:\nLocation: (\S*))?(?:\n\n(.*))?", re.DOTALL)


def logged_output(call: Call, step: Step, *, is_request: bool) -> Any:
    """The logged text in the shape of the step's output, so that paths into one fit the other."""
    if call.output is None or isinstance(step.output, str):
        return call.output
    data = _as_data(call.output)
    if not is_request or (isinstance(data, dict) and "status" in data and data.keys() <= step.output.keys()):
        return data
    if found := _RESPONSE.fullmatch(call.output.strip()):
        return {"status": int(found[1]), "location": found[2], "text": found[3] or ""}
    return {"text": call.output}


def _as_data(text: str) -> Any:
    """Harnesses write a result with `json.dumps` or with `str`."""
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                return plain(parse(text.strip() or "null"))
        except (ValueError, SyntaxError, TypeError, OverflowError, RecursionError, MemoryError):
            continue
    return text


def difference(call: Call, logged: Any, step: Step, masked: Any, *, is_request: bool) -> str | None:
    """What differs, if anything. `masked` is the step's output with placeholders for volatile values."""
    if call.output is None:
        return None
    if is_request and isinstance(masked, dict):
        logged, masked = (
            {key: side[key].strip() if key == "text" else side[key] for key in logged}
            for side in (logged, masked)
        )
    elif not step.ok:
        return None if was_refused(call, step) else f"it is now refused: {brief(step.output)}"
    elif call.failed:
        return "it is now accepted"
    elif isinstance(masked, str):
        if _fits(logged, masked):
            return None
        logged, masked = _as_data(logged), _as_data(masked)
    change = next((change for change in diff(logged, masked) if not _is_volatile(change)), None)
    if change is None:
        return None
    where = dotted(("output", *change.path))
    if change.kind == "changed":
        return f"{where} was {brief(change.before)} and is now {brief(change.after)}"
    return f"{where} is " + {"added": "new", "removed": "gone", "reordered": "in another order"}[change.kind]


def was_refused(call: Call, step: Step) -> bool:
    """Whether the log too shows a refusal, for a call that is refused now. Each harness words one in its own way."""
    message = str(step.output).partition(": ")[2] or str(step.output)
    return shows_failure(call) or message in (call.output or "")


def shows_failure(call: Call) -> bool:
    return bool(call.failed or _FAILURE.search(call.output or ""))


def _is_volatile(change: Change) -> bool:
    return change.kind == "changed" and isinstance(change.after, str) and _fits(change.before, change.after)


def _fits(logged: Any, masked: str) -> bool:
    """Whether they are the same but for the placeholders."""
    first, *rest = PLACEHOLDER.split(masked.strip())
    text = str(logged).strip()
    if not rest:
        return isinstance(logged, str) and text == first
    at = len(first)
    for part in rest[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text.startswith(first) and text[at:].endswith(rest[-1])
