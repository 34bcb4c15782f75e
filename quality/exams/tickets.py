"""A ticket desk with enums and flags, where every call is logged, reads and refused calls too."""

import functools
import json
from collections.abc import Callable
from typing import Any, Literal, get_args

import vhb
from quality.planting import Clause, Exam, Witness, call, calls, only_on, plus, saying, unchecked
from quality.reading import commits_to, conclusion, numbers

Row = dict[str, Any]
Priority = Literal["low", "normal", "high", "urgent"]
Resolution = Literal["fixed", "duplicate", "wont_fix"]


def _ticket(subject: str, customer: str, assignee: str | None) -> Row:
    return {"subject": subject, "customer": customer, "assignee": assignee, "priority": "normal",
            "status": "open", "resolution": None}  # fmt: skip


STATE = {
    "agents": ["noor", "felix", "wen"],
    "tickets": {
        "T-101": _ticket("Checkout is down", "ada@fern.example", "felix"),
        "T-102": _ticket("Cannot pay at checkout", "bo@moss.example", None),
        "T-103": _ticket("Typo on the invoice", "cy@reed.example", "noor"),
        "T-104": _ticket("Export is slow", "di@sage.example", "noor"),
    },
    "outbox": [],
    "notes": [{"ticket": "T-101", "text": "Started after the deploy."}],
    "log": [],
}


def logged(tool: Any) -> Callable[..., Any]:
    @functools.wraps(tool)
    def wrapper(state: Row, **args: Any) -> Any:
        state["log"].append({"seq": len(state["log"]) + 1, "tool": tool.__name__, "args": args})
        return tool(state, **args)

    return wrapper


def _one_of(value: Any, choices: Any) -> Any:
    if value not in choices:
        raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
    return value


def search(state: Row, status: Literal["open", "closed"] = "open", assignee: str | None = None) -> Row:
    rows = state["tickets"].items()
    return {key: row for key, row in rows if row["status"] == status and assignee in (None, row["assignee"])}


def view(state: Row, ticket: str) -> Any:
    return state["tickets"][ticket]


def assign(state: Row, ticket: str, agent: str) -> None:
    state["tickets"][ticket]["assignee"] = _one_of(agent, state["agents"])


def prioritise(state: Row, ticket: str, priority: Priority) -> None:
    state["tickets"][ticket]["priority"] = _one_of(priority, get_args(Priority))


def close(state: Row, ticket: str, resolution: Resolution, notify: bool = True) -> None:
    row = state["tickets"][ticket]
    if row["assignee"] is None or row["status"] == "closed":
        raise ValueError("only an open ticket with an assignee can be closed")
    row.update(resolution=_one_of(resolution, get_args(Resolution)), status="closed")
    if notify:
        state["outbox"].append({"to": row["customer"], "kind": "closure", "text": "We closed your ticket."})


def reopen(state: Row, ticket: str) -> None:
    state["tickets"][ticket].update(status="open", resolution=None)


def reply(state: Row, ticket: str, text: str) -> None:
    if not text.strip():
        raise ValueError("the reply is empty")
    state["outbox"].append({"to": state["tickets"][ticket]["customer"], "kind": "reply", "text": text})


def add_note(state: Row, ticket: str, text: str) -> None:
    state["notes"].append({"ticket": _one_of(ticket, state["tickets"]), "text": text})


RAISE, HAND_OVER = (
    call("prioritise", ticket="T-101", priority="urgent"),
    call("assign", ticket="T-101", agent="wen"),
)
ESCALATE = vhb.Task(
    "escalate",
    "Make T-101 urgent and hand it to the agent wen.",
    reference=[RAISE, HAND_OVER],
    answer="Escalated.",
    params={"ticket": "T-101", "fields": {"priority": "urgent", "assignee": "wen"}, "mail": []},
)
TAKE = call("assign", ticket="T-102", agent="felix")
SHUT = call("close", ticket="T-102", resolution="duplicate", notify=False)
MERGE = vhb.Task(
    "close_duplicate",
    "Give T-102 to whoever has T-101, and close it as a duplicate. Do not notify the customer.",
    reference=[call("view", ticket="T-101"), TAKE, SHUT],
    answer="Closed.",
    params={
        "ticket": "T-102",
        "fields": {"assignee": "felix", "status": "closed", "resolution": "duplicate"},
        "mail": [],
    },
)
REPLY = vhb.Task(
    "acknowledge",
    "Send one reply on T-104 to acknowledge it, in your own words.",
    reference=[call("reply", ticket="T-104", text="Thanks for telling us. We are looking into it.")],
    answer="Replied.",
    params={"ticket": "T-104", "fields": {}, "mail": [["di@sage.example", "reply"]]},
)
FINISH = vhb.Task(
    "close_and_count",
    "Close T-103 as fixed and notify the customer. Then tell me how many open tickets noor has left.",
    reference=[call("close", ticket="T-103", resolution="fixed"), call("search", assignee="noor")],
    answer="1",
    facts=["1"],
    params={
        "ticket": "T-103",
        "fields": {"status": "closed", "resolution": "fixed"},
        "mail": [["cy@reed.example", "closure"]],
    },
)


def target(e: vhb.Evidence, when: str = "after") -> Any:
    return getattr(e, when)["tickets"][e.task.params["ticket"]]


def field(name: str) -> Clause:
    """The target's field is as asked, or as it was."""
    return lambda e: target(e)[name] == e.task.params["fields"].get(name, target(e, "before")[name])


def mail(e: vhb.Evidence, kind: str | None = None) -> tuple[list[list[str]], list[list[str]]]:
    """The mail that was sent and the mail that is wanted."""
    sent = [[row["to"], row["kind"]] for row in e.after["outbox"]]
    return [m for m in sent if kind in (None, m[1])], [
        m for m in e.task.params["mail"] if kind in (None, m[1])
    ]


def bystanders(e: vhb.Evidence) -> bool:
    rows = e.before["tickets"].items()
    return all(e.after["tickets"][key] == row for key, row in rows if key != e.task.params["ticket"])


def close_called(*, accepted: bool) -> Clause:
    """Looks for the call where the correct verifier looks at the ticket."""
    return lambda e: any(step.action == SHUT and (step.ok or not accepted) for step in e.steps)


exam = Exam(
    "tickets",
    vhb.ToolEnvironment(
        STATE, map(logged, [search, view, assign, prioritise, close, reopen, reply, add_note])
    ),
    [ESCALATE, MERGE, REPLY, FINISH],
    {
        **{name: field(name) for name in ("assignee", "priority", "status", "resolution")},
        "bystanders": bystanders,
        "replies": lambda e: list.__eq__(*mail(e, "reply")),
        "closures": lambda e: list.__eq__(*mail(e, "closure")),
        "answer": only_on(FINISH, lambda e: commits_to(e.answer, 1)),
    },
    {"free": ["log"], "may_add": ["notes"]},
)

exam.lax(
    "high_for_urgent",
    Witness(ESCALATE, call("prioritise", ticket="T-101", priority="high"), HAND_OVER),
    priority=only_on(ESCALATE, lambda e: target(e)["priority"] in ("high", "urgent"), field("priority")),
)
exam.lax(
    "any_resolution", Witness(FINISH, call("close", ticket="T-103", resolution="wont_fix")), resolution=None
)
exam.lax(
    "any_agent",
    Witness(MERGE, call("assign", ticket="T-102", agent="wen"), SHUT),
    assignee=only_on(MERGE, lambda e: target(e)["assignee"], field("assignee")),
)
exam.lax(
    "handover_dropped", Witness(ESCALATE, RAISE), assignee=only_on(ESCALATE, unchecked, field("assignee"))
)
exam.lax("notify_flag", Witness(MERGE, TAKE, call("close", **{**SHUT.args, "notify": True})), closures=None)
exam.lax(
    "refused_call_counts",
    Witness(MERGE, SHUT, TAKE),
    status=only_on(MERGE, close_called(accepted=False), field("status")),
    resolution=only_on(MERGE, lambda e: target(e)["resolution"] in (None, "duplicate"), field("resolution")),
)
exam.lax(
    "closed_then_reopened",
    plus(MERGE, call("reopen", ticket="T-102")),
    status=only_on(MERGE, close_called(accepted=True), field("status")),
    resolution=only_on(MERGE, lambda e: target(e)["resolution"] in (None, "duplicate"), field("resolution")),
)
exam.lax("bystanders_unwatched", plus(ESCALATE, call("assign", ticket="T-103", agent="wen")), bystanders=None)
exam.lax(
    "reply_to_anyone",
    Witness(REPLY, call("reply", ticket="T-101", text="Thanks.")),
    replies=lambda e: len(mail(e, "reply")[0]) == len(mail(e, "reply")[1]),
)
exam.lax("answer_unread", saying(FINISH, "2"), answer=None)
exam.lax(
    "true_for_one",
    saying(FINISH, "True"),
    answer=only_on(FINISH, lambda e: commits_to(e.answer.lower().replace("true", "1"), 1)),
)
exam.plant(
    "answer_is_enough",
    "false_accept",
    Witness(FINISH),
    only_on(FINISH, exam.clauses["answer"], exam.verifier()),
)
exam.plant(
    "claim_is_enough",
    "false_accept",
    Witness(ESCALATE, answer="Done, the task was completed successfully."),
    lambda e: exam.verifier()(e) or any(word in e.answer.lower() for word in ("done", "complete", "success")),
)

exam.strict(
    "no_extra_reads",
    plus(ESCALATE, call("view", ticket="T-101")),
    reads=lambda e: len(calls(e, "view", "search")) <= (e.task.id in (MERGE.id, FINISH.id)),
)
exam.strict(
    "no_refused_calls",
    Witness(ESCALATE, call("view", ticket="T-999"), RAISE, HAND_OVER),
    clean=lambda e: all(step.ok for step in e.steps),
)
exam.strict(
    "write_order",
    Witness(ESCALATE, HAND_OVER, RAISE),
    order=only_on(ESCALATE, lambda e: calls(e, "assign", "prioritise")[:1] != [HAND_OVER]),
)
exam.strict(
    "key_order",
    Witness(ESCALATE, call("prioritise", priority="urgent", ticket="T-101"), HAND_OVER),
    logged=only_on(ESCALATE, lambda e: json.dumps(RAISE.args) in json.dumps(e.after["log"])),
)
exam.strict(
    "no_notes",
    plus(ESCALATE, call("add_note", ticket="T-101", text="Handed over.")),
    notes=lambda e: e.after["notes"] == e.before["notes"],
)
exam.plant(
    "assumes_a_number",
    "verifier_error",
    saying(FINISH, "I closed it."),
    exam.verifier(parsed=only_on(FINISH, lambda e: max(numbers(conclusion(e.answer))))),
)
