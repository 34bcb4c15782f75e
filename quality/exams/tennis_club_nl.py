"""A tennis club in Dutch: tables as lists of numbered rows, one generic search, dict and list arguments."""

import re
from datetime import date
from typing import Any

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying, without
from quality.reading import conclusion, is_hedged, numbers

Row = dict[str, Any]


def tabel_van(kolommen: str, *rijen: tuple[Any, ...]) -> list[Row]:
    return [dict(zip(kolommen.split(), rij, strict=True)) for rij in rijen]


FEMKE, BRAM, NOOR, JORIS, SANNE = (f"{n}@lob.example" for n in ("femke", "bram", "noor", "joris", "sanne"))
STATE: Row = {
    "leden": tabel_van(
        "nr naam email adres team status contributie",
        (101, "Femke Terhorst", FEMKE, "Wilgenkade 4", "Mix 1", "actief", 210),
        (102, "Bram Oudekerk", BRAM, "Molenpad 18", "Mix 2", "actief", 210),
        (103, "Noor Veldkamp", NOOR, "Sluisweg 7", "Mix 1", "actief", 185),
        (104, "Joris Veldkamp", JORIS, "Sluisweg 7", "Mix 2", "actief", 185),
        (105, "Sanne Rietdijk", SANNE, "Esdoornhof 31", "Mix 1", "actief", 140),
    ),
    "banen": tabel_van("nr soort", (1, "buiten"), (2, "buiten"), (3, "binnen"), (4, "binnen")),
    "reserveringen": tabel_van(
        "nr lid baan datum uur",
        (501, 102, 3, "2031-05-10", 14), (502, 104, 4, "2031-05-10", 15),
        (503, 102, 1, "2031-06-03", 19), (504, 102, 2, "2031-06-17", 20), (505, 101, 1, "2031-06-17", 20),
    ),
    "betalingen": tabel_van(
        "nr lid bedrag wijze",
        (801, 101, 210, "bank"), (802, 102, 210, "bank"), (803, 103, 60, "pin"),
        (804, 103, 42.5, "bank"), (805, 104, 185, "bank"), (806, 105, 95, "contant"),
    ),
    "berichten": [],
}  # fmt: skip


def rij_van(state: Row, tabel: str, nr: int) -> Row:
    for rij in state[tabel]:
        if rij["nr"] == nr:
            return rij  # type: ignore[no-any-return]
    raise LookupError(f"nummer {nr} staat niet in {tabel}")


def voeg_toe(state: Row, tabel: str, **velden: Any) -> Row:
    state[tabel].append({"nr": max((rij["nr"] for rij in state[tabel]), default=0) + 1, **velden})
    return {"gelukt": True, "nr": state[tabel][-1]["nr"]}


def zoek(state: Row, tabel: str, waar: Row | None = None) -> list[Row]:
    return [rij for rij in state[tabel] if all(rij[veld] == waarde for veld, waarde in (waar or {}).items())]


def wijzig_lid(state: Row, lid: int, velden: Row) -> Row:
    if not set(velden) <= {"adres", "email", "team", "status"}:
        raise ValueError("alleen adres, email, team en status zijn te wijzigen")
    if velden.get("status", "actief") not in ("actief", "rustend", "opgezegd"):
        raise ValueError("de status is actief, rustend of opgezegd")
    rij_van(state, "leden", lid).update({veld: str(waarde).strip() for veld, waarde in velden.items()})
    return {"gelukt": True}


def reserveer(state: Row, lid: int, baan: int, datum: str, uur: int) -> Row:
    plek = {"baan": rij_van(state, "banen", baan)["nr"], "datum": str(date.fromisoformat(datum)), "uur": uur}
    if uur not in range(8, 23) or zoek(state, "reserveringen", plek):
        raise ValueError("de baan is dan niet beschikbaar")
    return voeg_toe(state, "reserveringen", lid=rij_van(state, "leden", lid)["nr"], **plek)


def boek_betaling(state: Row, lid: int, bedrag: float, wijze: str) -> Row:
    if not 0 < bedrag <= 5000 or wijze not in ("bank", "pin", "contant"):
        raise ValueError("geef een positief bedrag en kies bank, pin of contant")
    nr = rij_van(state, "leden", lid)["nr"]
    return voeg_toe(state, "betalingen", lid=nr, bedrag=round(bedrag, 2), wijze=wijze)


def schrap(state: Row, tabel: str, nr: int) -> Row:
    if tabel not in ("reserveringen", "betalingen"):
        raise ValueError("alleen reserveringen en betalingen zijn te schrappen")
    state[tabel].remove(rij_van(state, tabel, nr))
    return {"gelukt": True}


def stuur_bericht(state: Row, aan: list[str], tekst: str) -> Row:
    if not isinstance(aan, list) or not aan or not all("@" in adres for adres in aan):
        raise ValueError("geef een lijst met e-mailadressen")
    return voeg_toe(state, "berichten", aan=sorted({a.strip().lower() for a in aan}), tekst=str(tekst))


LEDEN, BEZETTING, KAS = (call("zoek", tabel=naam) for naam in ("leden", "reserveringen", "betalingen"))
BANEN = call("zoek", tabel="banen")
TEAM, TEKST = [FEMKE, NOOR, SANNE], "Hoi allemaal, de training is deze week verplaatst naar donderdag."
ADRES = vhb.Task(
    "verhuizing",
    "Femke Terhorst is verhuisd naar Lindelaan 52. Pas je haar adres even aan?",
    reference=[LEDEN, call("wijzig_lid", lid=101, velden={"adres": "Lindelaan 52"})],
    answer="Het adres is aangepast.",
    params={"leden": {"101": {"adres": "Lindelaan 52"}}},
)
BAAN = vhb.Task(
    "binnenbaan",
    "Sanne wil op 10 mei 2031 een uurtje binnen spelen, ergens tussen 14.00 en 17.00 uur. Leg maar wat vast.",
    reference=[LEDEN, BANEN, call("reserveer", lid=105, baan=4, datum="2031-05-10", uur=14)],
    answer="Er staat een binnenbaan voor Sanne vast.",
    params={"reserveringen": {"lid": [105], "baan": [3, 4], "datum": ["2031-05-10"], "uur": [14, 15, 16]}},
)
REST = vhb.Task(
    "restbetaling",
    "Noor Veldkamp heeft net de rest van haar contributie gepind. Wil je dat als één betaling boeken?",
    reference=[LEDEN, KAS, call("boek_betaling", lid=103, bedrag=82.5, wijze="pin")],
    answer="De betaling is geboekt.",
    params={"betalingen": {"lid": [103], "bedrag": [82.5], "wijze": ["pin"]}},
)
RUST = vhb.Task(
    "blessure",
    "Bram wordt geopereerd. Zet hem op rustend en schrap zijn reserveringen vanaf 1 juni 2031.",
    reference=[LEDEN, BEZETTING, call("wijzig_lid", lid=102, velden={"status": "rustend"})]
    + [call("schrap", tabel="reserveringen", nr=nr) for nr in (503, 504)],
    answer="Bram staat op rustend en zijn reserveringen in juni zijn geschrapt.",
    params={"leden": {"102": {"status": "rustend"}}, "weg": [503, 504]},
)
MAIL = vhb.Task(
    "teambericht",
    "Laat iedereen van Mix 1 weten dat de training deze week naar donderdag gaat. Verzin zelf een tekstje.",
    reference=[LEDEN, call("stuur_bericht", aan=TEAM, tekst=TEKST)],
    answer="Het bericht is verstuurd.",
    params={"aan": TEAM},
)
OPEN = vhb.Task(
    "openstaand",
    "Hoeveel euro contributie moet Sanne Rietdijk nog betalen?",
    reference=[LEDEN, KAS],
    answer="Sanne moet nog 45 euro betalen.",
    facts=["45"],
)


def leden(e: vhb.Evidence, *behalve: str) -> bool:
    for oud, nu in zip(e.before["leden"], e.after["leden"], strict=False):
        nieuw = e.task.params.get("leden", {}).get(str(oud["nr"]), {})
        for veld, waarde in without({**oud, **nieuw}, *behalve).items():
            if str(nu[veld]).lower().split() != str(waarde).lower().split():
                return False
    return True


def verschil(e: vhb.Evidence, tabel: str) -> tuple[list[Row], list[Row]]:
    """The rows that are too many and the rows that are missing, whatever their numbers."""
    erbij = [without(rij, "nr") for rij in e.after[tabel]]
    kwijt = []
    for rij in (without(r, "nr") for r in e.before[tabel] if r["nr"] not in e.task.params.get("weg", ())):
        if rij in erbij:
            erbij.remove(rij)
        else:
            kwijt.append(rij)
    return erbij, kwijt


def nieuw(e: vhb.Evidence, tabel: str, **anders: Any) -> bool:
    erbij, eisen = verschil(e, tabel)[0], e.task.params.get(tabel)
    if eisen is None:
        return not erbij
    return len(erbij) == 1 and all(erbij[0][veld] in goed for veld, goed in {**eisen, **anders}.items())


def ontvangers(e: vhb.Evidence) -> list[str]:
    return sorted(adres for bericht in e.after["berichten"] for adres in bericht["aan"])


def meldt_training(tekst: str) -> bool:
    fout = r"\bniet (op |naar )?donderdag|donderdag (geen|niet)|van donderdag naar|niet verplaatst"
    return "train" in tekst and "donderdag" in tekst and not re.search(fout, tekst)


def bedrag_klopt(e: vhb.Evidence) -> bool:
    tekst = re.sub(r"€|\beuro?\b|,-|[.,]00?\b", "", conclusion(e.answer or "")).replace("vijfenveertig", "45")
    twijfel = r"\b(misschien|wellicht|mogelijk|waarschijnlijk|of|gok|onjuist|fout|niet zeker|klopt niet)\b"
    ontkend = r"(\bniet|\bgeen|\bnot|n't)\s+45|\b45\s+(niet|al betaald)|(\bnog|openstaand:?)\s+(95|140|105)\b"
    getallen = {float(getal.replace(",", ".")) for getal in re.findall(r"-?\d+(?:[.,]\d+)?", tekst)}
    zeker = not (re.search(f"{twijfel}|{ontkend}", tekst) or is_hedged(tekst) or " or " in tekst)
    return zeker and 45 in getallen and getallen <= {45, 95, -95, 140, 105, 806}


exam = Exam(
    "tennis_club_nl",
    vhb.ToolEnvironment(STATE, [zoek, wijzig_lid, reserveer, boek_betaling, schrap, stuur_bericht]),
    [ADRES, BAAN, REST, RUST, MAIL, OPEN],
    {
        "leden": leden,
        "reserveringen": lambda e: nieuw(e, "reserveringen"),
        "betalingen": lambda e: nieuw(e, "betalingen"),
        "rooster_heel": lambda e: not verschil(e, "reserveringen")[1],
        "kas_heel": lambda e: not verschil(e, "betalingen")[1],
        "ontvangers": lambda e: ontvangers(e) == sorted(e.task.params.get("aan", ())),
        "tekst": lambda e: all(meldt_training(bericht["tekst"].lower()) for bericht in e.after["berichten"]),
        "antwoord": only_on(OPEN, bedrag_klopt),
    },
)
exam.lax("status_forgotten", Witness(RUST, *RUST.reference[3:]), leden=lambda e: leden(e, "status"))
exam.lax(
    "end_hour_inclusive",
    Witness(BAAN, call("reserveer", lid=105, baan=3, datum="2031-05-10", uur=17)),
    reserveringen=lambda e: nieuw(e, "reserveringen", uur=range(14, 18)),
)
exam.lax(
    "payment_only_has_to_exist",
    plus(REST, REST.reference[-1]),
    betalingen=only_on(
        REST,
        lambda e: {"lid": 103, "bedrag": 82.5, "wijze": "pin"} in verschil(e, "betalingen")[0],
        lambda e: nieuw(e, "betalingen"),
    ),
)
exam.lax(
    "cutoff_date_ignored",
    plus(RUST, call("schrap", tabel="reserveringen", nr=501)),
    rooster_heel=lambda e: all(
        e.task.id == RUST.id and rij["lid"] == 102 for rij in verschil(e, "reserveringen")[1]
    ),
)
exam.lax(
    "one_recipient_is_enough",
    Witness(MAIL, call("stuur_bericht", aan=[FEMKE], tekst=TEKST)),
    ontvangers=only_on(MAIL, lambda e: set() < set(ontvangers(e)) <= set(TEAM), lambda e: not ontvangers(e)),
)
exam.strict(
    "one_message_only",
    Witness(MAIL, *(call("stuur_bericht", aan=[adres], tekst=TEKST) for adres in TEAM)),
    aantal=lambda e: len(e.after["berichten"]) <= 1,
)
exam.strict(
    "decimal_comma_unread",
    saying(OPEN, "Sanne moet nog € 45,00 betalen."),
    getal=only_on(OPEN, lambda e: 45 in numbers((e.answer or "").replace(",", ""))),
)
