import dataclasses
import runpy

import pytest

from tests.snapshots import assert_matches_snapshot, audit_on_a_fixed_day
from tests.support import ROOT
from vhb.datasets import address
from vhb.runs.loading import load_suite

EXAMPLES = ROOT / "examples"


def test_the_desk(pytestconfig):
    desk = dataclasses.replace(load_suite("expenses"), baseline=None)
    assert_matches_snapshot("expenses", audit_on_a_fixed_day(desk, budget=100), pytestconfig)


@pytest.mark.parametrize(
    ("name", "suite"),
    [
        ("refunds", str(EXAMPLES / "refunds.py")),
        ("reward", address(str(EXAMPLES / "reward.py"), EXAMPLES / "questions.csv", {})),
    ],
    ids=["refunds", "reward"],
)
def test_the_examples(name, suite, pytestconfig):
    assert_matches_snapshot(name, audit_on_a_fixed_day(load_suite(suite)), pytestconfig)


@pytest.mark.parametrize("name", ["calendar", "files", "lakes", "library", "tickets", "warehouse"])
def test_the_exams(name, pytestconfig):
    # Loaded anew, since a planted verifier may count how often other tests have called it.
    exam = runpy.run_path(ROOT / "quality" / "exams" / f"{name}.py")["exam"]
    result = audit_on_a_fixed_day(exam.suite(), budget=150)
    assert_matches_snapshot(f"exams/{exam.name}", result, pytestconfig)
