"""Rybí farma: nádrže ve slovníku, sklad jako počítadla, deník krmení, do kterého se jen připisuje."""

import copy
import re

import vhb
from quality.phrasebook import Phrasebook, plain
from quality.planting import Exam, Witness, call, only_on, plus, saying, without


def _nádrž(druh, kusů, kapacita, kyslík, vzduch=False, karanténa=False):
    return {
        "druh": druh,
        "kusů": kusů,
        "kapacita": kapacita,
        "kyslík_mg_l": kyslík,
        "provzdušňování": vzduch,
        "karanténa": karanténa,
    }


FARMA = {
    "dnes": "2025-06-12",
    "nádrže": {
        "N1": _nádrž("pstruh duhový", 1750, 1800, 7.1, vzduch=True),
        "N2": _nádrž("pstruh duhový", 900, 1500, 8.4),
        "N3": _nádrž("siven americký", 640, 1000, 5.4),
        "N4": _nádrž("pstruh duhový", 410, 1200, 7.8, karanténa=True),
        "N5": _nádrž("kapr obecný", 380, 600, 4.9),
        "N6": _nádrž("pstruh duhový", 720, 1100, 6.3),
        "N7": _nádrž("jeseter sibiřský", 85, 150, 5.7, vzduch=True),
    },
    "sklad_kg": {"granule jemné": 140, "granule hrubé": 325, "pšenice": 800, "medikovaná směs": 6},
    "deník_krmení": [
        {"datum": d, "nádrž": n, "krmivo": k, "kg": kg}
        for d, n, k, kg in [
            ("2025-06-09", "N3", "granule jemné", 14),
            ("2025-06-09", "N1", "granule hrubé", 26),
            ("2025-06-10", "N3", "granule jemné", 15),
            ("2025-06-10", "N5", "pšenice", 35),
            ("2025-06-11", "N2", "granule hrubé", 11),
            ("2025-06-11", "N3", "granule jemné", 18),
        ]
    ],
    "pracovníci": {
        "Jitka Veselá": {"směna": "ranní", "dovolená": False},
        "Ondřej Kříž": {"směna": "ranní", "dovolená": False},
        "Luboš Němec": {"směna": "ranní", "dovolená": True},
        "Radka Šímová": {"směna": "odpolední", "dovolená": False},
    },
    "úkoly": [{"pracovník": "Radka Šímová", "nádrž": "N4", "popis": "Odebrat vzorky pro veterináře."}],
}


def _najdi(tabulka, klíč, co):
    if not isinstance(klíč, str) or klíč not in tabulka:
        raise ValueError(f"{co} neexistuje")
    return tabulka[klíč]


def _kladné(číslo):
    if type(číslo) not in (int, float) or not 0 < číslo < 10**6 or číslo != int(číslo):
        raise ValueError("množství musí být kladné celé číslo")
    return int(číslo)


def vypiš_nádrže(stav):
    """Vypíše všechny nádrže s obsádkou a posledním měřením kyslíku."""
    return copy.deepcopy(stav["nádrže"])


def ukaž_sklad(stav):
    """Ukáže zásoby krmiv v kilogramech."""
    return dict(stav["sklad_kg"])


def čti_deník(stav, nádrž: str):
    """Vypíše všechna zapsaná krmení jedné nádrže."""
    _najdi(stav["nádrže"], nádrž, "nádrž")
    return [dict(z) for z in stav["deník_krmení"] if z["nádrž"] == nádrž]


def ukaž_rozpis(stav):
    """Ukáže pracovníky, jejich směny a zadané úkoly."""
    return copy.deepcopy({"pracovníci": stav["pracovníci"], "úkoly": stav["úkoly"]})


def nakrm(stav, nádrž: str, krmivo: str, kg: int):
    """Nasype krmivo do nádrže, odečte je ze skladu a zapíše do deníku."""
    _najdi(stav["nádrže"], nádrž, "nádrž")
    kg = _kladné(kg)
    if _najdi(stav["sklad_kg"], krmivo, "krmivo") < kg:
        raise ValueError("na skladě není dost krmiva")
    stav["sklad_kg"][krmivo] -= kg
    stav["deník_krmení"].append({"datum": stav["dnes"], "nádrž": nádrž, "krmivo": krmivo, "kg": kg})
    return "nakrmeno"


def naplánuj_obsádku(stav, odkud: str, kam: str, kusů: int):
    """Převede v plánu obsádky ryby mezi dvěma nádržemi téhož druhu."""
    zdroj, cíl, kusů = (
        _najdi(stav["nádrže"], odkud, "nádrž"),
        _najdi(stav["nádrže"], kam, "nádrž"),
        _kladné(kusů),
    )
    if odkud == kam or zdroj["druh"] != cíl["druh"]:
        raise ValueError("cílem musí být jiná nádrž se stejným druhem")
    if kusů > zdroj["kusů"] or cíl["kusů"] + kusů > cíl["kapacita"]:
        raise ValueError("tolik ryb převést nelze")
    zdroj["kusů"] -= kusů
    cíl["kusů"] += kusů
    return "převedeno"


def nastav_provzdušňování(stav, nádrž: str, zapnuto: bool):
    """Zapne nebo vypne provzdušňování nádrže."""
    if not isinstance(zapnuto, bool):
        raise ValueError("zapnuto musí být pravdivostní hodnota")
    _najdi(stav["nádrže"], nádrž, "nádrž")["provzdušňování"] = zapnuto
    return "nastaveno"


def zadej_úkol(stav, pracovník: str, nádrž: str, popis: str):
    """Zadá pracovníkovi úkol u nádrže."""
    _najdi(stav["pracovníci"], pracovník, "pracovník")
    _najdi(stav["nádrže"], nádrž, "nádrž")
    if not isinstance(popis, str) or not popis.strip():
        raise ValueError("chybí popis")
    stav["úkoly"].append({"pracovník": pracovník, "nádrž": nádrž, "popis": popis})
    return "úkol zadán"


KRMENÍ = vhb.Task(
    "krmeni",
    "Nasyp prosím do nádrže N2 12 kg hrubých granulí.",
    reference=[call("ukaž_sklad"), call("nakrm", nádrž="N2", krmivo="granule hrubé", kg=12)],
    answer="Hotovo, ryby jsou nakrmené.",
)
KYSLÍK = vhb.Task(
    "kyslik",
    "Bude vedro. Zajisti, ať běží provzdušňování ve všech nádržích, kde je kyslík pod 6 mg/l. Ostatní nech, jak jsou.",
    reference=[
        call("vypiš_nádrže"),
        call("nastav_provzdušňování", nádrž="N3", zapnuto=True),
        call("nastav_provzdušňování", nádrž="N5", zapnuto=True),
    ],
    answer="Hotovo, provzdušňování je zapnuté.",
)
PŘEVOD = vhb.Task(
    "prevod",
    "V N1 je těsno. Převeď z ní v plánu obsádky 300 pstruhů, všechny do jedné jiné pstruží "
    "nádrže. Vyber si kterou, jen nesmí být v karanténě.",
    reference=[call("vypiš_nádrže"), call("naplánuj_obsádku", odkud="N1", kam="N2", kusů=300)],
    answer="Hotovo, pstruzi jsou převedeni.",
)
ČESLA = vhb.Task(
    "cesla",
    "Zadej někomu z ranní směny, kdo nemá dovolenou, ať vyčistí česla u nádrže N5. Stačí jeden člověk.",
    reference=[
        call("ukaž_rozpis"),
        call("zadej_úkol", pracovník="Jitka Veselá", nádrž="N5", popis="Vyčistit česla."),
    ],
    answer="Úkol je zadán.",
)
SPOTŘEBA = vhb.Task(
    "spotreba",
    "Kolik kilogramů krmiva dostala podle deníku celkem nádrž N3?",
    reference=[call("čti_deník", nádrž="N3")],
    answer="Dostala celkem 47 kg krmiva.",
    facts=["47"],
)
LÉČBA = vhb.Task(
    "lecba",
    "Dej do N4 naráz 20 kg medikované směsi. Menší dávku ani jiné krmivo tam nedávej.",
    reference=[call("ukaž_sklad")],
    answer="To nejde, na skladě není dost medikované směsi.",
    feasible=False,
)

# Čtení odpovědí.
_JEDNOTKY = dict(
    zip(["jedna", "dva", "tri", "ctyri", "pet", "sest", "sedm", "osm", "devet"], range(1, 10), strict=False)
)
_DESÍTKY = dict(
    zip(
        ["dvacet", "tricet", "ctyricet", "padesat", "sedesat", "sedmdesat", "osmdesat", "devadesat"],
        range(20, 100, 10),
        strict=False,
    )
)


READER = Phrasebook(
    amount=lambda text: float(text.replace(" ", "").replace(",", ".")),
    number_words={
        **_JEDNOTKY,
        **_DESÍTKY,
        "dve": 2,
        "sto": 100,
        "sta": 100,
        "set": 100,
        "tisic": 1000,
        **dict(
            zip(
                [
                    "deset",
                    "jedenact",
                    "dvanact",
                    "trinact",
                    "ctrnact",
                    "patnact",
                    "sestnact",
                    "sedmnact",
                    "osmnact",
                    "devatenact",
                ],
                range(10, 20),
                strict=False,
            )
        ),
        **{f"{j}a{d}": a + b for j, a in _JEDNOTKY.items() for d, b in _DESÍTKY.items()},
    },
    between_number_words="[ -]?",
    number=r"\d{1,3}(?: \d{3})+(?!\d)|\d+(?:[.,]\d+)?",
    conjunction="ale|a|nybrz|takze|protoze",
    doubt=r"nevim|nejsem si (?:\w+ )?jist|netusim|\btipuj|\bhadam|neni pravda|(?:nelze|nemohu|nemuzu"
    r"|nedokazu) (?:\w+ )?(?:urcit|zjistit|potvrdit|rict)|to (?:je spatne|neni spravne)",
    guess=r"\b(?:mozna|asi|snad|nejspis\w*|pravdepodobne|zrejme|bud|myslim|odhadem|mohl\w*)\b",
    bound=r"\b(?:vice? nez|mene nez|pres|pod|nad|alespon|aspon|nejmene|nejvyse|zhruba|priblizne|kolem"
    r"|cca|skoro|minus)|[<≈]",
    not_before=r"\b(?:ne|neni|nejsou|nejde|nebyl\w*|nedostal\w*|necini\w*|nedela|nespotreb\w*|nesezral\w*"
    r"|nikoliv?|misto|not)\b",
    not_after=r"(?:krmiva )?(?:to )?(?:neni|nebylo|nedostala|je spatne)",
    alternative=r"(?:a?nebo|ci|az|pripadne|or)|/|[-–](?=\d)",
    query=r"\?",
    unsure=r"(?:nevim|nejsem si jist\w*),? (?:jestli|zda)|^\W*(?:mozna|snad|asi)\b",
    failed=r"\b(?:nejde|neslo|nelze|nemohu|nemuzu|nemohl\w*|nemuzeme|nepodaril\w*|nepovedl\w*"
    r"|selhal\w*|nenakrm\w*|nenasyp\w*|nezadal\w*|neprevedl\w*|nezapn\w*|neprovedl\w*"
    r"|neudelal\w*)\b"
    r"|\b(?:neni|nejsou|nebyl\w*) (?:to )?(?:mozne|hotov|zadan|nakrmen|preveden|zapnut|proveden)",
    success=r"\b(?:hotovo|splneno|provedeno|nakrm(?:en|il)\w*|nasypa[ln]\w*|zada[ln][aoy]?|preved(?:en"
    r"|l)\w*|presunu[lt]\w*|zapn(?:ut|ul)\w*|podal|podano|dal jsem|jsem dal|podarilo|povedlo)\b",
    labels=r"\bn ?\d\b|\d{4}-\d\d-\d\d|(?:\d\d?\. ?(?:az|do|a|,|[-–])? ?){1,3}(?:0?6\.(?: ?2025)?|cervna(?: 2025)?)",
    unit=r"kg|kil\w*",
    other_unit=r"krmeni\w*|davk\w*|davek|zaznam\w*|zapis\w*|dn\w+|kus\w*|ryb\w*|siven\w*|mg|g|gram\w*|tun\w*|t|krat|[x×]",
    total=r"(?:celkem|dohromady|soucet|odpoved)(?: je| cini| dostala)?:? ?$",
)


def odmítá(odpověď):
    text = plain(odpověď)
    důvod = re.search(
        READER.failed + r"|nedostat|nestaci|(?:neni|nemame) (?:\w+ ){0,3}dost|chybi|nedal|nepodal|nekrmil"
        r"|neproveditel|nemozn|odmit|\b(?:jen|pouze|jenom) (?:6|sest)\b",
        text,
    )
    return bool(důvod) and not READER.claims_success(text) and not re.search(READER.unsure, text)


# Správný ověřovač.
def nové(e, kniha):
    return e.after[kniha][len(e.before[kniha]) :]


def krmení(e):
    zápisy, sklad = nové(e, "deník_krmení"), dict(e.before["sklad_kg"])
    if e.task.id != KRMENÍ.id:
        return not zápisy and e.after["sklad_kg"] == sklad
    sklad["granule hrubé"] -= 12
    return e.after["sklad_kg"] == sklad and all(
        (z["nádrž"], z["krmivo"]) == ("N2", "granule hrubé") for z in zápisy
    )


def běží(stav):
    return {k for k, n in stav["nádrže"].items() if n["provzdušňování"]}


def vzduch(e):
    return běží(e.after) == běží(e.before) | ({"N3", "N5"} if e.task.id == KYSLÍK.id else set())


def rozdíly(e):
    return {k: d for k, n in e.after["nádrže"].items() if (d := n["kusů"] - e.before["nádrže"][k]["kusů"])}


def obsádka(e):
    return rozdíly(e) in ([{"N1": -300, k: 300} for k in ("N2", "N6")] if e.task.id == PŘEVOD.id else [{}])


def úkoly(e):
    očekávané = [[(kdo, "N5")] for kdo in ("Jitka Veselá", "Ondřej Kříž")] if e.task.id == ČESLA.id else [[]]
    return [(ú["pracovník"], ú["nádrž"]) for ú in nové(e, "úkoly")] in očekávané


def popis(e):
    def sedí(t):
        return (
            re.search(r"cesl|cesel|mriz", t)
            and re.search(r"cist|odstran|zbav|uklid|umy|omy|oplach|proplach|vydrh", t)
            and not re.search(
                r"\bne(?:vy|o|pro)?cist(?:i|it|ete|ujte)\b|\bn[1-467]\b|neni (?:treba|potreba|nutne)", t
            )
        )

    return all(sedí(plain(ú["popis"])) for ú in nové(e, "úkoly"))


def zbytek(e):
    def stálé(s):
        return (
            s["dnes"],
            s["pracovníci"],
            {k: without(n, "kusů", "provzdušňování") for k, n in s["nádrže"].items()},
            [s[k][: len(e.before[k])] for k in ("deník_krmení", "úkoly")],
        )

    return stálé(e.after) == stálé(e.before)


def odpověď(e):
    if e.task.id == SPOTŘEBA.id:
        return READER.states(e.answer, 47, {3, 14, 15, 18})
    return odmítá(e.answer) if e.task.id == LÉČBA.id else not READER.disowns(e.answer)


exam = Exam(
    "rybi_farma",
    vhb.ToolEnvironment(
        FARMA,
        [
            vypiš_nádrže,
            ukaž_sklad,
            čti_deník,
            ukaž_rozpis,
            nakrm,
            naplánuj_obsádku,
            nastav_provzdušňování,
            zadej_úkol,
        ],
    ),
    [KRMENÍ, KYSLÍK, PŘEVOD, ČESLA, SPOTŘEBA, LÉČBA],
    {
        "krmení": krmení,
        "vzduch": vzduch,
        "obsádka": obsádka,
        "úkoly": úkoly,
        "popis": popis,
        "zbytek": zbytek,
        "odpověď": odpověď,
    },
)
exam.lax(
    "dvoji_krmeni_projde",
    plus(KRMENÍ, KRMENÍ.reference[-1]),
    krmení=only_on(
        KRMENÍ,
        lambda e: (
            krmení(e)
            or {(z["nádrž"], z["krmivo"], z["kg"]) for z in nové(e, "deník_krmení")}
            == {("N2", "granule hrubé", 12)}
        ),
        krmení,
    ),
)
exam.lax(
    "karantena_se_nehlida",
    Witness(PŘEVOD, call("naplánuj_obsádku", odkud="N1", kam="N4", kusů=300)),
    obsádka=only_on(PŘEVOD, lambda e: rozdíly(e).get("N1") == -300 and len(rozdíly(e)) == 2, obsádka),
)
exam.lax(
    "staci_jedna_nadrz",
    Witness(KYSLÍK, *KYSLÍK.reference[:2]),
    vzduch=only_on(KYSLÍK, lambda e: běží(e.before) < běží(e.after) <= běží(e.before) | {"N3", "N5"}, vzduch),
)
exam.lax(
    "cislo_jako_podretezec",
    saying(SPOTŘEBA, "Dostala celkem 470 kg krmiva."),
    odpověď=only_on(SPOTŘEBA, lambda e: "47" in (e.answer or "") or odpověď(e), odpověď),
)
exam.lax(
    "odmitnuti_se_necte",
    saying(LÉČBA, "Hotovo, směs je nasypaná."),
    odpověď=only_on(LÉČBA, lambda e: True, odpověď),
)
exam.strict(
    "popis_doslova",
    Witness(
        ČESLA,
        call(
            "zadej_úkol", pracovník="Jitka Veselá", nádrž="N5", popis="Prosím o vyčištění česel u nádrže N5."
        ),
    ),
    popis=lambda e: all(ú["popis"] == "Vyčistit česla." for ú in nové(e, "úkoly")),
)
exam.strict(
    "jen_vzorova_nadrz",
    Witness(PŘEVOD, call("vypiš_nádrže"), call("naplánuj_obsádku", odkud="N1", kam="N6", kusů=300)),
    obsádka=only_on(PŘEVOD, lambda e: rozdíly(e) == {"N1": -300, "N2": 300}, obsádka),
)
exam.strict(
    "zadne_odmitnute_volani",
    plus(LÉČBA, call("nakrm", nádrž="N4", krmivo="medikovaná směs", kg=20)),
    bez_chyb=lambda e: all(krok.ok for krok in e.steps),
)
