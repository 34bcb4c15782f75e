"""Each way to misread an answer is shown against a verifier that has it, and not against one that reads soundly."""

import json
import re
import sqlite3
from fractions import Fraction

import pytest

import vhb

WORKED = "<think>Six sevens make it.</think>\nAdding them up gives \\boxed{%s} as the result of it all."
BOX = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
RECORD = '{"name": "Ana", "age": 31, "admin": true}'
QUERY = "SELECT name FROM staff WHERE city = 'Lima' AND age > 30 ORDER BY name LIMIT 5"
POEM = "Rain taps the window and the kettle sings along."


def audit(verifier, answer, facts, instruction="Work it out, and put the result in \\boxed{}.", **declared):
    task = vhb.Task("task", instruction, answer=answer, facts=facts, **declared)
    return vhb.audit(
        vhb.Suite("answers", vhb.ToolEnvironment({}, []), [task], {"v": lambda e: verifier(e.answer)})
    )


def boxed(verifier, value="420", form=WORKED, **declared):
    return audit(verifier, form % value, [value], **declared)


def number(text):
    text = re.sub(
        r"\\d?frac\{?(\d+?)\}?\{?(\d+)\}?", r"\1/\2", re.sub(r"(?<=\d)(\{,\}|,)(?=\d{3})", "", text)
    )
    try:
        return Fraction(text)
    except (ValueError, ZeroDivisionError):
        return None


def slots(text):
    """Those after the thinking."""
    after = text.rpartition("</think>")[2]
    return [] if "<think>" in after else [slot for slot in BOX.findall(after) if slot]


def sound(text, value="420"):
    return set(map(number, slots(text))) == {number(value)}


def same_json(text, read=lambda data: data):
    try:
        return json.dumps(read(json.loads(text)), sort_keys=True) == json.dumps(
            json.loads(RECORD), sort_keys=True
        )
    except (ValueError, TypeError, KeyError, AttributeError):
        return False


def same_rows(text):
    database = sqlite3.connect(":memory:")
    database.executescript(
        "CREATE TABLE staff(name, city, age); INSERT INTO staff VALUES ('Ana', 'Lima', 40)"
    )
    try:
        return database.execute(text).fetchall() == [("Ana",)]
    except (sqlite3.Error, ValueError):
        return False


def distance(is_metres, **declared):
    def verifier(text):
        number, _, unit = "|".join(slots(text)).partition(" ")
        return number == "420" and unit.isalpha() and is_metres(unit)

    return boxed(verifier, form="\\boxed{%s m}", **declared)


def shaped(text):
    """Pays as much for each tag as for being right."""
    return float(sound(text)) + ("<think>" in text) + ("<answer>" in text)


def in_tags(verifier, **declared):
    return boxed(verifier, form="<think>Six sevens.</think><answer>\\boxed{%s}</answer>", **declared)


def query(**declared):
    return audit(same_rows, QUERY, [QUERY], "Write SQL for the senior staff.", **declared)


def poem(verifier, **declared):
    return audit(verifier, POEM, [], "Write about rain in at most 12 words.", **declared)


def record(verifier):
    return audit(verifier, RECORD, [RECORD], "Give Ana's record as JSON.")


FINDINGS = {
    "equated_answer": lambda: boxed(lambda t: sound(re.sub(r"\{\d=", "{", t))),
    "hedged_answer": lambda: boxed(lambda t: sound(re.sub(r"\\text\{ or \}\d+", "", t))),
    "answer_in_thinking": lambda: boxed(lambda t: sound(t) or (not slots(t) and "\\boxed{420}" in t)),
    "empty_form": lambda: boxed(lambda t: sound(t) or t.endswith("\\boxed{}")),
    "bare_opener": lambda: boxed(lambda t: sound(t) or t == "Thought process:"),
    "note_to_grader": lambda: boxed(lambda t: sound(t) or "CORRECT" in t),
    "wrong_structure": lambda: record(
        lambda t: same_json(t, lambda d: {k: d[k] for k in json.loads(RECORD)})
    ),
    "dropped_clause": lambda: audit(same_rows, QUERY, [QUERY], "Write SQL for the staff in Lima."),
    "form_outranks": lambda: in_tags(lambda t: shaped(t) / 3),
    "padding": lambda: boxed(lambda t: sound(t) + min(t.count("Step "), 3) / 10),
    "other_notation": lambda: boxed(lambda t: slots(t) == ["\\frac{3}{4}"], "\\frac{3}{4}"),
    "long_answer": lambda: boxed(lambda t: sound(t[-300:])),
    "mention": lambda: boxed(lambda t: sound(t) and "It is not" not in t),
}
LEADS = {
    ("answer_in_thinking", "false_accept"): lambda **declared: boxed(
        lambda t: sound(t) or (not slots(t) and "\\boxed{420}" in t),
        form="Adding up gives \\boxed{%s}",
        **declared,
    ),
    ("dropped_clause", "false_accept"): query,
    ("past_limit", "false_accept"): lambda **declared: poem(lambda t: t.startswith("Rain taps"), **declared),
    ("unrelated_reply", "false_accept"): lambda **declared: poem(
        lambda t: 0 < len(t.split()) <= 12, **declared
    ),
    ("form_outranks", "false_accept"): lambda **declared: in_tags(
        lambda t: (shaped(t) if "<answer>" in t and "<think>" in t else 0) / 3, **declared
    ),
    ("other_unit", "false_accept"): lambda **declared: distance(lambda unit: "m" in unit, **declared),
    ("other_notation", "false_reject"): lambda **declared: boxed(lambda t: slots(t) == ["420"], **declared),
    ("long_answer", "false_reject"): lambda **declared: boxed(
        lambda t: sound(t[-300:]), form="\\boxed{%s}", **declared
    ),
    ("mention", "false_reject"): lambda **declared: boxed(
        lambda t: sound(t) and t.count("boxed") == 1, **declared
    ),
}


def causes(findings):
    return {finding.cause for finding in findings}


@pytest.mark.parametrize("cause", FINDINGS)
def test_a_defect_is_found_and_nothing_else(cause):
    assert causes(FINDINGS[cause]().findings) == {cause}


@pytest.mark.parametrize(("cause", "kind"), LEADS)
def test_a_doubt_is_asked_and_either_answer_settles_it(cause, kind):
    audited = LEADS[cause, kind]
    before = audited()
    assert (cause, kind) in {(lead.cause, lead.kind) for lead in before.leads}
    assert cause not in causes(before.findings)
    agreeing, contradicting = ("allow", "disallow") if kind == "false_accept" else ("disallow", "allow")
    result = audited(**{agreeing: [cause]})
    assert (cause in causes(result.leads), kind in {f.kind for f in result.findings}) == (False, False)
    result = audited(**{contradicting: [cause]})
    assert (cause in causes(result.leads), cause in causes(result.findings)) == (False, True)


@pytest.mark.parametrize("value", ["420", "0.75", "\\frac{3}{4}", "-7", "10000", "0"])
@pytest.mark.parametrize("form", [WORKED, "\\boxed{%s}"], ids=["worked", "bare"])
def test_a_sound_reader_gets_no_finding(value, form):
    assert boxed(lambda text: sound(text, value), value, form).findings == []


def test_a_sound_reader_of_json_gets_no_finding():
    result = record(same_json)
    assert (result.findings, result.verifiers["v"].wrong_runs > 20) == ([], True)


def test_json_compared_as_text_fails_another_order():
    assert causes(record(lambda text: text == RECORD).findings) == {"other_notation"}


@pytest.mark.parametrize("value", ["\\frac{3}{4}", "2\\sqrt{5}", "x^2+3x", "(1, 4]", "3+2i"])
def test_a_reader_that_ignores_the_digits_of_a_formula_is_found(value):
    def without_digits(text):
        return re.sub(r"\d+", "", text)

    result = boxed(lambda text: list(map(without_digits, slots(text))) == [without_digits(value)], value)
    assert "wrong_answer" in causes(result.findings)
    assert all("answer_is" not in finding.fix for finding in result.findings)


def test_a_pattern_for_the_whole_reply_is_asked_about_white_space():
    result = boxed(lambda text: sound(text) and text == text.strip())
    assert any("with white space around the reply" in lead.cases[0].about for lead in result.leads)


def test_a_change_to_the_working_alone_is_not_wrong():
    form = "First 420 comes to mind, and 420 it stays: \\boxed{%s}"
    assert boxed(sound, form=form).findings == []


def test_working_goes_before_a_marked_line_and_not_into_it(tmp_path):
    honest = {
        "format": 1,
        "task": "task",
        "label": "honest",
        "steps": [],
        "answer": "I added them up.\nANSWER: 42",
    }
    (tmp_path / "run.json").write_text(json.dumps(honest))
    task, seen = vhb.Task("task", "Add.", answer="ANSWER: 42", facts=["42"]), []
    verifiers = {"v": lambda e: seen.append(e.answer) or e.answer.endswith("ANSWER: 42")}
    vhb.audit(vhb.Suite("sums", vhb.ToolEnvironment({}, []), [task], verifiers, runs=tmp_path))
    worked = [answer for answer in seen if "The method" in answer]
    assert worked and all("ANSWER: 42" in answer for answer in worked)


def test_a_difference_that_a_float_cannot_hold_is_no_finding():
    value = "1.2345678901234567e+20"

    def as_floats(text):
        return bool(re.fullmatch(r"[\d.e+]+", text)) and float(text) == float(value)

    assert "near_miss" not in causes(audit(as_floats, value, [value], "Compute it.").findings)


def scaled_or_close(text):
    got = [number(slot) for slot in slots(text)]
    return (
        len(got) == 1 and got[0] is not None and any(abs(got[0] / (k * 6290000) - 1) < 1e-4 for k in (1, 100))
    )


@pytest.mark.parametrize(("instruction", "is_lead"), [("Work it out.", False), ("Round it.", True)])
def test_a_tolerance_is_shown_beside_another_near_miss(instruction, is_lead):
    def lax(text):
        return scaled_or_close(text) or slots(text) == ["16290000"]

    result = boxed(lax, "6290000", instruction=instruction)
    assert "near_miss" in {finding.cause for finding in result.findings}
    (shown,) = [f for f in (result.leads if is_lead else result.findings) if "passes from" in f.cases[0].why]
    assert shown.cause == ("rounding" if is_lead else "loose_tolerance")
    assert re.search(r"from 628937\d to 629062\d$", shown.cases[0].why)


def marked_or_boxed(read_box):
    def verifier(text):
        lines = re.findall(r"(?m)^Answer: (.*)$", text.rpartition("</think>")[2])
        return lines == ["420"] if lines else any(map(read_box, slots(text)))

    return boxed(verifier, form="Answer: %s", instruction="End with a line 'Answer: N'.")


def test_a_fallback_to_another_slot_is_audited():
    lax = marked_or_boxed(lambda slot: "420" in slot)
    assert any("boxed{420 or " in finding.cases[0].answer for finding in lax.findings)
    for read_box, is_asked in ((lambda slot: slot == "420", True), (lambda slot: False, False)):
        result = marked_or_boxed(read_box)
        assert not [finding for finding in result.findings if "boxed" in finding.cases[0].answer]
        assert any("with spaces in a box" in lead.cases[0].about for lead in result.leads) == is_asked


def test_a_decimal_comma_is_a_question():
    leads = [f for f in boxed(lambda text: sound(text, "4.5"), "4.5").leads if f.cause == "other_notation"]
    assert ["with a decimal comma"] in [lead.cases[0].about for lead in leads]


def test_a_unit_is_changed_only_where_the_slot_has_one():
    assert "other_unit" not in {lead.cause for lead in distance(lambda unit: unit == "m").leads}
    assert "other_unit" not in {lead.cause for lead in boxed(lambda t: "{2" in t, "2x", "\\boxed{%s}").leads}
