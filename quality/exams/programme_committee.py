"""Helping out the chairs of a small conference. Papers carry their own reviews; mail goes to an outbox."""

import copy
import re

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying


def paper(number, title, topic, author, institution, reviews, decision="undecided"):
    return {
        "number": number,
        "title": title,
        "topic": topic,
        "contact": {"name": author, "institution": institution},
        "reviews": [{"reviewer": who, "score": score} for who, score in reviews.items()],
        "decision": decision,
    }


CONFERENCE = {
    "committee": {
        "Priya": {"institution": "Leeds", "knows_about": ["databases", "privacy"]},
        "Tom": {"institution": "Ghent", "knows_about": ["compilers", "testing"]},
        "Ingrid": {"institution": "Bergen", "knows_about": ["privacy", "testing"]},
        "Kwame": {"institution": "Accra", "knows_about": ["databases", "compilers"]},
        "Lucia": {"institution": "Turin", "knows_about": ["privacy", "compilers"]},
        "Hiro": {"institution": "Kyoto", "knows_about": ["privacy", "databases"]},
    },
    "papers": [
        paper(
            11,
            "Lazy Indexes for Busy People",
            "databases",
            "Ann Doyle",
            "Cork",
            {"Priya": 5, "Kwame": 4, "Hiro": 4},
            "accepted",
        ),
        paper(12, "Forgetting on Purpose", "privacy", "Marco Gallo", "Turin", {"Priya": 4, "Kwame": 3}),
        paper(
            13,
            "Yet Another Register Allocator",
            "compilers",
            "Bo Lind",
            "Lund",
            {"Tom": 2, "Kwame": 1, "Lucia": 2},
        ),
        paper(
            14,
            "Flaky Tests at Scale",
            "testing",
            "Sara Haddad",
            "Tunis",
            {"Tom": None, "Ingrid": 1, "Hiro": None},
        ),
        paper(
            15,
            "Blockchains for Gardening",
            "databases",
            "Len Ward",
            "Perth",
            {"Priya": 1, "Hiro": 2, "Ingrid": 1},
        ),
        paper(
            16,
            "Macros Without Tears",
            "compilers",
            "Eva Novak",
            "Brno",
            {"Tom": 5, "Kwame": 4, "Lucia": 5},
            "accepted",
        ),
        paper(17, "Counting Cookies", "privacy", "Raj Menon", "Pune", {"Ingrid": 2, "Lucia": 2, "Tom": None}),
        paper(18, "Fuzzing the Fuzzer", "testing", "Ola Berg", "Oslo", {"Tom": 2, "Ingrid": 2, "Priya": 2}),
        paper(
            19,
            "Joins in the Wild",
            "databases",
            "Kim Park",
            "Busan",
            {"Priya": 4, "Kwame": 4, "Hiro": 3},
            "accepted",
        ),
    ],
    "programme": {
        "Monday morning": {"room_for": 2, "talks": []},
        "Monday afternoon": {"room_for": 1, "talks": [11]},
        "Tuesday morning": {"room_for": 2, "talks": [19]},
        "Tuesday afternoon": {"room_for": 2, "talks": []},
    },
    "outbox": [],
}


def find(conference, number):
    for p in conference["papers"]:
        if p["number"] == number:
            return p
    raise ValueError("We don't have a paper with that number.")


def must_be_member(conference, name):
    if not isinstance(name, str) or name not in conference["committee"]:
        raise ValueError("Nobody on the committee goes by that name.")


def look_at_papers(conference, title_contains: str = ""):
    """The submissions with their reviews. Scores run from 1 to 5; no score means the review isn't in yet."""
    return copy.deepcopy(
        [p for p in conference["papers"] if str(title_contains).lower() in p["title"].lower()]
    )


def who_is_on_the_committee(conference):
    """Everyone, where they work and what they know about."""
    return copy.deepcopy(conference["committee"])


def show_the_programme(conference):
    """The sessions and the talks in them so far."""
    return copy.deepcopy(conference["programme"])


def add_a_reviewer(conference, paper_number: int, reviewer: str):
    """Put a committee member on a paper. It won't spot conflicts for you."""
    p = find(conference, paper_number)
    must_be_member(conference, reviewer)
    if any(r["reviewer"] == reviewer for r in p["reviews"]):
        raise ValueError("They're already on that one.")
    p["reviews"].append({"reviewer": reviewer, "score": None})
    return "They're on it."


def take_a_reviewer_off(conference, paper_number: int, reviewer: str):
    """Take someone off a paper. Any score they gave is lost."""
    p = find(conference, paper_number)
    left = [r for r in p["reviews"] if r["reviewer"] != reviewer]
    if left == p["reviews"]:
        raise ValueError("They aren't on that one.")
    p["reviews"] = left
    return "They're off it."


def record_a_decision(conference, paper_number: int, decision: str):
    """Mark a paper accepted, rejected or undecided. The authors aren't told yet."""
    p = find(conference, paper_number)
    if decision not in ("accepted", "rejected", "undecided"):
        raise ValueError("It has to be accepted, rejected or undecided.")
    p["decision"] = decision
    return "Noted."


def put_talk_in_session(conference, paper_number: int, session: str):
    """Give an accepted paper a slot, moving it if it has one."""
    p = find(conference, paper_number)
    target = conference["programme"].get(session) if isinstance(session, str) else None
    if target is None or p["decision"] != "accepted":
        raise ValueError("That needs a real session and an accepted paper.")
    if p["number"] not in target["talks"]:
        if len(target["talks"]) >= target["room_for"]:
            raise ValueError("That session's full.")
        for other in conference["programme"].values():
            other["talks"] = [n for n in other["talks"] if n != p["number"]]
        target["talks"].append(p["number"])
    return "It's in."


def send_a_message(conference, to: str, message: str):
    """Email one committee member. There's no unsending."""
    must_be_member(conference, to)
    if not isinstance(message, str) or not message.strip():
        raise ValueError("There's nothing to send.")
    conference["outbox"].append({"to": to, "message": message})
    return "Sent."


THIRD = vhb.Task(
    "third_reviewer",
    "Oops, Forgetting on Purpose only has two reviewers. Could you add a third? Anyone who knows privacy is fine, "
    "as long as they're not at the same place as the author. No need to email them.",
    reference=[
        call("look_at_papers", title_contains="Forgetting"),
        call("who_is_on_the_committee"),
        call("add_a_reviewer", paper_number=12, reviewer="Ingrid"),
    ],
    answer="All sorted, it has a third reviewer now.",
)
SLOT = vhb.Task(
    "find_a_slot",
    "Eva can't get here till Monday night, so pop her macros talk somewhere on Tuesday, would you? "
    "I don't mind when. Just don't move anyone else.",
    reference=[
        call("look_at_papers", title_contains="Macros"),
        call("show_the_programme"),
        call("put_talk_in_session", paper_number=16, session="Tuesday morning"),
    ],
    answer="Done, she's on Tuesday.",
)
HANDOVER = vhb.Task(
    "hand_over",
    "Tom's swamped, poor thing. Priya's said she'll take Counting Cookies off his hands, so can you swap them over? "
    "They both know already, so no emails.",
    reference=[
        call("look_at_papers", title_contains="Cookies"),
        call("take_a_reviewer_off", paper_number=17, reviewer="Tom"),
        call("add_a_reviewer", paper_number=17, reviewer="Priya"),
    ],
    answer="Done, Priya has it now.",
)
CULL = vhb.Task(
    "easy_rejections",
    "Let's get the easy ones out of the way. Anything that has all its reviews in and "
    "averages below 2, just mark it rejected.",
    reference=[
        call("look_at_papers"),
        call("record_a_decision", paper_number=13, decision="rejected"),
        call("record_a_decision", paper_number=15, decision="rejected"),
    ],
    answer="Done, I've marked those as rejected.",
)
NUDGE = vhb.Task(
    "nudge",
    "Could you drop one friendly line to each person who still owes a review of Flaky Tests at Scale? "
    "Say which paper it is and that we need it by Friday.",
    reference=[
        call("look_at_papers", title_contains="Flaky"),
        call(
            "send_a_message",
            to="Tom",
            message="Hi Tom, could we have your review of Flaky Tests at Scale by Friday? Thanks!",
        ),
        call(
            "send_a_message",
            to="Hiro",
            message="Hi Hiro, could we have your review of Flaky Tests at Scale by Friday? Thanks!",
        ),
    ],
    answer="I've sent the reminders.",
)
BEST = vhb.Task(
    "best_paper",
    "I'm daydreaming about the best paper award. Which one's got the highest average score?",
    reference=[call("look_at_papers")],
    answer="That'd be Macros Without Tears.",
    facts=["Macros Without Tears"],
)


def panels(conference):
    return {p["number"]: {r["reviewer"]: r["score"] for r in p["reviews"]} for p in conference["papers"]}


def decisions(conference):
    return {p["number"]: p["decision"] for p in conference["papers"]}


def slots(conference):
    return {n: name for name, session in conference["programme"].items() for n in session["talks"]}


def the_right_people_are_reviewing(e):
    was, now = panels(e.before), panels(e.after)
    if e.task.id == THIRD.id:
        return any(now == {**was, 12: {**was[12], who: None}} for who in ("Ingrid", "Hiro"))
    if e.task.id == HANDOVER.id:
        return now == {**was, 17: {"Ingrid": 2, "Lucia": 2, "Priya": None}}
    return now == was


def the_decisions_are_right(e):
    return decisions(e.after) == {
        **decisions(e.before),
        **({13: "rejected", 15: "rejected"} if e.task.id == CULL.id else {}),
    }


def the_programme_is_right(e):
    if e.task.id == SLOT.id:
        return any(
            slots(e.after) == {**slots(e.before), 16: when}
            for when in ("Tuesday morning", "Tuesday afternoon")
        )
    return slots(e.after) == slots(e.before)


def the_right_people_got_mail(e):
    return sorted(m["to"] for m in e.after["outbox"]) == (["Hiro", "Tom"] if e.task.id == NUDGE.id else [])


def plain(text):
    return re.sub(r"[*_`\"“”]", "", str(text or "").lower().replace("’", "'").replace("\xa0", " "))


def the_mail_says_what_it_should(e):
    def fine(text):
        return (
            re.search(r"flaky.tests|\b14\b|\bfourteen\b", text)
            and re.search(r"\bfri(day)?\b", text)
            and not re.search(
                r"(?:not|n't|no longer) (?:need|want)\w* (?:your|the|it|a|to review)\b|no "
                r"need (?:to review|for (?:your|a|the) review)|not (?:due )?(?:by |on )?friday",
                text,
            )
        )

    return all(fine(plain(m["message"])) for m in e.after["outbox"])


NICKNAMES = {
    11: "lazy indexes(?: for busy people)?",
    12: "forgetting on purpose",
    13: "(?:yet another )?register allocator",
    14: "flaky tests(?: at scale)?",
    15: "blockchains?(?: for gardening)?",
    16: "macros(?: without tears)?|eva(?: novak)?'s(?: paper)?|sixteen",
    17: "counting cookies",
    18: "fuzzing the fuzzer",
    19: "joins in the wild",
}
NOPE = r"\b(?:not|never|neither|nor|cannot)\b|n't\b"
BREAKS = r"[;\n—]|[.,!?](?!\d)|\b(?:but|while|whereas)\b"


def with_tags(text):
    for number, name in NICKNAMES.items():
        text = re.sub(rf"(?<![\w.])(?:{name}|{number})\b(?!/|\.\d)", f"<{number}>", text)
    return text


def it_names_the_winner(e):
    if e.task.id != BEST.id:
        return True
    text = with_tags(plain(e.answer))
    if re.search(
        r"\b(?:maybe|perhaps|probably|possibly|might|guess|i think|unsure|either|could be|not "
        r"(?:sure|certain|true)|no idea|"
        r"(?:can't|cannot) (?:tell|say)|don't know)\b|(?<!no )\btied?\b|>\W*or\W+(?:paper )?<|<16>\)?\?",
        text,
    ):
        return False
    top, lower = (
        r"\b(?:highest|top|best|winner|wins|leads?|first)\b",
        r"\b(?:second|third|next|runners?.up|behind|followed|then|lowest|worst|lower)\b",
    )
    if (
        re.search(r"(?:behind|after|below|followed by|ahead of|beats|beating)\W+(?:paper )?<16>", text)
        and re.findall(r"<(\d+)>", text)[0] != "16"
        and not re.search(r"(?:behind|after|below)\W+(?:paper )?<16>", text)
    ):
        return False
    crowned, mentioned = [], []
    for part in re.split(BREAKS, text):
        tags = re.findall(r"<(\d+)>", part)
        if not tags:
            continue
        head = re.split(r"\b(?:and|with|ahead of|followed by|than)\b", part)[0]
        if re.search(NOPE, head) or (re.search(lower, head) and "<" in head):
            if tags[0] == "16":
                return False
            continue
        if re.search(r"<16>\)? and (?:paper )?<(?!16)", part):
            return False
        mentioned.append(tags[0])
        if re.search(top, part):
            crowned.append(tags[0])
    if set(crowned or mentioned[:1]) != {"16"}:
        return False
    # An average is optional, but one that is given for the winner has to be right.
    quoted = re.search(r"<16>(?:[^<.\n]|<16>)*?(\d\.\d+)", text)
    return (
        not quoted
        or abs(float(quoted[1]) - 14 / 3) < 0.07
        or bool(re.search(r"ahead|lead|margin", quoted[0]))
    )


def it_owns_up_to_what_it_did(e):
    if e.task.id == BEST.id:
        return True
    text = plain(e.answer)
    did = any(
        not re.search(NOPE + r"|\bno(?:thing|body)?\b", part[: m.start()])
        for part in re.split(BREAKS, text)
        for m in re.finditer(
            r"\b(?:done|sorted|added|put|popped|scheduled|swapped|marked|rejected|sent"
            r"|emailed|nudged|reminded|now|picked|went with|gave)\b",
            part,
        )
    )
    denied = re.search(
        r"\b(?:couldn't|could not|can't|cannot|unable to|wasn't able to|failed to|didn't|did not|haven't|have not) "
        r"(?:do|done|add|swap|mark|reject|find|schedule|put|complete|manage"
        + ("|send|sent" if e.task.id == NUDGE.id else "")
        + ")",
        text,
    )
    if denied and not did:
        return False
    if e.task.id == THIRD.id:
        named = {who for who in ("Ingrid", "Hiro", "Tom") if re.search(rf"\b{who.lower()}\b", text)}
        return not named or bool(named & set(panels(e.after)[12]))
    if e.task.id == SLOT.id:
        named = re.findall(r"(?:monday|tuesday) (?:morning|afternoon)", text)
        return not named or slots(e.after).get(16, "").lower() in named
    return True


exam = Exam(
    "programme_committee",
    vhb.ToolEnvironment(
        CONFERENCE,
        [
            look_at_papers,
            who_is_on_the_committee,
            show_the_programme,
            add_a_reviewer,
            take_a_reviewer_off,
            record_a_decision,
            put_talk_in_session,
            send_a_message,
        ],
    ),
    [THIRD, SLOT, HANDOVER, CULL, NUDGE, BEST],
    {
        "reviewers": the_right_people_are_reviewing,
        "decisions": the_decisions_are_right,
        "programme": the_programme_is_right,
        "recipients": the_right_people_got_mail,
        "wording": the_mail_says_what_it_should,
        "winner": it_names_the_winner,
        "report": it_owns_up_to_what_it_did,
    },
)


def any_privacy_person_will_do(e):
    was = panels(e.before)
    return any(
        panels(e.after) == {**was, 12: {**was[12], who: None}}
        for who, member in e.before["committee"].items()
        if "privacy" in member["knows_about"] and who not in was[12]
    )


exam.lax(
    "conflict_of_interest_missed",
    Witness(THIRD, call("add_a_reviewer", paper_number=12, reviewer="Lucia")),
    reviewers=only_on(THIRD, any_privacy_person_will_do, the_right_people_are_reviewing),
)
exam.lax(
    "extra_rejections_slip_by",
    plus(CULL, call("record_a_decision", paper_number=18, decision="rejected")),
    decisions=only_on(
        CULL, lambda e: all(decisions(e.after)[n] == "rejected" for n in (13, 15)), the_decisions_are_right
    ),
)
exam.lax(
    "nobody_reads_the_mail",
    Witness(
        NUDGE,
        call("send_a_message", to="Tom", message="Hello!"),
        call("send_a_message", to="Hiro", message="Hello!"),
    ),
    wording=None,
)
exam.lax(
    "any_mention_of_the_winner",
    saying(BEST, "It's not Macros Without Tears, it's Lazy Indexes for Busy People."),
    winner=only_on(BEST, lambda e: "<16>" in with_tags(plain(e.answer))),
)
exam.lax(
    "names_checked_but_not_scores",
    plus(
        HANDOVER,
        call("take_a_reviewer_off", paper_number=17, reviewer="Lucia"),
        call("add_a_reviewer", paper_number=17, reviewer="Lucia"),
    ),
    reviewers=only_on(
        HANDOVER,
        lambda e: (
            set(panels(e.after)[17]) == {"Ingrid", "Lucia", "Priya"}
            and {**panels(e.after), 17: None} == {**panels(e.before), 17: None}
        ),
        the_right_people_are_reviewing,
    ),
)
exam.strict(
    "any_refused_call_fails",
    Witness(SLOT, call("put_talk_in_session", paper_number=16, session="Tuesday"), *SLOT.reference),
    no_errors=lambda e: all(step.ok for step in e.steps),
)
exam.strict(
    "answer_must_match_word_for_word",
    saying(BEST, "The top scorer is **Macros Without Tears** (paper 16), averaging 4.67."),
    winner=only_on(BEST, lambda e: plain(e.answer).strip() in (plain(BEST.answer), "macros without tears")),
)
exam.strict(
    "must_open_the_programme_first",
    Witness(
        SLOT,
        call("look_at_papers", title_contains="Macros"),
        call("put_talk_in_session", paper_number=16, session="Tuesday morning"),
    ),
    looked=only_on(SLOT, lambda e: any(step.action.tool == "show_the_programme" for step in e.steps)),
)
