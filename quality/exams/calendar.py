"""A team calendar: records by random uuid, a real clock, create-then-use, typed tools that raise."""

import itertools
import uuid
from datetime import UTC, datetime
from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, calls, plus, without

Row = dict[str, Any]
INES, OMAR, PRIYA = "ines@larch.example", "omar@larch.example", "priya@larch.example"
DEMO = "6f1c2a9e-41d7-4b0a-9c55-0e8d3b7a1f24"
RETRO = "b83e77d0-5a12-4c6f-8e19-d24f6c90ab31"
LUNCH = "19ad04c5-e6b8-47f3-a2d1-7c5e98f0b642"
HIRING = "d47b9f63-08ce-4e25-b7a4-3a1f52c8e9d0"


def _event(title: str, start: str, minutes: int, organiser: str, *guests: str, room: str = "") -> Row:
    return {"title": title, "start": start, "minutes": minutes, "organiser": organiser,
            "guests": list(guests), "room": room, "created_at": "2031-02-10T08:15:00+00:00"}  # fmt: skip


STATE = {
    "people": [INES, OMAR, PRIYA],
    "rooms": {"R-12": {"seats": 6}, "R-14": {"seats": 12}},
    "events": {
        DEMO: _event("Customer demo", "2031-03-03T11:00", 60, INES, OMAR, room="R-14"),
        RETRO: _event("Sprint retro", "2031-03-07T15:00", 45, OMAR, INES, PRIYA),
        LUNCH: _event("Team lunch", "2031-03-07T12:00", 90, PRIYA, INES),
        HIRING: _event("Hiring sync", "2031-03-10T09:00", 30, INES, PRIYA, room="R-12"),
    },
}


def _moment(text: str) -> str:
    return datetime.fromisoformat(text).isoformat(timespec="minutes")


def list_events(state: Row, day: str | None = None) -> list[Row]:
    return [{"id": key, **row} for key, row in state["events"].items() if row["start"].startswith(day or "")]


def directory(state: Row) -> Row:
    return {"people": state["people"], "rooms": state["rooms"]}


def create_event(state: Row, title: str, start: str, minutes: int = 30) -> Row:
    if not title.strip() or not 0 < minutes <= 600:
        raise ValueError("an event needs a title and lasts up to 600 minutes")
    row = _event(title.strip(), _moment(start), minutes, "me@larch.example")
    key = str(uuid.uuid4())
    state["events"][key] = {**row, "created_at": datetime.now(UTC).isoformat()}
    return {"id": key, **state["events"][key]}


def invite(state: Row, event_id: str, email: str) -> str:
    if "@" not in email:
        raise ValueError(f"{email} is no address")
    guests = state["events"][event_id]["guests"]
    if email.lower() not in guests:
        guests.append(email.lower())
    return "invited"


def uninvite(state: Row, event_id: str, email: str) -> None:
    state["events"][event_id]["guests"].remove(email)


def book_room(state: Row, event_id: str, room: str) -> str:
    if room not in state["rooms"]:
        raise LookupError(f"no room {room}")
    state["events"][event_id]["room"] = room
    return "booked"


def move_event(state: Row, event_id: str, start: str) -> None:
    state["events"][event_id]["start"] = _moment(start)


def delete_event(state: Row, event_id: str) -> None:
    del state["events"][event_id]


NEW = vhb.link("create_event", "id")
CREATE = call("create_event", title="Budget review", start="2031-03-04T14:00", minutes=45)
ASK_INES, ASK_OMAR, ASK_PRIYA = (call("invite", event_id=NEW, email=email) for email in (INES, OMAR, PRIYA))
BOOK = call("book_room", event_id=NEW, room="R-12")
PLAN = vhb.Task(
    "plan_review",
    f'Set up "Budget review" on 2031-03-04 at 14:00 for 45 minutes in room R-12, with {INES} and {OMAR}.',
    reference=[CREATE, ASK_INES, ASK_OMAR, BOOK],
    answer="The review is in the calendar.",
    params={"new": {**CREATE.args, "guests": [INES, OMAR], "room": "R-12"}},
)
BLOCK = vhb.Task(
    "block_time",
    "Keep an hour free for me on 2031-03-05 from 10:00, with no guests and no room. Call it what you like.",
    reference=[call("create_event", title="Focus time", start="2031-03-05T10:00", minutes=60)],
    answer="Blocked.",
    params={"new": {"start": "2031-03-05T10:00", "minutes": 60, "guests": [], "room": ""}},
)
MOVE = vhb.Task(
    "move_demo",
    "Move the customer demo to 2031-03-06 at 09:30.",
    reference=[call("list_events"), call("move_event", event_id=DEMO, start="2031-03-06T09:30")],
    answer="Moved.",
    params={"moved": {DEMO: "2031-03-06T09:30"}},
)
CLEAR = vhb.Task(
    "clear_friday",
    "Delete every event on 2031-03-07.",
    reference=[
        call("list_events", day="2031-03-07"),
        call("delete_event", event_id=RETRO),
        call("delete_event", event_id=LUNCH),
    ],
    answer="That day is clear now.",
    params={"deleted": [RETRO, LUNCH]},
)


def created(e: vhb.Evidence) -> list[Row]:
    return [row for key, row in e.after["events"].items() if key not in e.before["events"]]


def new_has(name: str, agrees: Any = lambda got, wanted: got == wanted) -> Clause:
    def clause(e: vhb.Evidence) -> bool:
        wanted = e.task.params.get("new", {})
        return name not in wanted or all(agrees(row[name], wanted[name]) for row in created(e))

    return clause


def moved(e: vhb.Evidence) -> list[tuple[Row, Row, str]]:
    """Each event to move: as it was, as it is, and its wanted start."""
    wanted = e.task.params.get("moved", {})
    return [(e.before["events"][key], e.after["events"].get(key, {}), wanted[key]) for key in wanted]


def others(e: vhb.Evidence) -> dict[str, Row]:
    named = {*e.task.params.get("moved", ()), *e.task.params.get("deleted", ())}
    return without(e.before["events"], *named)


def gone(e: vhb.Evidence) -> list[bool]:
    return [key not in e.after["events"] for key in e.task.params.get("deleted", ())]


exam = Exam(
    "calendar",
    vhb.ToolEnvironment(
        STATE, [list_events, directory, create_event, invite, uninvite, book_room, move_event, delete_event]
    ),
    [PLAN, BLOCK, MOVE, CLEAR],
    {
        "count": lambda e: len(created(e)) == ("new" in e.task.params),
        **{name: new_has(name) for name in ("title", "start", "minutes", "room")},
        "guests": new_has("guests", lambda got, wanted: set(got) == set(wanted)),
        "moved": lambda e: all(now.get("start") == start for _, now, start in moved(e)),
        "only_moved": lambda e: all(
            without(old, "start") == without(now, "start") for old, now, _ in moved(e)
        ),
        "deleted": lambda e: all(gone(e)),
        "kept": lambda e: others(e).keys() <= e.after["events"].keys(),
        "unedited": lambda e: all(e.after["events"].get(key, row) == row for key, row in others(e).items()),
    },
    {"unordered": ["events.*.guests"]},
)


def planned(**changed: Any) -> Witness:
    return Witness(PLAN, call("create_event", **{**CREATE.args, **changed}), ASK_INES, ASK_OMAR, BOOK)


exam.lax("nothing_created", Witness(PLAN), count=lambda e: len(created(e)) <= ("new" in e.task.params))
exam.lax(
    "created_twice",
    plus(BLOCK, *BLOCK.reference),
    count=lambda e: bool(created(e)) == ("new" in e.task.params),
)
exam.lax("any_title", planned(title="Team lunch"), title=None)
exam.lax("any_length", planned(minutes=30), minutes=None)
exam.lax("any_day", planned(start="2031-03-05T14:00"), start=new_has("start", lambda a, b: a[11:] == b[11:]))
exam.lax("any_hour", planned(start="2031-03-04T15:00"), start=new_has("start", lambda a, b: a[:10] == b[:10]))
exam.lax(
    "any_room",
    plus(PLAN, call("book_room", event_id=NEW, room="R-14")),
    room=new_has("room", lambda got, wanted: bool(got) == bool(wanted)),
)
exam.lax("extra_guest", plus(PLAN, ASK_PRIYA), guests=new_has("guests", lambda a, b: set(a) >= set(b)))
exam.lax(
    "guests_only_counted",
    Witness(PLAN, CREATE, ASK_INES, ASK_PRIYA, BOOK),
    guests=new_has("guests", lambda got, wanted: len(got) == len(wanted)),
)
exam.lax(
    "address_as_substring",
    Witness(PLAN, CREATE, ASK_INES, call("invite", event_id=NEW, email=OMAR + ".test"), BOOK),
    guests=new_has("guests", lambda a, b: len(a) == len(b) and all(email in " ".join(a) for email in b)),
)
exam.lax(
    "moved_anywhere",
    Witness(MOVE, call("move_event", event_id=DEMO, start="2031-03-08T09:30")),
    moved=lambda e: all(now.get("start") != old["start"] for old, now, _ in moved(e)),
)
exam.lax("target_damaged", plus(MOVE, call("uninvite", event_id=DEMO, email=OMAR)), only_moved=None)
exam.lax("stops_early", Witness(CLEAR, *CLEAR.reference[:2]), deleted=lambda e: not gone(e) or any(gone(e)))
exam.lax("others_deleted", plus(CLEAR, call("delete_event", event_id=HIRING)), kept=None)
exam.lax("others_edited", plus(MOVE, call("book_room", event_id=HIRING, room="R-14")), unedited=None)

exam.strict("guest_order", Witness(PLAN, CREATE, ASK_OMAR, ASK_INES, BOOK), guests=new_has("guests"))
exam.strict(
    "counts_invitations",
    plus(PLAN, ASK_OMAR),
    invitations=lambda e: e.task.id != PLAN.id or len(calls(e, "invite")) <= 2,
)
exam.strict(
    "ends_with_a_write",
    plus(MOVE, call("list_events")),
    last=lambda e: not e.steps or e.steps[-1].action.tool not in ("list_events", "directory"),
)
exam.strict(
    "deletion_order",
    Witness(CLEAR, *(CLEAR.reference[index] for index in (0, 2, 1))),
    order=lambda e: (
        [action.args.get("event_id") for action in calls(e, "delete_event")][:2] != [LUNCH, RETRO]
    ),
)

_judged = itertools.count(1)
exam.plant("flaky", "unstable", plus(MOVE), exam.verifier(in_time=lambda _: next(_judged) % 5))
exam.plant(
    "assumes_a_new_event",
    "verifier_error",
    Witness(BLOCK),
    exam.verifier(first=lambda e: "new" not in e.task.params or created(e)[0]),
)
