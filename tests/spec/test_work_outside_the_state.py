"""Defects that the final state alone does not show."""

import vhb
from vhb import Action


def audit(state, tools, instruction, reference, verifier):
    task = vhb.Task("t", instruction, reference=reference, answer="Done.")
    return vhb.audit(vhb.Suite("s", vhb.ToolEnvironment(state, tools), [task], {"v": verifier}))


def args_of(evidence, tool):
    return [step.action.args for step in evidence.steps if step.ok and step.action.tool == tool]


def shown(entries, kind):
    return {
        (entry.cause, entry.subject or entry.cases[0].about[0]) for entry in entries if entry.kind == kind
    }


def test_a_send_that_leaves_no_state_is_work():
    def ring(state, porter: str):
        return "ok"

    state = {"porters": {"mara": {"floor": 1}, "olek": {"floor": 2}}}
    reference = [Action("ring", {"porter": "mara"})]
    result = audit(state, [ring], "Ring mara.", reference, lambda e: len(args_of(e, "ring")) == 1)
    assert ("wrong_value", "ring.porter") in shown(result.findings, "false_accept")


def test_the_last_of_several_selections_is_asked_about():
    def weigh(state, sack: str):
        state["on_scale"] = sack
        return {"kilos": state["sacks"][sack]}

    def load(state):
        state["loaded"] = True

    state = {"sacks": {"s1": 4, "s2": 9, "s3": 6}, "on_scale": None, "loaded": False}
    reference = [*(Action("weigh", {"sack": sack}) for sack in ("s1", "s2", "s3", "s2")), Action("load")]
    result = audit(
        state,
        [weigh, load],
        "Load the heaviest sack.",
        reference,
        lambda e: e.after["loaded"] and bool(e.after["on_scale"]),
    )
    assert ("other_choice", "weigh.sack") in shown(result.leads, "false_accept")


def test_demanding_an_optional_text_is_asked_about_although_other_wordings_pass():
    def tip(state, amount: int, memo: str = ""):
        state["tips"].append({"amount": amount, "memo": memo})

    def needs_a_memo(evidence):
        return [(row["amount"], bool(row["memo"])) for row in evidence.after["tips"]] == [(5, True)]

    reference = [Action("tip", {"amount": 5, "memo": "Thanks for the help"})]
    result = audit({"tips": []}, [tip], "Tip 5.", reference, needs_a_memo)
    (lead,) = (lead for lead in result.leads if lead.kind == "false_reject" and lead.cause == "other_choice")
    assert lead.cases[0].actions == [Action("tip", {"amount": 5})]


def test_a_reference_with_a_misspelt_name_still_tests_its_other_write():
    def water(state, bed: str):
        state["beds"][bed]["wet"] = True

    def lock(state):
        state["locked"] = True

    state = {"beds": {"roses": {"wet": False}, "ferns": {"wet": False}}, "locked": False}
    reference = [Action("water", {"bed": "Roses"}), Action("lock")]
    result = audit(
        state,
        [water, lock],
        "Water the roses, and lock up.",
        reference,
        lambda e: e.after["beds"]["roses"]["wet"],
    )
    assert ("missing_step", "lock") in shown(result.findings, "false_accept")
    assert any(finding.kind == "broken_reference" for finding in result.findings)
