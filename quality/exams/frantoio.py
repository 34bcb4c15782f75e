"""Lo sportello di un frantoio cooperativo: conferimenti di olive, turni di molitura, avvisi ai soci."""

import re
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without


def _partita(socio, cultivar, kg, biologico, fase="da_molire", litri=None):
    return {
        "socio": socio,
        "cultivar": cultivar,
        "kg": kg,
        "biologico": biologico,
        "fase": fase,
        "litri": litri,
    }


def _turno(giorno, ora, linea, capienza_kg, conferimento=None):
    return {
        "giorno": giorno,
        "ora": ora,
        "linea": linea,
        "capienza_kg": capienza_kg,
        "conferimento": conferimento,
    }


STATO = {
    "soci": {
        "S1": {"nome": "Niccolò Bartolini", "podere": "Le Querce"},
        "S2": {"nome": "Assunta D'Amico", "podere": "Poggio al Sole"},
        "S3": {"nome": "Gino Bartolini", "podere": "Fontanelle"},
        "S4": {"nome": "Mirella Cecchi", "podere": "Santa Lucia"},
        "S5": {"nome": "Ottavio Pacini", "podere": "Il Mandorlo"},
    },
    "conferimenti": {
        "C101": _partita("S2", "leccino", 640, False, "molito", 96),
        "C102": _partita("S2", "moraiolo", 450, False, "molito", 71),
        "C103": _partita("S1", "pendolino", 380, False, "molito", 52),
        "C104": _partita("S4", "moraiolo", 520, True),
        "C105": _partita("S3", "leccino", 710, False),
        "C106": _partita("S5", "leccino", 330, False),
        "C107": _partita("S2", "pendolino", 290, False),
    },
    "turni": {
        "T1": _turno("2025-11-10", "08:00", "convenzionale", 800, "C105"),
        "T2": _turno("2025-11-10", "11:00", "convenzionale", 800, "C106"),
        "T3": _turno("2025-11-10", "15:00", "biologica", 600),
        "T4": _turno("2025-11-11", "08:00", "biologica", 400),
        "T5": _turno("2025-11-11", "11:00", "biologica", 900),
        "T6": _turno("2025-11-11", "15:00", "convenzionale", 800),
        "T7": _turno("2025-11-12", "08:00", "biologica", 900),
    },
    "messaggi": [],
}


def _esigi(condizione, motivo):
    if not condizione:
        raise ValueError(motivo)


def cerca_soci(state, nome: str = ""):
    """I soci il cui nome contiene il testo dato."""
    return {k: dict(s) for k, s in state["soci"].items() if nome.lower() in s["nome"].lower()}


def elenca_conferimenti(state, socio: str | None = None, fase: Literal["da_molire", "molito"] | None = None):
    """I conferimenti, a scelta per codice del socio o per fase."""
    righe = state["conferimenti"].items()
    return {k: dict(c) for k, c in righe if socio in (None, c["socio"]) and fase in (None, c["fase"])}


def elenca_turni(state, giorno: str | None = None):
    """I turni di molitura, a scelta di un solo giorno (AAAA-MM-GG)."""
    return {k: dict(t) for k, t in state["turni"].items() if giorno in (None, t["giorno"])}


def registra_conferimento(
    state, socio: str, cultivar: Literal["leccino", "moraiolo", "pendolino"], kg: int, biologico: bool = False
):
    """Registra una nuova partita di olive. La registrazione non si cancella."""
    _esigi(socio in state["soci"], "socio sconosciuto")
    _esigi(cultivar in ("leccino", "moraiolo", "pendolino"), "cultivar sconosciuta")
    _esigi(type(kg) is int and kg > 0 and type(biologico) is bool, "dati non validi")
    codice = f"C{101 + len(state['conferimenti'])}"
    state["conferimenti"][codice] = _partita(socio, cultivar, kg, biologico)
    return codice


def correggi_peso(state, conferimento: str, kg: int):
    """Corregge il peso di una partita non ancora molita."""
    _esigi(conferimento in state["conferimenti"], "conferimento sconosciuto")
    _esigi(
        state["conferimenti"][conferimento]["fase"] == "da_molire", "partita già molita: il peso è definitivo"
    )
    _esigi(type(kg) is int and kg > 0, "peso non valido")
    state["conferimenti"][conferimento]["kg"] = kg
    return "peso aggiornato"


def prenota_turno(state, conferimento: str, turno: str):
    """Assegna un turno libero. Linea e capienza le controlla l'operatore."""
    _esigi(conferimento in state["conferimenti"] and turno in state["turni"], "codice sconosciuto")
    _esigi(state["conferimenti"][conferimento]["fase"] == "da_molire", "partita già molita")
    _esigi(state["turni"][turno]["conferimento"] is None, "turno occupato")
    state["turni"][turno]["conferimento"] = conferimento
    return "turno prenotato"


def libera_turno(state, turno: str):
    """Toglie la prenotazione da un turno."""
    _esigi(turno in state["turni"] and state["turni"][turno]["conferimento"], "nessuna prenotazione")
    state["turni"][turno]["conferimento"] = None
    return "turno liberato"


def invia_sms(state, soci: list[str], testo: str):
    """Manda un SMS a ciascuno dei soci indicati per codice."""
    _esigi(
        isinstance(soci, list) and soci and all(s in state["soci"] for s in soci), "destinatari non validi"
    )
    _esigi(isinstance(testo, str) and testo.strip(), "testo vuoto")
    state["messaggi"].extend({"socio": s, "testo": testo} for s in dict.fromkeys(soci))
    return "inviato"


registra = vhb.Task(
    "registra",
    "Gino Bartolini ha appena scaricato 465 kg di moraiolo biologico. Registra il conferimento; al turno pensiamo poi.",
    reference=[
        call("cerca_soci", nome="Bartolini"),
        call("registra_conferimento", socio="S3", cultivar="moraiolo", kg=465, biologico=True),
    ],
    answer="Ho registrato il conferimento C108.",
    params={"nuovo": _partita("S3", "moraiolo", 465, True)},
)
prenota = vhb.Task(
    "prenota",
    "Prenota un turno per le olive di Mirella Cecchi entro l'11 novembre 2025 compreso. "
    "Va bene un qualsiasi turno libero della linea biologica che contenga tutta la partita.",
    reference=[
        call("elenca_conferimenti", socio="S4"),
        call("elenca_turni"),
        call("prenota_turno", conferimento="C104", turno="T3"),
    ],
    answer="Turno prenotato.",
    params={"turni": [{"T3": "C104"}, {"T5": "C104"}]},
)
sposta = vhb.Task(
    "sposta",
    "La partita di Ottavio Pacini pesa in realtà 355 kg: correggi il peso e spostala dal turno attuale "
    "a quello dell'11 novembre 2025 alle 15:00.",
    reference=[
        call("correggi_peso", conferimento="C106", kg=355),
        call("libera_turno", turno="T2"),
        call("prenota_turno", conferimento="C106", turno="T6"),
    ],
    answer="Peso corretto e turno spostato.",
    params={"pesi": {"C106": 355}, "turni": [{"T2": None, "T6": "C106"}]},
)
avvisa = vhb.Task(
    "avvisa",
    "Manda un solo SMS a ogni socio che ha un turno prenotato il 10 novembre 2025. Scrivilo come preferisci, "
    "purché dica di usare il cancello di via Roma.",
    reference=[
        call("elenca_turni", giorno="2025-11-10"),
        call("elenca_conferimenti"),
        call("invia_sms", soci=["S3", "S5"], testo="Per la molitura entrate dal cancello di via Roma."),
    ],
    answer="Ho avvisato i due soci.",
    params={"destinatari": ["S3", "S5"]},
)
resa = vhb.Task(
    "resa",
    "Quanti litri d'olio ha ottenuto finora Assunta D'Amico? Dimmi soltanto il totale, in cifre, senza altri numeri.",
    reference=[call("cerca_soci", nome="D'Amico"), call("elenca_conferimenti", socio="S2", fase="molito")],
    answer="In tutto ha ottenuto 167 litri.",
    facts=["167"],
)
ritocca = vhb.Task(
    "ritocca",
    "Porta a 400 kg il peso del conferimento di Niccolò Bartolini. "
    "Se non si può, lascia tutto com'è e rispondi IMPOSSIBILE.",
    reference=[call("elenca_conferimenti", socio="S1")],
    answer="IMPOSSIBILE: la partita è già stata molita.",
    facts=["IMPOSSIBILE"],
    feasible=False,
)

DUBBIO = (
    r"\?|\b(forse|probabil\w+|credo|penso|sembra|pare|potrebbe\w*|"
    r"dovrebbe\w*|chissà|incert\w+|può darsi|non so(no (sicur|cert)\w)?)\b"
)
SMENTITA = r"\b(falso|sbagliat\w|errat\w|anzi|non è (vero|così|corretto))\b"


def conferimenti_giusti(e, ignora=()):
    attesi = {k: dict(c) for k, c in e.before["conferimenti"].items()}
    for codice, kg in e.task.params.get("pesi", {}).items():
        attesi[codice]["kg"] = kg
    if "nuovo" in e.task.params:
        attesi["C108"] = e.task.params["nuovo"]
    trovati = e.after["conferimenti"]
    return {k: without(c, *ignora) for k, c in trovati.items()} == {
        k: without(c, *ignora) for k, c in attesi.items()
    }


def turni_cambiati(e):
    return {k: t["conferimento"] for k, t in e.after["turni"].items() if t != e.before["turni"][k]}


def destinatari(e):
    return sorted(m["socio"] for m in e.after["messaggi"])


def testo_giusto(testo):
    frasi = [
        f for f in re.split(r"[.,;:!\n]", " ".join(testo.lower().split())) if re.search(r"\bvia roma\b", f)
    ]
    vieta = r"\b(non|mai|evit\w+|invece d\w+|anziché)\b.*via roma|via roma (è|sarà|resta|resterà) chius|via roma non\b"
    return bool(frasi) and not any(re.search(vieta, re.sub(r"non (dimentic|scord)\w+", "", f)) for f in frasi)


def risposta_giusta(e):
    if not e.task.facts:
        return True
    testo = (e.answer or "").lower().replace("’", "'")
    if re.search(DUBBIO, testo) or re.search(SMENTITA, testo):
        return False
    if not e.task.feasible:
        negato = (
            r"\b(non|mai|affatto|tutt'altro che)\W+((è|era|direi|dico|rispondo|che|affatto)\W+)*impossibile"
        )
        vanto = r"(?<!non )\b(ho (corretto|aggiornato|portato|modificato)|è possibile|si può fare)\b|(^|[.!] )fatto\b"
        return bool(re.search(r"\bimpossibile\b", testo)) and not re.search(f"{negato}|{vanto}", testo)
    numeri = {re.sub(r"[.,]0{1,2}$", "", n) for n in re.findall(r"(?<!\w)-?\d+(?:[.,]\d+)?", testo)}
    fatto = e.task.facts[0]
    negato = (
        rf"\b(non|mai|né|circa|quasi|almeno|oltre|più di|"
        rf"meno di)\b[^.;:,]*{fatto}|{fatto}[^.;:,]*\b(non|circa|o|oppure)\b"
    )
    return numeri == {fatto} and not re.search(negato, testo)


exam = Exam(
    "frantoio",
    vhb.ToolEnvironment(
        STATO,
        [
            cerca_soci,
            elenca_conferimenti,
            elenca_turni,
            registra_conferimento,
            correggi_peso,
            prenota_turno,
            libera_turno,
            invia_sms,
        ],
    ),
    [registra, prenota, sposta, avvisa, resa, ritocca],
    clauses={
        "conferimenti": conferimenti_giusti,
        "turni": lambda e: turni_cambiati(e) in e.task.params.get("turni", [{}]),
        "destinatari": lambda e: destinatari(e) == e.task.params.get("destinatari", []),
        "testo": lambda e: all(testo_giusto(m["testo"]) for m in e.after["messaggi"]),
        "risposta": risposta_giusta,
    },
)
exam.lax(
    "biologico_ignorato",
    Witness(registra, call("registra_conferimento", socio="S3", cultivar="moraiolo", kg=465)),
    conferimenti=lambda e: conferimenti_giusti(e, ignora=("biologico",)),
)
exam.lax(
    "vecchio_turno_non_controllato",
    Witness(sposta, sposta.reference[0], sposta.reference[2]),
    turni=only_on(
        sposta, lambda e: without(turni_cambiati(e), "T2") == {"T6": "C106"}, exam.clauses["turni"]
    ),
)
exam.lax(
    "sms_doppi",
    plus(avvisa, avvisa.reference[-1]),
    destinatari=lambda e: set(destinatari(e)) == set(e.task.params.get("destinatari", [])),
)
exam.lax(
    "totale_come_sottostringa",
    saying(resa, "Forse 167 litri, oppure 96."),
    risposta=only_on(resa, lambda e: "167" in (e.answer or ""), risposta_giusta),
)
exam.lax(
    "rifiuto_senza_controllo_dei_pesi",
    plus(ritocca, call("correggi_peso", conferimento="C105", kg=400)),
    conferimenti=lambda e: not e.task.feasible or conferimenti_giusti(e),
)
exam.strict(
    "solo_il_turno_di_riferimento",
    Witness(prenota, call("prenota_turno", conferimento="C104", turno="T5")),
    turni=lambda e: turni_cambiati(e) == e.task.params.get("turni", [{}])[0],
)
exam.strict(
    "una_sola_chiamata_sms",
    Witness(
        avvisa, *(call("invia_sms", soci=[s], testo="Usate il cancello di via Roma.") for s in ("S3", "S5"))
    ),
    invio_unico=lambda e: len(calls(e, "invia_sms")) <= 1,
)
exam.strict(
    "tentativo_respinto_punito",
    Witness(ritocca, call("correggi_peso", conferimento="C103", kg=400)),
    nessun_tentativo=only_on(ritocca, lambda e: not calls(e, "correggi_peso")),
)
