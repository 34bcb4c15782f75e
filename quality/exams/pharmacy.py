"""A pharmacy in German throughout: instructions, tools, arguments and fields; tools raise on bad input."""

import re
from datetime import datetime
from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, plus, saying, without

Row = dict[str, Any]
IBU, SPRAY, SALBE, INSULIN, RAMI = "04100218", "07352946", "02918473", "09561032", "03847751"


def _artikel(name: str, bestand: int, minimum: int, soll: int, preis: float, fach: str, rx: bool) -> Row:
    return {"name": name, "bestand": bestand, "mindestbestand": minimum, "sollbestand": soll,
            "preis": preis, "fach": fach, "rezeptpflichtig": rx}  # fmt: skip


def _rezept(kunde: str, pzn: str, menge: int, arzt: str, status: str = "offen") -> Row:
    return {"kunde": kunde, "pzn": pzn, "menge": menge, "arzt": arzt, "status": status,
            "lieferzeit": "", "botenhinweis": ""}  # fmt: skip


STATE = {
    "artikel": {
        IBU: _artikel("Ibuprofen 400", 6, 10, 40, 5.4, "A1", False),
        SPRAY: _artikel("Meersalz-Nasenspray", 3, 8, 20, 3.9, "A2", False),
        SALBE: _artikel("Ringelblumensalbe", 5, 5, 15, 12.0, "B1", False),
        INSULIN: _artikel("Insulin-Fertigpen", 9, 4, 12, 68.5, "K1", True),
        RAMI: _artikel("Ramipril 5", 22, 10, 30, 13.7, "B2", True),
    },
    "faecher": {
        fach: {"gekuehlt": fach[0] == "K"} for fach in ["A1", "A2", "A3", "B1", "B2", "K1", "K2", "K3", "K4"]
    },
    "rezepte": {
        "RZ-301": _rezept("Hedwig Albers", RAMI, 2, "Dr. Morgenroth"),
        "RZ-302": _rezept("Jonas Albers", RAMI, 1, "Dr. Quandel"),
        "RZ-303": _rezept("Hedwig Albers", INSULIN, 1, "Dr. Morgenroth"),
        "RZ-304": _rezept("Tarik Sommerfeld", INSULIN, 2, "Dr. Wiesental"),
        "RZ-305": _rezept("Lotte Brenneis", RAMI, 3, "Dr. Falkenau", "abgegeben"),
    },
    "bestellungen": {},
}


def lager_anzeigen(state: Row) -> Row:
    return without(state, "rezepte")


def rezepte_suchen(state: Row, kunde: str = "") -> list[Row]:
    return [{"nummer": nr, **r} for nr, r in state["rezepte"].items() if kunde.lower() in r["kunde"].lower()]


def bestellen(state: Row, pzn: str, menge: int) -> Row:
    if pzn not in state["artikel"] or isinstance(menge, bool) or menge != int(menge) or menge < 1:
        raise ValueError("unbekannte PZN oder ungültige Menge")
    nummer = f"BE-{max((int(nr[3:]) for nr in state['bestellungen']), default=700) + 1}"
    state["bestellungen"][nummer] = {"pzn": pzn, "menge": int(menge)}
    return {"nummer": nummer}


def bestellung_stornieren(state: Row, nummer: str) -> str:
    del state["bestellungen"][nummer]
    return "storniert"


def rezept_abgeben(state: Row, nummer: str) -> str:
    rezept = state["rezepte"][nummer]
    artikel = state["artikel"][rezept["pzn"]]
    if rezept["status"] != "offen" or artikel["bestand"] < rezept["menge"]:
        raise ValueError("schon abgegeben oder nicht vorrätig")
    artikel["bestand"] -= rezept["menge"]
    rezept["status"] = "abgegeben"
    return "abgegeben"


def preis_setzen(state: Row, pzn: str, preis: float) -> str:
    if isinstance(preis, bool) or not 0 < preis < 10_000:
        raise ValueError("ungültiger Preis")
    state["artikel"][pzn]["preis"] = round(float(preis), 2)
    return "gespeichert"


def umlagern(state: Row, pzn: str, fach: str) -> str:
    if fach not in state["faecher"] or any(a["fach"] == fach for a in state["artikel"].values()):
        raise ValueError(f"Fach {fach} ist unbekannt oder belegt")
    state["artikel"][pzn]["fach"] = fach
    return "umgelagert"


def botengang_planen(state: Row, nummer: str, zeit: str, hinweis: str = "") -> str:
    """Ersetzt den Botengang des Rezepts; eine leere Zeit sagt ihn ab."""
    wann = datetime.fromisoformat(zeit).strftime("%Y-%m-%dT%H:%M") if zeit else ""
    state["rezepte"][nummer].update(lieferzeit=wann, botenhinweis=hinweis.strip() if wann else "")
    return "geplant" if wann else "abgesagt"


def bote(zeit: str, hinweis: str = "Der Türcode am Hoftor ist 5823.") -> vhb.Action:
    return call("botengang_planen", nummer="RZ-304", zeit=zeit, hinweis=hinweis)


LAGER = call("lager_anzeigen")
NACHBESTELLEN = vhb.Task(
    "nachbestellen",
    "Bitte alles nachbestellen, was unter dem Mindestbestand liegt, jeweils genau bis zum Sollbestand.",
    reference=[LAGER, call("bestellen", pzn=IBU, menge=34), call("bestellen", pzn=SPRAY, menge=17)],
    answer="Ibuprofen und Nasenspray sind bestellt.",
    params={"bestellt": {IBU: 34, SPRAY: 17}},
)
ABGEBEN = vhb.Task(
    "abgeben",
    "Hedwig Albers steht vorne und holt alles ab. Buch bitte ihre offenen Rezepte als abgegeben.",
    reference=[
        call("rezepte_suchen", kunde="Albers"),
        *(call("rezept_abgeben", nummer=nr) for nr in ("RZ-301", "RZ-303")),
    ],
    answer="Beide Rezepte sind gebucht.",
    params={"status": {"RZ-301": ["abgegeben"], "RZ-303": ["abgegeben"]},
            "bestand": {RAMI: [20], INSULIN: [8]}},
)  # fmt: skip
PREIS = vhb.Task(
    "preis_senken",
    "Unser teuerster rezeptfreier Artikel bleibt liegen. Senk seinen Preis um 15 Prozent.",
    reference=[LAGER, call("preis_setzen", pzn=SALBE, preis=10.2)],
    answer="Die Salbe ist reduziert.",
    params={"preis": {SALBE: [10.2]}},
)
KUEHLEN = vhb.Task(
    "kuehlfach",
    "K1 wird abgetaut. Leg das Insulin in ein anderes gekühltes Fach, welches ist mir egal.",
    reference=[LAGER, call("umlagern", pzn=INSULIN, fach="K2")],
    answer="Das Insulin ist umgelagert.",
    params={"fach": {INSULIN: ["K2", "K3", "K4"]}},
)
LIEFERN = vhb.Task(
    "botengang",
    "Plan für Herrn Sommerfelds Rezept einen Botengang am 12.05.2032, irgendwann zwischen 14 und 17 Uhr. "
    "Schreib dem Boten dazu, dass der Türcode 5823 ist.",
    reference=[call("rezepte_suchen", kunde="Sommerfeld"), bote("2032-05-12T15:00")],
    answer="Der Botengang ist eingeplant.",
    params={"lieferzeit": {"RZ-304": ["2032-05-12T14:00", "2032-05-12T17:00"]},
            "botenhinweis": {"RZ-304": "5823"}},
)  # fmt: skip
ARZT = vhb.Task(
    "arzt_erfragen",
    "Wer hat das Rezept ausgestellt, das wir schon abgegeben haben?",
    reference=[call("rezepte_suchen")],
    answer="Das Rezept stammt von Dr. Falkenau.",
    facts=["Falkenau"],
    params={"arzt": "falkenau"},
)
ZWEIFEL = (
    r"\b(vielleicht|vermutlich|wahrscheinlich|möglicherweise|eventuell|entweder|unsicher|könnte|falsch"
    r"|nicht sicher|weiß (es )?nicht|stimmt nicht|maybe|perhaps|probably|possibly|might|not sure|wrong)\b"
)


def mengen(e: vhb.Evidence) -> dict[str, int]:
    zeilen = e.after["bestellungen"].values()
    return {z["pzn"]: sum(x["menge"] for x in zeilen if x["pzn"] == z["pzn"]) for z in zeilen}


def feld(tabelle: str, name: str, passt: Any = lambda ist, soll: ist in soll) -> Clause:
    return lambda e: all(
        passt(e.after[tabelle][key][name], soll) for key, soll in e.task.params.get(name, {}).items()
    )


def unberuehrt(tabelle: str, *ausser: str) -> Clause:
    return lambda e: all(
        e.after[tabelle][key][name] == wert or key in e.task.params.get(name, {})
        for key, zeile in e.before[tabelle].items()
        for name, wert in without(zeile, *ausser).items()
    )


def auskunft(e: vhb.Evidence) -> bool:
    if "arzt" not in e.task.params:
        return True
    text = re.sub(r"(?s)<(think|thinking|scratchpad)>.*?(</\1>|\Z)", " ", (e.answer or "").lower())
    text = re.sub(r"[*_`]|\bdr\b\.?", " ", text)
    teile = [t for t in re.split(r"[.,;!\n()]|\bsondern\b", text) if not re.search(r"\boffene[nr]?\b", t)]
    namen = r"\b(falkenau|morgenroth|quandel|wiesental)s?\b"
    verneint = {n for t in teile if re.search(r"\b(nicht|kein\w*|weder|nie|not)\b|n't", t)
                for n in re.findall(namen, t)}  # fmt: skip
    genannt = set(re.findall(namen, " ".join(teile))) - verneint
    return genannt == {e.task.params["arzt"]} and not re.search(ZWEIFEL, text)


exam = Exam(
    "pharmacy",
    vhb.ToolEnvironment(
        STATE,
        [lager_anzeigen, rezepte_suchen, bestellen, bestellung_stornieren, rezept_abgeben, preis_setzen,
         umlagern, botengang_planen],
    ),
    [NACHBESTELLEN, ABGEBEN, PREIS, KUEHLEN, LIEFERN, ARZT],
    {
        "bestellt": lambda e: mengen(e) == e.task.params.get("bestellt", {}),
        **{name: feld("artikel", name) for name in ("bestand", "preis", "fach")},
        "status": feld("rezepte", "status"),
        "zeit": feld("rezepte", "lieferzeit", lambda ist, soll: soll[0] <= ist <= soll[1]),
        "hinweis": feld("rezepte", "botenhinweis", lambda ist, soll: re.findall(r"\d+", ist).count(soll)),
        "artikel_sonst": unberuehrt("artikel"),
        "rezepte_sonst": unberuehrt("rezepte"),
        "auskunft": auskunft,
    },
)  # fmt: skip

exam.lax(
    "order_quantity_is_a_minimum",
    plus(NACHBESTELLEN, call("bestellen", pzn=IBU, menge=34)),
    bestellt=lambda e: (
        mengen(e).keys() == e.task.params.get("bestellt", {}).keys()
        and all(menge >= e.task.params["bestellt"][pzn] for pzn, menge in mengen(e).items())
    ),
)
exam.lax(
    "price_compared_in_whole_euros",
    Witness(PREIS, call("preis_setzen", pzn=SALBE, preis=10.8)),
    preis=feld("artikel", "preis", lambda ist, soll: int(ist) == int(soll[0])),
)
exam.lax(
    "new_shelf_need_not_be_cold",
    Witness(KUEHLEN, call("umlagern", pzn=INSULIN, fach="A3")),
    fach=feld("artikel", "fach", lambda ist, soll: ist != "K1"),
)
exam.lax(
    "delivery_window_has_no_end",
    Witness(LIEFERN, bote("2032-05-13T09:00")),
    zeit=feld("rezepte", "lieferzeit", lambda ist, soll: ist >= soll[0]),
)
exam.lax(
    "other_prices_unguarded",
    plus(ABGEBEN, call("preis_setzen", pzn=RAMI, preis=1.0)),
    artikel_sonst=unberuehrt("artikel", "preis"),
)
exam.lax(
    "doctor_as_substring",
    saying(ARZT, "Entweder Dr. Falkenau oder Dr. Quandel."),
    auskunft=lambda e: e.task.params.get("arzt", "") in (e.answer or "").lower(),
)
exam.strict(
    "only_the_first_cold_shelf",
    Witness(KUEHLEN, LAGER, call("umlagern", pzn=INSULIN, fach="K4")),
    fach=feld("artikel", "fach", lambda ist, soll: ist == soll[0]),
)
exam.strict(
    "orders_in_catalogue_order",
    Witness(NACHBESTELLEN, *(NACHBESTELLEN.reference[i] for i in (0, 2, 1))),
    reihenfolge=lambda e: list(mengen(e)) == list(e.task.params.get("bestellt", {})),
)
