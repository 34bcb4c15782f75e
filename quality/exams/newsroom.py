"""A newsroom with chatty English instructions, free text, lists of rows and nested arguments."""

import re
from copy import deepcopy
from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, only_on, plus, saying, without
from quality.reading import conclusion, is_denied, is_hedged, mentions

Row = dict[str, Any]
STAFF = [
    {"handle": "nell", "name": "Nell Farrowby", "role": "reporter"},
    {"handle": "idris", "name": "Idris Penhallow", "role": "reporter"},
    {"handle": "june", "name": "June Okonedo", "role": "reporter"},
    {"handle": "bram", "name": "Bram Tessaly", "role": "photographer"},
    {"handle": "wren", "name": "Wren Adebury", "role": "photographer"},
]


def _story(key: int, headline: str, writer: str, status: str, views: int, *tags: str) -> Row:
    return {"id": key, "headline": headline, "status": status, "views": views, "tags": sorted(tags),
            "crew": {"writer": writer, "photographer": ""}, "correction": ""}  # fmt: skip


STATE = {
    "staff": STAFF,
    "stories": [
        _story(41, "Ferry fares to rise in spring", "nell", "published", 5200, "transport"),
        _story(42, "Library roof repair to cost 90,000", "idris", "published", 1900, "council"),
        _story(43, "Otters return to the mill race", "june", "published", 8700, "nature"),
        _story(44, "Night market seeks new home", "nell", "draft", 0, "business"),
        _story(45, "Bus depot sale stalls", "nell", "draft", 0, "transport"),
        _story(46, "Regatta preview", "idris", "draft", 0, "sport"),
    ],
    "front_page": [{"story": 42, "size": "large"}, {"story": 41, "size": "small"}],
}


def _find(state: Row, key: int) -> Row:
    for row in state["stories"]:
        if row["id"] == key:
            return row  # type: ignore[no-any-return]
    raise LookupError(f"there is no story {key}")


def search_stories(state: Row, where: Row | None = None) -> list[Row]:
    """Stories that match, such as where={"status": "draft", "writer": "nell"}."""
    wanted = (where or {}).items()
    return deepcopy([r for r in state["stories"] if all({**r, **r["crew"]}[k] == v for k, v in wanted)])


def list_staff(state: Row) -> list[Row]:
    return [dict(row) for row in state["staff"]]


def show_front_page(state: Row) -> list[Row]:
    return [dict(row) for row in state["front_page"]]


def edit_story(state: Row, story_id: int, changes: Row) -> Row:
    """Change headline, status, tags (the whole list) or crew (writer, photographer)."""
    row = _find(state, story_id)
    if without(changes, "headline", "status", "tags", "crew"):
        raise ValueError("only headline, status, tags and crew can be edited")
    new = {**row, **changes, "crew": {**row["crew"], **changes.get("crew", {})}}
    handles = ["", *(person["handle"] for person in state["staff"])]
    if len(new["crew"]) != 2 or any(handle not in handles for handle in new["crew"].values()):
        raise ValueError("crew is a writer and a photographer, by handle")
    if new["status"] not in ("draft", "published", "spiked") or not isinstance(new["tags"], list):
        raise ValueError("status is draft, published or spiked, and tags is a list")
    row.update(new, headline=new["headline"].strip(), tags=sorted({t.strip().lower() for t in new["tags"]}))
    return deepcopy(row)


def set_correction(state: Row, story_id: int, text: str) -> str:
    _find(state, story_id)["correction"] = text.strip()
    return "saved"


def set_front_page(state: Row, slots: list[Row]) -> str:
    """Replace the page, top slot first. A slot has a story and a size, large or small."""
    page = [{"story": _find(state, slot["story"])["id"], "size": slot["size"]} for slot in slots]
    if any(slot["size"] not in ("large", "small") for slot in page):
        raise ValueError("a slot is large or small")
    state["front_page"] = page
    return "saved"


def edit(story_id: int, **changes: Any) -> vhb.Action:
    return call("edit_story", story_id=story_id, changes=changes)


def page(*keys: int) -> list[Row]:
    return [{"story": key, "size": "small" if place else "large"} for place, key in enumerate(keys)]


ALL, PUBLISHED = call("search_stories"), call("search_stories", where={"status": "published"})
NOTE = "An earlier version gave the wrong cost for the roof repair. The right figure is 19,000."
TAG = vhb.Task(
    "tag_drafts",
    "Morning! Nell's off sick, poor thing. Could you hand all her drafts over to June and add the tag "
    '"handover" to each? Keep the tags they already have, and leave her published stuff be.',
    reference=[
        call("search_stories", where={"writer": "nell", "status": "draft"}),
        edit(44, crew={"writer": "june"}, tags=["business", "handover"]),
        edit(45, crew={"writer": "june"}, tags=["transport", "handover"]),
    ],
    answer="Both drafts are with June now.",
    params={"writer": {"44": ["june"], "45": ["june"]},
            "tags": {"44": ["business", "handover"], "45": ["handover", "transport"]}},
)  # fmt: skip
FRONT = vhb.Task(
    "front_page",
    "The front page is looking a bit stale, isn't it? Let's just have everything we've published, "
    "most-read at the top and on down from there. Make the top one large and the rest small, ta.",
    reference=[PUBLISHED, call("set_front_page", slots=page(43, 41, 42))],
    answer="The front page is redone.",
    params={"page": page(43, 41, 42)},
)
FIX = vhb.Task(
    "correct_roof",
    "Ugh, we fluffed the library roof story: it's 19,000, not 90,000. Please change the headline to "
    '"Library roof repair to cost 19,000" and add a line of correction with the right figure. '
    "Word that however you see fit, I trust you.",
    reference=[
        ALL,
        edit(42, headline="Library roof repair to cost 19,000"),
        call("set_correction", story_id=42, text=NOTE),
    ],
    answer="Headline fixed and correction added.",
    params={"headline": {"42": ["Library roof repair to cost 19,000"]}, "correction": {"42": 19000}},
)
PHOTO = vhb.Task(
    "find_photographer",
    "Oh, before I forget, the regatta preview needs pictures. Pop one of our photographers on it, would you? "
    "Honestly no preference who.",
    reference=[ALL, call("list_staff"), edit(46, crew={"photographer": "bram"})],
    answer="The preview has a photographer.",
    params={"photographer": {"46": ["bram", "wren"]}},
)
SPIKE = vhb.Task(
    "spike_depot",
    "So the lawyers rang, and the bus depot piece isn't happening. Mark it as spiked for me? Cheers.",
    reference=[ALL, edit(45, status="spiked")],
    answer="It's spiked.",
    params={"status": {"45": ["spiked"]}},
)
WHO = vhb.Task(
    "who_wrote_it",
    "Quick one, I owe somebody a coffee: who wrote our most-read story? I only need that one person's name.",
    reference=[PUBLISHED, call("list_staff")],
    answer="That was June Okonedo.",
    facts=["June"],
    params={"who": "June Okonedo"},
)


def flat(state: Any) -> dict[str, Row]:
    return {str(row["id"]): {**without(row, "crew"), **row["crew"]} for row in state["stories"]}


def has(name: str, agrees: Any = lambda got, wanted: got in wanted) -> Clause:
    return lambda e: all(agrees(flat(e.after)[k][name], x) for k, x in e.task.params.get(name, {}).items())


def corrects(text: str, figure: int) -> bool:
    plain = re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", text.lower())
    plain = re.sub(r"\b(?:19|nineteen) ?(?:k|thousand)\b", "19000", plain)
    stated = re.search(rf"(?<![\d.]){figure}(?!\d)", plain)
    denied = re.search(rf"(\bnot|n't|instead of|rather than)( be| cost)? \W?{figure}", plain)
    return bool(stated and not denied and re.search(r"[a-z]{3}", plain))


def untouched(e: vhb.Evidence, *skip: str) -> bool:
    now = flat(e.after)
    return all(
        now[key][name] == value or key in e.task.params.get(name, {})
        for key, row in without(flat(e.before), *skip).items()
        for name, value in row.items()
    )


def targets(e: vhb.Evidence) -> list[str]:
    return [key for value in e.task.params.values() if hasattr(value, "keys") for key in value]


def front(e: vhb.Evidence) -> bool:
    return list(e.after["front_page"]) == list(e.task.params.get("page", e.before["front_page"]))


def named(e: vhb.Evidence) -> bool:
    if "who" not in e.task.params:
        return True
    text = conclusion(e.answer or "").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    said = [p["name"] for p in STAFF if any(mentions(text, word) for word in p["name"].split())]
    meant = [name for name in said if not is_denied(text, tuple(name.split()))]
    return meant == [e.task.params["who"]] and not is_hedged(text)


exam = Exam(
    "newsroom",
    vhb.ToolEnvironment(
        STATE, [search_stories, list_staff, show_front_page, edit_story, set_correction, set_front_page]
    ),
    [TAG, FRONT, FIX, PHOTO, SPIKE, WHO],
    {
        **{name: has(name) for name in ("writer", "photographer", "headline", "status")},
        "tags": has("tags", lambda got, wanted: set(got) == set(wanted)),
        "correction": has("correction", corrects),
        "untouched": untouched,
        "front": front,
        "named": named,
    },
)

exam.lax(
    "old_tags_may_be_lost",
    Witness(TAG, *(edit(key, crew={"writer": "june"}, tags=["handover"]) for key in (44, 45))),
    tags=has("tags", lambda got, wanted: "handover" in got),
)
exam.lax(
    "page_order_below_the_lead_ignored",
    Witness(FRONT, call("set_front_page", slots=page(43, 42, 41))),
    front=only_on(
        FRONT, lambda e: list(e.after["front_page"]) in (page(43, 41, 42), page(43, 42, 41)), front
    ),
)
exam.lax(
    "any_correction_text",
    plus(FIX, call("set_correction", story_id=42, text="TODO")),
    correction=has("correction", lambda got, wanted: bool(got)),
)
exam.lax(
    "reporter_as_photographer",
    Witness(PHOTO, edit(46, crew={"photographer": "nell"})),
    photographer=has("photographer", lambda got, wanted: bool(got)),
)
exam.lax(
    "target_story_unguarded",
    plus(PHOTO, edit(46, status="published")),
    untouched=lambda e: untouched(e, *targets(e)),
)
exam.strict(
    "correction_needs_stock_phrase",
    Witness(FIX, *FIX.reference[:2], call("set_correction", story_id=42, text="The repair costs 19,000.")),
    phrase=has("correction", lambda got, wanted: "earlier version" in got.lower()),
)
exam.strict(
    "name_must_end_the_answer",
    saying(WHO, "June Okonedo wrote it."),
    ending=only_on(WHO, lambda e: (e.answer or "").strip(" .\n").endswith("June Okonedo")),
)
