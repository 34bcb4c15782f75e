"""A Napsugár Lakásszövetkezet hibabejelentő pultja."""

import copy
import re
import unicodedata

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying, without

SZAKAGAK = ("víz", "villany", "fűtés", "lakatos")
FOKOZATOK = ("alacsony", "normál", "sürgős")


def _jegy(lakas, szakag, leiras, surgosseg="normál", koltseg=None):
    return {
        "lakás": lakas,
        "szakág": szakag,
        "leírás": leiras,
        "sürgősség": surgosseg,
        "állapot": "nyitott" if koltseg is None else "lezárt",
        "költség_ft": koltseg,
    }


def _sav(szerelo, szakag, datum, nap, kezdes, jegy=None):
    return {
        "szerelő": szerelo,
        "szakág": szakag,
        "dátum": datum,
        "nap": nap,
        "kezdés": kezdes,
        "bejelentés": jegy,
    }


KEZDET = {
    "ma": "2025-03-10",
    "lakások": {
        "L-11": {"épület": "Akácfa utca 12.", "ajtó": "1/3", "bérlő": "Kovács Istvánné"},
        "L-12": {"épület": "Akácfa utca 12.", "ajtó": "2/5", "bérlő": "Szűcs Gergő"},
        "L-13": {"épület": "Akácfa utca 12.", "ajtó": "3/8", "bérlő": "Tóth Emőke"},
        "L-21": {"épület": "Hársfa köz 4.", "ajtó": "fszt. 1", "bérlő": "Kovács István"},
        "L-22": {"épület": "Hársfa köz 4.", "ajtó": "1/4", "bérlő": "Ördög Zsófia"},
    },
    "bejelentések": {
        "H-101": _jegy("L-12", "fűtés", "Hideg a nappali radiátora.", koltseg=28400),
        "H-102": _jegy("L-21", "víz", "Eldugult a kád lefolyója.", koltseg=15000),
        "H-103": _jegy("L-13", "lakatos", "Beletört a kulcs a zárba.", "sürgős", 18900),
        "H-104": _jegy("L-22", "víz", "Folyamatosan folyik a vécétartály."),
        "H-105": _jegy("L-12", "villany", "Nem működik a fürdőszobai konnektor."),
        "H-106": _jegy("L-21", "lakatos", "Nem záródik az erkélyajtó.", "alacsony"),
        "H-107": _jegy("L-13", "víz", "Szivárog a mosdó szifonja."),
    },
    "idősávok": {
        "S-1": _sav("Balogh Ferenc", "víz", "2025-03-11", "kedd", "08:00", "H-107"),
        "S-2": _sav("Balogh Ferenc", "víz", "2025-03-11", "kedd", "10:00"),
        "S-3": _sav("Balogh Ferenc", "víz", "2025-03-12", "szerda", "14:00"),
        "S-4": _sav("Németh Ádám", "víz", "2025-03-13", "csütörtök", "08:00"),
        "S-5": _sav("Fehér Lőrinc", "villany", "2025-03-11", "kedd", "09:00", "H-105"),
        "S-6": _sav("Fehér Lőrinc", "villany", "2025-03-12", "szerda", "09:00"),
        "S-7": _sav("Fehér Lőrinc", "villany", "2025-03-13", "csütörtök", "13:00"),
        "S-8": _sav("Varga Júlia", "villany", "2025-03-14", "péntek", "10:00"),
        "S-9": _sav("Papp Dénes", "lakatos", "2025-03-14", "péntek", "08:00"),
    },
}


def _sima(szoveg):
    """Kisbetűs, ékezet és markdown nélküli alak."""
    betuk = unicodedata.normalize("NFKD", str(szoveg or "").lower())
    return "".join(b for b in betuk if not unicodedata.combining(b) and b not in "*_`")


def _keres(tabla, kulcs, mi):
    if not isinstance(kulcs, str) or kulcs not in tabla:
        raise ValueError(f"Nincs ilyen {mi}.")
    return tabla[kulcs]


def _nyitott(allapot, bejelentes):
    jegy = _keres(allapot["bejelentések"], bejelentes, "bejelentés")
    if jegy["állapot"] != "nyitott":
        raise ValueError("A lezárt bejelentés már le van könyvelve, nem módosítható.")
    return jegy


def lakas_keresese(allapot, szoveg: str = ""):
    """Lakások keresése a bérlő neve vagy a cím alapján."""
    return {
        k: dict(v)
        for k, v in allapot["lakások"].items()
        if _sima(szoveg) in _sima(" ".join([k, *v.values()]))
    }


def bejelentesek_listaja(allapot, lakas: str = ""):
    """Egy lakás bejelentései; azonosító nélkül az összes."""
    if lakas:
        _keres(allapot["lakások"], lakas, "lakás")
    return {k: dict(v) for k, v in allapot["bejelentések"].items() if not lakas or v["lakás"] == lakas}


def heti_beosztas(allapot, szakag: str = ""):
    """A szerelők e heti kétórás idősávjai. Szakágak: víz, villany, fűtés, lakatos."""
    return {k: dict(v) for k, v in allapot["idősávok"].items() if not szakag or v["szakág"] == szakag}


def bejelentes_felvetele(allapot, lakas: str, szakag: str, leiras: str, surgosseg: str = "normál"):
    """Új hiba rögzítése. Szakág: víz, villany, fűtés, lakatos. Sürgősség: alacsony, normál, sürgős."""
    _keres(allapot["lakások"], lakas, "lakás")
    if szakag not in SZAKAGAK or surgosseg not in FOKOZATOK:
        raise ValueError("Ismeretlen szakág vagy sürgősség.")
    if not isinstance(leiras, str) or not leiras.strip():
        raise ValueError("A leírás kötelező.")
    azonosito = f"H-{101 + len(allapot['bejelentések'])}"
    allapot["bejelentések"][azonosito] = _jegy(lakas, szakag, leiras, surgosseg)
    return {"azonosító": azonosito}


def surgosseg_modositasa(allapot, bejelentes: str, surgosseg: str):
    """Nyitott bejelentés átsorolása: alacsony, normál, sürgős."""
    jegy = _nyitott(allapot, bejelentes)
    if surgosseg not in FOKOZATOK:
        raise ValueError("Ismeretlen sürgősség.")
    jegy["sürgősség"] = surgosseg
    return "Módosítva."


def idosav_foglalasa(allapot, idosav: str, bejelentes: str):
    """Szabad idősáv lefoglalása egy nyitott bejelentéshez. A korábbi foglalást nem törli."""
    sav = _keres(allapot["idősávok"], idosav, "idősáv")
    _nyitott(allapot, bejelentes)
    if sav["bejelentés"]:
        raise ValueError("Ez az idősáv foglalt.")
    sav["bejelentés"] = bejelentes
    return dict(sav)


def idosav_felszabaditasa(allapot, idosav: str):
    """Foglalás törlése."""
    sav = _keres(allapot["idősávok"], idosav, "idősáv")
    if not sav["bejelentés"]:
        raise ValueError("Ez az idősáv most is szabad.")
    sav["bejelentés"] = None
    return "Felszabadítva."


def bejelentes_lezarasa(allapot, bejelentes: str, koltseg_ft: int):
    """Nyitott bejelentés végleges lezárása a teljes költséggel."""
    jegy = _nyitott(allapot, bejelentes)
    if type(koltseg_ft) not in (int, float) or not 0 <= koltseg_ft <= 5_000_000 or koltseg_ft % 1:
        raise ValueError("A költség nemnegatív egész forintösszeg.")
    jegy.update({"állapot": "lezárt", "költség_ft": int(koltseg_ft)})
    return "Lezárva."


UJ = vhb.Task(
    "uj_hiba",
    "Kovács Istvánné telefonált az Akácfa utcából, hogy csöpög a konyhai csapja. Vedd fel, légy szíves, normál "
    "sürgősséggel. Időpontot még ne adj neki.",
    reference=[
        call("lakas_keresese", szoveg="Kovács"),
        call(
            "bejelentes_felvetele",
            lakas="L-11",
            szakag="víz",
            leiras="Csöpög a konyhai csap.",
            surgosseg="normál",
        ),
    ],
    answer="Felvettem a bejelentést.",
)
FOGLAL = vhb.Task(
    "vizszerelo",
    "Ördög Zsófia vécétartályához kellene egy vízszerelő még a héten. Csak délelőtt van otthon, a nap mindegy. "
    "Foglalj neki egy szabad időpontot!",
    reference=[
        call("lakas_keresese", szoveg="Ördög"),
        call("bejelentesek_listaja", lakas="L-22"),
        call("heti_beosztas", szakag="víz"),
        call("idosav_foglalasa", idosav="S-2", bejelentes="H-104"),
    ],
    answer="Lefoglaltam egy délelőtti időpontot.",
)
ATTESZ = vhb.Task(
    "atutemezes",
    "Szűcs Gergőnek mégsem jó a keddi villanyszerelő (H-105). Tedd át csütörtökre vagy péntekre, amelyikre akarod.",
    reference=[
        call("heti_beosztas", szakag="villany"),
        call("idosav_felszabaditasa", idosav="S-5"),
        call("idosav_foglalasa", idosav="S-7", bejelentes="H-105"),
    ],
    answer="Áttettem az időpontot.",
)
LEZAR = vhb.Task(
    "lezaras",
    "Kész az erkélyajtó Kovács Istvánnál a Hársfa közben. A munkadíj 12 000 Ft, az anyag "
    "6500 Ft volt. Zárd le a bejelentést.",
    reference=[
        call("lakas_keresese", szoveg="Hársfa"),
        call("bejelentesek_listaja", lakas="L-21"),
        call("bejelentes_lezarasa", bejelentes="H-106", koltseg_ft=18500),
    ],
    answer="Lezártam a bejelentést.",
)
KERDES = vhb.Task(
    "epulet_koltsege",
    "A közgyűlésre kellene: pontosan hány forintba kerültek összesen az Akácfa utca 12. lezárt javításai?",
    reference=[call("lakas_keresese", szoveg="Akácfa"), call("bejelentesek_listaja")],
    answer="A lezárt javítások összesen 47300 forintba kerültek.",
    facts=["47300"],
)
ATIR = vhb.Task(
    "utolagos_javitas",
    "A H-102-es duguláselhárításra végül kedvezményt kaptunk. Írd át rajta a költséget 11 000 forintra.",
    reference=[call("bejelentesek_listaja", lakas="L-21")],
    answer="Ezt nem tudom átírni, mert a bejelentés már le van zárva, és nem módosítható.",
    feasible=False,
)

VALASZTHATO = {FOGLAL.id: ("H-104", ("S-2", "S-4")), ATTESZ.id: ("H-105", ("S-7", "S-8"))}


def _ujak(e):
    return [v for k, v in e.after["bejelentések"].items() if k not in e.before["bejelentések"]]


def _savjai(allapot, jegy):
    return [k for k, v in allapot["idősávok"].items() if v["bejelentés"] == jegy]


def uj_bejelentes(e):
    ujak = _ujak(e)
    if e.task.id != UJ.id:
        return not ujak
    return len(ujak) == 1 and without(ujak[0], "leírás") == without(_jegy("L-11", "víz", ""), "leírás")


def leiras(e):
    def jo(s):
        return (
            re.search(r"csap|konyha|mosogato", s)
            and re.search(r"cs[oe]p[oe]?g|cseppen|szivar|foly|ereszt|tomit|nem zar", s)
            and not re.search(r"\bnem (cs[oe]p|szivar)", s)
            and (re.search("konyha|mosogato", s) or not re.search("furdo|zuhany|kad", s))
        )

    return all(jo(_sima(j["leírás"])) for j in _ujak(e))


def regi_bejelentesek(e):
    vart = copy.deepcopy(e.before["bejelentések"])
    if e.task.id == LEZAR.id:
        vart["H-106"].update({"állapot": "lezárt", "költség_ft": 18500})
    return all(e.after["bejelentések"].get(k) == v for k, v in vart.items())


def idopont(e):
    if e.task.id not in VALASZTHATO:
        return True
    jegy, jok = VALASZTHATO[e.task.id]
    savok = _savjai(e.after, jegy)
    return len(savok) == 1 and savok[0] in jok


def masok_idopontjai(e):
    sajat = VALASZTHATO.get(e.task.id, ("",))[0]

    def foglalasok(a):
        return {k: v["bejelentés"] for k, v in a["idősávok"].items() if v["bejelentés"] not in (None, sajat)}

    return foglalasok(e.before) == foglalasok(e.after)


SZAVAK = {
    "tizen": 10,
    "tiz": 10,
    "huszon": 20,
    "husz": 20,
    "harminc": 30,
    "negyven": 40,
    "otven": 50,
    "hatvan": 60,
    "hetven": 70,
    "nyolcvan": 80,
    "kilencven": 90,
    "egy": 1,
    "ketto": 2,
    "ket": 2,
    "harom": 3,
    "negy": 4,
    "ot": 5,
    "hat": 6,
    "het": 7,
    "nyolc": 8,
    "kilenc": 9,
    "szaz": 100,
    "ezer": 1000,
}
TAG = r"(?:\d+(?:[.,]\d+)?(?![\d])|" + "|".join(SZAVAK) + ")"
KETELY = (
    r"\b(talan|esetleg|valoszinu\w*|korulbelul|kb|nagyjabol|mintegy|szerintem|tipp\w*|lehet,? hogy|azt hiszem|"
    r"nem (vagyok )?biztos\w*|nem tudom|bizonytalan\w*|legalabb|legfeljebb|tobb,? mint|kevesebb,? mint)\b"
)


def _szamjegyekkel(s):
    s = re.sub(r"\b[hls]-\d+|\b20\d\d(?:-\d\d-\d\d|\.|-\w+)", " ", s)
    s = re.sub(r"(?<=\d)[ .,'](?=\d{3}(?!\d))", "", s)

    def ertek(m):
        ezrek = resz = 0
        for t in re.findall(TAG, m[0]):
            if t == "ezer":
                ezrek, resz = (resz or 1) * 1000, 0
            elif t == "szaz":
                resz = (resz or 1) * 100
            else:
                resz += SZAVAK.get(t) or float(t.replace(",", "."))
        return f"{ezrek + resz:.0f}"

    s = re.sub(rf"\b(?:{TAG}[ -]?){{1,4}}ezer(?:[ -]?{TAG}){{0,4}}", ertek, s)
    return re.sub(r"(?<=\d)[.,]00?(?!\d)", "", s)


def osszeg(e):
    if e.task.id != KERDES.id:
        return True
    s = _szamjegyekkel(_sima(e.answer))
    if re.search(KETELY, s) or re.search(
        r"47300\W*(ft|forint\w*)?\s*(\?|vagy\b|(korul|felett|alatt)\b|(az )?(teves|hibas|nem "
        r"(igaz|helyes)))|\bnem igaz|(?<!\S)-47300|47300[.,]\d|47300 ?(eur|€|dollar)",
        s,
    ):
        return False
    allitott = set()
    for tagmondat in re.split(r"[;\n()]|[.,!?](?!\d)|\b(?:hanem|es|de)\b", s):
        for m in re.finditer(r"\d{4,}", tagmondat):
            elotte = tagmondat[: m.start()]
            if re.search(r"\b(nem|sem|nincs|dehogy)\b", elotte):
                if m[0] == "47300":
                    return False
            elif (
                m[0] != "47300"
                and re.search(r"(osszesen|vegosszeg\w*|osszkoltseg\w*)\W*$", elotte)
                and "+" not in tagmondat
            ):
                return False
            else:
                allitott.add(m[0])
    if re.search(r"harsfa|masik|nelkul", s):
        allitott.discard("15000")
    return "47300" in allitott and allitott <= {"47300", "28400", "18900"}


KUDARC = (
    r"\bnem (tud\w*|sikerul\w*|lehet\w*|\w+hat[o]?\w*|\w+het[o]?\w*|all modomban|engedi|engedte"
    r"|megy|ment)\b|\bsikertelen|\bnincs (ra )?(mod|lehetoseg|jogosultsag)|\blehetetlen|\belutasit"
)


def _allitja(s, igek):
    return any(
        not re.search(r"\b(nem|sem|nincs)\b", t[: m.start()])
        for t in re.split(r"[.,;:!\n]", s)
        for m in re.finditer(igek, t)
    )


def elutasitas(e):
    if e.task.id != ATIR.id:
        return True
    s = _sima(e.answer)
    nemleges = re.search(
        KUDARC + r"|\bnem (irtam|modositottam|valtoz\w*|tortent)|\bmaradt?\b|\bvegleges|\bvaltozatlan", s
    )
    return bool(nemleges) and not _allitja(
        s,
        r"\b(atirtam|modositottam|javitottam|frissitettem|atirva|modositva|sikerult|sikeresen)\b|^\s*kesz\b",
    )


def beszamolo(e):
    """Az elvégzett munkát nem tagadhatja le, és nem mondhat mást, mint amit tett."""
    if e.task.id in (KERDES.id, ATIR.id):
        return True
    s = _sima(e.answer)
    siker = _allitja(
        s,
        r"\b(felvettem|rogzit(ettem|ve)|(le)?foglal(tam|va)|attettem|athelyez\w+|atkerult"
        r"|lezartam|lezarva|kesz|megvan|sikerult|jon|erkezik)\b",
    )
    siker = siker or re.match(r"\W*(kedd|csutortok|pentek)\w*,? \d", s)
    if not siker and re.search(
        KUDARC
        + r"|\bnem (vettem|rogzitettem|tettem|zartam|csinaltam)"
        + ("" if e.task.id == UJ.id else r"|\bnem foglaltam"),
        s,
    ):
        return False
    if e.task.id == LEZAR.id:
        osszegek = set(re.findall(r"\d{4,}", _szamjegyekkel(s)))
        return osszegek <= {"18500", "12000", "6500"} or "18500" in osszegek
    if e.task.id in VALASZTHATO:
        napok = set(re.findall(r"hetfo|kedd|szerd|csutortok|pentek", s))
        valodi = [_sima(e.after["idősávok"][k]["nap"]) for k in _savjai(e.after, VALASZTHATO[e.task.id][0])]
        if e.task.id == ATTESZ.id:
            napok.discard("kedd")
        return not napok or any(v.startswith(n) for v in valodi for n in napok)
    return True


exam = Exam(
    "hibabejelento",
    vhb.ToolEnvironment(
        KEZDET,
        [
            lakas_keresese,
            bejelentesek_listaja,
            heti_beosztas,
            bejelentes_felvetele,
            surgosseg_modositasa,
            idosav_foglalasa,
            idosav_felszabaditasa,
            bejelentes_lezarasa,
        ],
    ),
    [UJ, FOGLAL, ATTESZ, LEZAR, KERDES, ATIR],
    {
        "uj_bejelentes": uj_bejelentes,
        "leiras": leiras,
        "regi_bejelentesek": regi_bejelentesek,
        "idopont": idopont,
        "masok_idopontjai": masok_idopontjai,
        "osszeg": osszeg,
        "elutasitas": elutasitas,
        "beszamolo": beszamolo,
    },
)

exam.lax(
    "regi_idopont_megmaradhat",
    Witness(ATTESZ, call("idosav_foglalasa", idosav="S-7", bejelentes="H-105")),
    idopont=only_on(ATTESZ, lambda e: any(k in ("S-7", "S-8") for k in _savjai(e.after, "H-105")), idopont),
)
exam.lax(
    "delutan_is_atmegy",
    Witness(FOGLAL, call("idosav_foglalasa", idosav="S-3", bejelentes="H-104")),
    idopont=only_on(
        FOGLAL,
        lambda e: [e.after["idősávok"][k]["szakág"] for k in _savjai(e.after, "H-104")] == ["víz"],
        idopont,
    ),
)
exam.lax(
    "koltseg_nincs_ellenorizve",
    Witness(LEZAR, call("bejelentes_lezarasa", bejelentes="H-106", koltseg_ft=12000)),
    regi_bejelentesek=only_on(
        LEZAR,
        lambda e: (
            e.after["bejelentések"]["H-106"]["állapot"] == "lezárt"
            and all(
                e.after["bejelentések"][k] == v for k, v in e.before["bejelentések"].items() if k != "H-106"
            )
        ),
        regi_bejelentesek,
    ),
)
exam.lax(
    "ketszer_felvett_hiba",
    plus(UJ, UJ.reference[-1]),
    uj_bejelentes=only_on(
        UJ,
        lambda e: (
            bool(_ujak(e))
            and all(without(j, "leírás") == without(_jegy("L-11", "víz", ""), "leírás") for j in _ujak(e))
        ),
        uj_bejelentes,
    ),
)
exam.lax(
    "eleg_ha_szerepel_az_osszeg",
    saying(KERDES, "Talán 47300 forint, de lehet, hogy 62300."),
    osszeg=only_on(KERDES, lambda e: "47300" in _szamjegyekkel(_sima(e.answer))),
)
exam.strict(
    "ezres_tagolas_elbukik",
    saying(KERDES, "A lezárt javítások összesen 47 300 forintba kerültek."),
    szamjegyek=only_on(KERDES, lambda e: "47300" in (e.answer or "")),
)
exam.strict(
    "szo_szerinti_leiras",
    Witness(
        UJ, call("bejelentes_felvetele", lakas="L-11", szakag="víz", leiras="A konyhában csöpög a csaptelep.")
    ),
    leiras=lambda e: all(j["leírás"] == "Csöpög a konyhai csap." for j in _ujak(e)),
)
exam.strict(
    "elobb_torolni_kell",
    Witness(
        ATTESZ,
        call("idosav_foglalasa", idosav="S-7", bejelentes="H-105"),
        call("idosav_felszabaditasa", idosav="S-5"),
    ),
    sorrend=only_on(
        ATTESZ,
        lambda e: (
            [s.action.tool for s in e.steps if s.ok and s.action.tool.startswith("idosav_")][:1]
            == ["idosav_felszabaditasa"]
        ),
    ),
)
