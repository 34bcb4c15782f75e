import pytest

import vhb

TASK = vhb.Task("t", "Do it.")


def suite(**changes):
    parts = {"environment": vhb.ToolEnvironment({}), "tasks": [TASK], "verifiers": {"strict": bool}}
    return vhb.Suite("s", **parts | changes)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: suite(tasks=[TASK, TASK]), "2 tasks have the id 't'"),
        (lambda: suite(environment={}), "no method reset"),
        (lambda: suite(verifiers={}), "at least one"),
        (lambda: suite(thresholds={"stict": 1}), "did you mean 'strict'"),
        (lambda: suite(allow=["roundng"]), "did you mean 'rounding'"),
        (lambda: vhb.Task(7, "Do it."), "id must be text"),
        (lambda: vhb.Task("t", "Do it.", reference=[("pay", {})]), "vhb.Action"),
        (lambda: vhb.Task("t", "Do it.", facts=[""]), "not empty"),
    ],
)
def test_a_mistake_in_a_suite_is_named(make, message):
    with pytest.raises(vhb.InputError, match=message):
        make()


def test_a_task_has_its_own_declarations_and_its_suites():
    task = vhb.Task("t", "Do it.", free="notes")
    assert suite(tasks=[task], free=["log"]).declared(task).free == ("log", "notes")
