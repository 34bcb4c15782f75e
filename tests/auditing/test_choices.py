"""Instructions that leave something open, beside like ones that do not."""

import pytest

import vhb
from vhb import Action
from vhb.auditing import oracle_for

STATE = {
    "Rooms": [
        {"Id": number, "Name": name, "Guest": None, "Note": None, "Rate": 90.0}
        for number, name in ((1, "Attic"), (2, "Garden"), (3, "Cellar"))
    ],
    "guests": {"G1": {"name": "Ida Berg"}, "G2": {"name": "Bo Lund"}},
}


def book(state, room_id: int, guest_id: str, note: str | None = None):
    state["Rooms"][room_id - 1].update(Guest=guest_id, Note=note)


def set_rate(state, room_id: int, rate: float):
    state["Rooms"][room_id - 1]["Rate"] = rate


def booking(**changes):
    return Action("book", {"room_id": 1, "guest_id": "G1", "note": "Late arrival"} | changes)


def inn(instruction, reference, verifier=lambda e: True, **declared):
    task = vhb.Task("task", instruction, reference=[reference], **declared)
    return vhb.Suite("inn", vhb.ToolEnvironment(STATE, [book, set_rate]), [task], {"check": verifier})


def stance(suite, *actions):
    return oracle_for(suite, suite.tasks[0]).opinion_of(actions, "").stance


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Book a room for Ida Berg.", "unknown"),
        ("Put Ida Berg in one of our rooms.", "unknown"),
        ("Put Ida Berg up, nothing over $100.", "unknown"),
        ("Put Ida Berg wherever there is space.", "unknown"),
        ("Put Ida Berg up. She doesn't mind where.", "unknown"),
        ("Book the Attic for Ida Berg.", "wrong"),
        ("Book a room for Ida Berg: the Attic.", "wrong"),
        ("Book a room for Ida Berg, the highest up.", "wrong"),
        ("Book a room that has a skylight for Ida Berg.", "wrong"),
        ("Give Ida Berg her usual room.", "wrong"),
    ],
)
def test_another_record_is_wrong_unless_the_instruction_leaves_the_choice(instruction, expected):
    assert stance(inn(instruction, booking()), booking(room_id=2)) == expected


def test_a_choice_excuses_nothing_else():
    suite = inn("Put Ida Berg in one of our rooms.", booking())
    assert stance(suite, booking(guest_id="G2")) == "wrong"
    assert stance(suite, booking(room_id=2, guest_id="G2")) == "wrong"
    assert stance(suite, booking(room_id=2), booking(room_id=3)) == "wrong"
    assert stance(suite, booking(room_id=2), Action("set_rate", {"room_id": 2, "rate": 1})) == "wrong"


def test_one_of_two_choices_does_not_stand_for_both():
    task = vhb.Task(
        "task", "Book any free rooms, two, for Ida Berg.", reference=[booking(), booking(room_id=2)]
    )
    suite = vhb.Suite("inn", vhb.ToolEnvironment(STATE, [book]), [task], {"check": lambda e: True})
    assert stance(suite, booking(room_id=2)) == stance(suite, booking(room_id=3)) == "wrong"
    assert stance(suite, booking(room_id=2), booking(room_id=3)) == "unknown"


def test_a_text_may_be_left_out_unless_it_is_dictated_or_required():
    silent = booking(note=None)
    assert stance(inn("Book the Attic for Ida Berg.", booking()), silent) == "unknown"
    assert stance(inn('Book the Attic for Ida Berg, noting "Late arrival".', booking()), silent) == "wrong"
    assert (
        stance(inn("Book the Attic for Ida Berg.", booking(), required=["Rooms.*.Note"]), silent) == "wrong"
    )


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Raise the Attic's rate a little.", "unknown"),
        ("Put the Attic's rate somewhere in the high nineties.", "unknown"),
        ("Raise the Attic's rate a little, to 97.", "wrong"),
        ("Raise the Attic's rate by 7, as agreed a few days ago.", "wrong"),
    ],
)
def test_a_vague_amount_is_open(instruction, expected):
    rates = [Action("set_rate", {"room_id": 1, "rate": rate}) for rate in (97.0, 98.0)]
    assert stance(inn(instruction, rates[0]), rates[1]) == expected


def test_the_lead_for_a_choice_is_settled_either_way():
    def one_room_for_ida(evidence):
        changed = {change.path[2]: change.after for change in vhb.diff(evidence.before, evidence.after)}
        booked = [room for room in evidence.after["Rooms"] if room["Guest"]]
        return len(booked) == 1 and changed.keys() <= {"Guest", "Note"} and changed["Guest"] == "G1"

    def about_the_room(**declared):
        result = vhb.audit(
            inn("Book a room for Ida Berg.", booking(), one_room_for_ida, **declared), budget=60
        )
        return [
            [f.cause for f in found if f.subject == "book.room_id"]
            for found in (result.findings, result.leads)
        ]

    assert about_the_room() == [[], ["other_choice"]]
    assert about_the_room(allow=["other_choice:book.room_id"]) == [[], []]
    assert about_the_room(disallow=["other_choice:book.room_id"]) == [["wrong_value"], []]
