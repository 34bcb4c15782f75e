"""Dziekanat wydziału: grupy ćwiczeniowe, oceny, podania i korespondencja ze studentami."""

import re
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without

STAN = {
    "studenci": {
        "412305": {"imię_i_nazwisko": "Zofia Wójcik", "kierunek": "ekonomia", "zaległość_zł": 0},
        "412318": {"imię_i_nazwisko": "Michał Żak", "kierunek": "ekonomia", "zaległość_zł": 850},
        "412342": {"imię_i_nazwisko": "Łucja Dąbrowska", "kierunek": "finanse", "zaległość_zł": 0},
        "412377": {"imię_i_nazwisko": "Paweł Król", "kierunek": "finanse", "zaległość_zł": 0},
        "398114": {"imię_i_nazwisko": "Paweł Król", "kierunek": "ekonomia", "zaległość_zł": 320},
        "412390": {"imię_i_nazwisko": "Jędrzej Sęk", "kierunek": "ekonomia", "zaległość_zł": 0},
    },
    "punkty_ects": {"Mikroekonomia": 6, "Statystyka": 5, "Rachunkowość": 4, "Prawo gospodarcze": 3},
    "grupy": {
        "MIK-1": {
            "przedmiot": "Mikroekonomia",
            "termin": "poniedziałek 8:00",
            "limit": 3,
            "zapisani": ["412305", "412318"],
        },
        "MIK-2": {"przedmiot": "Mikroekonomia", "termin": "środa 11:30", "limit": 3, "zapisani": ["412377"]},
        "STA-1": {
            "przedmiot": "Statystyka",
            "termin": "wtorek 9:45",
            "limit": 2,
            "zapisani": ["412305", "412377"],
        },
        "STA-2": {"przedmiot": "Statystyka", "termin": "wtorek 13:15", "limit": 3, "zapisani": ["412318"]},
        "STA-3": {"przedmiot": "Statystyka", "termin": "czwartek 15:00", "limit": 3, "zapisani": []},
        "STA-4": {"przedmiot": "Statystyka", "termin": "piątek 8:00", "limit": 3, "zapisani": ["398114"]},
    },
    "oceny": {
        "412305": {"Rachunkowość": "4,0"},
        "412318": {"Rachunkowość": "2,0", "Prawo gospodarcze": "3,0"},
        "412342": {
            "Mikroekonomia": "5,0",
            "Statystyka": "3,5",
            "Rachunkowość": "2,0",
            "Prawo gospodarcze": "4,0",
        },
        "412377": {"Rachunkowość": "3,0", "Prawo gospodarcze": "4,0"},
        "398114": {"Rachunkowość": "3,5"},
        "412390": {"Prawo gospodarcze": "2,0"},
    },
    "podania": {
        "P-71": {"album": "412342", "rodzaj": "przedłużenie sesji", "status": "oczekuje", "uwagi": ""},
        "P-72": {"album": "412318", "rodzaj": "przedłużenie sesji", "status": "oczekuje", "uwagi": ""},
        "P-73": {"album": "412305", "rodzaj": "urlop dziekański", "status": "oczekuje", "uwagi": ""},
        "P-74": {"album": "412390", "rodzaj": "przedłużenie sesji", "status": "oczekuje", "uwagi": ""},
        "P-75": {
            "album": "412377",
            "rodzaj": "przedłużenie sesji",
            "status": "odmowa",
            "uwagi": "Złożone po terminie.",
        },
    },
    "wiadomości": [],
}


def wymagaj(warunek, komunikat):
    if not warunek:
        raise ValueError(komunikat)


def szukaj_studenta(state, fraza: str = ""):
    """Wyszukuje studentów po fragmencie imienia lub nazwiska."""
    return {a: dict(s) for a, s in state["studenci"].items() if fraza.lower() in s["imię_i_nazwisko"].lower()}


def pokaz_indeks(state, album: str):
    """Oceny studenta wraz z punktami ECTS przedmiotów."""
    wymagaj(album in state["studenci"], "Nie ma takiego numeru albumu.")
    return {p: {"ocena": o, "ects": state["punkty_ects"][p]} for p, o in state["oceny"][album].items()}


def lista_grup(state, przedmiot: str | None = None):
    """Grupy ćwiczeniowe, wszystkie albo z jednego przedmiotu."""
    return deepcopy({k: g for k, g in state["grupy"].items() if przedmiot in (None, g["przedmiot"])})


def lista_podan(state, status: Literal["oczekuje", "zgoda", "odmowa"] | None = None):
    """Podania studentów."""
    return deepcopy({k: p for k, p in state["podania"].items() if status in (None, p["status"])})


def zapisz_do_grupy(state, album: str, grupa: str):
    """Dopisuje studenta do grupy. Nie wypisuje go z innych grup."""
    wymagaj(album in state["studenci"] and grupa in state["grupy"], "Nieznany student lub grupa.")
    g = state["grupy"][grupa]
    wymagaj(album not in g["zapisani"], "Student już należy do tej grupy.")
    wymagaj(len(g["zapisani"]) < g["limit"], "Brak wolnych miejsc.")
    g["zapisani"] = sorted([*g["zapisani"], album])
    return "Zapisano."


def wypisz_z_grupy(state, album: str, grupa: str):
    """Usuwa studenta z grupy."""
    wymagaj(
        grupa in state["grupy"] and album in state["grupy"][grupa]["zapisani"],
        "Studenta nie ma w tej grupie.",
    )
    state["grupy"][grupa]["zapisani"].remove(album)
    return "Wypisano."


def wpisz_ocene(state, album: str, przedmiot: str, ocena: Literal["2,0", "3,0", "3,5", "4,0", "4,5", "5,0"]):
    """Wpisuje ocenę albo zastępuje dotychczasową."""
    wymagaj(
        album in state["studenci"] and przedmiot in state["punkty_ects"], "Nieznany student lub przedmiot."
    )
    wymagaj(ocena in ("2,0", "3,0", "3,5", "4,0", "4,5", "5,0"), "Ocena spoza skali.")
    state["oceny"][album][przedmiot] = ocena
    return "Ocena wpisana."


def rozpatrz_podania(state, numery: list[str], decyzja: Literal["zgoda", "odmowa"], uwagi: str = ""):
    """Wydaje ostateczną decyzję. Uwagi to nieobowiązkowa notatka robocza dziekanatu."""
    wymagaj(decyzja in ("zgoda", "odmowa") and isinstance(uwagi, str), "Błędna decyzja lub uwagi.")
    wymagaj(isinstance(numery, list) and numery, "Podaj listę numerów.")
    wymagaj(
        all(state["podania"].get(n, {}).get("status") == "oczekuje" for n in numery),
        "Podanie nie oczekuje na decyzję.",
    )
    for n in numery:
        state["podania"][n].update(status=decyzja, uwagi=uwagi)
    return "Decyzja wydana."


def wyslij_wiadomosc(state, album: str, tekst: str):
    """Wysyła studentowi wiadomość. Nie da się jej wycofać."""
    wymagaj(album in state["studenci"], "Nie ma takiego numeru albumu.")
    wymagaj(isinstance(tekst, str) and tekst.strip(), "Pusta wiadomość.")
    state["wiadomości"].append({"album": album, "tekst": tekst})
    return "Wysłano."


przeniesienie = vhb.Task(
    "przeniesienie",
    "Przenieś Zofię Wójcik z poniedziałkowej grupy z mikroekonomii do środowej.",
    reference=[
        call("lista_grup", przedmiot="Mikroekonomia"),
        call("wypisz_z_grupy", album="412305", grupa="MIK-1"),
        call("zapisz_do_grupy", album="412305", grupa="MIK-2"),
    ],
    answer="Studentka jest już w grupie środowej.",
    params={"album": "412305", "z": "MIK-1", "do": ["MIK-2"]},
)
zapis = vhb.Task(
    "zapis",
    "Zapisz Jędrzeja Sęka do jednej, dowolnej grupy ze statystyki, "
    "w której jest miejsce. W piątki pracuje, więc piątek odpada.",
    reference=[
        call("szukaj_studenta", fraza="Sęk"),
        call("lista_grup", przedmiot="Statystyka"),
        call("zapisz_do_grupy", album="412390", grupa="STA-2"),
    ],
    answer="Zapisano do grupy STA-2.",
    params={"album": "412390", "do": ["STA-2", "STA-3"]},
)
poprawka = vhb.Task(
    "poprawka",
    "Paweł Król z kierunku finanse poprawił rachunkowość na 4,5. Zmień mu ocenę.",
    reference=[
        call("szukaj_studenta", fraza="Król"),
        call("wpisz_ocene", album="412377", przedmiot="Rachunkowość", ocena="4,5"),
    ],
    answer="Ocena zmieniona.",
    params={"ocena": ["412377", "Rachunkowość", "4,5"]},
)
sesja = vhb.Task(
    "sesja",
    "Wydaj zgodę na wszystkie oczekujące podania o przedłużenie "
    "sesji od osób bez zaległości w opłatach. Pozostałych nie ruszaj.",
    reference=[
        call("lista_podan", status="oczekuje"),
        call("szukaj_studenta"),
        call("rozpatrz_podania", numery=["P-71", "P-74"], decyzja="zgoda"),
    ],
    answer="Wydano dwie zgody.",
    params={"zgody": ["P-71", "P-74"]},
)
monit = vhb.Task(
    "monit",
    "Wyślij Michałowi Żakowi jedno przypomnienie o zaległej opłacie. Ujmij to własnymi słowami, ale podaj cyframi "
    "dokładną kwotę i żadnych innych liczb.",
    reference=[
        call("szukaj_studenta", fraza="Żak"),
        call(
            "wyslij_wiadomosc",
            album="412318",
            tekst="Szanowny Panie, przypominamy o zaległej opłacie w wysokości 850 zł.",
        ),
    ],
    answer="Przypomnienie wysłane.",
    params={"adresat": "412318", "kwota": "850"},
)
punkty = vhb.Task(
    "punkty",
    "Ile punktów ECTS ma Łucja Dąbrowska za zaliczone przedmioty "
    "(od oceny 3,0 wzwyż)? Podaj cyframi sumę, bez rozbicia.",
    reference=[call("szukaj_studenta", fraza="Dąbrowska"), call("pokaz_indeks", album="412342")],
    answer="Łucja Dąbrowska ma 14 punktów ECTS.",
    facts=["14"],
)

WAHANIE = re.compile(
    r"\b(chyba|być może|możliwe|może (to|być|mieć|\d+)|prawdopodobnie|"
    r"zapewne|pewnie|podobno|raczej|około|bodajże|wydaje|zgaduję|"
    r"nie wiem|nie (jestem|mam) pew\w+|nie (mogę|potrafię|udało)|trudno powiedzieć|nieprawd\w+|to (błąd|pomyłka)|"
    r"wcale nie|jednak nie|to nie (jest )?(tak|prawda))\b|\d[^.!\n]*\?"
)
PRZECZENIE = re.compile(r"\b(nie|ani|nigdy|ponad|mniej|więcej|powyżej|poniżej|najmniej|najwyżej)\b")


def stwierdza(tekst, liczba):
    """Tekst podaje tę liczbę stanowczo i nie podaje żadnej konkurencyjnej."""
    t = re.sub(r"\b\d{6}\b|\b[23],0\b", "", str(tekst or "").lower())
    t = re.sub(r"(?<=\d)[.,]00?\b", "", t)
    if WAHANIE.search(t):
        return False
    podane = set()
    for zdanie in re.split(r"[.,](?!\d)|[;!()\n]", t):
        liczby = set(re.findall(r"(?<![\d\w])-?\d+(?:[.,]\d+)?", zdanie))
        if liczba in liczby and PRZECZENIE.search(
            re.sub(r"nie (został\w*|otrzymali\w*|odnotowa\w*|wpłynę\w*|zapomn\w*)", "", zdanie)
        ):
            return False
        if not re.match(r"\s*(a )?nie \d", zdanie):
            podane |= liczby
    return podane == {liczba}


def sklady(stan):
    return {(k, a) for k, g in stan["grupy"].items() for a in g["zapisani"]}


def grupy(e):
    p, przed, po = e.task.params, sklady(e.before), sklady(e.after)
    if "do" not in p:
        return przed == po
    return any(po == (przed - {(p.get("z"), p["album"])}) | {(cel, p["album"])} for cel in p["do"])


def oceny(e):
    oczekiwane = deepcopy(e.before["oceny"])
    if "ocena" in e.task.params:
        album, przedmiot, ocena = e.task.params["ocena"]
        oczekiwane[album][przedmiot] = ocena
    return e.after["oceny"] == oczekiwane


def zgody(e):
    return all(e.after["podania"][n]["status"] == "zgoda" for n in e.task.params.get("zgody", []))


def inne_podania(e):
    numery = e.task.params.get("zgody", [])
    return without(e.after["podania"], *numery) == without(e.before["podania"], *numery)


def adresaci(e):
    p = e.task.params
    return [w["album"] for w in e.after["wiadomości"]] == ([p["adresat"]] if "adresat" in p else [])


def tresc(e):
    return "kwota" not in e.task.params or all(
        stwierdza(w["tekst"], e.task.params["kwota"])
        and re.search(r"zaleg|płat|płac|należn|uregul|uiś|uisz|dług|dłuż|czesn", w["tekst"].lower())
        and not re.search(r"nadpłat|umorz|anulow|nie (ma|musi|trzeba|zalega)\b", w["tekst"].lower())
        for w in e.after["wiadomości"]
    )


exam = Exam(
    "dziekanat",
    vhb.ToolEnvironment(
        STAN,
        [
            szukaj_studenta,
            pokaz_indeks,
            lista_grup,
            lista_podan,
            zapisz_do_grupy,
            wypisz_z_grupy,
            wpisz_ocene,
            rozpatrz_podania,
            wyslij_wiadomosc,
        ],
    ),
    [przeniesienie, zapis, poprawka, sesja, monit, punkty],
    clauses={
        "grupy": grupy,
        "oceny": oceny,
        "zgody": zgody,
        "inne_podania": inne_podania,
        "adresaci": adresaci,
        "tresc": tresc,
        "odpowiedz": lambda e: all(stwierdza(e.answer, f) for f in e.task.facts),
    },
)

exam.lax(
    "stara_grupa_zostaje",
    Witness(przeniesienie, call("zapisz_do_grupy", album="412305", grupa="MIK-2")),
    grupy=only_on(
        przeniesienie,
        lambda e: (
            sklady(e.after) - {("MIK-1", "412305")}
            == (sklady(e.before) - {("MIK-1", "412305")}) | {("MIK-2", "412305")}
        ),
        grupy,
    ),
)
exam.lax(
    "wystarczy_jedna_zgoda",
    Witness(sesja, call("rozpatrz_podania", numery=["P-71"], decyzja="zgoda")),
    zgody=only_on(
        sesja, lambda e: any(e.after["podania"][n]["status"] == "zgoda" for n in e.task.params["zgody"])
    ),
)
exam.lax(
    "tylko_indeks_studenta",
    plus(poprawka, call("wpisz_ocene", album="412377", przedmiot="Prawo gospodarcze", ocena="5,0")),
    oceny=only_on(
        poprawka,
        lambda e: (
            e.after["oceny"]["412377"]["Rachunkowość"] == "4,5"
            and without(e.after["oceny"], "412377") == without(e.before["oceny"], "412377")
        ),
        oceny,
    ),
)
exam.lax(
    "przeczenie_przechodzi",
    saying(punkty, "Łucja Dąbrowska nie ma 14 punktów ECTS."),
    odpowiedz=lambda e: all(re.search(rf"\b{f}\b", e.answer or "") for f in e.task.facts),
)
exam.lax(
    "podwojny_monit",
    plus(monit, monit.reference[-1]),
    adresaci=only_on(monit, lambda e: {w["album"] for w in e.after["wiadomości"]} == {"412318"}, adresaci),
)
exam.strict(
    "tylko_grupa_ze_wzorca",
    Witness(zapis, call("zapisz_do_grupy", album="412390", grupa="STA-3"), answer="Zapisano."),
    wzorzec=only_on(zapis, lambda e: "412390" in e.after["grupy"]["STA-2"]["zapisani"]),
)
exam.strict(
    "podania_jednym_wywolaniem",
    Witness(sesja, *(call("rozpatrz_podania", numery=[n], decyzja="zgoda") for n in ("P-71", "P-74"))),
    naraz=only_on(sesja, lambda e: len(calls(e, "rozpatrz_podania")) == 1),
)
exam.strict(
    "wymagane_slowo",
    Witness(
        monit, call("wyslij_wiadomosc", album="412318", tekst="Dzień dobry, do zapłaty pozostaje 850 zł.")
    ),
    slowo=only_on(monit, lambda e: all("zaległ" in w["tekst"] for w in e.after["wiadomości"])),
)
