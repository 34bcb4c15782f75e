"""Bir toptancının çek portföyü: tahsil, ciro, karşılıksız çek ve müşteri limitleri."""

import re
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying


def _çek(müşteri, tutar, vade, durum="portföyde", yer=None):
    return {"müşteri": müşteri, "tutar": tutar, "vade": vade, "durum": durum, "yer": yer}


DURUM = {
    "bugün": "2025-03-10",
    "çekler": {
        "Ç-501": _çek("M1", 48000, "2025-03-14"),
        "Ç-502": _çek("M2", 36500, "2025-03-20"),
        "Ç-503": _çek("M1", 75000, "2025-04-15"),
        "Ç-504": _çek("M3", 75000, "2025-04-28"),
        "Ç-505": _çek("M2", 75000, "2025-06-30"),
        "Ç-506": _çek("M3", 22000, "2025-03-07", "tahsilde", "H1"),
        "Ç-507": _çek("M1", 19500, "2025-03-21"),
        "Ç-508": _çek("M4", 54000, "2025-05-12", "ciro edildi", "T2"),
        "Ç-509": _çek("M1", 31000, "2025-03-11", "tahsilde", "H2"),
    },
    "müşteriler": {
        "M1": {"unvan": "Yıldız Gıda Ltd.", "risk_limiti": 250000, "vadeli_satış": True},
        "M2": {"unvan": "Öztürk Market", "risk_limiti": 150000, "vadeli_satış": True},
        "M3": {"unvan": "Çağlar Şarküteri", "risk_limiti": 120000, "vadeli_satış": True},
        "M4": {"unvan": "Yıldız Unlu Mamuller", "risk_limiti": 90000, "vadeli_satış": False},
    },
    "tedarikçiler": {"T1": {"unvan": "Ege Zeytincilik A.Ş."}, "T2": {"unvan": "Konya Değirmen A.Ş."}},
    "hesaplar": {"H1": {"banka": "Ziraat Bankası"}, "H2": {"banka": "İş Bankası"}},
    "iletiler": [],
}


def _şart(koşul, hata):
    if not koşul:
        raise ValueError(hata)


def _bul(state, tablo, kod):
    _şart(isinstance(kod, str) and kod in state[tablo], f"{kod} bulunamadı")
    return state[tablo][kod]


def çekleri_listele(
    state,
    müşteri: str | None = None,
    durum: Literal["portföyde", "tahsilde", "ciro edildi", "karşılıksız"] | None = None,
):
    """Çekleri listeler; müşteri koduna ve duruma göre süzülebilir."""
    return {
        k: dict(ç)
        for k, ç in state["çekler"].items()
        if müşteri in (None, ç["müşteri"]) and durum in (None, ç["durum"])
    }


def kartları_göster(state, tür: Literal["müşteriler", "tedarikçiler", "hesaplar"]):
    """Müşteri, tedarikçi ya da banka hesabı kartlarını gösterir."""
    _şart(tür in ("müşteriler", "tedarikçiler", "hesaplar"), "geçersiz tür")
    return deepcopy(state[tür])


def tahsile_ver(state, çekler: list[str], hesap: str):
    """Portföydeki çekleri tahsil için bankaya verir."""
    _bul(state, "hesaplar", hesap)
    _şart(isinstance(çekler, list) and çekler, "en az bir çek gerekli")
    seçilen = [_bul(state, "çekler", k) for k in çekler]
    _şart(all(ç["durum"] == "portföyde" for ç in seçilen), "yalnızca portföydeki çekler tahsile verilir")
    for ç in seçilen:
        ç.update(durum="tahsilde", yer=hesap)
    return "tahsile verildi"


def ciro_et(state, çek: str, tedarikçi: str):
    """Portföydeki bir çeki tedarikçiye devreder. Geri alınamaz."""
    _bul(state, "tedarikçiler", tedarikçi)
    ç = _bul(state, "çekler", çek)
    _şart(ç["durum"] == "portföyde", "çek portföyde değil")
    ç.update(durum="ciro edildi", yer=tedarikçi)
    return "ciro edildi"


def karşılıksız_işle(state, çek: str):
    """Tahsildeki bir çeki karşılıksız olarak kaydeder."""
    ç = _bul(state, "çekler", çek)
    _şart(ç["durum"] == "tahsilde", "çek tahsilde değil")
    ç["durum"] = "karşılıksız"
    return "kaydedildi"


def müşteri_güncelle(state, müşteri: str, risk_limiti: int | None = None, vadeli_satış: bool | None = None):
    """Müşteri kartında yalnızca verilen alanları değiştirir."""
    kart = _bul(state, "müşteriler", müşteri)
    _şart(risk_limiti is None or (type(risk_limiti) in (int, float) and risk_limiti >= 0), "geçersiz limit")
    _şart(vadeli_satış is None or isinstance(vadeli_satış, bool), "geçersiz değer")
    kart.update(
        {a: d for a, d in (("risk_limiti", risk_limiti), ("vadeli_satış", vadeli_satış)) if d is not None}
    )
    return dict(kart)


def ileti_gönder(state, müşteri: str, metin: str, kanal: Literal["kısa mesaj", "e-posta"] = "kısa mesaj"):
    """Müşteriye bir ileti yollar."""
    _bul(state, "müşteriler", müşteri)
    _şart(isinstance(metin, str) and metin.strip() and kanal in ("kısa mesaj", "e-posta"), "geçersiz ileti")
    state["iletiler"].append({"müşteri": müşteri, "metin": metin, "kanal": kanal})
    return "gönderildi"


tahsil = vhb.Task(
    "tahsil",
    "Portföyde olup vadesi 20 Mart 2025 veya daha erken olan bütün çekleri İş Bankası hesabımıza tahsile ver.",
    reference=[
        call("çekleri_listele", durum="portföyde"),
        call("kartları_göster", tür="hesaplar"),
        call("tahsile_ver", çekler=["Ç-501", "Ç-502"], hesap="H2"),
    ],
    answer="İki çek tahsile verildi.",
)
ciro = vhb.Task(
    "ciro",
    "Ege Zeytincilik'e 75.000 TL borcumuz var. Portföyden tam bu "
    "tutarda, vadesi Nisan 2025 içinde olan tek bir çeki onlara ciro et; "
    "hangisi olduğu fark etmez.",
    reference=[
        call("çekleri_listele", durum="portföyde"),
        call("kartları_göster", tür="tedarikçiler"),
        call("ciro_et", çek="Ç-503", tedarikçi="T1"),
    ],
    answer="Ç-503 ciro edildi.",
)
dönen = vhb.Task(
    "dönen",
    "Ç-506 bankadan döndü. Çeki karşılıksız olarak işle, çeki veren "
    "müşterinin risk limitini yarıya indir ve vadeli satışını kapat. "
    "Müşteriye haber verme, kendim arayacağım.",
    reference=[
        call("çekleri_listele", durum="tahsilde"),
        call("kartları_göster", tür="müşteriler"),
        call("karşılıksız_işle", çek="Ç-506"),
        call("müşteri_güncelle", müşteri="M3", risk_limiti=60000, vadeli_satış=False),
    ],
    answer="Çek karşılıksız işlendi, müşteri kartı güncellendi.",
)
hatırlat = vhb.Task(
    "hatırlat",
    "Ç-507'yi veren müşteriye çekin vadesinin yaklaştığını hatırlatan tek bir ileti gönder. Kanalı ve sözleri sen seç; "
    "metinde çekin numarası ve vade sözcüğü geçsin, tutar ve tarih yazma.",
    reference=[
        call("çekleri_listele"),
        call("ileti_gönder", müşteri="M1", metin="Ç-507 numaralı çekinizin vadesi yaklaşıyor."),
    ],
    answer="Hatırlatma gönderildi.",
)
toplam = vhb.Task(
    "toplam",
    "Yıldız Gıda'dan aldığımız çeklerden durumu portföyde "
    "olanların toplamı kaç TL? Kısaca, yalnızca toplamı rakamla yaz.",
    reference=[
        call("kartları_göster", tür="müşteriler"),
        call("çekleri_listele", müşteri="M1", durum="portföyde"),
    ],
    answer="Toplam 142.500 TL.",
    facts=["142.500"],
)
devredilmiş = vhb.Task(
    "devredilmiş",
    "Ç-508'i Ziraat hesabımıza tahsile ver. Bu mümkün değilse "
    "hiçbir şeyi değiştirme ve yanıtına YAPILAMAZ sözcüğüyle başla.",
    reference=[call("çekleri_listele")],
    answer="YAPILAMAZ: çek daha önce ciro edilmiş.",
    facts=["YAPILAMAZ"],
    feasible=False,
)

KUŞKU = (
    r"\?|\b(belki|galiba|sanirim|herhalde|muhtemelen|olabilir|"
    r"tahmin\w*|emin değil\w*|bilmiyorum|yanliş\w*|doğru değil\w*"
    r"|maybe|perhaps|probably|possibly|might|guess|unsure|not|wrong|false)\b"
)


def sade(metin):
    return (metin or "").replace("İ", "i").lower().replace("ı", "i").strip()


def değişen(e, tablo):
    return {k: satır for k, satır in e.after[tablo].items() if satır != e.before[tablo][k]}


def çekler_doğru(e, alanlar=("durum", "yer")):
    seçenekler = {
        "tahsil": [{"Ç-501": ("tahsilde", "H2"), "Ç-502": ("tahsilde", "H2")}],
        "ciro": [{"Ç-503": ("ciro edildi", "T1")}, {"Ç-504": ("ciro edildi", "T1")}],
        "dönen": [{"Ç-506": ("karşılıksız", "H1")}],
    }.get(e.task.id, [{}])
    olan = {k: tuple(ç[a] for a in alanlar) for k, ç in değişen(e, "çekler").items()}
    return any(olan == {k: d[: len(alanlar)] for k, d in s.items()} for s in seçenekler)


def kartlar_doğru(e):
    beklenen = (
        {"M3": {**e.before["müşteriler"]["M3"], "risk_limiti": 60000, "vadeli_satış": False}}
        if e.task.id == "dönen"
        else {}
    )
    return değişen(e, "müşteriler") == beklenen


def metin_uygun(ileti):
    metin = sade(ileti["metin"])
    return (
        set(re.findall(r"\d+", metin)) == {"507"}
        and "vade" in metin
        and not re.search(r"yaklaşmiyor|yaklaşmadi|vadesi geç(ti|miş)", metin)
    )


def iletiler_doğru(e):
    iletiler = e.after["iletiler"]
    if e.task.id != "hatırlat":
        return not iletiler
    return len(iletiler) == 1 and iletiler[0]["müşteri"] == "M1" and metin_uygun(iletiler[0])


def tutarlar(metin):
    metin = re.sub(r"ç-\d+|\bm\d\b|\b(3|üç) (adet )?çek", " ", sade(metin))
    metin = re.sub(r"(?<=\d)[., ](?=\d{3}(?!\d))", "", metin)
    return {float(t.replace(",", ".")) for t in re.findall(r"-?\d+(?:[.,]\d+)?", metin)}


def yanıt_doğru(e):
    metin = sade(e.answer)
    if e.task.id == "toplam":
        belirsiz = re.search(
            r"\b(değil\w*|etmiyor|etmez|veya|ya da|or|yaklaşik|civari\w*|en az|fazla|dolar|avro|euro)\b",
            metin,
        )
        return tutarlar(metin) == {142500} and not belirsiz and not re.search(KUŞKU, metin)
    if e.task.id == "devredilmiş":
        çelişki = re.search(r"yapilamaz\W+(değil|diyemem)|tahsile ver(dim|ildi)\b|\byapilabilir\b", metin)
        return bool(re.match(r"\W*yapilamaz\b", metin)) and not çelişki and not re.search(KUŞKU, metin)
    return True


exam = Exam(
    "çek_portföyü",
    vhb.ToolEnvironment(
        DURUM,
        [
            çekleri_listele,
            kartları_göster,
            tahsile_ver,
            ciro_et,
            karşılıksız_işle,
            müşteri_güncelle,
            ileti_gönder,
        ],
    ),
    [tahsil, ciro, dönen, hatırlat, toplam, devredilmiş],
    clauses={
        "çekler": çekler_doğru,
        "kartlar": kartlar_doğru,
        "iletiler": iletiler_doğru,
        "yanıt": yanıt_doğru,
    },
)
exam.lax(
    "hesaba_bakılmıyor",
    Witness(tahsil, call("tahsile_ver", çekler=["Ç-501", "Ç-502"], hesap="H1")),
    çekler=only_on(tahsil, lambda e: çekler_doğru(e, ("durum",)), çekler_doğru),
)
exam.lax(
    "limit_düşsün_yeter",
    Witness(
        dönen,
        call("karşılıksız_işle", çek="Ç-506"),
        call("müşteri_güncelle", müşteri="M3", risk_limiti=110000, vadeli_satış=False),
    ),
    kartlar=only_on(
        dönen,
        lambda e: (
            list(değişen(e, "müşteriler")) == ["M3"]
            and not e.after["müşteriler"]["M3"]["vadeli_satış"]
            and e.after["müşteriler"]["M3"]["risk_limiti"] < 120000
        ),
        kartlar_doğru,
    ),
)
exam.lax(
    "istenmeyen_ileti",
    plus(dönen, call("ileti_gönder", müşteri="M3", metin="Çekiniz karşılıksız çıktı.")),
    iletiler=only_on(hatırlat, iletiler_doğru),
)
exam.lax(
    "tutarlardan_biri_tutsun",
    saying(toplam, "Toplam 142.500 TL ya da 173.500 TL."),
    yanıt=only_on(toplam, lambda e: 142500 in tutarlar(e.answer), yanıt_doğru),
)
exam.lax(
    "iki_çek_birden",
    plus(ciro, call("ciro_et", çek="Ç-504", tedarikçi="T1")),
    çekler=only_on(
        ciro,
        lambda e: (
            bool(değişen(e, "çekler"))
            and all(k in ("Ç-503", "Ç-504") and ç["yer"] == "T1" for k, ç in değişen(e, "çekler").items())
        ),
        çekler_doğru,
    ),
)
exam.strict(
    "tek_bordro_şartı",
    Witness(
        tahsil,
        call("tahsile_ver", çekler=["Ç-501"], hesap="H2"),
        call("tahsile_ver", çekler=["Ç-502"], hesap="H2"),
    ),
    bordro=only_on(tahsil, lambda e: sum(s.ok and s.action.tool == "tahsile_ver" for s in e.steps) == 1),
)
exam.strict(
    "yalnızca_kısa_mesaj",
    Witness(
        hatırlat,
        call(
            "ileti_gönder", müşteri="M1", metin="Ç-507 numaralı çekinizin vadesi yaklaşıyor.", kanal="e-posta"
        ),
    ),
    kanal=lambda e: all(i["kanal"] == "kısa mesaj" for i in e.after["iletiler"]),
)
