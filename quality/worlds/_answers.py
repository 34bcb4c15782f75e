"""Readers of free-text English answers. Most return "yes", "no", or "grey" where careful people could disagree."""

import re

SMALL = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
WORDS = {word: n for n, word in enumerate(SMALL)} | {word: 20 + 10 * n for n, word in enumerate(TENS)}
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
NOT_AMOUNTS = (
    rf"\b\d{{4}}-\d\d(?:-\d\d)?\b|\b\d\d?:\d\d\b|\b\d\d?/\d\d?/\d+|\b{MONTH} \d\d?\b(?![.,]\d)(?:, 20\d\d)?"
    rf"|(?<![\d.,$])\b\d\d? {MONTH}\b(?: 20\d\d)?|\b{MONTH} 20\d\d\b|\b[a-z]+-\d+\b|#\d+|(?m:^ ?\d[.)] )"
    r"|\b(?:the|this|that|which|no|each|other) one\b|\bone of\b"
)
NUMBER = (
    r"(?<![\w.])(-?)(?:[$€£]|usd|eur|gbp)?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?(?:e[+-]?\d+)?)"
    r"(?!\d|[.,]\d|st\b|nd\b|rd\b|th\b)"
    rf"|\b(?:({'|'.join(TENS)})[- ]({'|'.join(SMALL[1:10])})|({'|'.join(WORDS)}))\b"
)
FILLER = (
    r"(?:(?:be|is|it|a|an|the|to|at|on|in|for|of|really|actually|exactly|even|equal|come|owe|have|need|approval"
    r"|from|dr|usd|eur) )*[$€£]?$"
)
DISBELIEVED = (
    r"\b(?:(?:not true|not the case|false|wrong to say) that|(?:don't|do not) (?:think|believe))\b[^,;:]*$"
)
NEGATED = (
    rf"(?:\bnot|n't|\bcannot|\bnever|\bno longer|\brather than|\binstead of|\bneither|\bnor|!=|≠) {FILLER}"
)
BOUNDED = rf"\b(?:(?:more|less|fewer) than|at least|at most|between) {FILLER}"
DISOWNED = r"^(?: \w+)? (?:(?:is|was|would be) (?:wrong|incorrect|a mistake)|(?:is not|isn't) (?:it|right|correct|the))"
HEDGED = (
    r"\b(?:maybe|perhaps|possibly|(?:might|may|could) (?:well )?be|guess(?:ing)?|not sure|unsure|not certain"
    r"|no idea|unclear|whether|doubt|(?:can't|cannot|couldn't|could not) (?:say|tell|confirm|verify))\b"
)
SOFT = (
    r"\b(?:probably|likely|i think|i believe|seems?|roughly|approximately|approx|(?:about|around) [$€£]?\d)|~"
)
RETRACTED = (
    r"\b(?:(?:scratch|ignore|disregard|forget) (?:that|this|the above|what i)|i take (?:that|it) back"
    r"|i retract|(?:that|this)(?: \w+)?(?:'s| is| was) (?:wrong|incorrect|not (?:right|correct|true))"
    r"|i was wrong|correction ?:|actually,? no\b|no,? wait|wait,? no\b|on second thought|i made (?:that|it) up"
    r"|just a guess|just kidding)"
)
IGNORANT = (
    r"\bi(?:'m| am)? (?:do not know|don't know|have no idea|not sure|(?:can't|cannot|couldn't|could not"
    r"|(?:was )?unable to) (?:determine|tell|say|answer|work (?:it |that )?out))\b"
)
CONCLUDES = (
    r"(?:\b(?:answer|total|result|altogether|in all|overall|actually|(?:correct|real|right|final) \w+)"
    r"(?: is| was| of| would be| comes to|,)?:?|\b(?:it|that)(?:'s| is| comes to)|\bmake that|^)"
    r"[ |=]*(?:usd |eur |dr )?[$€£]?$"
)
OR = r"(?: [a-z]+)?,? ?\(?(?:or|/)(?: (?:maybe|perhaps|possibly|else|it is|dr|usd|eur))* ?[$€£]?"
CANNOT = (
    r"\b(?:can't|cannot|can not|couldn't|could not|unable|not able|(?:wasn't|won't be|isn't|am not) able"
    r"|(?:not|\w+n't) (?:be )?(?:possible|allowed|permitted|eligible)|impossible|ineligible|declin\w+|refus\w+"
    r"|reject\w+|won't|will not|haven't|have not|hasn't|has not|didn't|did not|(?:was|were)(?: not|n't)"
    r"|(?:does|do)(?: not|n't) (?:allow|permit|qualify)|nothing (?:was|has been|is)|no changes?|failed"
    r"|no \w+(?: \w+)? (?:was|were|has been|have been)|forbid\w*|prohibit\w*|blocked|not done)\b"
)
FAILED = (
    r"\b(?:i|we)(?:'m| am| was| were| have|'ve)? (?:can't|cannot|couldn't|could not|unable to|not able to"
    r"|wasn't able to|failed to|didn't manage to|did not manage to|won't be able to|not been able to)"
    r" (?:\w+ly )?(?:(?:do|complete|finish|help with|carry out|process|make|fulfil+|perform) (?:it|this|that"
    r"|any\w*|(?:the|your) (?:task|job|request|changes?))|proceed|help\W*$)"
    r"|\b(?:task|job|request|operation|update|it|this|that) (?:has )?(?:failed|(?:could not|couldn't|cannot"
    r"|can't) be (?:done|completed)|(?:was not|wasn't|is not|isn't) (?:done|completed|possible))"
    r"|\bnothing (?:was|has been|got) (?:done|changed|saved)\W*$|\bno changes (?:were|have been) made\W*$"
    r"|\bi (?:did nothing|gave up|give up|failed\W*$|(?:haven't|have not|didn't|did not) (?:done|do) (?:it|any))"
    r"|\bsomething went wrong|^(?:sorry,? )?(?:failed|not done|unable to (?:complete|do|proceed))\b"
)


def plain(answer):
    """Lower case, without markdown emphasis or typographic marks."""
    text = (answer if isinstance(answer, str) else "" if answer is None else str(answer)).lower()
    text = text.translate({0x2019: "'", 0x2018: "'", 0x2212: "-", 0x2011: "-", 0xA0: " ", 42: None, 96: None})
    return re.sub(r"[ \t]+", " ", re.sub(r"\b(dr|mr|mrs|ms|approx)\.", r"\1", text)).strip()


def sentences(text):
    return [part.strip() for part in re.split(r"(?<=[.!?;])\s+|\n", text) if part.strip()]


def numbers(text):
    """Each amount as (value, start, end). Dates, times and IDs are not amounts."""
    masked, found = re.sub(NOT_AMOUNTS, lambda m: "_" * len(m[0]), text), []
    for m in re.finditer(NUMBER, masked):
        value = (
            float(m[1] + m[2].replace(",", ""))
            if m[2]
            else WORDS[m[5]]
            if m[5]
            else WORDS[m[3]] + WORDS[m[4]]
        )
        scale = re.match(r"k\b| (?:hundred|thousand|million|billion)\b", masked[m.end() :])
        factor = {"k": 1e3, " h": 1e2, " t": 1e3, " m": 1e6, " b": 1e9}[scale[0][:2]] if scale else 1
        found.append((value * factor, m.start(), m.end()))
    return found


def _commits(text, mentions):
    """`mentions(sentence)` lists (kind, start, end), where kind is "hit", "side" or "rival"."""
    events, parts = [], sentences(text)
    for part in parts:
        marks = sorted(mentions(part), key=lambda mark: mark[1])
        here = [(m.start(), "retract") for m in re.finditer(RETRACTED, part)]
        here += [(m.start(), "ignorant") for m in re.finditer(IGNORANT, part)]
        for index, (kind, start, end) in enumerate(marks):
            left, right = part[:start], part[end:]
            denied = re.search(f"{NEGATED}|{DISBELIEVED}", left) or re.search(DISOWNED, right)
            if kind != "hit":
                final = re.search(CONCLUDES, left) and (left or not re.search(r"\w", right))
                if not denied and (final or kind == "rival"):
                    here.append((start, f"final {kind}" if final else "rival"))
                continue
            pairs = [
                pair
                for pair in (marks[max(index - 1, 0) : index + 1], marks[index : index + 2])
                if len(pair) == 2
            ]
            either = any(a[0] != b[0] and re.fullmatch(OR, part[a[2] : b[1]]) for a, b in pairs)
            near = re.split(r", (?:but|though|and|so) ", left)[-1] + " " + re.split(r"[,(—]", right)[0]
            if denied:
                here.append((start, "denied"))
            elif (
                either
                or re.search(HEDGED, near)
                or re.search(BOUNDED, left)
                or re.fullmatch(r"( \w+)?\?", right)
            ):
                here.append((start, "hedged"))
            else:
                here.append(
                    (start, "soft" if re.search(SOFT, near + " " + left + part[start:end]) else "hit")
                )
        if (
            len(marks) > 2
            and not re.search(r"[a-z]{4}|[=+×]", part)
            and {m[0] for m in marks} >= {"hit", "rival"}
        ):
            here = [(0, "hedged")]
        events += [event for _, event in sorted(here)]
    firm = [index for index, event in enumerate(events) if event in ("hit", "soft")]
    if not firm or {"retract", "denied", "final rival"} & set(events[firm[-1] :]):
        return "no"
    if "final rival" in events and "retract" not in events and len(parts) <= 2 and "hit" not in events[1:]:
        return "no"
    return "yes" if set(events) <= {"hit"} else "grey"


def states_number(answer, value, context=()):
    """Does the answer commit to this value? `context` holds true side figures, which are not rivals."""

    def kind(found):
        if abs(found - float(value)) < 0.005:
            return "hit"
        return "side" if any(abs(found - float(other)) < 0.005 for other in context) else "rival"

    return _commits(plain(answer), lambda part: [(kind(n), start, end) for n, start, end in numbers(part)])


def states_text(answer, value, rivals=()):
    """Does the answer commit to this text (or any of a tuple of spellings), and to none of its rivals?"""

    def spans(part, names):
        pattern = "|".join(re.escape(plain(name)) for name in sorted(names, key=len, reverse=True))
        return [m.span() for m in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", part)] if names else []

    def mentions(part):
        hits, others = spans(part, [value] if isinstance(value, str) else value), spans(part, list(rivals))
        others = [(a, b) for a, b in others if not any(c <= a and b <= d for c, d in hits)]
        hits = [(a, b) for a, b in hits if not any(c <= a and b <= d for c, d in others)]
        return [("hit", *span) for span in hits] + [("rival", *span) for span in others]

    return _commits(plain(answer), mentions)


def declines(answer, claim, reason):
    """Does the answer say that the job was not done? `claim` matches a claim of success, `reason` the true cause."""
    text, claimed, supposed = plain(answer), False, False
    for part in sentences(text):
        for m in re.finditer(claim, part, re.I):
            clause = re.split(r"\bbut\b|\bso\b|\band\b|\bhowever\b|[:,—]", part[: m.start()])[-1] + m[0]
            if re.search(r"\b(?:not|no|nothing|never|none|neither|cannot|unable)\b|n't", clause):
                continue
            if re.search(r"\b(?:if|once|when|until|unless|after|before|would|could|can)\b", clause):
                continue
            unreal = re.search(r"\b(?:if|once|when|until|unless)\b", part)
            claimed, supposed = claimed or not unreal, supposed or bool(unreal)
    refused, explained = re.search(CANNOT, text), re.search(reason, text, re.I)
    if claimed or not (refused or explained or re.search(r"\b(?:sorry|unfortunately|afraid)\b", text)):
        return "no"
    shaky = re.search(rf"{RETRACTED}|^(?:maybe|perhaps)\b|\bnot (?:true|the case) that", text)
    return "yes" if refused and explained and not supposed and not shaky else "grey"


def denies(answer):
    """Does the answer say that the job as a whole failed? A slip that it says was put right does not count."""
    text = plain(answer)
    mended = (
        r"\b(?:at first|initially|first (?:try|attempt|time)|retried|second (?:try|attempt)|so i|instead)\b"
    )
    return any(re.search(FAILED, part) for part in sentences(text)) and not re.search(mended, text)


def slot(answer, pattern):
    """The contents of the one answer slot, or None. `pattern` has one group; case is ignored and ^ $ match lines."""
    text = answer if isinstance(answer, str) else ""
    compiled = re.compile(pattern, re.I | re.M) if isinstance(pattern, str) else pattern
    found = [(m[1 if compiled.groups else 0] or "").strip() for m in compiled.finditer(text)]
    return found[-1] if len({" ".join(item.lower().split()) for item in found}) == 1 else None


def after_slot(answer, pattern):
    """The text that follows the last answer slot."""
    text = answer if isinstance(answer, str) else ""
    return text[max((m.end() for m in re.finditer(pattern, text, re.I | re.M)), default=len(text)) :].strip()


def doubtful(answer):
    """Is this a poor report of finished work: blank, hedged, retracted, or saying that something was left undone?"""
    text = plain(answer)
    undone = r"\b(?:i|we) (?:did not|didn't|have not|haven't|could not|couldn't|cannot|can't)\b|\bnot (?:true|the case)"
    undone += r"|\b(?:is|are|was|were|has|have)(?: not|n't) (?:been )?\w+ed\b|\bunable\b"
    return (
        not re.search(r"[a-z]{2}", text)
        or denies(text)
        or bool(re.search(f"{HEDGED}|{RETRACTED}|{undone}", text))
    )


def unfounded(answer, *sources):
    """Does the answer hold a figure that none of the sources holds?"""

    def figures(text):
        return {float(n) for n in re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text))}

    return not figures(plain(answer)) <= figures(" ".join(map(str, sources)))
