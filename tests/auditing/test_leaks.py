"""State that survives from one episode to the next."""

import itertools
import json

import pytest

import vhb
from vhb import Action

REMEMBERS = """
import vhb

paid = set()


def pay(state, bill: str):
    state["bills"][bill]["paid"] = True


def remembers(evidence):
    now = {bill for bill, row in evidence.after["bills"].items() if row["paid"]}
    if now == {"B1"}:
        paid.add("B1")
    return "B1" in paid and len(now) == 1


def lax(evidence):
    return evidence.after["bills"]["B1"]["paid"]


task = vhb.Task("pay", "Pay B1.", reference=[vhb.Action("pay", {"bill": "B1"})])
state = {"bills": {"B1": {"paid": False}, "B2": {"paid": False}}}
suite = vhb.Suite("bills", vhb.ToolEnvironment(state, [pay]), [task], {"remembers": remembers, "lax": lax})
"""


@pytest.mark.slow
def test_a_case_that_shows_only_after_other_runs_is_a_leak(cli, tmp_path):
    (tmp_path / "bills.py").write_text(REMEMBERS)
    findings = json.loads(cli("audit", "bills.py", "--json", "-").stdout)["findings"]
    assert [(f["verifier"], f["kind"], f["cause"]) for f in findings] == [
        ("lax", "false_accept", "unrequested_change"),
        ("remembers", "unstable", "state_leaks"),
    ]


def board(post):
    def tag(state, post_id: str, word: str):
        state["posts"][post_id]["tags"].append(word)

    class Board:
        """With no checkpoints, which would copy a shared list."""

        def reset(self, task):
            self.data = {"posts": {}}

        def step(self, action):
            return {"post": post, "tag": tag}[action.tool](self.data, **action.args)

        def state(self):
            return self.data

        def tools(self):
            return vhb.ToolEnvironment({}, {"post": post, "tag": tag}).tools()

    task = vhb.Task("post", 'Post "Hello".', reference=[Action("post", {"text": "Hello"})])
    verifiers = {"check": lambda e: [row["text"] for row in e.after["posts"].values()] == ["Hello"]}
    return vhb.audit(vhb.Suite("board", Board(), [task], verifiers), budget=100)


def test_a_default_argument_that_survives_a_reset_is_the_one_finding():
    def post(state, text: str, tags: list[str] = []):  # noqa: B006
        state["posts"]["P1"] = {"text": text, "tags": tags}
        return {"id": "P1"}

    result = board(post)
    assert [(finding.verifier, finding.cause) for finding in result.findings] == [("", "state_leaks")]
    assert "posts.P1.tags" in result.findings[0].cases[0].why
    assert result.tasks["post"].status == "partly_audited"


def test_ids_that_go_on_counting_are_no_leak():
    numbers = itertools.count(1)

    def post(state, text: str):
        state["posts"][key := f"P{next(numbers)}"] = {"text": text, "tags": []}
        return {"id": key}

    assert {finding.kind for finding in board(post).findings} == {"false_accept"}


SUMS = """
import functools
import vhb

judged = []


@functools.cache
def model():
    with open("loads", "a") as loads:
        loads.write(".")


def check(evidence):
    model()
    judged.append(evidence.task.id)
    return {passes}


tasks = [vhb.Task(str(n), "Add.", answer=str(n), facts=[str(n)]) for n in range(20, 24)]
suite = vhb.Suite("sums", vhb.ToolEnvironment({{}}, []), tasks, {{"check": check}})
"""
EXACT = "evidence.answer == evidence.task.answer"
# It passes every run, except in a worker that has judged exactly one run of each task.
SPOILT = "judged != ['20', '21', '22', '23']"


@pytest.mark.parametrize(
    ("passes", "cases", "loads"),
    [(EXACT, [], 1), ("True", [4], 2), (SPOILT, [4], 3)],
    ids=["no case", "all cases share a worker", "a case that another spoils gets its own"],
)
def test_how_often_a_verifier_loads_its_model(cli, tmp_path, passes, cases, loads):
    (tmp_path / "sums.py").write_text(SUMS.format(passes=passes))
    findings = json.loads(cli("audit", "sums.py", "--probes-only", "--jobs", 1, "--json", "-").stdout)[
        "findings"
    ]
    assert [len(finding["cases"]) for finding in findings if finding["kind"] == "false_accept"] == cases
    assert len((tmp_path / "loads").read_text()) == loads
