"""The budget and the time bound all of an audit's work, and the result says what it took."""

import time
from collections import Counter
from types import SimpleNamespace

import pytest

import vhb
from tests.desk import CLOSE, LOOK, STATE, TOOLS, is_closed, suite_of
from vhb.auditing import allowance


def counted_audit(budget, tasks=1):
    counts = Counter()

    class Counting(vhb.ToolEnvironment):
        def step(self, action):
            counts["steps"] += 1
            return super().step(action)

    def lax(evidence):
        counts["verdicts"] += 1
        return is_closed(evidence)

    alike = [vhb.Task(f"t{n}", "Close T-1.", reference=[LOOK, CLOSE], answer="Done.") for n in range(tasks)]
    return vhb.audit(vhb.Suite("desk", Counting(STATE, TOOLS), alike, {"lax": lax}), budget=budget), counts


@pytest.mark.parametrize("tasks", [1, 3])
@pytest.mark.parametrize("budget", [10, 25, 100])
def test_verdicts_stay_within_twice_the_budget_and_are_counted(budget, tasks):
    result, counts = counted_audit(budget, tasks)
    assert result.findings or result.leads
    assert result.totals.verdicts == counts["verdicts"] <= 2 * budget * tasks
    assert result.totals.steps == counts["steps"]


def test_the_steps_shrink_with_the_budget():
    small, large = (counted_audit(budget)[1]["steps"] for budget in (10, 200))
    assert small < 100 and 3 * small < large


@pytest.fixture
def slow(monkeypatch):
    """A verifier that takes a second a call, on a clock that nothing else moves."""
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(allowance, "time", SimpleNamespace(monotonic=lambda: clock.seconds))

    def verifier(evidence):
        clock.seconds += 1
        return is_closed(evidence)

    return SimpleNamespace(verifier=verifier, clock=clock)


def test_the_time_ends_the_search_and_keeps_what_it_found(slow):
    result = vhb.audit(suite_of(verifier=slow.verifier), time=100)
    summary = result.tasks["task"]
    assert result.findings and 80 <= slow.clock.seconds <= 100
    assert (summary.status, summary.notes) == ("partly_audited", ["its share of the time ran out"])


def test_a_task_that_the_time_does_not_reach_is_lost(monkeypatch):
    now = SimpleNamespace(seconds=time.time())
    monkeypatch.setattr(time, "time", lambda: now.seconds)

    def verifier(evidence):
        now.seconds += 100
        return is_closed(evidence)

    tasks = [vhb.Task(name, "Close T-1.", reference=[CLOSE]) for name in ("first", "second")]
    suite = vhb.Suite("desk", vhb.ToolEnvironment(STATE, TOOLS), tasks, {"v": verifier})
    assert list(vhb.audit(suite, budget=10, time=60).lost_tasks) == ["second"]
