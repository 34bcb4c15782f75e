"""What a call's output shows: a refusal, information, or nothing."""

import re

from vhb.auditing.guesses.names import field_of
from vhb.auditing.study.catalogue import catalogue_of
from vhb.core import links
from vhb.core.data import is_number, leaves
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Step


def is_refusal(step: Step) -> bool:
    """Whether a call was refused, by an exception or by an output that reports an error."""
    output = step.output
    if isinstance(output, dict):
        return (
            not step.ok
            or bool(output.get("error"))
            or any(output.get(key) is False for key in ("ok", "success"))
        )
    return not step.ok or (
        isinstance(output, str) and re.match(r"(?i)(err|error|failed)\b", output) is not None
    )


def reveals(step: Step, state: Snapshot) -> bool:
    """Whether a call returned information, rather than an acknowledgement or an echo of its arguments."""
    if is_refusal(step) or step.output is None or isinstance(step.output, bool):
        return False
    if isinstance(step.output, list):
        return True
    if isinstance(step.output, dict) and step.output.get("status") in (301, 302, 303, 307, 308):
        return False  # A redirect, perhaps to a login page.
    given = {str(value) for _, value in leaves(step.action.args)}
    known = catalogue_of(state).pools_of
    for path, value in leaves(step.output):
        if (
            str(value) in given
            or value is None
            or isinstance(value, bool)
            or field_of(path) in ("status", "error")
        ):
            continue
        if is_number(value) or value in known or len(value) > 120:
            return True
        if any(
            word in known and word not in given and not word.islower() for word in links.WORD.findall(value)
        ):
            return True
    return False
