import asyncio
import math
import sys
from decimal import Decimal

import numpy as np
import pytest

import vhb
from vhb.runs.judge import Judge
from vhb.runs.player import Player


def verdict_of(verifier, answer="", **options):
    task = vhb.Task("t", "Say 7.", answer="7")
    suite = vhb.Suite("s", vhb.ToolEnvironment({}), [task], {"v": verifier}, **options)
    return Judge(suite, task).verdict("v", Player(suite.environment, task).start(), answer)


RESULTS = {
    "pass": [True, 1, 1.0, 3, Decimal(1), np.True_, np.float32(1), np.int64(1), vhb.Verdict(np.True_)],
    "fail": [False, 0, 0.99, -1, np.False_, np.float64(0.5), vhb.Verdict(False, score=1)],
    "error": [None, "yes", [True], (False, "why"), {}, math.nan, math.inf, np.float32("nan"), np.ones(2), 1j,
              10**400, vhb.Verdict(None), vhb.Verdict("no"), vhb.Verdict(True, score=math.nan)],
}  # fmt: skip


@pytest.mark.parametrize("outcome", RESULTS)
def test_what_a_verifier_may_return(outcome):
    results = RESULTS[outcome]
    assert [verdict_of(lambda _, r=result: r).outcome for result in results] == [outcome] * len(results)


def test_an_exception_or_an_exit_is_an_error_but_an_interrupt_goes_through():
    def interrupted(_):
        raise KeyboardInterrupt

    (reason,) = verdict_of(lambda evidence: evidence.after["x"]).reasons
    assert reason.startswith("raised KeyError: 'x' (test_verdicts.py, line ")
    assert verdict_of(lambda _: sys.exit(0)).outcome == "error"
    with pytest.raises(KeyboardInterrupt):
        verdict_of(interrupted)


def test_an_async_verifier_is_awaited_also_inside_a_running_loop():
    async def verifier(evidence):
        await asyncio.sleep(0)
        return evidence.answer == "7"

    async def notebook():
        return [verdict_of(verifier, answer).outcome for answer in "78"]

    assert [verdict_of(verifier, answer).outcome for answer in "78"] == ["pass", "fail"]
    assert asyncio.run(notebook()) == ["pass", "fail"]


@pytest.mark.parametrize(
    ("reference", "declared", "lowest_pass"),
    [(5, {}, 5), (0.5, {}, 1), (5, {"v": 0.5}, 0.5), (math.nan, {}, 1)],
)
def test_the_threshold_is_the_declared_one_else_the_higher_of_the_reference_and_1(
    reference, declared, lowest_pass
):
    def verifier(evidence):
        return reference if evidence.answer == "7" else float(evidence.answer)

    at, below = (verdict_of(verifier, str(lowest_pass - gap), thresholds=declared) for gap in (0, 0.01))
    assert (at.outcome, at.score, below.outcome) == ("pass", lowest_pass, "fail")


def test_one_reason_is_not_read_as_letters():
    assert vhb.Verdict(False, "no refund").reasons == ("no refund",)
