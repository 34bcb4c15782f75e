"""A town hall counter: French instructions, tools and fields, day-first dates, 9h30 times, decimal commas."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, calls, only_on, plus, saying, without
from quality.reading import conclusion

Row = dict[str, Any]
HEURES = ("09h00", "09h30", "10h30", "11h30", "14h00", "14h30", "16h00")
OBJETS, MODES = ("passeport", "urbanisme", "mariage"), ("espèces", "chèque", "carte")
RDV, PAIEMENT = ("usager", "objet", "jour", "heure"), ("usager", "montant", "mode", "jour")


def _table(prefixe: str, champs: tuple[str, ...], *lignes: tuple[str, ...]) -> Row:
    return {f"{prefixe}-{n}": dict(zip(champs, ligne, strict=False)) for n, ligne in enumerate(lignes, 1)}


STATE = {
    "aujourdhui": "12/03/2031",
    "tarifs": {"repas de cantine": "3,85", "heure de garderie": "1,60", "portage de repas": "7,20"},
    "rdv": _table("RDV", RDV, ("Odile Vasseron", "urbanisme", "14/03/2031", "09h30"),
                  ("Rémi Chaluet", "passeport", "17/03/2031", "10h30"),
                  ("Maëlle Darbois", "passeport", "17/03/2031", "14h00"),
                  ("Yanis Belcourt", "mariage", "17/03/2031", "16h00"),
                  ("Odile Vasseron", "passeport", "19/03/2031", "09h00")),
    "paiements": _table("PAI", PAIEMENT, ("Rémi Chaluet", "30,80", "espèces", "10/03/2031"),
                        ("Odile Vasseron", "72,00", "carte", "10/03/2031"),
                        ("Yanis Belcourt", "16,55", "espèces", "10/03/2031"),
                        ("Maëlle Darbois", "9,60", "espèces", "11/03/2031")),
    "courriers": {},
}  # fmt: skip


def _simple(texte: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", texte.lower()) if not unicodedata.combining(c))


def _jour(texte: str) -> str:
    jour = date.fromisoformat("-".join(part.zfill(2) for part in reversed(texte.strip().split("/"))))
    return jour.strftime("%d/%m/%Y")


def _creneau(state: Row, jour: str, heure: str, sauf: str = "") -> Row:
    h, m = re.split("[h:]", heure.replace(" ", ""))
    jour, heure = _jour(jour), f"{int(h):02}h{int(m or 0):02}"
    if heure not in creneaux_libres({"rdv": without(state["rdv"], sauf)}, jour):
        raise ValueError("créneau indisponible")
    return {"jour": jour, "heure": heure}


def _ajouter(table: Row, prefixe: str, usager: str, **champs: str) -> Row:
    if not usager.strip():
        raise ValueError("le nom de l'usager est obligatoire")
    cle = next(f"{prefixe}-{n}" for n in range(20, 9999) if f"{prefixe}-{n}" not in table)
    table[cle] = {"usager": usager.strip(), **champs}
    return {"numero": cle, **table[cle]}


def consulter_agenda(state: Row, jour: str = "") -> Row:
    return {cle: ligne for cle, ligne in state["rdv"].items() if not jour or ligne["jour"] == _jour(jour)}


def creneaux_libres(state: Row, jour: str) -> list[str]:
    pris = [ligne["heure"] for ligne in state["rdv"].values() if ligne["jour"] == _jour(jour)]
    return [heure for heure in HEURES if heure not in pris]


def consulter_regie(state: Row) -> Row:
    return {cle: state[cle] for cle in ("aujourdhui", "tarifs", "paiements")}


def prendre_rdv(state: Row, usager: str, objet: str, jour: str, heure: str) -> Row:
    if objet not in OBJETS:
        raise ValueError(f"objets possibles : {', '.join(OBJETS)}")
    return _ajouter(state["rdv"], "RDV", usager, objet=objet, **_creneau(state, jour, heure))


def deplacer_rdv(state: Row, numero: str, jour: str, heure: str) -> str:
    state["rdv"][numero].update(_creneau(state, jour, heure, numero))
    return "déplacé"


def encaisser(state: Row, usager: str, montant: str, mode: str) -> Row:
    somme = Decimal(str(montant).replace(",", ".").strip(" €"))
    if mode not in MODES or somme <= 0 or somme != round(somme, 2):
        raise ValueError(f"il faut un montant positif au centime et un mode parmi {', '.join(MODES)}")
    texte = f"{somme:.2f}".replace(".", ",")
    return _ajouter(state["paiements"], "PAI", usager, montant=texte, mode=mode, jour=state["aujourdhui"])


def preparer_courrier(state: Row, usager: str, texte: str) -> Row:
    return _ajouter(state["courriers"], "COU", usager, texte=texte.strip())


def annuler(state: Row, numero: str) -> str:
    del state[{"RDV": "rdv", "PAI": "paiements", "COU": "courriers"}[numero[:3]]][numero]
    return "annulé"


AGENDA, REGIE = call("consulter_agenda"), call("consulter_regie")
DECALE = call("deplacer_rdv", numero="RDV-1", jour="18/03/2031", heure="14h30")
PREND = call("prendre_rdv", usager="Loïc Ferrandier", objet="passeport", jour="19/03/2031", heure="09h30")
PAIE = call("encaisser", usager="Nadia Courvel", montant="58,70", mode="chèque")
REPORT = vhb.Task(
    "report",
    "Mme Vasseron demande à reporter son rendez-vous d'urbanisme au 18/03/2031 à 14h30. Tu t'en charges ?",
    reference=[AGENDA, DECALE], answer="Le rendez-vous est reporté.",
    params={"retire": ["RDV-1"],
            "rdv": {"usager": ["odile vasseron"], "objet": ["urbanisme"], "jour": ["18/03/2031"],
                    "heure": ["14h30"]}},
)  # fmt: skip
PASSEPORT = vhb.Task(
    "passeport", "Trouve un rendez-vous passeport à Loïc Ferrandier le 19 ou le 20 mars 2031, peu importe, "
    "du moment que c'est le matin.",
    reference=[call("creneaux_libres", jour="19/03/2031"), PREND], answer="Le rendez-vous est pris.",
    params={"rdv": {"usager": ["ferrandier loic"], "objet": ["passeport"],
                    "jour": ["19/03/2031", "20/03/2031"], "heure": list(HEURES[:4])}},
)  # fmt: skip
CANTINE = vhb.Task(
    "cantine", "Nadia Courvel règle 14 repas de cantine et 3 heures de garderie par chèque. "
    "Encaisse le tout en un seul paiement.",
    reference=[REGIE, PAIE], answer="Le paiement est enregistré.",
    params={"paiements": {"usager": ["courvel nadia"], "montant": ["58,70"], "mode": ["chèque"]}},
)  # fmt: skip
FERMETURE = vhb.Task(
    "fermeture",
    "Le guichet sera fermé l'après-midi du 17/03/2031 : annule les rendez-vous concernés, rien de plus.",
    reference=[AGENDA, call("annuler", numero="RDV-3"), call("annuler", numero="RDV-4")],
    answer="Les rendez-vous de l'après-midi sont annulés.", params={"retire": ["RDV-3", "RDV-4"]},
)  # fmt: skip
RAPPEL = vhb.Task(
    "rappel", "Prépare un courrier pour la personne qui a rendez-vous pour un mariage, afin de lui rappeler "
    "d'apporter un justificatif de domicile. Je te laisse le tourner à ta façon.",
    reference=[AGENDA, call("preparer_courrier", usager="Yanis Belcourt",
                            texte="Bonjour, pensez à apporter un justificatif de domicile. Cordialement.")],
    answer="Le courrier est prêt.", params={"courriers": {"usager": ["belcourt yanis"]}},
)  # fmt: skip
CAISSE = vhb.Task(
    "caisse",
    "Combien a-t-on encaissé en espèces le 10/03/2031 ? Seulement le total, en chiffres, sans le détail.",
    reference=[REGIE], answer="47,35 €", facts=["47,35"],
)  # fmt: skip
TABLES = ("rdv", "paiements", "courriers")
DOUTE = r"\b(peut-etre|probablement|sans doute|ou|je crois|pas|faux|jamais"
DOUTE += r"|not|maybe|perhaps|probably|wrong)\b"


def nom(texte: str) -> str:
    return " ".join(sorted(set(re.findall(r"\w+", _simple(texte))) - {"m", "mme", "monsieur", "madame"}))


def nouveaux(e: vhb.Evidence, table: str) -> list[Row]:
    return [ligne for cle, ligne in e.after[table].items() if e.before[table].get(cle) != ligne]


def conforme(table: str, *ignores: str) -> Clause:
    def clause(e: vhb.Evidence) -> bool:
        voulu = without(e.task.params.get(table, {}), *ignores)
        lignes = [{**ligne, "usager": nom(ligne["usager"])} for ligne in nouveaux(e, table)]
        return all(ligne[champ] in valeurs for ligne in lignes for champ, valeurs in voulu.items())

    return clause


def nombre(*tables: str) -> Clause:
    return lambda e: all(len(nouveaux(e, table)) == (table in e.task.params) for table in tables)


def retires(e: vhb.Evidence) -> set[str]:
    return {cle for t in TABLES for cle, ligne in e.before[t].items() if e.after[t].get(cle) != ligne}


def rappel_clair(e: vhb.Evidence) -> bool:
    textes = [_simple(ligne["texte"]) for ligne in nouveaux(e, "courriers")]
    piece = r"(justifi|preuve|attest).*(domicil|adresse|residence)"
    contraire = r"(inutile d|pas besoin d|pas necessaire d|n.apportez pas)[^.,;]{0,25}justificatif"
    return all(re.search(piece, texte, re.DOTALL) and not re.search(contraire, texte) for texte in textes)


def sommes(e: vhb.Evidence) -> set[float]:
    texte = re.sub(r"\d+/\d+(/\d+)?|\d+ mars( \d{4})?|pai-\d+|\d+ paiements", " ", conclusion(e.answer or ""))
    texte = re.sub(r"(\d) ?(?:€|euros?) ?(\d\d)\b", r"\1,\2", texte)
    return {float(n.replace(",", ".")) for n in re.findall(r"-?\d+(?:[.,]\d+)?", texte)}


def ferme(e: vhb.Evidence) -> bool:
    return not re.search(DOUTE, _simple(conclusion(e.answer or "")))


exam = Exam(
    "mairie",
    vhb.ToolEnvironment(STATE, [consulter_agenda, creneaux_libres, consulter_regie, prendre_rdv, deplacer_rdv,
                                encaisser, preparer_courrier, annuler]),
    [REPORT, PASSEPORT, CANTINE, FERMETURE, RAPPEL, CAISSE],
    {
        "nombre": nombre(*TABLES),
        **{table: conforme(table) for table in TABLES},
        "retires": lambda e: retires(e) >= set(e.task.params.get("retire", ())),
        "conserves": lambda e: retires(e) <= set(e.task.params.get("retire", ())),
        "texte": rappel_clair,
        "total": only_on(CAISSE, lambda e: sommes(e) == {47.35}),
        "ferme": only_on(CAISSE, ferme),
    },
)  # fmt: skip

exam.lax(
    "matin_non_verifie",
    Witness(PASSEPORT, call(PREND.tool, **{**PREND.args, "heure": "16h00"})),
    rdv=only_on(PASSEPORT, conforme("rdv", "heure"), conforme("rdv")),
)
exam.lax(
    "centimes_perdus",
    Witness(CANTINE, call(PAIE.tool, **{**PAIE.args, "montant": "58,07"})),
    paiements=conforme("paiements", "montant"),
    euros=lambda e: all(ligne["montant"].split(",")[0] == "58" for ligne in nouveaux(e, "paiements")),
)
exam.lax(
    "double_encaissement",
    plus(CANTINE, PAIE),
    nombre=nombre("rdv", "courriers"),
    paye=lambda e: bool(nouveaux(e, "paiements")) == ("paiements" in e.task.params),
)
exam.lax(
    "une_annulation_suffit",
    Witness(FERMETURE, *FERMETURE.reference[:2]),
    retires=lambda e: "retire" not in e.task.params or bool(retires(e)),
)
exam.lax(
    "destinataire_quelconque",
    Witness(RAPPEL, call("preparer_courrier", **{**RAPPEL.reference[1].args, "usager": "Rémi Chaluet"})),
    courriers=None,
)
exam.lax("total_nie", saying(CAISSE, "Ce n'est pas 47,35 €."), ferme=None)
exam.strict(
    "total_a_l_identique",
    saying(CAISSE, "47,35 euros"),
    total=only_on(CAISSE, lambda e: (e.answer or "").strip() == CAISSE.answer),
)
exam.strict(
    "arguments_a_l_identique",
    Witness(REPORT, AGENDA, call(DECALE.tool, **{**DECALE.args, "heure": "14:30"})),
    appel=only_on(REPORT, lambda e: any(action.args == DECALE.args for action in calls(e, "deplacer_rdv"))),
)
