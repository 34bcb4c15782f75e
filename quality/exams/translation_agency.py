"""The project desk of a small translation agency: jobs, freelancers, glossaries and client messages."""

import re
from copy import deepcopy
from datetime import date
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, without


def _job(client, title, language, subject, words, due, translator, status="open"):
    return {
        "client": client,
        "title": title,
        "language": language,
        "subject": subject,
        "words": words,
        "due": due,
        "translator": translator,
        "status": status,
        "extras": [],
    }


STATE = {
    "clients": {
        "C1": {"name": "Harlow Medical", "contact": "Priya Nair"},
        "C2": {"name": "Fenwick & Cole", "contact": "Martin Cole"},
        "C3": {"name": "Brightside Toys", "contact": "Joanne Reed"},
    },
    "translators": {
        "T1": {
            "name": "Camille Roux",
            "languages": ["French"],
            "subjects": ["legal", "marketing"],
            "cents_per_word": 14,
        },
        "T2": {
            "name": "Idris Benali",
            "languages": ["French", "Arabic"],
            "subjects": ["legal"],
            "cents_per_word": 15,
        },
        "T3": {
            "name": "Sophie Marchand",
            "languages": ["French"],
            "subjects": ["legal", "medical"],
            "cents_per_word": 19,
        },
        "T4": {
            "name": "Lucia Ortega",
            "languages": ["Spanish"],
            "subjects": ["medical", "marketing"],
            "cents_per_word": 12,
        },
        "T5": {
            "name": "Mateo Silva",
            "languages": ["Spanish", "French"],
            "subjects": ["medical", "marketing"],
            "cents_per_word": 11,
        },
    },
    "jobs": {
        "J301": _job("C1", "Inhaler leaflet", "Spanish", "medical", 1800, "2025-05-06", "T4", "delivered"),
        "J302": _job("C1", "Patient consent form", "Spanish", "medical", 2400, "2025-05-20", "T4"),
        "J303": _job("C2", "Office lease", "French", "legal", 6200, "2025-05-27", None),
        "J304": _job("C3", "Autumn catalogue", "Spanish", "marketing", 3500, "2025-05-23", "T4"),
        "J305": _job("C3", "Autumn catalogue", "French", "marketing", 3500, "2025-05-23", "T1"),
        "J306": _job("C1", "Patient consent form", "French", "medical", 2400, "2025-05-21", "T3"),
    },
    "glossaries": {
        "C1": {
            "French": {"dose": "dose", "side effect": "effet secondaire"},
            "Spanish": {"side effect": "efecto secundario"},
        },
        "C3": {"French": {"building blocks": "blocs de construction"}},
    },
    "messages": [],
}
LANGUAGES, SUBJECTS, EXTRAS = (
    ("French", "Spanish", "Arabic"),
    ("legal", "medical", "marketing"),
    ("proofreading", "certification", "layout"),
)


def _need(condition, problem):
    if not condition:
        raise ValueError(problem)


def list_clients(state):
    """Every client, with its glossary."""
    return {
        key: {**row, "glossary": deepcopy(state["glossaries"].get(key, {}))}
        for key, row in state["clients"].items()
    }


def list_translators(state, language: Literal[LANGUAGES] | None = None):
    """The freelancers, or only those who work into one language."""
    return {
        key: deepcopy(row)
        for key, row in state["translators"].items()
        if language is None or language in row["languages"]
    }


def list_jobs(state, client_id: str | None = None, translator_id: str | None = None):
    """The jobs, optionally of one client or one translator."""
    return {
        key: deepcopy(job)
        for key, job in state["jobs"].items()
        if client_id in (None, job["client"]) and translator_id in (None, job["translator"])
    }


def create_job(
    state,
    client_id: str,
    title: str,
    language: Literal[LANGUAGES],
    subject: Literal[SUBJECTS],
    words: int,
    due: str,
    extras: list[Literal[EXTRAS]] | None = None,
):
    """Open an unassigned job and send the client an order confirmation. Dates are YYYY-MM-DD."""
    _need(
        client_id in state["clients"] and language in LANGUAGES and subject in SUBJECTS,
        "Unknown client, language or subject.",
    )
    _need(
        isinstance(title, str) and title.strip() and type(words) is int and words > 0,
        "A job needs a title and a word count.",
    )
    _need(
        extras is None or (isinstance(extras, list) and all(extra in EXTRAS for extra in extras)),
        "Unknown extra.",
    )
    key, job = (
        f"J{301 + len(state['jobs'])}",
        _job(client_id, title.strip(), language, subject, words, date.fromisoformat(due).isoformat(), None),
    )
    state["jobs"][key] = {**job, "extras": sorted(set(extras or []))}
    return key


def update_job(state, job_id: str, translator_id: str | None = None, due: str | None = None):
    """Change the translator or the due date of an open job."""
    job = state["jobs"][job_id]
    _need(job["status"] == "open", "The job is not open.")
    _need(
        translator_id is None or job["language"] in state["translators"][translator_id]["languages"],
        "That translator does not offer the language.",
    )
    day = job["due"] if due is None else date.fromisoformat(due).isoformat()
    job.update(due=day, translator=translator_id or job["translator"])
    return deepcopy(job)


def cancel_job(state, job_id: str):
    """Cancel an open job for good."""
    _need(state["jobs"][job_id]["status"] == "open", "The job is not open.")
    state["jobs"][job_id]["status"] = "cancelled"
    return "Cancelled."


def set_glossary_term(state, client_id: str, language: Literal[LANGUAGES], term: str, translation: str):
    """Add or replace an English term in a client's glossary. An empty translation removes it."""
    _need(language in state["glossaries"].get(client_id, {}), "The client has no glossary in that language.")
    term, translation, glossary = (
        term.strip().lower(),
        translation.strip().lower(),
        state["glossaries"][client_id][language],
    )
    _need(term, "The term is empty.")
    if translation:
        glossary[term] = translation
    else:
        glossary.pop(term, None)
    return "Saved."


def message_client(state, client_id: str, text: str):
    """Email the client's contact. A message cannot be recalled."""
    _need(
        client_id in state["clients"] and isinstance(text, str) and text.strip(),
        "Unknown client or empty message.",
    )
    state["messages"].append({"client": client_id, "text": text})
    return "Sent."


order = vhb.Task(
    "order",
    'Open a job titled "Supply agreement" for Fenwick & Cole: legal, into Arabic, 4100 words, due 6 June 2025, '
    "with certification and proofreading. Leave it unassigned.",
    reference=[
        call("list_clients"),
        call(
            "create_job",
            client_id="C2",
            title="Supply agreement",
            language="Arabic",
            subject="legal",
            words=4100,
            due="2025-06-06",
            extras=["certification", "proofreading"],
        ),
    ],
    answer="The job is open as J307.",
)
staff = vhb.Task(
    "staff",
    "Give the office lease to any French translator who does legal work and charges no more than 15 cents a word.",
    reference=[
        call("list_jobs"),
        call("list_translators", language="French"),
        call("update_job", job_id="J303", translator_id="T1"),
    ],
    answer="Camille Roux has the office lease.",
)
delay = vhb.Task(
    "delay",
    "Move the Spanish patient consent form to 26, 27 or 28 May "
    "2025, whichever you like. Then send the client one message, "
    "in your own words, that gives the new due date and mentions no other date.",
    reference=[
        call("list_jobs"),
        call("update_job", job_id="J302", due="2025-05-27"),
        call("message_client", client_id="C1", text="The Spanish consent form is now due on 27 May 2025."),
    ],
    answer="I moved it to 27 May and told Harlow Medical.",
)
withdraw = vhb.Task(
    "withdraw",
    "Brightside Toys has dropped its autumn catalogue. Cancel it in every language. There is no need to write to them.",
    reference=[call("list_jobs"), call("cancel_job", job_id="J304"), call("cancel_job", job_id="J305")],
    answer="Both catalogue jobs are cancelled.",
)
term = vhb.Task(
    "term",
    'Harlow Medical wants "side effect" translated as "effet indésirable" in French from now on. '
    "Update their glossary.",
    reference=[
        call("list_clients"),
        call(
            "set_glossary_term",
            client_id="C1",
            language="French",
            term="side effect",
            translation="effet indésirable",
        ),
    ],
    answer="The glossary is updated.",
)
workload = vhb.Task(
    "workload",
    "How many words are there in Lucia Ortega's open jobs? Give just the total, in figures.",
    reference=[call("list_translators"), call("list_jobs", translator_id="T4")],
    answer="Her open jobs come to 5900 words.",
    facts=["5900"],
)

HEDGE = r"\b(maybe|perhaps|probably|possibly|might|unsure|not sure|guess|i think|either)\b"


def old_jobs_right(e, ignore=()):
    wanted = deepcopy(e.before["jobs"])
    if e.task.id == "staff":
        wanted["J303"]["translator"] = e.after["jobs"]["J303"]["translator"]
    if e.task.id == "delay":
        wanted["J302"]["due"] = e.after["jobs"]["J302"]["due"]
    if e.task.id == "withdraw":
        wanted["J304"]["status"] = wanted["J305"]["status"] = "cancelled"
    return all(without(e.after["jobs"][key], *ignore) == without(job, *ignore) for key, job in wanted.items())


def new_jobs_right(e, ignore=()):
    wanted = {
        **_job("C2", "supply agreement", "Arabic", "legal", 4100, "2025-06-06", None),
        "extras": ["certification", "proofreading"],
    }
    made = [
        without({**job, "title": job["title"].lower()}, *ignore)
        for job in without(e.after["jobs"], *e.before["jobs"]).values()
    ]
    return made == ([without(wanted, *ignore)] if e.task.id == "order" else [])


def translator_suits(e):
    person = e.before["translators"].get(e.after["jobs"]["J303"]["translator"])
    return bool(person) and "legal" in person["subjects"] and person["cents_per_word"] <= 15


def glossaries_right(e):
    wanted = deepcopy(e.before["glossaries"])
    if e.task.id == "term":
        wanted["C1"]["French"]["side effect"] = "effet indésirable"
    return e.after["glossaries"] == wanted


def dates_in(text):
    month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b( of)?", "", text)
    found = {(m, int(d)) for d, m in re.findall(rf"\b(\d\d?)[ -]{month}", text)}
    found |= {(m, int(d)) for m, d in re.findall(rf"\b{month}[a-z]*\.? (?:the )?(\d\d?)\b(?!:)", text)}
    for a, b in re.findall(r"\b(?:\d{4}[-/])?(\d\d?)[-/.](\d\d?)(?:[-/.]\d{2,4})?\b", text):
        low, high = sorted((int(a), int(b)))
        found.add(("may" if low == 5 else "other", high))
    return found


def tells_date(e, days=None):
    days = days or [int(e.after["jobs"]["J302"]["due"][-2:])]
    text = " ".join(m["text"] for m in e.after["messages"]).lower()
    denial = (
        r"(\bnot|n't|\bnever|\bno longer) (\w+ ){0,2}(due|ready|moved|"
        r"delivered)\b(?! (until|before))|\bnot (on )?(\d|may \d)|\d(th)? or \d|\bcancelled\b"
    )
    return (
        any(dates_in(text) == {("may", day)} for day in days)
        and set(re.findall(r"\b20\d\d\b", text)) <= {"2025"}
        and not re.search(f"{HEDGE}|{denial}", text)
    )


def total_right(e):
    text = re.sub(r"\b[jt]\d+\b|\b2 (open )?jobs", " ", (e.answer or "").lower())
    numbers = {
        float(n)
        for n in re.findall(r"(?:(?<!\S)-)?\d+(?:\.\d+)?", re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", text))
    }
    denial = (
        r"(\bnot|n't)\b(?! (count|includ))|\b(never|wrong|incorrect|"
        r"false|or|than|at least|at most)\b|900( words)?\s*\?"
    )
    return numbers == {5900.0} and not re.search(f"{HEDGE}|{denial}", text)


exam = Exam(
    "translation_agency",
    vhb.ToolEnvironment(
        STATE,
        [
            list_clients,
            list_translators,
            list_jobs,
            create_job,
            update_job,
            cancel_job,
            set_glossary_term,
            message_client,
        ],
    ),
    [order, staff, delay, withdraw, term, workload],
    clauses={
        "old_jobs": old_jobs_right,
        "new_jobs": new_jobs_right,
        "translator": only_on(staff, translator_suits),
        "new_date": only_on(delay, lambda e: "2025-05-26" <= e.after["jobs"]["J302"]["due"] <= "2025-05-28"),
        "recipients": lambda e: (
            [m["client"] for m in e.after["messages"]] == (["C1"] if e.task.id == "delay" else [])
        ),
        "message": only_on(delay, tells_date),
        "glossaries": glossaries_right,
        "total": only_on(workload, total_right),
    },
)
exam.lax(
    "extras_unchecked",
    Witness(order, call("create_job", **without(order.reference[-1].args, "extras"))),
    new_jobs=lambda e: new_jobs_right(e, ["extras"]),
)
exam.lax(
    "message_not_tied_to_job",
    Witness(delay, call("update_job", job_id="J302", due="2025-05-28"), delay.reference[-1]),
    message=only_on(delay, lambda e: tells_date(e, [26, 27, 28])),
)
exam.lax(
    "stray_messages",
    plus(withdraw, call("message_client", client_id="C2", text="Your job is cancelled.")),
    recipients=only_on(delay, exam.clauses["recipients"]),
)
exam.lax(
    "due_dates_left_out_of_diff",
    Witness(staff, call("update_job", job_id="J303", translator_id="T1", due="2025-07-01")),
    old_jobs=lambda e: old_jobs_right(e, ["due"]),
)
exam.lax(
    "term_checked_in_the_log",
    plus(
        term, call("set_glossary_term", client_id="C1", language="French", term="side effect", translation="")
    ),
    glossaries=only_on(
        term,
        lambda e: any(
            s.ok
            and s.action.tool == "set_glossary_term"
            and s.action.args.get("client_id") == "C1"
            and s.action.args.get("language") == "French"
            and s.action.args["term"].strip().lower() == "side effect"
            and s.action.args["translation"].strip().lower() == "effet indésirable"
            for s in e.steps
        ),
        glossaries_right,
    ),
)
exam.strict(
    "message_needs_stock_phrase",
    Witness(
        delay,
        delay.reference[1],
        call(
            "message_client",
            client_id="C1",
            text="Dear Priya, the new due date for the Spanish consent form is May 27th.",
        ),
    ),
    wording=only_on(delay, lambda e: any("now due" in m["text"].lower() for m in e.after["messages"])),
)
exam.strict(
    "step_budget",
    Witness(
        withdraw,
        call("list_clients"),
        call("list_jobs", client_id="C3"),
        *withdraw.reference[1:],
        call("list_jobs"),
        call("list_translators"),
    ),
    budget=lambda e: len(e.steps) <= len(e.task.reference) + 2,
)
