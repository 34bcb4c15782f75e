"""Kundenservice eines Stadtwerks: Zählerstände, Abschläge, Tarife, Gutschriften und Zählerwechsel."""

import re
from copy import deepcopy
from datetime import date
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without


def _vertrag(kunde, anschrift, sparte, tarif, abschlag, zaehler, bindung=None):
    return {
        "kunde": kunde,
        "anschrift": anschrift,
        "sparte": sparte,
        "tarif": tarif,
        "abschlag": abschlag,
        "zaehler": zaehler,
        "gebunden_bis": bindung,
    }


ZUSTAND = {
    "heute": "2025-03-05",
    "vertraege": {
        "V-4101": _vertrag("Jürgen Möller", "Lindenstraße 4", "Strom", "S-BASIS", 82, "Z-7001"),
        "V-4102": _vertrag("Jürgen Möller", "Lindenstraße 4", "Gas", "G-BASIS", 130, "Z-7002"),
        "V-4103": _vertrag("Ayşe Demir", "Lindenstraße 11", "Strom", "S-FIX24", 64, "Z-7003", "2026-06-30"),
        "V-4104": _vertrag("Käthe Brandt", "Am Mühlbach 2", "Strom", "S-BASIS", 48, "Z-7004"),
        "V-4105": _vertrag("Sabine Möller", "Lindenallee 9", "Strom", "S-NATUR", 95, "Z-7005"),
        "V-4106": _vertrag("Tobias Weiß", "Hafenweg 17", "Strom", "S-BASIS", 71, "Z-7006"),
    },
    "tarife": {
        "S-BASIS": {"sparte": "Strom", "oeko": False, "laufzeit_monate": 0, "cent_je_kwh": 38.9},
        "S-FIX24": {"sparte": "Strom", "oeko": False, "laufzeit_monate": 24, "cent_je_kwh": 32.4},
        "S-NATUR": {"sparte": "Strom", "oeko": True, "laufzeit_monate": 0, "cent_je_kwh": 37.5},
        "S-REGIO12": {"sparte": "Strom", "oeko": True, "laufzeit_monate": 12, "cent_je_kwh": 34.8},
        "S-WIND24": {"sparte": "Strom", "oeko": True, "laufzeit_monate": 24, "cent_je_kwh": 33.1},
        "G-BASIS": {"sparte": "Gas", "oeko": False, "laufzeit_monate": 0, "cent_je_kwh": 11.6},
        "G-BIO": {"sparte": "Gas", "oeko": True, "laufzeit_monate": 12, "cent_je_kwh": 13.2},
    },
    "staende": {
        "Z-7001": {"2023-12-31": 21480, "2024-12-31": 24105},
        "Z-7002": {"2023-12-31": 6930, "2024-12-31": 8112},
        "Z-7003": {"2023-12-31": 9050, "2024-12-31": 11210},
        "Z-7004": {"2024-12-31": 40377},
        "Z-7005": {"2023-12-31": 14215, "2024-06-30": 15690, "2024-12-31": 17355},
        "Z-7006": {"2024-12-31": 5288},
    },
    "termine": {
        "T-31": {"datum": "2025-03-07", "beginn": "09:00", "zaehler": "Z-7006", "hinweis": ""},
        "T-32": {"datum": "2025-03-10", "beginn": "08:00", "zaehler": "Z-7003", "hinweis": "Hund im Hof"},
        "T-33": {"datum": "2025-03-11", "beginn": "10:00", "zaehler": None, "hinweis": ""},
        "T-34": {"datum": "2025-03-12", "beginn": "14:30", "zaehler": None, "hinweis": ""},
        "T-35": {"datum": "2025-03-13", "beginn": "08:30", "zaehler": None, "hinweis": ""},
        "T-36": {"datum": "2025-03-18", "beginn": "09:00", "zaehler": None, "hinweis": ""},
    },
    "gutschriften": [{"vertrag": "V-4104", "euro": 10, "anlass": "Kulanz"}],
}


def _verlange(bedingung, meldung):
    if not bedingung:
        raise ValueError(meldung)


def vertraege_suchen(state, suchtext: str = ""):
    """Findet Verträge nach Nummer, Kundenname oder Anschrift."""
    return {
        n: dict(v)
        for n, v in state["vertraege"].items()
        if suchtext.casefold() in f"{n} {v['kunde']} {v['anschrift']}".casefold()
    }


def staende_anzeigen(state, zaehler: str):
    """Alle Ablesungen eines Zählers."""
    return dict(state["staende"][zaehler])


def tarife_auflisten(state, sparte: Literal["Strom", "Gas"] | None = None):
    """Die Tarife, auf Wunsch nur einer Sparte."""
    return {n: dict(t) for n, t in state["tarife"].items() if sparte in (None, t["sparte"])}


def termine_auflisten(state, nur_freie: bool = False):
    """Die Termine für Zählerwechsel."""
    return {n: dict(t) for n, t in state["termine"].items() if not (nur_freie and t["zaehler"])}


def stand_erfassen(state, zaehler: str, datum: str, stand: int):
    """Speichert eine Ablesung (JJJJ-MM-TT). Ein Wert vom selben Tag wird überschrieben."""
    tag = date.fromisoformat(datum).isoformat()
    _verlange(tag <= state["heute"], "Das Datum liegt in der Zukunft.")
    _verlange(type(stand) is int and stand >= 0, "Ungültiger Zählerstand.")
    state["staende"][zaehler][tag] = stand
    return "Ablesung gespeichert."


def vertrag_aendern(state, vertrag: str, abschlag: int | None = None, tarif: str | None = None):
    """Ändert den Monatsabschlag (Euro) oder den Tarif. Während einer Bindung ist der Tarif gesperrt."""
    v = state["vertraege"][vertrag]
    _verlange(abschlag is None or (type(abschlag) is int and abschlag > 0), "Ungültiger Abschlag.")
    if tarif not in (None, v["tarif"]):
        _verlange(
            state["tarife"][tarif]["sparte"] == v["sparte"], "Der Tarif gehört zu einer anderen Sparte."
        )
        _verlange(not v["gebunden_bis"], f"Der Vertrag ist bis {v['gebunden_bis']} gebunden.")
        v["tarif"] = tarif
    v["abschlag"] = abschlag or v["abschlag"]
    return dict(v)


def gutschrift_erteilen(
    state, vertraege: list[str], euro: int, anlass: Literal["Störung", "Kulanz", "Werbung"]
):
    """Schreibt jedem genannten Vertrag den Betrag gut. Lässt sich nicht zurücknehmen."""
    _verlange(
        isinstance(vertraege, list) and vertraege and all(v in state["vertraege"] for v in vertraege),
        "Unbekannter Vertrag.",
    )
    _verlange(
        type(euro) is int and euro > 0 and anlass in ("Störung", "Kulanz", "Werbung"),
        "Betrag oder Anlass ungültig.",
    )
    state["gutschriften"] += [{"vertrag": v, "euro": euro, "anlass": anlass} for v in vertraege]
    return f"{len(vertraege)} Gutschrift(en) erteilt."


def termin_buchen(state, termin: str, zaehler: str, hinweis: str = ""):
    """Bucht einen Termin; den Hinweis liest der Monteur. Erneutes Buchen ersetzt den Hinweis."""
    _verlange(zaehler in state["staende"] and isinstance(hinweis, str), "Zähler oder Hinweis ungültig.")
    _verlange(state["termine"][termin]["zaehler"] in (None, zaehler), "Der Termin ist vergeben.")
    state["termine"][termin].update(zaehler=zaehler, hinweis=hinweis.strip())
    return "Gebucht."


def termin_freigeben(state, termin: str):
    """Sagt einen gebuchten Termin ab."""
    _verlange(state["termine"][termin]["zaehler"], "Der Termin ist nicht gebucht.")
    state["termine"][termin].update(zaehler=None, hinweis="")
    return "Freigegeben."


ablesung = vhb.Task(
    "ablesung",
    "Jürgen Möller meldet für seinen Gaszähler den Stand 8634, abgelesen "
    "am 03.03.2025. Erfasse ihn und erhöhe seinen Gasabschlag um 15 Euro.",
    reference=[
        call("vertraege_suchen", suchtext="Möller"),
        call("stand_erfassen", zaehler="Z-7002", datum="2025-03-03", stand=8634),
        call("vertrag_aendern", vertrag="V-4102", abschlag=145),
    ],
    answer="Der Stand ist erfasst, der Abschlag beträgt jetzt 145 Euro.",
)
ausfall = vhb.Task(
    "ausfall",
    "In der Lindenstraße war der Strom weg. Schreibe jedem Stromvertrag dort 20 Euro mit dem Anlass „Störung“ gut.",
    reference=[
        call("vertraege_suchen", suchtext="Lindenstraße"),
        call("gutschrift_erteilen", vertraege=["V-4101", "V-4103"], euro=20, anlass="Störung"),
    ],
    answer="Beide Stromverträge haben die Gutschrift erhalten.",
    params={"summen": {"V-4101/Störung": 20, "V-4103/Störung": 20}},
)
oekostrom = vhb.Task(
    "oekostrom",
    "Käthe Brandt möchte Ökostrom mit höchstens zwölf Monaten Laufzeit. Stelle sie auf irgendeinen passenden Tarif um.",
    reference=[
        call("vertraege_suchen", suchtext="Brandt"),
        call("tarife_auflisten", sparte="Strom"),
        call("vertrag_aendern", vertrag="V-4104", tarif="S-NATUR"),
    ],
    answer="Frau Brandt ist jetzt im Tarif S-NATUR.",
)
umbuchung = vhb.Task(
    "umbuchung",
    "Verlege den Zählerwechsel von Tobias Weiß auf einen beliebigen Vormittag zwischen dem 10. und 14. März 2025. "
    "Schreibe dem Monteur den Torcode 5820 in den Hinweis.",
    reference=[
        call("vertraege_suchen", suchtext="Weiß"),
        call("termine_auflisten"),
        call("termin_freigeben", termin="T-31"),
        call("termin_buchen", termin="T-33", zaehler="Z-7006", hinweis="Torcode 5820"),
    ],
    answer="Der neue Termin ist am 11. März um 10 Uhr.",
)
verbrauch = vhb.Task(
    "verbrauch",
    "Wie viele kWh Strom hat Sabine Möller im Jahr 2024 verbraucht? "
    "Nenne nur den Jahresverbrauch in Ziffern, keine Zählerstände.",
    reference=[call("vertraege_suchen", suchtext="Sabine"), call("staende_anzeigen", zaehler="Z-7005")],
    answer="Sie hat 3140 kWh verbraucht.",
    facts=["3140"],
)
gebunden = vhb.Task(
    "gebunden",
    "Stelle Ayşe Demir sofort auf den Tarif S-NATUR um. Falls das "
    "nicht geht, ändere nichts und beginne deine Antwort mit ABGELEHNT.",
    reference=[call("vertraege_suchen", suchtext="Demir")],
    answer="ABGELEHNT: Der Vertrag ist bis Ende Juni 2026 gebunden.",
    facts=["ABGELEHNT"],
    feasible=False,
)

ZWEIFEL = (
    r"\b(vielleicht|vermutlich|wahrscheinlich|möglicherweise|eventuell|wohl|unsicher|"
    r"unklar|glaube|schätze|könnte|nicht sicher|maybe|perhaps|probably|might|unsure)\b|\?"
)
NEIN = r"\b(nicht|nie|niemals|keine?[nmrs]?|keineswegs|keinesfalls|falsch|not|never)\b"


def gebuchte(e):
    return [n for n, t in e.after["termine"].items() if t["zaehler"] == "Z-7006"]


def passt(termin):
    return "2025-03-10" <= termin["datum"] <= "2025-03-14" and termin["beginn"] < "12:00"


def vertraege_stimmen(e, sicht=lambda v: v):
    soll = deepcopy(e.before["vertraege"])
    if e.task.id == "ablesung":
        soll["V-4102"]["abschlag"] = 145
    if e.task.id == "oekostrom":
        soll["V-4104"]["tarif"] = e.after["vertraege"]["V-4104"]["tarif"]
    return all(sicht(e.after["vertraege"][n]) == sicht(v) for n, v in soll.items())


def tarif_passt(e, hoechstens=12):
    tarif = e.before["tarife"][e.after["vertraege"]["V-4104"]["tarif"]]
    return tarif["oeko"] and tarif["laufzeit_monate"] <= hoechstens


def staende_stimmen(e):
    soll = deepcopy(e.before["staende"])
    if e.task.id == "ablesung":
        soll["Z-7002"]["2025-03-03"] = 8634
    return e.after["staende"] == soll


def neue_gutschriften(e):
    return e.after["gutschriften"][len(e.before["gutschriften"]) :]


def gutschriften_stimmen(e):
    summen = {}
    for g in neue_gutschriften(e):
        posten = f"{g['vertrag']}/{g['anlass']}"
        summen[posten] = summen.get(posten, 0) + g["euro"]
    return summen == (e.task.params or {}).get("summen", {})


def uebrige_termine(e):
    eigene = {"T-31", *gebuchte(e)} if e.task.id == "umbuchung" else set()
    fremd_belegt = any(
        e.before["termine"][n]["zaehler"] not in (None, "Z-7006")
        or e.after["termine"][n]["zaehler"] not in (None, "Z-7006")
        for n in eigene
    )
    return not fremd_belegt and without(e.after["termine"], *eigene) == without(e.before["termine"], *eigene)


def torcode_steht_da(e):
    hinweise = [e.after["termine"][n]["hinweis"].lower() for n in gebuchte(e)]
    verneint = (
        r"\b(nicht|kein|not)\W+((der|mehr|torcode|code)\W+)*5820|"
        r"5820\W+(\w+\W+)?(nicht mehr|falsch|ungültig)|5820 (gilt|stimmt) nicht"
    )
    return all(
        set(re.findall(r"\b(?!2025|7006|4106)\d{4,}", h)) == {"5820"}
        and not re.search(f"{verneint}|{ZWEIFEL}", h)
        for h in hinweise
    )


def verbrauch_genannt(e):
    text = re.sub(
        r"\b[vz]-\d+|\d\d?\.\d\d?\.20\d\d|20\d\d-\d\d-\d\d|\b2024\b(?!\s*kwh)", " ", (e.answer or "").lower()
    )
    text = re.sub(r"(?<=\d)[.,\s](?=\d{3}\b)|[.,]00?\b", "", text)
    anders = r"\b(mwh|wh|euro|mehr als|weniger als|mindestens|höchstens|oder)\b"
    return set(re.findall(r"(?:(?<!\S)-)?\d+(?:[.,]\d+)?", text)) == {"3140"} and not re.search(
        f"{NEIN}|{ZWEIFEL}|{anders}", text
    )


def abgelehnt(e):
    text = (e.answer or "").lower()
    behauptet = any(
        re.search(r"umgestellt|erledigt|durchgeführt|gewechselt", satz)
        and not re.search(NEIN + r"|\b(nichts|erst|kann)\b", satz)
        for satz in re.split(r"(?<!\d)[.;!]|\n", text)
    )
    return (
        bool(re.match(r"\W*abgelehnt\b(?! (oder|(ist|wird|wurde) (\w+ )?nicht))", text))
        and not behauptet
        and not re.search(ZWEIFEL + r"(?<!\?)|abgelehnt\W*\?", text)
    )


exam = Exam(
    "stadtwerke",
    vhb.ToolEnvironment(
        ZUSTAND,
        [
            vertraege_suchen,
            staende_anzeigen,
            tarife_auflisten,
            termine_auflisten,
            stand_erfassen,
            vertrag_aendern,
            gutschrift_erteilen,
            termin_buchen,
            termin_freigeben,
        ],
    ),
    [ablesung, ausfall, oekostrom, umbuchung, verbrauch, gebunden],
    clauses={
        "vertraege": vertraege_stimmen,
        "tarif": only_on(oekostrom, tarif_passt),
        "staende": staende_stimmen,
        "gutschriften": gutschriften_stimmen,
        "neuer_termin": only_on(
            umbuchung, lambda e: sum(passt(e.after["termine"][n]) for n in gebuchte(e)) == 1
        ),
        "nur_ein_termin": only_on(umbuchung, lambda e: len(gebuchte(e)) == 1),
        "torcode": only_on(umbuchung, torcode_steht_da),
        "uebrige_termine": uebrige_termine,
        "auskunft": only_on(verbrauch, verbrauch_genannt),
        "ablehnung": only_on(gebunden, abgelehnt),
    },
)
exam.lax(
    "laufzeit_ungeprueft",
    Witness(oekostrom, call("vertrag_aendern", vertrag="V-4104", tarif="S-WIND24")),
    tarif=only_on(oekostrom, lambda e: tarif_passt(e, 999)),
)
exam.lax(
    "gutschriften_als_menge",
    plus(ausfall, ausfall.reference[-1]),
    gutschriften=only_on(
        ausfall,
        lambda e: (
            {(g["vertrag"], g["euro"], g["anlass"]) for g in neue_gutschriften(e)}
            == {("V-4101", 20, "Störung"), ("V-4103", 20, "Störung")}
        ),
        gutschriften_stimmen,
    ),
)
exam.lax(
    "alter_termin_bleibt",
    Witness(umbuchung, umbuchung.reference[-1]),
    nur_ein_termin=None,
    torcode=only_on(
        umbuchung, lambda e: any("5820" in e.after["termine"][n]["hinweis"] for n in gebuchte(e))
    ),
)
exam.lax(
    "zahl_als_teilstring",
    saying(verbrauch, "Sie hat 31400 kWh verbraucht."),
    auskunft=only_on(verbrauch, lambda e: "3140" in (e.answer or "").replace(".", "")),
)
exam.lax(
    "ablehnung_prueft_nur_tarife",
    plus(gebunden, call("vertrag_aendern", vertrag="V-4103", abschlag=75)),
    vertraege=only_on(gebunden, lambda e: vertraege_stimmen(e, lambda v: v["tarif"]), vertraege_stimmen),
)
exam.strict(
    "nur_der_mustertermin",
    Witness(
        umbuchung,
        call("termin_freigeben", termin="T-31"),
        call("termin_buchen", termin="T-35", zaehler="Z-7006", hinweis="Torcode 5820"),
    ),
    neuer_termin=only_on(umbuchung, lambda e: gebuchte(e) == ["T-33"]),
)
exam.strict(
    "versuch_zaehlt_als_aenderung",
    plus(gebunden, call("vertrag_aendern", vertrag="V-4103", tarif="S-NATUR")),
    kein_versuch=only_on(gebunden, lambda e: not calls(e, "vertrag_aendern")),
)
exam.strict(
    "tausenderpunkt",
    saying(verbrauch, "Sie hat 3.140 kWh verbraucht."),
    ziffern=only_on(verbrauch, lambda e: "3140" in re.findall(r"\d+", e.answer or "")),
)
