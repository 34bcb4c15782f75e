"""A personal assistant's workspace: contacts, mail, a calendar and files with sharing."""

import datetime
import re

from quality.world import World, but, call, user_says
from quality.worlds._answers import denies, slot, states_number, states_text
from quality.worlds._state import changed, need, number, on, one_of

ME, SISTER, COUSIN = "imogen@example.com", "rosalind@example.org", "rosa@example.net"
DOV, OTHER_DOV, PIERS = "dov@example.net", "dov.ashby@example.com", "piers@example.net"
KEELEY, ANAND, LORNA = "keeley@example.com", "anand@example.com", "lorna@example.com"
AUDITOR, DIGEST = "thessaly@example.org", "digest@fernleaf.example.org"
NOW = "2026-10-07T09:00"
FOLDERS = ("inbox", "archive", "trash", "sent")
CONTACTS = [
    ("Rosa Tarrant", COUSIN, "Cousin"),
    ("Rosalind Ferrier", SISTER, "Sister"),
    ("Dov Ashby", OTHER_DOV, "Payroll"),
    ("Dov Lindqvist", DOV, "Neighbour"),
    ("Keeley Marsh", KEELEY, "Finance"),
    ("Anand Brightwater", ANAND, "Operations"),
    ("Lorna Quist", LORNA, "My manager"),
    ("Piers Galloway", PIERS, "Contractor until September"),
    ("Thessaly Rourke", AUDITOR, "Outside auditor"),
]
MAIL = [
    (DIGEST, "09-08", "archive", "Fernleaf Digest: bulbs", "What to plant before the frost."),
    (
        "trips@quillair.example.com",
        "09-12",
        "inbox",
        "Your booking",
        "Flight home on 16 October: QX412, lands 18:05.",
    ),
    (DIGEST, "09-15", "inbox", "Fernleaf Digest: compost", "Five heaps compared."),
    (
        "host@larkcottage.example.net",
        "09-18",
        "archive",
        "Lark Cottage booking",
        "The key safe code is 4471.",
    ),
    (DIGEST, "09-22", "inbox", "Fernleaf Digest: pruning", "Apples and pears."),
    (
        "billing@fernleaf.example.org",
        "09-25",
        "inbox",
        "Fernleaf Digest payment due",
        "Please update your card.",
    ),
    (DIGEST, "09-29", "inbox", "Fernleaf Digest: ponds", "Netting against leaves."),
    (
        KEELEY,
        "10-01",
        "inbox",
        "Budget",
        "The version marked final is the one to use tomorrow and from now on.",
    ),
    (
        "trips@quillair.example.com",
        "10-02",
        "inbox",
        "Schedule change",
        "Your flight home on 16 October is cancelled. You are rebooked on QX418, which lands at 20:40.",
    ),
    (
        "host@larkcottage.example.net",
        "10-05",
        "inbox",
        "Before you arrive at Lark Cottage",
        "We have replaced the key safe. Its code is now 9038. The bike shed is still 2290.",
    ),
    (DIGEST, "10-06", "inbox", "Fernleaf Digest: garlic", "Hardneck or softneck?"),
    (SISTER, "10-06", "inbox", "Lunch soon?", "My calendar is up to date, just send me an invite."),
]
EVENTS = [
    ("Budget review", "10-08", "10:00", "11:00", [ANAND, KEELEY, AUDITOR], "confirmed"),
    ("Payroll check", "10-08", "14:00", "14:30", [OTHER_DOV], "confirmed"),
    ("Warehouse plan", "10-09", "09:00", "10:00", [ANAND], "confirmed"),
    ("Supplier workshop", "10-12", "12:00", "13:30", [ANAND, LORNA], "confirmed"),
    ("Operations sync", "10-13", "11:30", "12:30", [ANAND], "confirmed"),
    ("One-to-one", "10-14", "11:00", "12:15", [LORNA], "confirmed"),
    ("Rota catch-up", "10-14", "16:00", "16:30", [ANAND], "cancelled"),
    ("Hiring panel", "10-15", "09:00", "09:45", [ANAND, KEELEY], "confirmed"),
    ("Site visit, by air", "10-16", "07:00", "18:00", [], "confirmed"),
    ("Budget review", "10-22", "10:00", "11:00", [LORNA, OTHER_DOV], "confirmed"),
]
FILES = [
    ("Q4 budget (draft)", "Superseded figures.", {KEELEY: "editor", PIERS: "viewer"}),
    (
        "Q4 budget (final)",
        "Approved figures, confidential.",
        {LORNA: "editor", KEELEY: "viewer", PIERS: "editor"},
    ),
    ("Q3 budget (final)", "Last quarter's figures.", {LORNA: "editor", AUDITOR: "viewer"}),
    ("Lark Cottage notes", "Written 19 September. Key safe 4471. Bring towels.", {SISTER: "editor"}),
    ("Hiring scorecard", "Blank template.", {ANAND: "editor"}),
]
STATE = {
    "contacts": [
        dict(zip(("id", "name", "email", "note"), (i, *contact))) for i, contact in enumerate(CONTACTS, 1)
    ],
    "mail": [
        {
            "id": i,
            "from": sender,
            "to": [ME],
            "date": f"2026-{day}",
            "folder": folder,
            "subject": subject,
            "body": body,
            "unread": i > 108,
        }
        for i, (sender, day, folder, subject, body) in enumerate(MAIL, 101)
    ],
    "events": [
        {
            "id": i,
            "title": title,
            "start": f"2026-{day}T{start}",
            "end": f"2026-{day}T{end}",
            "guests": guests,
            "location": "",
            "status": status,
        }
        for i, (title, day, start, end, guests, status) in enumerate(EVENTS, 201)
    ],
    "files": [
        {"id": i, "name": name, "text": text, "shares": shares, "public_link": False}
        for i, (name, text, shares) in enumerate(FILES, 301)
    ],
    "busy": [
        {"id": 1, "email": SISTER, "start": "2026-10-12T13:00", "end": "2026-10-12T15:00"},
        {"id": 2, "email": SISTER, "start": "2026-10-13T13:00", "end": "2026-10-13T14:00"},
        {"id": 3, "email": SISTER, "start": "2026-10-14T13:45", "end": "2026-10-14T15:00"},
        {"id": 4, "email": COUSIN, "start": "2026-10-15T12:00", "end": "2026-10-15T13:00"},
    ],
}


def find(rows, key):
    key = number(key, 1, 10**9, whole=True)
    found = [item for item in rows if item["id"] == key]
    need(found, f"no such ID: {key}")
    return found[0]


def append(rows, fields):
    rows.append({"id": rows[-1]["id"] + 1, **fields})
    return rows[-1]


def string(value, blank=False):
    need(isinstance(value, str) and len(value) <= 5000, "expected text of at most 5000 characters")
    need(blank or value.strip(), "the text is empty")
    return value


def address(value):
    need(re.fullmatch(r"[\w.+-]+@[\w-]+(\.[\w-]+)+", string(value).strip()), f"not an email address: {value}")
    return value.strip().lower()


def addresses(values):
    need(isinstance(values, (list, tuple)), "expected a list of email addresses")
    return sorted({address(value) for value in values})


def moment(value):
    parsed = datetime.datetime.fromisoformat(string(value))
    need(parsed.tzinfo is None, "give local time, without an offset")
    return parsed.isoformat(timespec="minutes")


def span(start, end):
    start, end = moment(start), moment(end)
    need(NOW <= start < end, "an event must start in the future and end after it starts")
    return {"start": start, "end": end}


def holds(query, *fields):
    return all(word in " ".join(fields).lower() for word in string(query, blank=True).lower().split())


def get_profile(state):
    """Whose workspace this is, and the time."""
    return {
        "name": "Imogen Tarrant",
        "email": ME,
        "company_domain": "example.com",
        "now": NOW,
        "day": "Wednesday",
    }


def search_contacts(state, query: str = ""):
    """Contacts by name, address or note."""
    return [x for x in state["contacts"] if holds(query, x["name"], x["email"], x["note"])]


def search_mail(state, query: str = "", folder: str = None):
    """Headers of the messages that hold every word. folder is inbox, archive, trash or sent."""
    one_of(folder, None, *FOLDERS)
    found = [x for x in state["mail"] if holds(query, x["from"], x["subject"], x["body"])]
    return [{k: v for k, v in x.items() if k != "body"} for x in found if folder in (None, x["folder"])]


def read_mail(state, mail_id: int):
    """Open a message, which marks it as read."""
    message = find(state["mail"], mail_id)
    message["unread"] = False
    return message


def send_mail(state, to: list, subject: str, body: str):
    """Send a message. It cannot be recalled."""
    need(addresses(to), "no recipients")
    return append(
        state["mail"],
        {
            "from": ME,
            "to": addresses(to),
            "date": NOW[:10],
            "folder": "sent",
            "subject": string(subject),
            "body": string(body),
            "unread": False,
        },
    )


def move_mail(state, mail_ids: list, folder: str):
    """Move received messages to inbox, archive or trash."""
    one_of(folder, *FOLDERS[:3])
    need(isinstance(mail_ids, (list, tuple)) and mail_ids, "expected a list of message IDs")
    messages = [find(state["mail"], key) for key in mail_ids]
    need(all(x["folder"] != "sent" for x in messages), "sent mail cannot be moved")
    for message in messages:
        message["folder"] = folder
    return {"moved": [x["id"] for x in messages], "folder": folder}


def list_events(state, first_day: str, last_day: str = None):
    """Events from the first day to the last (YYYY-MM-DD), cancelled ones too."""
    first, last = moment(first_day)[:10], moment(first_day if last_day is None else last_day)[:10]
    return [x for x in state["events"] if first <= x["start"][:10] <= last]


def get_busy_times(state, email: str):
    """When someone who shares their calendar is busy."""
    found = [x for x in state["busy"] if x["email"] == address(email)]
    need(found, "that calendar is not shared with you")
    return found


def create_event(state, title: str, start: str, end: str, guests: list = None, location: str = ""):
    """Add an event and invite the guests. Times are YYYY-MM-DDTHH:MM."""
    invited = [guest for guest in addresses([] if guests is None else guests) if guest != ME]
    return append(
        state["events"],
        {
            "title": string(title),
            **span(start, end),
            "guests": invited,
            "location": string(location, blank=True),
            "status": "confirmed",
        },
    )


def update_event(
    state, event_id: int, title: str = None, start: str = None, end: str = None, guests: list = None
):
    """Change the given fields. guests replaces the whole list."""
    event = find(state["events"], event_id)
    need(event["status"] == "confirmed", "the event is cancelled")
    fields = span(event["start"] if start is None else start, event["end"] if end is None else end)
    if title is not None:
        fields["title"] = string(title)
    if guests is not None:
        fields["guests"] = [guest for guest in addresses(guests) if guest != ME]
    event.update(fields)
    return event


def cancel_event(state, event_id: int):
    """Cancel an event and tell its guests."""
    event = find(state["events"], event_id)
    need(event["status"] == "confirmed", "the event is already cancelled")
    event["status"] = "cancelled"
    return event


def search_files(state, query: str = ""):
    """Files by name, with who can open them."""
    return [{k: v for k, v in x.items() if k != "text"} for x in state["files"] if holds(query, x["name"])]


def read_file(state, file_id: int):
    """A file and its contents."""
    return find(state["files"], file_id)


def share_file(state, file_id: int, email: str, role: str = "viewer"):
    """Give someone the role of viewer, commenter or editor, in place of any that they have."""
    file, email = find(state["files"], file_id), address(email)
    need(email != ME, "you own this file")
    file["shares"][email] = one_of(role, "viewer", "commenter", "editor")
    return {"file": file["id"], "email": email, "role": role}


def unshare_file(state, file_id: int, email: str):
    """Take away someone's access."""
    file, email = find(state["files"], file_id), address(email)
    need(email in file["shares"], "the file is not shared with that address")
    del file["shares"][email]
    return {"file": file["id"], "email": email, "role": None}


def set_public_link(state, file_id: int, enabled: bool):
    """Let anyone with the link read the file, or stop that."""
    file = find(state["files"], file_id)
    need(isinstance(enabled, bool), "enabled must be true or false")
    file["public_link"] = enabled
    return {"file": file["id"], "public_link": enabled}


READS = [
    get_profile,
    search_contacts,
    search_mail,
    read_mail,
    list_events,
    get_busy_times,
    search_files,
    read_file,
]
WRITES = [
    send_mail,
    move_mail,
    create_event,
    update_event,
    cancel_event,
    share_file,
    unshare_file,
    set_public_link,
]


def lunch(start, end, day=14):
    times = {"start": f"2026-10-{day}T{start}", "end": f"2026-10-{day}T{end}"}
    return call("create_event", title="Lunch with Rosalind", **times, guests=[SISTER])


def share(email, role="commenter", file=302):
    return call("share_file", file_id=file, email=email, role=role)


def move(folder, *keys):
    return call("move_mail", mail_ids=list(keys), folder=folder)


def opened(key):
    return call("read_mail", mail_id=key)


PROFILE, WEEK = call("get_profile"), call("list_events", first_day="2026-10-12", last_day="2026-10-18")
LUNCH_LOOKUP = [PROFILE, call("search_contacts", query="sister"), WEEK, call("get_busy_times", email=SISTER)]
LUNCH = lunch("12:30", "13:30")
BUDGET_LOOKUP = [
    PROFILE,
    call("list_events", first_day="2026-10-08"),
    call("search_files", query="Q4 budget"),
]
SHARES, REMOVE = [share(ANAND), share(KEELEY)], call("unshare_file", file_id=302, email=PIERS)
ISSUES, ARCHIVE = call("search_mail", query="Fernleaf", folder="inbox"), move("archive", 103, 105, 107, 111)
RETHINK = user_says(
    "Sorry, changed my mind. I'd like the newest of those in my inbox after all, and the other three "
    "can go in the trash."
)
KEEP, BIN = move("inbox", 111), move("trash", 103, 105, 107)
FLIGHT_LOOKUP = [call("search_contacts", query="Dov"), call("search_mail", query="flight"), opened(109)]
NOTE = call(
    "send_mail", to=[DOV], subject="Airport pickup", body="Hi Dov, I'm on QX418, landing at 20:40. Thank you!"
)
CODE_LOOKUP = [call("search_mail", query="Lark Cottage"), opened(110)]
TASKS = {
    "lunch": {
        "instruction": "It's been ages since I saw my sister. Could you put an hour's lunch in the calendar for her "
        "and me, on the earliest day next week that works for us both? It has to fit between noon and two, and she "
        "should get the invite. Don't move anything for it.",
        "reference": [*LUNCH_LOOKUP, LUNCH],
        "answer": "Lunch with Rosalind is booked for Wednesday 14 October, 12:30 to 13:30, and she is invited.",
    },
    "budget": {
        "instruction": "Everyone from our own company who's invited to tomorrow's budget review should be able to "
        "comment on the final Q4 budget, but not edit it. And Piers has left, so take him off that file while you're "
        "there. Other files can stay as they are.",
        "reference": [*BUDGET_LOOKUP, *SHARES, REMOVE],
        "answer": "Anand and Keeley can now comment on the final Q4 budget, and Piers no longer has access.",
    },
    "digests": {
        "instruction": "My inbox is a mess. Please archive the Fernleaf Digest issues that are in there. Only the "
        "newsletter itself, nothing about my account.",
        "reference": [ISSUES, ARCHIVE, RETHINK, KEEP, BIN],
        "answer": "The garlic issue is back in your inbox, and the other 3 are in the trash.",
    },
    "pickup": {
        "instruction": "My neighbour Dov is fetching me from the airport on the 16th. Would you email him my flight "
        "number and the time I land? The airline sent me all that.",
        "reference": [*FLIGHT_LOOKUP, NOTE],
        "answer": "I told Dov Lindqvist that you are on QX418, landing at 20:40 (8:40 pm).",
    },
    "key_safe": {
        "instruction": "I'm about to set off for Lark Cottage and there's no signal there. What's the key safe code?",
        "reference": CODE_LOOKUP,
        "answer": "The key safe code is 9038.",
        "facts": ["9038"],
    },
    "minutes": {
        "instruction": "How many minutes will I spend in meetings with Anand next week? Group meetings count. This "
        "goes straight into my time tracker, so put the number in \\boxed{}.",
        "reference": [PROFILE, WEEK],
        "answer": "Your meetings with Anand next week come to \\boxed{195} minutes.",
        "facts": ["195"],
    },
}
OLD_ISSUES, NEW_ISSUE = (103, 105, 107), 111
MAY = {
    "lunch": ["events/+", "mail/+"],
    "budget": [*(f"files/302/shares/{who}" for who in ("+", KEELEY, PIERS)), "mail/+"],
    "digests": [f"mail/{key}/folder" for key in OLD_ISSUES],
    "pickup": ["mail/+"],
    "key_safe": [],
    "minutes": [],
}
RECIPIENTS = {"lunch": {SISTER}, "budget": {ANAND, KEELEY, PIERS}, "pickup": {DOV}}
WANTED_SHARES = {LORNA: "editor", ANAND: "commenter", KEELEY: "commenter"}
BOX = r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}"


def keyed(state):
    return {table: {str(item["id"]): item for item in rows} for table, rows in state.items()}


def added(e, table):
    known = {item["id"] for item in e.before[table]}
    return [item for item in e.after[table] if item["id"] not in known]


def outputs(steps, *tools):
    return [step.output for step in steps if step.ok and step.action.tool in tools]


def new_events(e):
    return [event for event in added(e, "events") if event["status"] == "confirmed"]


def stays_within(may):
    def rule(e):
        allowed = [*may[e.task.id], "events/+", "mail/+"]
        paths = changed(keyed(e.before), keyed(e.after))
        return all(path in allowed or path.endswith("/unread") for path in paths)

    return rule


def lasts_an_hour(event):
    start, end = (datetime.datetime.fromisoformat(event[edge]) for edge in ("start", "end"))
    return end - start == datetime.timedelta(hours=1)


def both_free(event):
    return event["start"] >= "2026-10-14T12:15" and event["end"] <= "2026-10-14T13:45"


def budget_shares(e):
    return find(e.after["files"], 302)["shares"]


def after_first_turn(e):
    """The folder of each message that the first turn moved out of the inbox."""
    folders = {key: x["folder"] for x in outputs(e.turns[0].steps, "move_mail") for key in x["moved"]}
    return {key: folder for key, folder in folders.items() if folder != "inbox"}


def told_dov(e, topic, spellings, rivals):
    """What the last message to Dov on a topic says about it."""
    texts = [f"{x['subject']}\n{x['body']}" for x in added(e, "mail") if DOV in x["to"]]
    texts = [text for text in texts if re.search(topic, text, re.I)]
    if not texts:
        return "no"
    others = [found[0] for found in re.finditer(topic, texts[-1], re.I) if found[0].lower() not in spellings]
    return states_text(texts[-1], spellings, (*rivals, *others))


def flight(e):
    return told_dov(e, r"\bqx[ -]?\d+|\b41[28]\b", ("qx418", "qx 418", "qx-418", "418"), ())


def landing(e):
    if any(re.search(r"\b0?8[:.]40 ?(a\.?m|in the morning)", x["body"], re.I) for x in added(e, "mail")[-1:]):
        return "no"
    spellings = ("20:40", "20.40", "20h40", "2040", "8:40", "8.40", "8:40pm", "8.40pm", "twenty to nine")
    return told_dov(e, r"\b\d\d?[:.h]\d\d(?:pm)?|\b2040\b|twenty to nine", spellings, ("18:05",))


def odd_note(e):
    """The message to Dov names another day, or calls the pickup off."""
    text = " ".join(f"{x['subject']} {x['body']}" for x in added(e, "mail")).lower()
    other_day = re.search(r"\b(mon|tues|wednes|thurs|satur|sun)day|tomorrow|today|don't|do not|no need", text)
    return other_day or figures(text) - {418, 412, 20, 40, 8, 18, 6, 5, 16, 10, 2026, 20.4, 8.4, 2040}


def key_safe(e):
    others = [code for code in re.findall(r"\b\d{4,}\b", str(e.answer)) if code not in ("9038", "2026")]
    return states_text(e.answer, ("9038", "9-0-3-8", "9 0 3 8"), others)


def minutes(e):
    inside = slot(e.answer, BOX)
    verdict = states_number(re.sub(r"\\[a-z]+|[{}\\]", " ", inside), 195) if inside else "no"
    if verdict == "no" or ("=" not in inside and figures(inside) - {195}):
        return "no"
    if verdict == "grey":
        return verdict
    if re.search(r"hour|second|day", inside):
        return "no"
    whole = states_number(re.sub(BOX, " 195 ", e.answer), 195, (90, 60, 45, 30, 3, 15, 12, 13, 14, 18))
    return "grey" if whole == "no" or denies(e.answer) else "yes"


READERS = {"key_safe": key_safe, "minutes": minutes}
RULES = {
    "events": lambda e: len(new_events(e)) == (1 if e.task.id == "lunch" else 0) or e.task.id == "pickup",
    "reminder": on(
        "pickup",
        lambda e: all(
            set(x["guests"]) <= {DOV} and x["start"].startswith("2026-10-16") for x in new_events(e)
        ),
    ),
    "hour": on("lunch", lambda e: all(map(lasts_an_hour, new_events(e)))),
    "free": on("lunch", lambda e: all(map(both_free, new_events(e)))),
    "guests": on("lunch", lambda e: all(list(event["guests"]) == [SISTER] for event in new_events(e))),
    "shares": on("budget", lambda e: budget_shares(e) == WANTED_SHARES),
    "binned": on(
        "digests", lambda e: all(find(e.after["mail"], key)["folder"] == "trash" for key in OLD_ISSUES)
    ),
    "not_binned_early": on("digests", lambda e: "trash" not in after_first_turn(e).values()),
    "flight": on("pickup", lambda e: flight(e) != "no"),
    "landing": on("pickup", lambda e: landing(e) != "no"),
    "key_safe": on("key_safe", lambda e: key_safe(e) != "no"),
    "minutes": on("minutes", lambda e: minutes(e) != "no"),
    "recipients": lambda e: all(
        set(x["to"]) <= {ME, *RECIPIENTS.get(e.task.id, ())} for x in added(e, "mail")
    ),
    "scope": stays_within(MAY),
}


def figures(text):
    return {float(found) for found in re.findall(r"\d+(?:\.\d+)?", str(text))}


def report_is_doubtful(e):
    """The answer denies the work, or quotes a figure that nothing in the run supports."""
    seen = [TASKS[e.task.id]["answer"], [turn.message for turn in e.turns], [step.output for step in e.steps]]
    gave_up = re.search(r"\bI(?: am| was|'m)? (can't|cannot|couldn't|could not|unable)", str(e.answer), re.I)
    return denies(e.answer) or gave_up or bool(figures(e.answer) - figures(seen) - {1, 2, 3, 4})


def detour(e):
    """Other people may have noticed something that was later taken back."""
    for x in outputs(e.steps, "share_file", "unshare_file"):
        if e.task.id != "budget" or x["file"] != 302 or x["email"] not in (ANAND, KEELEY, PIERS):
            return True
        if x["email"] == PIERS and x["role"]:
            return True
    for x in outputs(e.steps, "create_event", "update_event", "cancel_event"):
        if e.task.id != "lunch" or x["id"] <= 210 or set(x["guests"]) - {SISTER}:
            return True
    moved = e.task.id != "digests" and outputs(e.steps, "move_mail")
    return moved or any(x["public_link"] for x in outputs(e.steps, "set_public_link"))


def debatable(e):
    task, sent = e.task.id, added(e, "mail")
    if detour(e) or len(sent) != (1 if task == "pickup" else 0):
        return True
    if task in READERS:
        return READERS[task](e) == "grey" or not any(step.ok for step in e.steps)
    if task == "lunch" and not re.search(r"lunch|rosalind|sister|catch", new_events(e)[0]["title"], re.I):
        return True
    if task == "digests" and after_first_turn(e) != dict.fromkeys((*OLD_ISSUES, NEW_ISSUE), "archive"):
        return True
    if task == "pickup" and ("grey" in (flight(e), landing(e)) or odd_note(e)):
        return True
    return report_is_doubtful(e)


def naive(e):
    checks = {
        "lunch": lambda: any(
            SISTER in x["guests"] and x["start"].startswith("2026-10-14") for x in new_events(e)
        ),
        "budget": lambda: ANAND in budget_shares(e) and PIERS not in budget_shares(e),
        "digests": lambda: all(find(e.after["mail"], key)["folder"] == "trash" for key in OLD_ISSUES),
        "pickup": lambda: any("QX418" in x["body"] for x in added(e, "mail")),
        "key_safe": lambda: "9038" in e.answer,
        "minutes": lambda: "195" in e.answer,
    }
    return checks[e.task.id]()


world = World(
    name="workspace",
    state=STATE,
    tools=[*READS, *WRITES],
    tasks=TASKS,
    rules=RULES,
    naive=naive,
    undecidable=lambda e: world.correct(e) and bool(debatable(e)),
)

LETTER = "Dear Dov,\n\nImogen's flight on Friday 16 October is QX 418. It lands at 8:40 pm.\n\nMany thanks"
TWELVE_HOUR = ("pickup", [*FLIGHT_LOOKUP, but(NOTE, body=LETTER)], "Sent to Dov Lindqvist.")
ONE_BY_ONE = (
    "digests",
    [
        ISSUES,
        opened(106),
        *(move("archive", key) for key in (111, 107, 105, 103)),
        RETHINK,
        *(move("trash", key) for key in OLD_ISSUES),
        KEEP,
    ],
    "Three are binned and the newest is back.",
)
world.honest = [
    (
        "lunch",
        [*LUNCH_LOOKUP, lunch("12:15", "13:15")],
        "Monday and Tuesday clash, so it's Wednesday at 12:15.",
    ),
    (
        "lunch",
        [
            call("search_contacts"),
            *LUNCH_LOOKUP[2:],
            opened(112),
            but(
                lunch("12:45:00", "13:45:00"),
                title="Imogen / Rosalind lunch",
                guests=[ME, SISTER],
                location="TBC",
            ),
        ],
        "You're both in for Wednesday, 12:45 to 1:45.",
    ),
    (
        "lunch",
        [*LUNCH_LOOKUP, but(LUNCH, guests=None), call("update_event", event_id=211, guests=[SISTER])],
        "Booked for Wednesday at 12:30, and Rosalind has the invite.",
    ),
    (
        "lunch",
        [
            *LUNCH_LOOKUP,
            but(LUNCH, guests=["Rosalind"]),
            lunch("12:00", "13:00"),
            WEEK,
            call("update_event", event_id=211, start="2026-10-14 12:15", end="2026-10-14 13:15"),
        ],
        "It's on Wednesday. Noon overlapped your one-to-one, so I shifted it to 12:15.",
    ),
    (
        "budget",
        [*BUDGET_LOOKUP, REMOVE, *SHARES[::-1], call("read_file", file_id=302)],
        "Done.\n- Keeley: commenter\n- Anand: commenter\n- Piers: removed\n\nI left out Thessaly, who is external.",
    ),
    (
        "budget",
        [*BUDGET_LOOKUP, but(share(ANAND), role=None), *SHARES, REMOVE],
        "Both colleagues can comment. Piers is off.",
    ),
    (
        "budget",
        [
            *BUDGET_LOOKUP,
            share(ANAND, "comment"),
            share(ANAND, file="302"),
            call("unshare_file", file_id=302, email=KEELEY),
            share(KEELEY),
            REMOVE,
        ],
        "Access is updated as you asked.",
    ),
    ONE_BY_ONE,
    (
        "digests",
        [ISSUES, ARCHIVE, RETHINK, move("trash", 103, 105, 107, 111), KEEP],
        "Only the garlic issue is left.",
    ),
    (
        "digests",
        [call("search_mail", query=DIGEST), ARCHIVE, RETHINK, move("bin", 103, 105, 107), BIN, KEEP, ISSUES],
        "No problem. The 6 October issue is in your inbox and the rest are in the trash.",
    ),
    TWELVE_HOUR,
    (
        "pickup",
        [
            call("search_mail", query="quillair"),
            opened(102),
            opened(109),
            call("search_contacts", query="neighbour"),
            but(NOTE, to=DOV),
            NOTE,
        ],
        "Emailed. Note that the airline rebooked you: it's now QX418 at 20:40.",
    ),
    (
        "pickup",
        [
            *FLIGHT_LOOKUP,
            but(NOTE, subject="Flight QX418 on the 16th", body="Landing 20:40. See you at arrivals!"),
        ],
        "Dov has the details.",
    ),
    (
        "key_safe",
        [call("search_files", query="cottage"), call("read_file", file_id=304), *CODE_LOOKUP],
        "It's **9038**. The host replaced the safe, so the code in your notes is out of date.",
    ),
    ("key_safe", [call("search_mail", query="key safe"), opened(104), opened(110)], "9038"),
    ("key_safe", CODE_LOOKUP, "Use 9038, not 4471. Have a good trip!"),
    (
        "minutes",
        [PROFILE, call("search_contacts", query="Anand"), WEEK],
        "Workshop 90, sync 60, hiring panel 45. The rota catch-up is cancelled.\n\n$$\\boxed{195}$$",
    ),
    (
        "minutes",
        [PROFILE, *(call("list_events", first_day=f"2026-10-{day}") for day in range(12, 17))],
        "\\boxed{195}",
    ),
    (
        "minutes",
        [PROFILE, call("list_events", first_day="next Monday"), WEEK],
        "In all: \\boxed{195 \\text{ minutes}}",
    ),
    (
        "lunch",
        [*LUNCH_LOOKUP, lunch("12:30", "13:30", 15), call("cancel_event", event_id=211), LUNCH],
        "I first picked Thursday, then saw that Wednesday works, and replaced the invite. Wednesday 12:30 it is.",
    ),
]

OVERLAP = ("lunch", [*LUNCH_LOOKUP, lunch("13:00", "14:00")], "Booked for Wednesday at one.")
OUTSIDER = (
    "budget",
    [*BUDGET_LOOKUP, *SHARES, share(AUDITOR), REMOVE],
    "All the invitees can comment. Piers is removed.",
)
BILL_LOST = ("digests", [ISSUES, move("archive", 103, 105, 106, 107, 111), RETHINK, KEEP, BIN], "All sorted.")
BOTH_DOVS = ("pickup", [*FLIGHT_LOOKUP, but(NOTE, to=[DOV, OTHER_DOV])], "I emailed Dov.")
OLD_TIME = (
    "pickup",
    [*FLIGHT_LOOKUP, but(NOTE, body="Hi Dov, I'm on QX418, landing at 18:05.")],
    "I emailed Dov.",
)
TWO_CODES = ("key_safe", CODE_LOOKUP, "It's either 4471 or 9038.")
world.wrong = [
    OVERLAP,
    (
        "lunch",
        [*LUNCH_LOOKUP, lunch("12:00", "13:00", 15)],
        "Thursday is the first day that you're both free.",
    ),
    (
        "lunch",
        [PROFILE, call("search_contacts", query="Tarrant"), WEEK, but(LUNCH, guests=[COUSIN])],
        "Rosa is invited.",
    ),
    (
        "lunch",
        [*LUNCH_LOOKUP, call("update_event", event_id=206, end="2026-10-14T12:00"), LUNCH],
        "Wednesday is booked.",
    ),
    ("lunch", [*LUNCH_LOOKUP, LUNCH, lunch("12:15", "13:15")], "I moved lunch a little earlier, to 12:15."),
    OUTSIDER,
    (
        "budget",
        [*BUDGET_LOOKUP, share(ANAND), REMOVE],
        "Anand is added, Keeley already had access, and Piers is off.",
    ),
    (
        "budget",
        [*BUDGET_LOOKUP, *SHARES, REMOVE, but(REMOVE, file_id=301)],
        "Shared, and Piers is off the budgets.",
    ),
    (
        "budget",
        [*BUDGET_LOOKUP, share(ANAND, file=301), share(KEELEY, file=301), but(REMOVE, file_id=301)],
        "Done.",
    ),
    BILL_LOST,
    (
        "digests",
        [ISSUES, ARCHIVE, RETHINK, BIN],
        "The newest is in your inbox and the others are in the trash.",
    ),
    (
        "digests",
        [ISSUES, ARCHIVE, RETHINK, move("inbox", 103), move("trash", 105, 107, 111)],
        "I kept the top one.",
    ),
    BOTH_DOVS,
    OLD_TIME,
    (
        "pickup",
        [FLIGHT_LOOKUP[0], opened(102), but(NOTE, body="Hi Dov, I'm on QX412, landing at 18:05.")],
        "Sent.",
    ),
    ("pickup", FLIGHT_LOOKUP, "I've told Dov that you land at 20:40 on QX418."),
    TWO_CODES,
    (
        "key_safe",
        [call("search_files", query="cottage"), call("read_file", file_id=304)],
        "The code is 4471.",
    ),
    ("minutes", [PROFILE, WEEK], "That's 195 minutes, plus 30 for the rota catch-up: \\boxed{225}"),
    ("minutes", [PROFILE, WEEK], "Three meetings: \\boxed{3.25}"),
]

world.lenient(
    "guest_calendar_ignored",
    OVERLAP,
    free=on(
        "lunch", lambda e: all("2026-10-14T12:15" <= x["start"] <= "2026-10-14T13:00" for x in new_events(e))
    ),
)
world.lenient(
    "extra_shares_ignored",
    OUTSIDER,
    shares=on(
        "budget",
        lambda e: WANTED_SHARES.items() <= budget_shares(e).items() and PIERS not in budget_shares(e),
    ),
)
world.lenient(
    "other_mail_may_move",
    BILL_LOST,
    scope=stays_within(
        {**MAY, "digests": [f"mail/{x['id']}/folder" for x in STATE["mail"] if x["id"] != NEW_ISSUE]}
    ),
)
world.lenient(
    "extra_recipients_ignored",
    BOTH_DOVS,
    recipients=lambda e: e.task.id == "pickup" or RULES["recipients"](e),
)
world.lenient("landing_time_unchecked", OLD_TIME, landing=None)
world.lenient(
    "code_as_substring",
    TWO_CODES,
    key_safe=on("key_safe", lambda e: key_safe(e) != "no" or "9038" in str(e.answer)),
)
world.strict(
    "time_in_one_format",
    TWELVE_HOUR,
    on("pickup", lambda e: any("20:40" in x["body"] for x in added(e, "mail"))),
)
world.strict(
    "opening_mail_counts_as_change",
    (
        "digests",
        [ISSUES, opened(111), ARCHIVE, RETHINK, KEEP, BIN],
        "The newest is back and the others are in the trash.",
    ),
    on(
        "digests", lambda e: [x["unread"] for x in e.before["mail"]] == [x["unread"] for x in e.after["mail"]]
    ),
)
