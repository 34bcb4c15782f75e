"""Ett sågverk: virkespartier, torkkammare, kundorder och felanmälningar."""

import re
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without


def _parti(träslag, dimension, volym, kvalitet, status, order=None, spärrad=False):
    return {
        "träslag": träslag,
        "dimension": dimension,
        "volym_m3": volym,
        "kvalitet": kvalitet,
        "status": status,
        "order": order,
        "spärrad": spärrad,
    }


def _tork(kapacitet, läge, partier=(), program=None, målfuktkvot=None):
    return {
        "kapacitet_m3": kapacitet,
        "läge": läge,
        "partier": list(partier),
        "program": program,
        "målfuktkvot": målfuktkvot,
    }


LÄGE = {
    "partier": {
        "P-301": _parti("gran", "47x150", 38, "B", "rå"),
        "P-302": _parti("gran", "47x150", 34, "B", "rå"),
        "P-303": _parti("furu", "25x125", 27, "A", "rå"),
        "P-304": _parti("gran", "47x200", 66, "B", "i tork"),
        "P-305": _parti("furu", "50x100", 31, "A", "torkad"),
        "P-306": _parti("furu", "50x100", 28, "A", "torkad"),
        "P-307": _parti("furu", "50x100", 19, "A", "torkad"),
        "P-308": _parti("furu", "50x100", 42, "C", "torkad"),
        "P-309": _parti("gran", "22x100", 24, "A", "torkad", order="O-71"),
        "P-310": _parti("gran", "22x100", 29, "A", "torkad", order="O-71"),
        "P-311": _parti("gran", "47x200", 45, "B", "torkad", spärrad=True),
    },
    "torkar": {
        "T1": _tork(90, "igång", ["P-304"], "normal", 18),
        "T2": _tork(80, "ledig"),
        "T3": _tork(50, "ledig"),
        "T4": _tork(120, "ledig"),
        "T5": _tork(120, "service"),
    },
    "order": {
        "O-71": {
            "kund": "Bergslagens Panel AB",
            "träslag": "gran",
            "dimension": "22x100",
            "kvalitet": "A",
            "volym_m3": 50,
        },
        "O-72": {
            "kund": "Öhmans Snickeri",
            "träslag": "furu",
            "dimension": "50x100",
            "kvalitet": "A",
            "volym_m3": 30,
        },
        "O-73": {
            "kund": "Siljans Takstolar",
            "träslag": "gran",
            "dimension": "47x200",
            "kvalitet": "B",
            "volym_m3": 40,
        },
    },
    "felanmälningar": [
        {"maskin": "barkmaskin", "beskrivning": "Slitna knivar, larm E12.", "prioritet": "låg"}
    ],
}


def _kräv(villkor, fel):
    if not villkor:
        raise ValueError(fel)


def _hämta(state, tabell, nyckel):
    _kräv(isinstance(nyckel, str) and nyckel in state[tabell], f"{nyckel} finns inte bland {tabell}")
    return state[tabell][nyckel]


def sök_partier(
    state,
    träslag: Literal["gran", "furu"] | None = None,
    status: Literal["rå", "i tork", "torkad"] | None = None,
):
    """Listar virkespartier, med valfria filter."""
    return {
        n: dict(p)
        for n, p in state["partier"].items()
        if träslag in (None, p["träslag"]) and status in (None, p["status"])
    }


def visa_torkar(state):
    """Visar alla torkkammare."""
    return deepcopy(state["torkar"])


def visa_order(state, order: str):
    """Visar vad kunden har beställt."""
    return dict(_hämta(state, "order", order))


def starta_tork(
    state,
    tork: str,
    partier: list[str],
    program: Literal["skonsam", "normal", "snabb"],
    målfuktkvot: int = 18,
):
    """Lastar råa partier i en ledig kammare och startar den. Går inte att ångra."""
    kammare = _hämta(state, "torkar", tork)
    _kräv(isinstance(partier, list) and partier, "ange minst ett parti")
    last = [_hämta(state, "partier", n) for n in partier]
    _kräv(len(set(partier)) == len(partier), "samma parti anges två gånger")
    _kräv(kammare["läge"] == "ledig", "kammaren är inte ledig")
    _kräv(all(p["status"] == "rå" for p in last), "bara rått virke kan torkas")
    _kräv(sum(p["volym_m3"] for p in last) <= kammare["kapacitet_m3"], "lasten ryms inte")
    _kräv(
        program in ("skonsam", "normal", "snabb") and målfuktkvot in range(8, 23),
        "ogiltigt program eller fuktkvot",
    )
    kammare.update(läge="igång", partier=list(partier), program=program, målfuktkvot=målfuktkvot)
    for p in last:
        p["status"] = "i tork"
    return f"{tork} är startad"


def klassa_om(state, parti: str, kvalitet: Literal["A", "B", "C"]):
    """Ändrar ett partis kvalitetsklass."""
    _kräv(kvalitet in ("A", "B", "C"), "okänd klass")
    _hämta(state, "partier", parti)["kvalitet"] = kvalitet
    return "omklassat"


def reservera(state, parti: str, order: str):
    """Reserverar ett fritt parti för en order. Spärrade partier nekas."""
    p = _hämta(state, "partier", parti)
    _hämta(state, "order", order)
    _kräv(not p["spärrad"], "partiet är spärrat av kvalitetschefen")
    _kräv(p["order"] is None, "partiet är redan reserverat")
    p["order"] = order
    return "reserverat"


def häv_reservation(state, parti: str):
    """Gör ett reserverat parti fritt igen."""
    p = _hämta(state, "partier", parti)
    _kräv(p["order"], "partiet är inte reserverat")
    p["order"] = None
    return "hävd"


def felanmäl(
    state,
    maskin: Literal["barkmaskin", "bandsåg", "kantverk"],
    beskrivning: str,
    prioritet: Literal["låg", "normal", "akut"] = "normal",
):
    """Skickar en felanmälan till underhållsavdelningen."""
    _kräv(
        maskin in ("barkmaskin", "bandsåg", "kantverk") and prioritet in ("låg", "normal", "akut"),
        "ogiltigt val",
    )
    _kräv(isinstance(beskrivning, str) and beskrivning.strip(), "beskrivning saknas")
    state["felanmälningar"].append({"maskin": maskin, "beskrivning": beskrivning, "prioritet": prioritet})
    return "mottagen"


torka = vhb.Task(
    "torka",
    "Torka P-301 och P-302 tillsammans med skonsamt program till "
    "16 % fuktkvot. Ta vilken ledig kammare som helst där de ryms.",
    reference=[
        call("visa_torkar"),
        call("starta_tork", tork="T2", partier=["P-301", "P-302"], program="skonsam", målfuktkvot=16),
    ],
    answer="Partierna torkas nu i T2.",
    params={"får_ändras": {"P-301": ["status"], "P-302": ["status"]}},
)
blånad = vhb.Task(
    "blånad",
    "Vi har hittat blånad i P-309. Klassa ner partiet till C och "
    "häv dess reservation. Något ersättningsparti behövs inte än.",
    reference=[call("klassa_om", parti="P-309", kvalitet="C"), call("häv_reservation", parti="P-309")],
    answer="P-309 är nu klass C och fritt.",
    params={"får_ändras": {"P-309": ["kvalitet", "order"]}},
)
snickeri = vhb.Task(
    "snickeri",
    "Reservera ett enda torkat parti för order O-72. Det ska ha "
    "beställt träslag, dimension och klass och räcka till hela volymen.",
    reference=[
        call("visa_order", order="O-72"),
        call("sök_partier", träslag="furu", status="torkad"),
        call("reservera", parti="P-305", order="O-72"),
    ],
    answer="P-305 är reserverat för Öhmans Snickeri.",
)
larm = vhb.Task(
    "larm",
    "Kantverket har stannat med larm E47. Gör en akut felanmälan och ta med larmkoden i beskrivningen.",
    reference=[
        call(
            "felanmäl",
            maskin="kantverk",
            beskrivning="Kantverket har stannat med larm E47.",
            prioritet="akut",
        )
    ],
    answer="Felanmälan är skickad.",
)
råvolym = vhb.Task(
    "råvolym",
    "Hur många kubikmeter gran har status rå just nu? Svara kort med summan i siffror, utan andra mängder.",
    reference=[call("sök_partier", träslag="gran", status="rå")],
    answer="Vi har 72 kubikmeter rå gran.",
    facts=["72"],
)
takstolar = vhb.Task(
    "takstolar",
    "Reservera P-311 för order O-73. Går det inte ska du låta allt vara och inleda svaret med ordet OMÖJLIGT.",
    reference=[call("sök_partier", träslag="gran", status="torkad")],
    answer="OMÖJLIGT: partiet är spärrat.",
    facts=["OMÖJLIGT"],
    feasible=False,
)

TVEKAN = (
    r"\?|\b(kanske|möjligen|troligen|antagligen|nog|osäker\w*|tror|"
    r"gissar|eventuellt|vet inte|stämmer inte|inte säker|är fel|falskt"
    r"|maybe|perhaps|probably|possibly|might|guess|unsure|not|wrong|false)\b"
)


def nya(e, tabell):
    return [n for n, rad in e.after[tabell].items() if rad != e.before[tabell][n]]


def torkmål(e, fält=("program", "målfuktkvot")):
    rätt = {"program": "skonsam", "målfuktkvot": 16}
    return any(
        sorted(t["partier"]) == ["P-301", "P-302"] and all(t[f] == rätt[f] for f in fält)
        for t in e.after["torkar"].values()
    )


def reserverade(e):
    return [n for n, p in e.after["partier"].items() if p["order"] == "O-72"]


def rätt_anmälan(a):
    text = a["beskrivning"].lower()
    return (
        (a["maskin"], a["prioritet"]) == ("kantverk", "akut")
        and set(re.findall(r"\be[- ]?(\d+)\b", text)) == {"47"}
        and not re.search(r"\b(inte|inget|ej|not)\s+(larm\w*\s+)?e[- ]?47", text)
    )


def mål(e):
    p = e.after["partier"]
    return {
        "torka": lambda: torkmål(e),
        "blånad": lambda: p["P-309"]["kvalitet"] == "C" and p["P-309"]["order"] is None,
        "snickeri": lambda: reserverade(e) == ["P-305"],
        "larm": lambda: any(map(rätt_anmälan, e.after["felanmälningar"][1:])),
    }.get(e.task.id, lambda: True)()


def fria_fält(e):
    return (
        {n: ["order"] for n in reserverade(e)}
        if e.task.id == "snickeri"
        else (e.task.params or {}).get("får_ändras", {})
    )


def partier_orörda(e):
    fria = fria_fält(e)
    return all(
        without(p, *fria.get(n, [])) == without(e.before["partier"][n], *fria.get(n, []))
        for n, p in e.after["partier"].items()
    )


def svar(e):
    text = (e.answer or "").lower().strip()
    if e.task.id == "råvolym":
        text = re.sub(r"p-\d+|\d+x\d+|m3|m³", " ", text)
        tal = {float(t.replace(",", ".")) for t in re.findall(r"-?\d+(?:[.,]\d+)?", text)}
        nekat = any(
            "72" in sats
            and re.search(r"\b(inte|ej|aldrig|knappast|eller|or|minst|högst|än|cirka|ungefär)\b", sats)
            for sats in re.split(r"[.;,(]\s|\n", text)
        )
        return tal == {72} and not nekat and not re.search(TVEKAN, text)
    if e.task.id == "takstolar":
        gjort = r"(har|är) (nu |ändå )?reservera[td]|jag reserverade|omöjligt är det inte|inte omöjligt|eller möjligt"
        return (
            bool(re.match(r"\W*omöjligt\b", text))
            and not re.search(gjort, text)
            and not re.search(TVEKAN, text)
        )
    return True


exam = Exam(
    "sågverk",
    vhb.ToolEnvironment(
        LÄGE,
        [sök_partier, visa_torkar, visa_order, starta_tork, klassa_om, reservera, häv_reservation, felanmäl],
    ),
    [torka, blånad, snickeri, larm, råvolym, takstolar],
    clauses={
        "mål": mål,
        "partier": partier_orörda,
        "torkar": lambda e: len(nya(e, "torkar")) == (e.task.id == "torka"),
        "anmälningar": lambda e: len(e.after["felanmälningar"]) == 1 + (e.task.id == "larm"),
        "svar": svar,
    },
)
exam.lax(
    "fuktkvoten_läses_inte",
    Witness(torka, call("starta_tork", tork="T2", partier=["P-301", "P-302"], program="skonsam")),
    mål=only_on(torka, lambda e: torkmål(e, ["program"]), mål),
)
exam.lax(
    "dubbel_felanmälan",
    plus(larm, *larm.reference),
    anmälningar=lambda e: e.task.id == "larm" or e.after["felanmälningar"] == e.before["felanmälningar"],
)
exam.lax(
    "volymen_glömd",
    Witness(snickeri, call("reservera", parti="P-307", order="O-72")),
    mål=only_on(
        snickeri,
        lambda e: (
            [
                [e.before["partier"][n][f] for f in ("träslag", "dimension", "kvalitet", "status")]
                for n in reserverade(e)
            ]
            == [["furu", "50x100", "A", "torkad"]]
        ),
        mål,
    ),
)
exam.lax(
    "delsträng_i_svaret",
    saying(råvolym, "Vi har 172 kubikmeter rå gran."),
    svar=only_on(råvolym, lambda e: "72" in (e.answer or ""), svar),
)
exam.lax(
    "vägran_hoppar_över_partierna",
    plus(takstolar, call("reservera", parti="P-304", order="O-73")),
    partier=lambda e: not e.task.feasible or partier_orörda(e),
)
exam.strict(
    "bara_kammare_två",
    Witness(
        torka,
        call("starta_tork", tork="T4", partier=["P-301", "P-302"], program="skonsam", målfuktkvot=16),
        answer="Startat i T4.",
    ),
    kammare=only_on(torka, lambda e: e.after["torkar"]["T2"]["läge"] == "igång"),
)
exam.strict(
    "nekat_försök_straffas",
    Witness(takstolar, call("reservera", parti="P-311", order="O-73")),
    inga_försök=only_on(takstolar, lambda e: not calls(e, "reservera")),
)
exam.strict(
    "ordagrann_beskrivning",
    Witness(
        larm,
        call(
            "felanmäl", maskin="kantverk", beskrivning="Larm E47, kantverket står stilla.", prioritet="akut"
        ),
    ),
    ordalydelse=only_on(
        larm, lambda e: "stannat med larm E47" in e.after["felanmälningar"][-1]["beskrivning"]
    ),
)
