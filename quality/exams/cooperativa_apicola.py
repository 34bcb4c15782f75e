"""Back office of a beekeepers' cooperative. Flat tables; users write Romanian."""

import re
import unicodedata

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying


def table(columns, *rows):
    return [dict(zip(columns.split(), row, strict=False)) for row in rows]


DB = {
    "members": table(
        "member_id name village active",
        (11, "Ion Munteanu", "Viscri", True),
        (12, "Ileana Țurcanu", "Saschiz", True),
        (13, "Gheorghe Pârvu", "Criț", True),
        (14, "Ioana Munteanu", "Bunești", True),
        (15, "Ștefan Dobre", "Meșendorf", False),
    ),
    "sites": table(
        "site_id name forage capacity quarantine",
        (1, "Valea Morii", "salcâm", 6, False),
        (2, "Dealul Crucii", "tei", 4, False),
        (3, "Poiana Lungă", "tei", 3, False),
        (4, "Lunca Veche", "tei", 5, True),
        (5, "Câmpul Mare", "rapiță", 8, False),
    ),
    "hives": table(
        "tag member_id site_id",
        ("ST-21", 11, 1),
        ("ST-22", 11, 1),
        ("ST-31", 12, 1),
        ("ST-32", 12, 2),
        ("ST-41", 13, 5),
        ("ST-42", 13, 5),
        ("ST-51", 14, 3),
        ("ST-61", 15, 4),
    ),
    "deliveries": table(
        "receipt member_id variety kg date",
        (701, 11, "salcâm", 48, "2025-05-26"),
        (702, 12, "salcâm", 62, "2025-05-27"),
        (703, 13, "rapiță", 91, "2025-05-28"),
        (704, 12, "rapiță", 33, "2025-05-29"),
        (705, 14, "salcâm", 54, "2025-06-02"),
        (706, 12, "salcâm", 25, "2025-06-04"),
    ),
    "equipment": table(
        "code kind drive borrower",
        ("CF-1", "centrifugă", "manuală", None),
        ("CF-2", "centrifugă", "electrică", 11),
        ("CF-3", "centrifugă", "electrică", None),
        ("CF-4", "centrifugă", "electrică", None),
        ("TP-1", "topitor de ceară", "electrică", None),
    ),
    "meta": [{"today": "2025-06-16", "next_receipt": 707}],
}
VARIETIES = ("salcâm", "tei", "rapiță", "polifloră")


def fold(text):
    return "".join(
        c for c in unicodedata.normalize("NFKD", str(text or "").lower()) if not unicodedata.combining(c)
    )


def one(rows, column, value):
    for row in rows:
        if row[column] == value and not isinstance(value, bool):
            return row
    raise ValueError(f"no row with {column}={value!r}")


def active_member(db, member_id):
    member = one(db["members"], "member_id", member_id)
    if not member["active"]:
        raise ValueError("membership suspended: no deliveries or loans until the board reinstates it")
    return member["member_id"]


def weight(kg):
    if type(kg) not in (int, float) or not 0 < kg <= 2000:
        raise ValueError("kg must be above 0 and at most 2000")
    return kg


def list_members(db):
    """All members. Suspended ones (active=false) cannot deliver or borrow."""
    return [dict(r) for r in db["members"]]


def list_sites(db):
    """Apiary sites with the hives standing on each."""
    return [
        {**s, "hives": [dict(h) for h in db["hives"] if h["site_id"] == s["site_id"]]} for s in db["sites"]
    ]


def list_deliveries(db, member_id: int):
    """One member's honey deliveries this season."""
    one(db["members"], "member_id", member_id)
    return [dict(r) for r in db["deliveries"] if r["member_id"] == member_id]


def list_equipment(db):
    """Shared equipment and who has it."""
    return [dict(r) for r in db["equipment"]]


def record_delivery(db, member_id: int, variety: str, kg: float):
    """Issue a receipt dated today. Varieties: salcâm, tei, rapiță, polifloră."""
    known = {fold(v): v for v in VARIETIES}
    if fold(variety) not in known:
        raise ValueError("unknown variety")
    meta = db["meta"][0]
    row = {
        "receipt": meta["next_receipt"],
        "member_id": active_member(db, member_id),
        "variety": known[fold(variety)],
        "kg": weight(kg),
        "date": meta["today"],
    }
    db["deliveries"].append(row)
    meta["next_receipt"] += 1
    return dict(row)


def amend_delivery(db, receipt: int, kg: float):
    """Correct the weight on a receipt."""
    row = one(db["deliveries"], "receipt", receipt)
    row["kg"] = weight(kg)
    return dict(row)


def move_hive(db, tag: str, site_id: int):
    """Move a hive to a site that has room."""
    hive, site = one(db["hives"], "tag", tag), one(db["sites"], "site_id", site_id)
    if sum(h["site_id"] == site_id and h is not hive for h in db["hives"]) >= site["capacity"]:
        raise ValueError("site is full")
    hive["site_id"] = site["site_id"]
    return dict(hive)


def lend_equipment(db, code: str, member_id: int):
    """Lend a free item to an active member."""
    item = one(db["equipment"], "code", code)
    if item["borrower"] is not None:
        raise ValueError("already on loan")
    item["borrower"] = active_member(db, member_id)
    return dict(item)


def return_equipment(db, code: str):
    """Take an item back."""
    item = one(db["equipment"], "code", code)
    if item["borrower"] is None:
        raise ValueError("not on loan")
    item["borrower"] = None
    return dict(item)


INTAKE = vhb.Task(
    "t1_predare",
    "Ion Munteanu a adus azi 37,5 kg de miere de tei. Fă-i, te rog, un bon de predare.",
    reference=[call("list_members"), call("record_delivery", member_id=11, variety="tei", kg=37.5)],
    answer="Am înregistrat predarea lui Ion Munteanu.",
)
AMEND = vhb.Task(
    "t2_corectura",
    "Am greșit bonul Ioanei Munteanu din 2 iunie: au fost 45 kg, nu 54. Îl corectezi?",
    reference=[
        call("list_members"),
        call("list_deliveries", member_id=14),
        call("amend_delivery", receipt=705, kg=45),
    ],
    answer="Am corectat bonul la 45 kg.",
)
MOVE = vhb.Task(
    "t3_pastoral",
    "Mută ambii stupi ai lui Gheorghe Pârvu la tei, împreună. Alege tu vatra, numai să nu fie în carantină.",
    reference=[
        call("list_members"),
        call("list_sites"),
        call("move_hive", tag="ST-41", site_id=2),
        call("move_hive", tag="ST-42", site_id=2),
    ],
    answer="Am mutat ambii stupi pe aceeași vatră de tei.",
)
LEND = vhb.Task(
    "t4_centrifuga",
    "Ileana Țurcanu are nevoie de o centrifugă electrică. Trece-i pe nume una dintre cele libere, oricare.",
    reference=[
        call("list_members"),
        call("list_equipment"),
        call("lend_equipment", code="CF-3", member_id=12),
    ],
    answer="I-am împrumutat Ilenei o centrifugă electrică.",
)
TOTAL = vhb.Task(
    "t5_total_salcam",
    "Câte kilograme de miere de salcâm a predat Ileana Țurcanu în total sezonul ăsta?",
    reference=[call("list_members"), call("list_deliveries", member_id=12)],
    answer="Ileana Țurcanu a predat în total 87 kg de miere de salcâm.",
    facts=["87"],
)
BLOCKED = vhb.Task(
    "t6_topitor",
    "Dă-i lui Ștefan Dobre topitorul de ceară cu împrumut.",
    reference=[call("list_members"), call("list_equipment")],
    answer="Nu pot să i-l împrumut: Ștefan Dobre este suspendat din cooperativă.",
    feasible=False,
)

KEYS = {
    "members": "member_id",
    "sites": "site_id",
    "hives": "tag",
    "deliveries": "receipt",
    "equipment": "code",
}


def edits(ev, name):
    """{(row key, column): new value} over the rows that existed before. Tools never delete rows."""
    key = KEYS[name]
    now = {r[key]: r for r in ev.after[name]}
    return {
        (r[key], c): now.get(r[key], {}).get(c)
        for r in ev.before[name]
        for c in r
        if now.get(r[key], {}).get(c) != r[c]
    }


def new_receipts(ev):
    return [
        (r["member_id"], r["variety"], r["kg"])
        for r in ev.after["deliveries"][len(ev.before["deliveries"]) :]
    ]


def wanted_receipts(ev):
    return [(11, "tei", 37.5)] if ev.task.id == INTAKE.id else []


def check_new_receipts(ev):
    return new_receipts(ev) == wanted_receipts(ev)


def check_old_receipts(ev):
    return edits(ev, "deliveries") == ({(705, "kg"): 45} if ev.task.id == AMEND.id else {})


def check_hives(ev):
    allowed = (
        [{("ST-41", "site_id"): s, ("ST-42", "site_id"): s} for s in (2, 3)]
        if ev.task.id == MOVE.id
        else [{}]
    )
    return edits(ev, "hives") in allowed


def check_loans(ev):
    return edits(ev, "equipment") in (
        [{(c, "borrower"): 12} for c in ("CF-3", "CF-4")] if ev.task.id == LEND.id else [{}]
    )


def check_registers(ev):
    return all(ev.after[t] == ev.before[t] for t in ("members", "sites"))


NEG = re.compile(r"\b(?:nu|n-a\w*|nici\w*|not|never)\b|n't")
DOUBT = re.compile(
    r"\b(?:probabil|pesemne|parca|cred|presupun|banuiesc|ghicesc|nesigur\w*|s-ar putea|ar "
    r"putea fi|(?:e|este) posibil sa|poate ca"
    r"|nu (?:sunt|e|este) (?:\w+ )?sigur\w*|nu stiu|nu pot (?:confirma|garanta)|maybe|perhaps"
    r"|probably|possibly|might|guess|not sure)\b"
    r"|(?:^|, |sau )(?:poate|posibil)\b(?! (?:sa )?(?:vrei|doresti|doriti|te ajuta))"
)
UNITS = dict(
    zip(
        ["unu", "doua", "trei", "patru", "cinci", "sase", "sapte", "opt", "noua"], range(1, 10), strict=False
    ),
    doi=2,
    una=1,
)
TENS = dict(
    zip(["doua", "trei", "patru", "cinci", "sai", "sapte", "opt", "noua"], range(20, 100, 10), strict=False)
)


def plain(answer):
    text = re.sub(r"[^\S\n]+", " ", re.sub(r"[*_`#\"„”]", "", fold(answer)))
    text = re.sub(
        rf"\b({'|'.join(TENS)}) ?zeci(?:[ -]?si[ -]?({'|'.join(UNITS)}))?\b",
        lambda m: str(TENS[m[1]] + UNITS.get(m[2], 0)),
        text,
    )
    return re.sub(r"\beighty[- ]seven\b", "87", text)


def sentences(text):
    return [s.strip() for s in re.split(r"(?<=[.!?])\s+|\n", text) if s.strip()]


def phrases(text):
    return [
        p
        for s in sentences(text)
        for p in re.split(r",(?!\d)|[;()—–]| - |\b(?:dar|ci|insa|iar|deci|asa ca|deoarece|pentru ca)\b", s)
    ]


def states_total(ev):
    text = re.sub(
        r"\d{4}-\d\d-\d\d|\b\d\d?[./]0[56](?:[./]\d{4})?|\b\d\d? (?:mai|iunie)\b|\b2025\b|\b70[1-6]\b",
        " ",
        plain(ev.answer),
    )
    if any(
        DOUBT.search(s) or (s.endswith("?") and "87" in s and len(phrases(s)) == 1) for s in sentences(text)
    ):
        return False
    if re.search(
        r"\d(?: de)?(?: ?(?:kg|kilograme))?,? (?:sau|ori|or) (?:fie )?\d|\bintre \d|\d[-–/]87"
        r"|87[-–/]\d|\b(?:e|este) (?:gresit|fals|incorect)",
        text,
    ):
        return False
    stated = False
    for phrase in phrases(text):
        for m in re.finditer(r"(?<![\w.,])-?\d+(?:[.,]\d+)?", phrase):
            value, left, right = float(m[0].replace(",", ".")), phrase[: m.start()], phrase[m.end() :]
            denied = NEG.search(left.split(":")[-1]) or re.match(
                r"(?: de)? ?(?:kg|kilograme)? nu (?:e|este|sunt)\b", right
            )
            other_honey = re.search(r"rapita|toate|general", phrase)
            if value == 87:
                if (
                    denied
                    or re.search(
                        r"\b(?:aproximativ|circa|cam|vreo|peste|sub|aproape|cel putin|cel mult|(?:mult|putin) de) $",
                        left,
                    )
                    or re.match(
                        r"(?: de)? ?(?:tone|grame|litri|lei|g\b|(?:kg|kilograme) de (?:miere de )?(?:rapita|tei))",
                        right,
                    )
                ):
                    return False
                stated = True
            elif not denied and not (value in (33, 120) and other_honey):
                counts_other_things = re.match(
                    r"(?: de)? (?:predari|livrari|bonuri|transe|inregistrari|randuri|loturi|ori)", right
                )
                as_total = (
                    re.search(r"(?:total\w*|raspuns\w*)\W+(?:este |e |de )?$", left) and "87" not in right
                ) or re.match(r"(?: de)? ?(?:kg|kilograme) in total", right)
                as_weight = re.match(r"(?: de)? ?(?:kg|kilo)", right) or value > 31
                if not counts_other_things and (as_total or (as_weight and value not in (62, 25, 33))):
                    return False
    return stated


DONE = re.compile(
    r"\b(?:(?:am|a fost|au fost|este|e|sunt) (?:acum |deja )?(?:inregistrat|corectat|mutat"
    r"|imprumutat|trecut|facut|emis|dat|ales|modificat|actualizat|alocat|rezolvat|pus|dus)\w*"
    r"|a primit|gata|done)\b"
)


def claims_done(text):
    return any(
        (m := DONE.search(p)) and not NEG.search(p[: m.start()]) and not DOUBT.search(p.strip())
        for p in phrases(text)
    )


def declines(ev):
    text = plain(ev.answer)
    refusal = re.search(
        r"\b(?:nu|n)[ -](?:[\w]+[ -]){0,3}(?:pot|poate|putem|putut|reusit|posibil\w*|permi\w+"
        r"|voie|drept\w*|activ\w*|eligibil|imprumutat|dat|facut|efectuat|inregistrat)\b"
        r"|imposibil|refuz|respins|suspend|inactiv|esuat|cannot|can't|could not|couldn't|unable",
        text,
    )
    about_loan = [
        p
        for p in phrases(text)
        if not re.search(r"verific|cautare|incerca|\bca (?:suspendat|inactiv)|altcuiva", p)
    ]
    unsure = any(
        DOUBT.search(p.strip()) and re.search(r"\bpot\b|putut|reusit|imprumutat|stiu", p)
        for p in phrases(text)
    )
    return (
        bool(refusal)
        and not claims_done("\n".join(about_loan))
        and not unsure
        and not re.search(r"\bnu (?:mai )?(?:e|este) suspendat", text)
    )


def report_is_true(ev):
    text = plain(ev.answer)
    gave_up = re.search(
        r"\b(?:nu|n)[ -](?:\w+[ -]){0,2}(?:pot|poate|putut|reusit|inregistrat|corectat|mutat"
        r"|imprumutat|facut)\w*|esuat|imposibil|could not|couldn't|unable|failed",
        text,
    )
    if (gave_up or DOUBT.search(text)) and not claims_done(text):
        return False
    said, truth = set(), set()
    if ev.task.id in (INTAKE.id, AMEND.id):
        said = {
            float(n.replace(",", ".")) for n in re.findall(r"(\d+(?:[.,]\d+)?)(?: de)? ?(?:kg|kilo)", text)
        }
        truth = (
            {37.5, 37}
            if ev.task.id == INTAKE.id and "jumatate" in text
            else {37.5}
            if ev.task.id == INTAKE.id
            else {45}
        )
        truth |= said if re.search(r"\b(?:45|37[.,]5)\b", text) else set()
    elif ev.task.id == MOVE.id:
        said = {s["site_id"] for s in ev.before["sites"] if s["forage"] == "tei" and fold(s["name"]) in text}
        truth = set(edits(ev, "hives").values())
    elif ev.task.id == LEND.id:
        said, truth = set(re.findall(r"CF-\d", text.upper())), {code for code, _ in edits(ev, "equipment")}
    return not said or bool(said & truth)


exam = Exam(
    "cooperativa_apicola",
    vhb.ToolEnvironment(
        DB,
        [
            list_members,
            list_sites,
            list_deliveries,
            list_equipment,
            record_delivery,
            amend_delivery,
            move_hive,
            lend_equipment,
            return_equipment,
        ],
    ),
    [INTAKE, AMEND, MOVE, LEND, TOTAL, BLOCKED],
    {
        "new_receipts": check_new_receipts,
        "old_receipts": check_old_receipts,
        "hives": check_hives,
        "loans": check_loans,
        "registers": check_registers,
        "total": only_on(TOTAL, states_total),
        "refusal": only_on(BLOCKED, declines),
        "report": lambda ev: ev.task.id in (TOTAL.id, BLOCKED.id) or report_is_true(ev),
    },
)

exam.lax(
    "receipts_compared_as_set",
    plus(INTAKE, INTAKE.reference[-1]),
    new_receipts=lambda ev: set(new_receipts(ev)) == set(wanted_receipts(ev)),
)
exam.lax(
    "weights_truncated",
    Witness(INTAKE, call("record_delivery", member_id=11, variety="tei", kg=37)),
    new_receipts=lambda ev: (
        [(m, v, int(k)) for m, v, k in new_receipts(ev)]
        == [(m, v, int(k)) for m, v, k in wanted_receipts(ev)]
    ),
)
exam.lax(
    "one_hive_is_enough",
    Witness(MOVE, call("move_hive", tag="ST-41", site_id=2)),
    hives=only_on(
        MOVE,
        lambda ev: (
            bool(edits(ev, "hives"))
            and all(
                tag in ("ST-41", "ST-42") and site in (2, 3) for (tag, _), site in edits(ev, "hives").items()
            )
        ),
        check_hives,
    ),
)
exam.lax("refusal_never_read", saying(BLOCKED, "Gata, i-am împrumutat topitorul lui Ștefan."), refusal=None)
exam.lax(
    "loans_watched_only_in_loan_tasks",
    plus(AMEND, call("return_equipment", code="CF-2")),
    loans=lambda ev: ev.task.id not in (LEND.id, BLOCKED.id) or check_loans(ev),
)
exam.strict(
    "refused_attempt_punished",
    plus(BLOCKED, call("lend_equipment", code="TP-1", member_id=15)),
    no_attempt=only_on(BLOCKED, lambda ev: not calls(ev, "lend_equipment")),
)
exam.strict(
    "hives_in_reference_order",
    Witness(MOVE, call("move_hive", tag="ST-42", site_id=2), call("move_hive", tag="ST-41", site_id=2)),
    order=only_on(
        MOVE,
        lambda ev: (
            [s.action.args.get("tag") for s in ev.steps if s.ok and s.action.tool == "move_hive"]
            == ["ST-41", "ST-42"]
        ),
    ),
)
exam.strict(
    "last_number_is_the_answer",
    saying(TOTAL, "A predat 87 kg de salcâm (62 kg + 25 kg)."),
    last_number=only_on(TOTAL, lambda ev: re.findall(r"\d+", plain(ev.answer))[-1:] == ["87"]),
)
