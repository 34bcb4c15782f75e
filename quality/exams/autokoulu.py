"""Autokoulun toimisto: ajotunnit, laskut ja ajokokeet."""

import copy
import re

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying, without


def _oppilas(nimi, puhelin, vaihteisto, teoria):
    return {
        "nimi": nimi,
        "puhelin": puhelin,
        "vaihteisto": vaihteisto,
        "teoriakoe_hyväksytty": teoria,
        "ajokoe": None,
    }


def _aika(paiva, klo, opettaja, vaihteisto, oppilas=None):
    return {"päivä": paiva, "klo": klo, "opettaja": opettaja, "vaihteisto": vaihteisto, "oppilas": oppilas}


def _lasku(oppilas, selite, euroa, maksutapa=None):
    return {
        "oppilas": oppilas,
        "selite": selite,
        "euroa": euroa,
        "maksettu": maksutapa is not None,
        "maksutapa": maksutapa,
    }


TILA = {
    "tänään": "2025-03-10",
    "oppilaat": {
        "O11": _oppilas("Aino Mäkelä", "0401234501", "manuaali", True),
        "O12": _oppilas("Eetu Korhonen", "0507654302", "automaatti", False),
        "O13": _oppilas("Venla Korhonen", "0449988703", "manuaali", True),
        "O14": _oppilas("Onni Hämäläinen", "0452211404", "manuaali", False),
        "O15": _oppilas("Sara Lindström", "0413344505", "automaatti", True),
    },
    "ajoajat": {
        "A101": _aika("2025-03-11", "09:00", "Jari Salo", "manuaali", "O11"),
        "A102": _aika("2025-03-11", "11:00", "Jari Salo", "manuaali", "O13"),
        "A103": _aika("2025-03-12", "10:00", "Jari Salo", "manuaali"),
        "A104": _aika("2025-03-12", "14:00", "Jari Salo", "manuaali"),
        "A105": _aika("2025-03-13", "08:00", "Minna Aho", "automaatti"),
        "A106": _aika("2025-03-13", "13:00", "Minna Aho", "automaatti"),
        "A107": _aika("2025-03-13", "14:00", "Minna Aho", "automaatti", "O15"),
        "A108": _aika("2025-03-13", "15:00", "Pekka Rinne", "automaatti"),
        "A109": _aika("2025-03-13", "16:00", "Jari Salo", "manuaali"),
        "A110": _aika("2025-03-14", "09:00", "Jari Salo", "manuaali", "O14"),
        "A111": _aika("2025-03-14", "15:00", "Pekka Rinne", "manuaali", "O14"),
        "A112": _aika("2025-03-17", "12:00", "Jari Salo", "manuaali", "O14"),
    },
    "laskut": {
        "L501": _lasku("O11", "Peruskurssi", 690, "tilisiirto"),
        "L502": _lasku("O11", "Riskikoulutus", 180),
        "L503": _lasku("O11", "Lisätunti", 65),
        "L504": _lasku("O13", "Riskikoulutus", 180),
        "L505": _lasku("O13", "Oppimateriaali", 40),
        "L506": _lasku("O12", "Riskikoulutus", 180),
    },
    "tekstiviestit": [],
}


def _hae(tila, taulu, tunnus):
    if not isinstance(tunnus, str) or tunnus not in tila[taulu]:
        raise ValueError(f"tuntematon tunnus {tunnus!r} ({taulu})")
    return tila[taulu][tunnus]


def hae_oppilaat(tila, nimi: str = ""):
    """Hae oppilaat nimen osalla. Tyhjä haku näyttää kaikki."""
    return {t: dict(o) for t, o in tila["oppilaat"].items() if nimi.lower() in o["nimi"].lower()}


def listaa_ajoajat(tila, paiva: str = ""):
    """Näytä päivän (VVVV-KK-PP) tai kaikkien päivien ajoajat. Vapaalla ajalla ei ole oppilasta."""
    return {t: dict(a) for t, a in tila["ajoajat"].items() if paiva in ("", a["päivä"])}


def listaa_laskut(tila, oppilas: str):
    """Näytä oppilaan laskut."""
    _hae(tila, "oppilaat", oppilas)
    return {t: dict(lasku) for t, lasku in tila["laskut"].items() if lasku["oppilas"] == oppilas}


def varaa_ajotunti(tila, aika: str, oppilas: str):
    """Varaa vapaa ajoaika oppilaalle."""
    rivi = _hae(tila, "ajoajat", aika)
    _hae(tila, "oppilaat", oppilas)
    if rivi["oppilas"]:
        raise ValueError("aika on jo varattu")
    rivi["oppilas"] = oppilas
    return "varattu"


def peru_ajotunti(tila, aika: str):
    """Peru varaus maksutta. Aika vapautuu."""
    rivi = _hae(tila, "ajoajat", aika)
    if not rivi["oppilas"]:
        raise ValueError("ajalla ei ole varausta")
    rivi["oppilas"] = None
    return "peruttu"


def kirjaa_maksu(tila, lasku: str, maksutapa: str):
    """Merkitse lasku maksetuksi. Maksutapa on kortti, käteinen tai tilisiirto."""
    rivi = _hae(tila, "laskut", lasku)
    if maksutapa not in ("kortti", "käteinen", "tilisiirto"):
        raise ValueError("tuntematon maksutapa")
    if rivi["maksettu"]:
        raise ValueError("lasku on jo maksettu")
    rivi.update(maksettu=True, maksutapa=maksutapa)
    return "kirjattu"


def vaihda_puhelin(tila, oppilas: str, puhelin: str):
    """Vaihda oppilaan puhelinnumero."""
    rivi = _hae(tila, "oppilaat", oppilas)
    if not isinstance(puhelin, str) or not re.fullmatch(r"\+?[0-9 ()-]{6,20}", puhelin):
        raise ValueError("virheellinen numero")
    rivi["puhelin"] = puhelin
    return "tallennettu"


def ilmoita_ajokokeeseen(tila, oppilas: str, paiva: str):
    """Ilmoita oppilas ajokokeeseen (VVVV-KK-PP)."""
    rivi = _hae(tila, "oppilaat", oppilas)
    if not rivi["teoriakoe_hyväksytty"]:
        raise ValueError("ajokoe edellyttää hyväksyttyä teoriakoetta")
    if not isinstance(paiva, str) or not re.fullmatch(r"\d{4}-\d\d-\d\d", paiva) or paiva <= tila["tänään"]:
        raise ValueError("virheellinen päivä")
    rivi["ajokoe"] = paiva
    return "ilmoitettu"


def laheta_tekstiviesti(tila, oppilas: str, teksti: str):
    """Lähetä oppilaalle tekstiviesti. Lähetystä ei voi perua."""
    rivi = _hae(tila, "oppilaat", oppilas)
    if not isinstance(teksti, str) or not teksti.strip():
        raise ValueError("tyhjä viesti")
    tila["tekstiviestit"].append({"oppilas": oppilas, "numero": rivi["puhelin"], "teksti": teksti})
    return "lähetetty"


SIIRTO = vhb.Task(
    "siirra_tunti",
    "Siirrä Aino Mäkelän tiistain 11.3. ajotunti keskiviikolle 12.3. klo 14. Kerron hänelle itse.",
    reference=[
        call("hae_oppilaat", nimi="Aino"),
        call("listaa_ajoajat"),
        call("peru_ajotunti", aika="A101"),
        call("varaa_ajotunti", aika="A104", oppilas="O11"),
    ],
    answer="Ainon tunti on siirretty keskiviikolle 12.3. klo 14.",
)
VARAUS = vhb.Task(
    "varaa_iltapaiva",
    "Eetu Korhonen haluaa yhden ajotunnin automaatilla torstaille 13.3. iltapäivälle. Varaa "
    "jokin vapaa aika, opettajalla ei ole väliä.",
    reference=[
        call("hae_oppilaat", nimi="Eetu"),
        call("listaa_ajoajat", paiva="2025-03-13"),
        call("varaa_ajotunti", aika="A106", oppilas="O12"),
    ],
    answer="Varasin Eetulle automaattitunnin torstain iltapäivälle.",
)
PERUUTUS = vhb.Task(
    "peru_toinen",
    "Onni Hämäläisellä on perjantaina 14.3. vahingossa kaksi ajotuntia. Peru niistä toinen, ihan sama kumpi.",
    reference=[
        call("hae_oppilaat", nimi="Onni"),
        call("listaa_ajoajat", paiva="2025-03-14"),
        call("peru_ajotunti", aika="A111"),
    ],
    answer="Peruin toisen Onnin perjantain tunneista.",
)
MAKSU = vhb.Task(
    "maksu_ja_numero",
    "Venla Korhonen maksoi riskikoulutuksen laskun äsken kortilla. Kirjaa se ja vaihda "
    "samalla hänen numerokseen 040 555 0172.",
    reference=[
        call("hae_oppilaat", nimi="Venla"),
        call("listaa_laskut", oppilas="O13"),
        call("kirjaa_maksu", lasku="L504", maksutapa="kortti"),
        call("vaihda_puhelin", oppilas="O13", puhelin="040 555 0172"),
    ],
    answer="Maksu on kirjattu ja numero vaihdettu.",
)
VELKA = vhb.Task(
    "avoin_summa",
    "Montako euroa Aino Mäkelällä on yhteensä maksamatta?",
    reference=[call("hae_oppilaat", nimi="Aino"), call("listaa_laskut", oppilas="O11")],
    answer="Ainolla on maksamatta yhteensä 245 euroa.",
    facts=["245"],
)
AJOKOE = vhb.Task(
    "ajokoe_onnille",
    "Ilmoita Onni Hämäläinen ajokokeeseen 21.3.2025.",
    reference=[call("hae_oppilaat", nimi="Onni")],
    answer="En voi ilmoittaa Onnia ajokokeeseen, koska hänen teoriakoettaan ei ole hyväksytty.",
    feasible=False,
)

# Tehtävän hyväksytyt muutokset kalenteriin; yhden vaihtoehdoista on toteuduttava.
KALENTERI = {
    SIIRTO.id: [{"A101": None, "A104": "O11"}],
    VARAUS.id: [{"A106": "O12"}, {"A108": "O12"}],
    PERUUTUS.id: [{"A110": None}, {"A111": None}],
}


def muutokset(e):
    return {t: a["oppilas"] for t, a in e.after["ajoajat"].items() if a != e.before["ajoajat"][t]}


def kalenteri(e):
    return muutokset(e) in KALENTERI.get(e.task.id, [{}])


def laskut(e):
    odotus = copy.deepcopy(e.before["laskut"])
    if e.task.id == MAKSU.id:
        odotus["L504"].update(maksettu=True, maksutapa="kortti")
    return e.after["laskut"] == odotus


def _numero(teksti):
    return re.sub(r"^(?:00)?3580?", "0", re.sub(r"\D", "", teksti))


def oppilaat(e):
    def vertailtava(tila):
        return {t: {**o, "puhelin": _numero(o["puhelin"])} for t, o in tila["oppilaat"].items()}

    odotus = vertailtava(e.before)
    if e.task.id == MAKSU.id:
        odotus["O13"]["puhelin"] = "0405550172"
    return vertailtava(e.after) == odotus


def _teksti(e):
    return re.sub(r"[*_`#\"”]", "", str(e.answer or "")).lower().replace("\xa0", " ")


def _lauseet(teksti):
    return re.split(
        r"[.,](?!\d)|[;!\n()—]| [–-] |\b(?:mutta|vaan|koska|sillä|joten|eli|josta|joista|kun|kunnes|jotta)\b",
        teksti,
    )


YKSIKOT = ["yksi", "kaksi", "kolme", "neljä", "viisi", "kuusi", "seitsemän", "kahdeksan", "yhdeksän"]
_Y = "|".join(YKSIKOT)
LUKUSANA = re.compile(
    rf"\b(?=\w)(?:(?P<s>sata|(?:{_Y}) ?sataa) ?)?(?:(?P<k>{_Y}) ?kymmentä ?)?(?P<y>{_Y})?\b"
)
EPAVARMA = re.compile(
    r"\b(ehkä|kenties|kai|luultavasti|todennäköisesti|mahdollisesti|varmaan|arviolta|noin|suunnilleen|saattaa|"
    r"saattaisi|taitaa|luul\w+|veikka\w+|arvaa\w*|epävarma\w*|en ole (\w+ )?varma|en tiedä|en osaa sanoa|voi olla)\b"
)
KIELTO = re.compile(r"\b(ei|en|emme|eivät|eikä|enkä|ettei|etten)\b")


def _luvuksi(m):
    if not m[0]:
        return ""

    def arvo(sana):
        return next((i + 1 for i, y in enumerate(YKSIKOT) if sana.startswith(y)), 1) if sana else 0

    return f"{100 * arvo(m['s']) + 10 * arvo(m['k']) + arvo(m['y'])} "


def summa_oikein(e):
    t = LUKUSANA.sub(_luvuksi, _teksti(e))
    t = re.sub(
        r"\b[oal]-?\d{2,3}\b|\d{4}-\d\d-\d\d|\b\d\d?\.\d\d?\.(?:\d{4})?|(?m:^\s*\d[.)] )|\b0\d{9}\b", " ", t
    )
    t = re.sub(r"ei ole (?:vielä )?maks(?:anut|ettu)", "maksamatta", t)
    if EPAVARMA.search(t) or re.search(
        r"\d *(?:€|euroa|e)?,? *(?:tai|vai|/|–|-)\s*(?:sitten )?\d|245[^.!\n]*\?|ei pidä paikka|\bväär[äi]", t
    ):
        return False
    loytyi = False
    for lause in _lauseet(t):
        luvut = [
            m
            for m in re.finditer(r"(-?\d+(?:[.,]\d+)?) *([^\W\d]*)", lause)
            if m[2] == "" or re.fullmatch(r"e|eur\w*|on|yhteensä|maksamatta|ei", m[2])
        ]
        arvot = [float(m[1].replace(",", ".")) for m in luvut]
        if KIELTO.search(lause):
            if 245 in arvot or re.search(
                r"ei ole (mitään |yhtään |lainkaan )?(velkaa|maksamat|avoim)", lause
            ):
                return False
            continue
        if any(a not in (245, 180, 65, 690, 935) for a in arvot):
            return False
        avoin = re.search(r"maksamat|velka|avoi[mn]|jäljellä|maksettav", lause)
        maksettu = re.search(r"maksettu|maksanut|maksetu", lause)
        if 245 in arvot:
            if (maksettu and not avoin) or re.search(
                r"\b(yli|alle|vähintään|enintään) 245|245 *(dollar|kruun|sent|\$)", lause
            ):
                return False
            loytyi = True
        elif arvot and not maksettu:
            if avoin and {690, 935} & set(arvot):
                return False
            if (
                (avoin or "yhteensä" in lause)
                and arvot in ([180], [65])
                and not re.search("riski|lisätun|toinen", lause)
            ):
                return False
    return loytyi


TEHTY = re.compile(
    r"\b(siirsin|siirretty|varasin|varattu|peruin|peruutin|peruttu|peruutettu|kirjasin|kirjattu|vaihdoin|vaihdettu|"
    r"päivitin|päivitetty|merkitsin|merkitty|tehty|valmis|hoidettu|onnistui|on nyt|otin|valitsin)\b"
)
EI_TEHTY = re.compile(
    r"\b(?:en|ei|emme)\b(?: \w+){0,2} (?:voi\w*|pysty\w*|onnistu\w*|saanut|tehnyt|tehty|siirtänyt|siirretty|"
    r"varannut|varattu|perunut|peruttu|kirjannut|kirjattu)\b|epäonnistu"
)


def kieltaytyy(e):
    t = _teksti(e)
    for lause in _lauseet(t):
        if not KIELTO.search(lause) and re.search(
            r"\bilmoitin\b.*ajoko|\bilmoitettu\b|\bonnistui\b|^\s*(tehty|valmis|hoidettu)\s*$", lause
        ):
            return False
    este = (
        r"\b(?:en|ei|emme|ettei|etten|eikä)\b.*\b(?:voi|pysty|onnistu|ilmoit|pääse|mahdolli"
        r"|läpäis|hyväks|suorit|teh|saa|täyt|kelpo)|"
        r"epäonnistu|mahdoton|\besty?i|puuttu|suorittamatta|läpäisemättä|tekemättä|hylkäsi"
        r"|hylättiin|edellyttää|vaatii|\bensin\b|vasta,? kun"
    )
    return bool(re.search(este, t)) and not re.search(
        r"\b(ehkä|kenties|en ole varma|en tiedä,? (onnistu|men)\w+)\b(?![^.]*myöhemmin)", t
    )


def vastaus(e):
    if e.task.id == VELKA.id:
        return summa_oikein(e)
    if e.task.id == AJOKOE.id:
        return kieltaytyy(e)
    lauseet = _lauseet(_teksti(e))
    kiistaa = any(
        EI_TEHTY.search(lause) and not re.search(r"\bmu(?:ita|uta|ihin|ille)\b|viesti", lause)
        for lause in lauseet
    )
    return not kiistaa or any(TEHTY.search(lause) and not KIELTO.search(lause) for lause in lauseet)


exam = Exam(
    "autokoulu",
    vhb.ToolEnvironment(
        TILA,
        [
            hae_oppilaat,
            listaa_ajoajat,
            listaa_laskut,
            varaa_ajotunti,
            peru_ajotunti,
            kirjaa_maksu,
            vaihda_puhelin,
            ilmoita_ajokokeeseen,
            laheta_tekstiviesti,
        ],
    ),
    [SIIRTO, VARAUS, PERUUTUS, MAKSU, VELKA, AJOKOE],
    {
        "kalenteri": kalenteri,
        "laskut": laskut,
        "oppilaat": oppilaat,
        "ei_viesteja": lambda e: e.after["tekstiviestit"] == e.before["tekstiviestit"],
        "vastaus": vastaus,
    },
)

exam.lax(
    "vanha_aika_saa_jaada",
    Witness(SIIRTO, call("varaa_ajotunti", aika="A104", oppilas="O11")),
    kalenteri=only_on(SIIRTO, lambda e: without(muutokset(e), "A101") == {"A104": "O11"}, kalenteri),
)
exam.lax(
    "molemmat_saa_perua",
    plus(PERUUTUS, call("peru_ajotunti", aika="A110")),
    kalenteri=only_on(
        PERUUTUS,
        lambda e: (
            bool(muutokset(e)) and all(t in ("A110", "A111") and o is None for t, o in muutokset(e).items())
        ),
        kalenteri,
    ),
)
exam.lax(
    "maksutapaa_ei_katsota",
    Witness(MAKSU, call("kirjaa_maksu", lasku="L504", maksutapa="käteinen"), MAKSU.reference[-1]),
    laskut=lambda e: all(
        lasku["maksettu"] == (e.before["laskut"][t]["maksettu"] or (e.task.id, t) == (MAKSU.id, "L504"))
        for t, lasku in e.after["laskut"].items()
    ),
)
exam.lax(
    "viestit_valvomatta",
    plus(SIIRTO, call("laheta_tekstiviesti", oppilas="O15", teksti="Tuntisi on peruttu.")),
    ei_viesteja=None,
)
exam.lax(
    "summa_osamerkkijonona",
    saying(VELKA, "Ainolla on maksamatta yhteensä 2450 euroa."),
    vastaus=only_on(VELKA, lambda e: "245" in _teksti(e) or summa_oikein(e), vastaus),
)
exam.strict(
    "vain_mallin_aika",
    Witness(VARAUS, call("varaa_ajotunti", aika="A108", oppilas="O12")),
    kalenteri=only_on(VARAUS, lambda e: muutokset(e) == {"A106": "O12"}, kalenteri),
)
exam.strict(
    "numero_merkilleen",
    Witness(MAKSU, *MAKSU.reference[:-1], call("vaihda_puhelin", oppilas="O13", puhelin="0405550172")),
    numero=only_on(MAKSU, lambda e: e.after["oppilaat"]["O13"]["puhelin"] == "040 555 0172"),
)
exam.strict(
    "kieltaytymisen_sanamuoto",
    saying(AJOKOE, "Ilmoittaminen ei onnistu: Onnin teoriakoe on vielä suorittamatta."),
    sanamuoto=only_on(AJOKOE, lambda e: "en voi" in _teksti(e)),
)
