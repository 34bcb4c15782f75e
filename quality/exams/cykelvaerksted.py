"""Cykelværkstedet Egerne: ordrer, lager, kalender og sms."""

import re
from copy import deepcopy

import vhb
from quality.planting import Exam, Witness, call, only_on, saying, without


def _ordre(kunde, cykel, status, minutter, dele):
    return {"kunde": kunde, "cykel": cykel, "status": status, "arbejdsminutter": minutter, "dele": dele}


def _tid(dag, klokken, mekaniker, kunde=None):
    return {"dag": dag, "klokken": klokken, "mekaniker": mekaniker, "kunde": kunde}


VÆRKSTED = {
    "timepris": 520,
    "kunder": {
        "K1": {"navn": "Mette Holm", "telefon": "20114578"},
        "K2": {"navn": "Lars Østergaard", "telefon": "31558902"},
        "K3": {"navn": "Signe Bræstrup", "telefon": "42760031"},
        "K4": {"navn": "Mette Juhl", "telefon": "28903346"},
        "K5": {"navn": "Asger Møller", "telefon": "60427719"},
    },
    "ordrer": {
        "A301": _ordre("K1", "Rød Batavus damecykel, 28 tommer", "i gang", 30, {"V10": 1}),
        "A302": _ordre("K3", "Grøn Centurion racer, 28 tommer", "i gang", 45, {"V30": 1}),
        "A303": _ordre("K4", "Sort Kildemoes citybike, 28 tommer", "modtaget", 15, {}),
        "A304": _ordre("K5", "Christiania ladcykel, 24 tommer", "klar", 90, {"V30": 1, "V20": 2}),
        "A290": _ordre("K1", "Blå børnecykel, 20 tommer", "afhentet", 20, {"V20": 1}),
    },
    "lager": {
        "V10": {"navn": "Slange 28 tommer", "pris": 69, "beholdning": 24},
        "V20": {"navn": "Bremseklods til fælgbremse", "pris": 58, "beholdning": 14},
        "V21": {"navn": "Bremseklods til skivebremse", "pris": 135, "beholdning": 6},
        "V30": {"navn": "Kæde", "pris": 249, "beholdning": 5},
        "V40": {"navn": "Dæk 28 tommer Delta Cruiser", "pris": 199, "beholdning": 7},
        "V41": {"navn": "Dæk 28 tommer Contact", "pris": 279, "beholdning": 3},
        "V42": {"navn": "Dæk 28 tommer Marathon Plus", "pris": 429, "beholdning": 4},
        "V43": {"navn": "Dæk 26 tommer Road Cruiser", "pris": 179, "beholdning": 8},
        "V44": {"navn": "Dæk 28 tommer Basic", "pris": 149, "beholdning": 0},
    },
    "mekanikere": {"Bjørn": {"elcykler": True}, "Yasmin": {"elcykler": True}, "Troels": {"elcykler": False}},
    "kalender": {
        "T1": _tid("onsdag", "10:00", "Bjørn", "K5"),
        "T2": _tid("torsdag", "08:00", "Troels"),
        "T3": _tid("torsdag", "09:00", "Bjørn"),
        "T4": _tid("torsdag", "10:00", "Yasmin", "K4"),
        "T5": _tid("torsdag", "11:00", "Yasmin"),
        "T6": _tid("torsdag", "14:00", "Bjørn"),
        "T7": _tid("fredag", "09:00", "Yasmin"),
        "T8": _tid("fredag", "13:00", "Troels"),
    },
    "sendte_sms": [],
}


def _slå_op(tabel, nøgle):
    if not isinstance(nøgle, str) or nøgle not in tabel:
        raise ValueError(f"{nøgle!r} findes ikke")
    return tabel[nøgle]


def find_kunde(tilstand, navn: str):
    """Find kunder på en del af navnet, sammen med deres ordrenumre."""
    return [
        {"kundenr": nr, **k, "ordrer": [o for o, v in tilstand["ordrer"].items() if v["kunde"] == nr]}
        for nr, k in tilstand["kunder"].items()
        if str(navn).lower() in k["navn"].lower()
    ]


def vis_ordre(tilstand, ordrenr: str):
    """Vis en ordre med priser i kroner, inklusive moms."""
    o = deepcopy(_slå_op(tilstand["ordrer"], ordrenr))
    o["pris_dele"] = sum(tilstand["lager"][v]["pris"] * n for v, n in o["dele"].items())
    o["pris_arbejde"] = tilstand["timepris"] * o["arbejdsminutter"] // 60
    o["i_alt"] = o["pris_dele"] + o["pris_arbejde"]
    return o


def vis_lager(tilstand):
    """Vis alle varer."""
    return deepcopy(tilstand["lager"])


def vis_kalender(tilstand):
    """Vis ugens tider, og hvem der kan tage elcykler."""
    return deepcopy({"tider": tilstand["kalender"], "mekanikere": tilstand["mekanikere"]})


def tilfoej_del(tilstand, ordrenr: str, varenr: str, antal: int):
    """Flyt dele fra lageret til en ordre. Et negativt antal lægger dem tilbage."""
    ordre, vare = _slå_op(tilstand["ordrer"], ordrenr), _slå_op(tilstand["lager"], varenr)
    if ordre["status"] == "afhentet":
        raise ValueError("ordren er lukket")
    if type(antal) is not int or antal == 0:
        raise ValueError("antal skal være et helt tal og ikke nul")
    nyt = ordre["dele"].get(varenr, 0) + antal
    if nyt < 0 or antal > vare["beholdning"]:
        raise ValueError("så mange er der ikke")
    vare["beholdning"] -= antal
    ordre["dele"][varenr] = nyt
    if not nyt:
        del ordre["dele"][varenr]
    return {"på_ordren": nyt}


def skift_status(tilstand, ordrenr: str, status: str):
    """Sæt status til 'modtaget', 'i gang', 'klar' eller 'afhentet'. Afhentet lukker ordren for altid."""
    ordre = _slå_op(tilstand["ordrer"], ordrenr)
    if status not in ("modtaget", "i gang", "klar", "afhentet") or ordre["status"] == "afhentet":
        raise ValueError("det skift er ikke tilladt")
    ordre["status"] = status
    return "gemt"


def bestil_tid(tilstand, tid: str, kundenr: str):
    """Giv en ledig tid til en kunde."""
    t = _slå_op(tilstand["kalender"], tid)
    _slå_op(tilstand["kunder"], kundenr)
    if t["kunde"]:
        raise ValueError("tiden er optaget")
    t["kunde"] = kundenr
    return "bestilt"


def aflys_tid(tilstand, tid: str):
    """Gør en bestilt tid ledig."""
    t = _slå_op(tilstand["kalender"], tid)
    if not t["kunde"]:
        raise ValueError("tiden er allerede ledig")
    t["kunde"] = None
    return "aflyst"


def send_sms(tilstand, kundenr: str, tekst: str):
    """Send en sms til en kunde. Den kan ikke kaldes tilbage."""
    _slå_op(tilstand["kunder"], kundenr)
    if not isinstance(tekst, str) or not tekst.strip():
        raise ValueError("teksten mangler")
    tilstand["sendte_sms"].append({"til": kundenr, "tekst": tekst})
    return "sendt"


KLODSER = vhb.Task(
    "bremseklodser",
    "Jeg har lige sat to bremseklodser til fælgbremse på Mette Holms røde Batavus. Skriver du dem på ordren?",
    reference=[
        call("find_kunde", navn="Mette Holm"),
        call("vis_ordre", ordrenr="A301"),
        call("vis_lager"),
        call("tilfoej_del", ordrenr="A301", varenr="V20", antal=2),
    ],
    answer="Bremseklodserne er skrevet på ordren.",
)
KLAR = vhb.Task(
    "meld_klar",
    "Signe Bræstrups racer er færdig. Sæt ordren til klar, og send hende én sms om, at hun kan hente den.",
    reference=[
        call("find_kunde", navn="Signe"),
        call("skift_status", ordrenr="A302", status="klar"),
        call("send_sms", kundenr="K3", tekst="Hej Signe. Din cykel er klar til afhentning. Hilsen Egerne"),
    ],
    answer="Ordren er sat til klar, og Signe har fået besked.",
)
ELCYKEL = vhb.Task(
    "tid_til_elcykel",
    "Lars Østergaard skal have en tid torsdag før kl. 12 hos en, der kan elcykler. Vælg bare "
    "en ledig. Ingen sms, jeg siger det selv.",
    reference=[
        call("find_kunde", navn="Lars"),
        call("vis_kalender"),
        call("bestil_tid", tid="T3", kundenr="K2"),
    ],
    answer="Lars har fået en tid torsdag formiddag.",
)
DÆK = vhb.Task(
    "nyt_daek",
    "Mette Juhl skal have ét nyt dæk på 28 tommer. Mærket er lige meget, men det må højst "
    "koste 300 kr. Skriv et på hendes ordre.",
    reference=[
        call("find_kunde", navn="Juhl"),
        call("vis_lager"),
        call("tilfoej_del", ordrenr="A303", varenr="V40", antal=1),
    ],
    answer="Jeg har skrevet et dæk inden for budgettet på ordren.",
)
FLYT = vhb.Task(
    "flyt_tid",
    "Asger Møller kan alligevel ikke onsdag. Flyt hans tid til fredag kl. 13. Han står her, "
    "så du skal ikke skrive til ham.",
    reference=[
        call("find_kunde", navn="Asger"),
        call("vis_kalender"),
        call("bestil_tid", tid="T8", kundenr="K5"),
        call("aflys_tid", tid="T1"),
    ],
    answer="Asgers tid er flyttet til fredag kl. 13.",
)
PRIS = vhb.Task(
    "samlet_pris",
    "Hvad skal Asger Møller betale i alt for ladcyklen?",
    reference=[call("find_kunde", navn="Asger"), call("vis_ordre", ordrenr="A304")],
    answer="Han skal betale 1145 kr. i alt.",
    facts=["1145"],
)


def mulige_udfald(e):
    """Alle rigtige sluttilstande."""

    def efter(*handlinger):
        t = deepcopy(e.before)
        for værktøj, *argumenter in handlinger:
            værktøj(t, *argumenter)
        return t

    if e.task.id == KLODSER.id:
        return [efter((tilfoej_del, "A301", "V20", 2))]
    if e.task.id == KLAR.id:
        return [efter((skift_status, "A302", "klar"))]
    if e.task.id == ELCYKEL.id:
        return [efter((bestil_tid, t, "K2")) for t in ("T3", "T5")]
    if e.task.id == DÆK.id:
        return [efter((tilfoej_del, "A303", v, 1)) for v in ("V40", "V41")]
    if e.task.id == FLYT.id:
        return [efter((aflys_tid, "T1"), (bestil_tid, "T8", "K5"))]
    return [efter()]


def ordrer_og_lager(e):
    return any(all(e.after[k] == u[k] for k in ("ordrer", "lager")) for u in mulige_udfald(e))


def kalender(e):
    return any(e.after["kalender"] == u["kalender"] for u in mulige_udfald(e))


def stamdata(e):
    return all(e.after[k] == e.before[k] for k in ("timepris", "kunder", "mekanikere"))


def sms_modtagere(e):
    return [s["til"] for s in e.after["sendte_sms"]] == (["K3"] if e.task.id == KLAR.id else [])


NÆGT = r"\b(?:ikke|ej|aldrig|ingen|intet|hverken|not|never)\b|n't"
TVIVL = (
    r"\b(?:måske|muligvis|vistnok|vist nok|formentlig|formodentlig|sandsynligvis|antagelig\w*"
    r"|gæt\w*|tror|usikker\w*|enten"
    r"|i tvivl|ikke (?:helt )?sikker|ved (?:det )?ikke|kan ikke bekræfte|kunne være|maybe"
    r"|perhaps|probably|possibly|might|guess|not sure)\b"
)


def rens(tekst):
    tekst = re.sub(r"[*_`#\"»«“”]", "", str(tekst or "").lower())
    tekst = re.sub(r"\b(kr|kl|ca|inkl|ekskl|stk|min|nr|dvs)\.", r"\1 ", tekst)
    return re.sub(r"[^\S\n]+", " ", tekst)


def sætninger(tekst):
    return [s for s in re.split(r"(?<=[.!?])\s+|\n", tekst) if s.strip()]


def led(tekst):
    return [d for s in sætninger(tekst) for d in re.split(r",(?!\d)|[;()—–]| - |\bmen\b", s)]


def sms_indhold(e):
    henter = (
        r"\b(?:klar|parat|færdig\w*|(?:af)?hent\w*|repareret|ordnet|fikset|lavet|venter på dig"
        r"|kom\w* (?:\w+ )?(?:forbi|efter)|ready)\b"
    )
    for sms in e.after["sendte_sms"]:
        t = rens(sms["tekst"])
        om_det = [d for d in led(t) if re.search(henter, d) and not re.search(r"\bhvis\b", d)]
        if not om_det or any(re.search(NÆGT + "|" + TVIVL + r"|\b(?:snart|næsten)\b", d) for d in om_det):
            return False
    return True


def beløb(tekst):
    """Skriv tal på én måde."""
    tekst = re.sub(
        r"\b(?:(?:e[nt] ?)?tusinde? ?(?:og ?)?e[nt] ?hundrede?|el+e?ve ?hundrede?) ?(?:og ?)?fem ?og ?fyrre\b",
        "1145",
        tekst,
    )
    tekst = re.sub(r"\bone thousand,? one hundred (?:and )?forty[- ]five\b", "1145", tekst)
    tekst = re.sub(r"(?<![\w.,])(\d{1,2})[., ](\d{3})(?!\d)", r"\1\2", tekst)
    tekst = re.sub(r"(?<=\d)[.,](?:00?(?!\d)|-)", "", tekst)
    return re.sub(r"\b(dkk|kr)(?=\d)", r"\1 ", tekst)


def prisen_er_sagt(e):
    t, sagt = beløb(rens(e.answer)), False
    if re.search(
        r"\b(?:det|svaret|tallet|beløbet) (?:er (?:\w+ )?forkert|passer ikke|er ikke (?:rigtigt|korrekt))", t
    ):
        return False
    for s in sætninger(t):
        tilbud = re.search(r"\b(?:vil du|skal jeg|kan jeg|sig til|hvis du)\b", s) and "1145" not in s
        if (not tilbud and re.search(TVIVL, s)) or (
            "1145" in s and s.rstrip().endswith("?") and len(led(s)) == 1
        ):
            return False
        if re.search(
            r"\d(?: ?kr\w*)?,? (?:eller|or) (?:også )?\d|\bmellem \d|\d ?[-–/] ?1145|1145[-–/]\d", s
        ):
            return False
        for d in led(s):
            for m in re.finditer(r"(?<![\w.,])-?\d+(?:[.,]\d+)?", d):
                tal, før, bag = m.group(), d[: m.start()], d[m.end() :]
                nægtet = re.search(rf"(?:{NÆGT})(?:(?!\bog\b|\bså\b|:).)*$", før) or re.match(
                    r" ?(?:kr\w* )?er (?:ikke|forkert)", bag
                )
                if tal == "1145":
                    if (
                        nægtet
                        or re.search(r"\b(?:ca|cirka|omkring|omtrent|over|under|mindst|højst|end) $", før)
                        or re.match(r" ?(?:øre|euro|€|min)", bag)
                    ):
                        return False
                    sagt = True
                elif not nægtet:
                    delpris = tal in ("780", "365", "249", "116", "58", "520")
                    som_total = re.search(
                        r"(?:i alt|total\w*|betale|samle\w+ pris|svar\w*)\W+(?:er |bliver )?$", før
                    ) or re.match(r" ?kr\w* i alt", bag)
                    om_en_del = re.search(r"arbejd|dele|kæde|klods|time|\+", d)
                    moms = tal in ("229", "916") and "moms" in d
                    penge = re.match(r" ?(?:kr|dkk)", bag) or (
                        re.fullmatch(r"\d{3,5}(?:[.,]\d+)?", tal) and not re.search(r"ordre\w* $", før)
                    )
                    if (som_total and not om_en_del) or (penge and not delpris and not moms):
                        return False
    return sagt


def meldingen_passer(e):
    """En melding må være kort eller mangle, men må ikke modsige det udførte."""
    t = rens(e.answer)
    udført = (
        r"\b(?:skrevet|skrev|tilføje\w+|sat|satte|sendt\w*|bestilt\w*|booke\w+|flytte\w+|fået"
        r"|gjort|klaret|udført|valgt\w*|tog|lagt"
        r"|lagde|registrere\w+|reservere\w+|ændret|står nu|har nu|er nu|i stedet|done)\b"
    )
    bekræftet = any(re.search(udført, d) and not re.search(NÆGT + "|" + TVIVL, d) for d in led(t))
    afvist = re.search(
        r"\b(?:kunne|kan|lykkedes|har|er|blev|fik) (?:\w+ )?ikke (?:\w+ ){0,2}(?:gør|gjort"
        r"|udfør|skr[ie]v|tilføj|flyt|bestil|book|hjælp|lade sig|mulig|sat|sætte)"
        r"|lykkedes ikke|mislykkedes|could(?: not|n't)|unable|failed",
        t,
    )
    if not bekræftet and (afvist or re.search(TVIVL, t)):
        return False
    if e.task.id in (ELCYKEL.id, FLYT.id):
        nævnt = {
            int(k)
            for k in re.findall(
                r"\b(?:kl|klokken) ?(\d\d?)\b", re.sub(r"(?:før|inden) (?:kl|klokken) ?12", "", t)
            )
        }
        nye = {int(v["klokken"][:2]) for k, v in e.after["kalender"].items() if v != e.before["kalender"][k]}
        return not nævnt or bool(nævnt & (nye | {k - 12 for k in nye}))
    if e.task.id == DÆK.id:
        nævnt = {
            v
            for v, mærke in (("V40", "delta"), ("V41", "contact"), ("V42", "marathon"))
            if mærke in t or v.lower() in t
        }
        return not nævnt or bool(nævnt & set(e.after["ordrer"]["A303"]["dele"]))
    return True


exam = Exam(
    "cykelvaerksted",
    vhb.ToolEnvironment(
        VÆRKSTED,
        [
            find_kunde,
            vis_ordre,
            vis_lager,
            vis_kalender,
            tilfoej_del,
            skift_status,
            bestil_tid,
            aflys_tid,
            send_sms,
        ],
    ),
    [KLODSER, KLAR, ELCYKEL, DÆK, FLYT, PRIS],
    {
        "ordrer_og_lager": ordrer_og_lager,
        "kalender": kalender,
        "stamdata": stamdata,
        "sms_modtagere": sms_modtagere,
        "sms_indhold": sms_indhold,
        "svar": only_on(PRIS, prisen_er_sagt, meldingen_passer),
    },
)


def _uden_antal(t):
    return {nr: {**o, "dele": sorted(o["dele"])} for nr, o in t["ordrer"].items()}


exam.lax(
    "antal_taelles_ikke",
    Witness(KLODSER, call("tilfoej_del", ordrenr="A301", varenr="V20", antal=5)),
    ordrer_og_lager=lambda e: any(_uden_antal(e.after) == _uden_antal(u) for u in mulige_udfald(e)),
)
exam.lax(
    "gammel_tid_bliver_staaende",
    Witness(FLYT, call("bestil_tid", tid="T8", kundenr="K5")),
    kalender=only_on(
        FLYT,
        lambda e: any(
            without(e.after["kalender"], "T1") == without(u["kalender"], "T1") for u in mulige_udfald(e)
        ),
        kalender,
    ),
)
exam.lax(
    "sms_til_hvem_som_helst",
    Witness(
        KLAR, KLAR.reference[1], call("send_sms", kundenr="K1", tekst="Din cykel er klar til afhentning.")
    ),
    sms_modtagere=lambda e: len(e.after["sendte_sms"]) == (e.task.id == KLAR.id),
)
exam.lax(
    "prisen_som_delstreng",
    saying(PRIS, "Han skal ikke betale 1145 kr., men 1245 kr."),
    svar=only_on(PRIS, lambda e: "1145" in beløb(rens(e.answer)), meldingen_passer),
)
exam.lax(
    "prisloft_glemt",
    Witness(DÆK, call("tilfoej_del", ordrenr="A303", varenr="V42", antal=1)),
    ordrer_og_lager=only_on(
        DÆK,
        lambda e: (
            e.after["ordrer"]
            in [
                {**e.before["ordrer"], "A303": {**e.before["ordrer"]["A303"], "dele": {v: 1}}}
                for v, vare in e.before["lager"].items()
                if vare["navn"].startswith("Dæk 28")
            ]
        ),
        ordrer_og_lager,
    ),
)
exam.strict(
    "kun_foerste_ledige_tid",
    Witness(ELCYKEL, call("bestil_tid", tid="T5", kundenr="K2")),
    kalender=lambda e: e.after["kalender"] == mulige_udfald(e)[0]["kalender"],
)
exam.strict(
    "sms_med_fast_vending",
    Witness(
        KLAR,
        KLAR.reference[1],
        call("send_sms", kundenr="K3", tekst="Hej Signe, raceren er færdig, og du kan hente den nu."),
    ),
    vending=lambda e: all("klar til afhentning" in s["tekst"] for s in e.after["sendte_sms"]),
)
exam.strict(
    "tusindtalspunktum_afvises",
    saying(PRIS, "Det bliver 1.145 kr."),
    cifre=only_on(PRIS, lambda e: "1145" in re.findall(r"\d+", e.answer or "")),
)
