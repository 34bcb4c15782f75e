"""A lending desk with one task. `LENDING_BOOKS`, `LENDING_STEPS` and `LENDING_SHAPE` (dict or list) size it."""

import os
from typing import Any

import vhb

State = dict[str, Any]

_BOOKS = [
    {"id": f"B{n}", "title": f"Volume {n}", "shelf": f"S{n % 40}", "status": "in"}
    for n in range(int(os.environ.get("LENDING_BOOKS", "10")))
]
_WANTED = [f"B{n}" for n in range(int(os.environ.get("LENDING_STEPS", "6")) // 2)]
STATE: State = {
    "books": _BOOKS if os.environ.get("LENDING_SHAPE") == "list" else {book["id"]: book for book in _BOOKS},
    "loans": [],
}


def _find(state: State, book: str) -> Any:
    if isinstance(state["books"], dict):
        return state["books"][book]
    return next(record for record in state["books"] if record["id"] == book)


def look_up(state: State, book: str) -> dict[str, Any]:
    return dict(_find(state, book))


def lend(state: State, book: str, days: int) -> str:
    _find(state, book)["status"] = "out"
    state["loans"].append({"book": book, "days": days})
    return "lent"


def all_lent(evidence: Any) -> bool:
    return {loan["book"] for loan in evidence.after["loans"]}.issuperset(_WANTED)


TOOLS = {tool.__name__: tool for tool in (look_up, lend)}
task = vhb.Task(
    "lend",
    f"Lend out {', '.join(_WANTED)} for 14 days.",
    reference=[
        action
        for book in _WANTED
        for action in (vhb.Action("look_up", {"book": book}), vhb.Action("lend", {"book": book, "days": 14}))
    ],
    answer="Lent.",
)
suite = vhb.Suite("lending", vhb.ToolEnvironment(STATE, TOOLS), [task], {"all_lent": all_lent})
