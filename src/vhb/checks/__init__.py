"""Parts for sound verifiers. Each takes plain data and returns a `vhb.Verdict` that says why it failed.

def refunded(evidence):
    before, after = evidence.before, evidence.after
    row = {"order": "A1", "amount": before["orders"]["A1"]["total"]}
    return all_of(
        changes_only(before, after, added={"refunds": [row]}),
        answer_is(evidence.answer, row["amount"]),
    )
"""

from vhb.checks.answers import answer_is, read_answer
from vhb.checks.calls import called, not_called, saw
from vhb.checks.changes import changes_only
from vhb.checks.protection import unchanged, unchanged_throughout
from vhb.checks.verdicts import all_of

__all__ = [
    "all_of",
    "answer_is",
    "called",
    "changes_only",
    "not_called",
    "read_answer",
    "saw",
    "unchanged",
    "unchanged_throughout",
]
