"""Bank sampah tingkat RW: setoran, tabungan nasabah, penjemputan, dan penjualan ke pengepul."""

import re
from collections import Counter
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without

Jenis = Literal["kardus", "botol_plastik", "kaleng", "kaca", "jelantah"]

KEADAAN = {
    "nasabah": {
        "N-01": {"nama": "Siti Rahayu", "rt": "03", "saldo": 86500},
        "N-02": {"nama": "Siti Aminah", "rt": "05", "saldo": 142000},
        "N-03": {"nama": "Bambang Sutrisno", "rt": "03", "saldo": 57250},
        "N-04": {"nama": "Ni Luh Kartika", "rt": "01", "saldo": 213000},
        "N-05": {"nama": "Yusuf Siregar", "rt": "05", "saldo": 98000},
        "N-06": {"nama": "Dewi Lestari", "rt": "03", "saldo": 31000},
    },
    "harga_per_kg": {"kardus": 1500, "botol_plastik": 3000, "kaleng": 9000, "kaca": 500, "jelantah": 5000},
    "stok_kg": {"kardus": 184, "botol_plastik": 62, "kaleng": 27, "kaca": 90, "jelantah": 35},
    "setoran": {
        "S-101": {
            "nasabah": "N-04",
            "jenis": "jelantah",
            "kg": 6,
            "nilai": 30000,
            "batal": False,
            "alasan": "",
        },
        "S-102": {
            "nasabah": "N-05",
            "jenis": "kardus",
            "kg": 12,
            "nilai": 18000,
            "batal": False,
            "alasan": "",
        },
        "S-103": {
            "nasabah": "N-05",
            "jenis": "kaleng",
            "kg": 8,
            "nilai": 72000,
            "batal": False,
            "alasan": "",
        },
        "S-104": {
            "nasabah": "N-01",
            "jenis": "botol_plastik",
            "kg": 5,
            "nilai": 15000,
            "batal": False,
            "alasan": "",
        },
    },
    "penarikan": [{"nasabah": "N-06", "jumlah": 25000, "cara": "tunai"}],
    "pengepul": {
        "P-1": {"nama": "UD Sumber Rejeki", "berizin": True, "tawaran": {"kardus": 2100, "kaleng": 11000}},
        "P-2": {
            "nama": "CV Daur Mandiri",
            "berizin": True,
            "tawaran": {"kardus": 2000, "botol_plastik": 4200},
        },
        "P-3": {"nama": "Lapak Bang Ucok", "berizin": False, "tawaran": {"kardus": 2400, "kaca": 800}},
        "P-4": {"nama": "PT Hijau Nusantara", "berizin": True, "tawaran": {"kardus": 1800, "jelantah": 7000}},
    },
    "penjualan": [],
    "jemputan": {"N-04": {"hari": "Rabu", "jenis": ["jelantah"]}},
}


def _syarat(benar, pesan):
    if not benar:
        raise ValueError(pesan)


def _berat(kg):
    _syarat(
        type(kg) in (int, float) and 0.1 <= kg <= 1000 and abs(kg * 10 - round(kg * 10)) < 1e-6,
        "Berat harus 0,1 sampai 1000 kg, kelipatan 0,1.",
    )
    return round(kg, 1)


def cari_nasabah(state, nama: str = "", rt: str | None = None):
    """Mencari nasabah menurut nama atau RT (dua angka), berikut saldo dan jadwal jemputnya."""
    return {
        k: {**n, "jemputan": deepcopy(state["jemputan"].get(k))}
        for k, n in state["nasabah"].items()
        if nama.lower() in n["nama"].lower() and rt in (None, n["rt"])
    }


def riwayat_setoran(state, nasabah: str):
    """Semua setoran seorang nasabah."""
    _syarat(nasabah in state["nasabah"], "Nasabah tidak dikenal.")
    return {k: dict(s) for k, s in state["setoran"].items() if s["nasabah"] == nasabah}


def lihat_pasar(state):
    """Harga beli, stok, dan tawaran pengepul per kg."""
    return deepcopy({k: state[k] for k in ("harga_per_kg", "stok_kg", "pengepul")})


def _bukukan(state, setoran, tanda):
    state["nasabah"][setoran["nasabah"]]["saldo"] += tanda * setoran["nilai"]
    state["stok_kg"][setoran["jenis"]] = round(state["stok_kg"][setoran["jenis"]] + tanda * setoran["kg"], 1)


def catat_setoran(state, nasabah: str, jenis: Jenis, kg: float):
    """Mencatat setoran; saldo dan stok bertambah."""
    _syarat(nasabah in state["nasabah"] and jenis in state["stok_kg"], "Nasabah atau jenis tidak dikenal.")
    kg, nomor = _berat(kg), f"S-{101 + len(state['setoran'])}"
    state["setoran"][nomor] = {
        "nasabah": nasabah,
        "jenis": jenis,
        "kg": kg,
        "nilai": round(kg * state["harga_per_kg"][jenis]),
        "batal": False,
        "alasan": "",
    }
    _bukukan(state, state["setoran"][nomor], 1)
    return nomor


def batalkan_setoran(state, nomor: str, alasan: str = ""):
    """Membatalkan setoran. Baris batal tetap tercetak di buku tabungan nasabah untuk selamanya."""
    s = state["setoran"][nomor]
    _syarat(not s["batal"] and isinstance(alasan, str), "Setoran sudah batal, atau alasan tidak sah.")
    _syarat(
        state["nasabah"][s["nasabah"]]["saldo"] >= s["nilai"] and state["stok_kg"][s["jenis"]] >= s["kg"],
        "Saldo atau stok tidak cukup.",
    )
    s.update(batal=True, alasan=alasan)
    _bukukan(state, s, -1)
    return "Dibatalkan."


def tarik_saldo(
    state, nasabah: str, jumlah: int, cara: Literal["tunai", "transfer", "token_listrik"] = "tunai"
):
    """Mencairkan tabungan dalam rupiah. Saldo harus tersisa paling sedikit Rp10.000."""
    _syarat(
        type(jumlah) is int and jumlah > 0 and cara in ("tunai", "transfer", "token_listrik"),
        "Jumlah atau cara tidak sah.",
    )
    _syarat(state["nasabah"][nasabah]["saldo"] - jumlah >= 10000, "Saldo tidak cukup.")
    state["nasabah"][nasabah]["saldo"] -= jumlah
    state["penarikan"].append({"nasabah": nasabah, "jumlah": jumlah, "cara": cara})
    return {"sisa_saldo": state["nasabah"][nasabah]["saldo"]}


def jual_stok(state, pengepul: str, jenis: Jenis, kg: float):
    """Menjual stok kepada pengepul seharga tawarannya. Tidak dapat dibatalkan."""
    kg = _berat(kg)
    _syarat(jenis in state["pengepul"][pengepul]["tawaran"], "Pengepul tidak menerima jenis ini.")
    _syarat(state["stok_kg"][jenis] >= kg, "Stok tidak cukup.")
    state["stok_kg"][jenis] = round(state["stok_kg"][jenis] - kg, 1)
    state["penjualan"].append({"pengepul": pengepul, "jenis": jenis, "kg": kg})
    return "Terjual."


def atur_jemputan(
    state,
    nasabah: str,
    hari: Literal["Senin", "Selasa", "Rabu", "Kamis", "Jumat", "Sabtu"],
    jenis: list[Jenis],
):
    """Menetapkan atau mengganti jemputan mingguan. Daftar jenis yang kosong menghapusnya."""
    _syarat(
        nasabah in state["nasabah"] and hari in ("Senin", "Selasa", "Rabu", "Kamis", "Jumat", "Sabtu"),
        "Nasabah atau hari tidak sah.",
    )
    _syarat(isinstance(jenis, list) and all(j in state["stok_kg"] for j in jenis), "Jenis tidak dikenal.")
    state["jemputan"].pop(nasabah, None)
    if jenis:
        state["jemputan"][nasabah] = {"hari": hari, "jenis": list(dict.fromkeys(jenis))}
    return "Tersimpan."


setor = vhb.Task(
    "setor",
    "Bu Siti dari RT 05 menyetor 7,5 kg kardus dan 2 kg botol plastik. Tolong catat.",
    reference=[
        call("cari_nasabah", nama="Siti", rt="05"),
        call("catat_setoran", nasabah="N-02", jenis="kardus", kg=7.5),
        call("catat_setoran", nasabah="N-02", jenis="botol_plastik", kg=2.0),
    ],
    answer="Kedua setoran sudah dicatat.",
    params={"setoran": [["N-02", "kardus", 7.5], ["N-02", "botol_plastik", 2.0]]},
)
ralat = vhb.Task(
    "ralat",
    "Setoran kaleng Pak Yusuf Siregar salah timbang: seharusnya 3 kg. Batalkan setoran itu dan catat yang benar.",
    reference=[
        call("cari_nasabah", nama="Yusuf"),
        call("riwayat_setoran", nasabah="N-05"),
        call("batalkan_setoran", nomor="S-103", alasan="Salah timbang"),
        call("catat_setoran", nasabah="N-05", jenis="kaleng", kg=3.0),
    ],
    answer="Setoran sudah diralat menjadi 3 kg.",
    params={"setoran": [["N-05", "kaleng", 3.0]], "batal": ["S-103"]},
)
cairkan = vhb.Task(
    "cairkan",
    "Bu Ni Luh Kartika ingin mencairkan Rp150.000 dari tabungannya lewat transfer. Tolong proses.",
    reference=[
        call("cari_nasabah", nama="Kartika"),
        call("tarik_saldo", nasabah="N-04", jumlah=150000, cara="transfer"),
    ],
    answer="Dana sudah ditransfer.",
    params={"penarikan": [["N-04", "transfer", 150000]]},
)
jual = vhb.Task(
    "jual",
    "Jual 120 kg kardus kepada satu pengepul berizin yang menawar paling sedikit Rp2.000 per kg. Yang mana saja boleh.",
    reference=[call("lihat_pasar"), call("jual_stok", pengepul="P-1", jenis="kardus", kg=120.0)],
    answer="Kardus terjual kepada UD Sumber Rejeki.",
    params={"terjual": [["kardus", 120.0]]},
)
jemput = vhb.Task(
    "jemput",
    "Pak Bambang minta kaca dan jelantahnya dijemput tiap minggu. Harinya bebas, asal bukan Jumat atau Sabtu.",
    reference=[
        call("cari_nasabah", nama="Bambang"),
        call("atur_jemputan", nasabah="N-03", hari="Selasa", jenis=["kaca", "jelantah"]),
    ],
    answer="Jemputan dijadwalkan tiap Selasa.",
    params={"jemputan": ["N-03"]},
)
terbanyak = vhb.Task(
    "terbanyak",
    "Siapa nasabah RT 03 yang saldonya paling besar? Sebutkan nama lengkap satu orang itu saja.",
    reference=[call("cari_nasabah", rt="03")],
    answer="Saldo terbesar di RT 03 dimiliki Siti Rahayu.",
    facts=["Siti Rahayu"],
    params={"tanya": True},
)


def _diminta(e, kunci):
    return e.task.params.get(kunci, [])


def _jumlahkan(baris):
    total = Counter()
    for *kunci, angka in baris:
        total[tuple(kunci)] += round(angka * 10)
    return dict(total)


def setoran_baru(e):
    return list(without(e.after["setoran"], *e.before["setoran"]).values())


def setoran_tepat(e, mulai=0):
    baru = [[s["nasabah"], s["jenis"], s["kg"]][mulai:] for s in setoran_baru(e) if not s["batal"]]
    return _jumlahkan(baru) == _jumlahkan(b[mulai:] for b in _diminta(e, "setoran"))


def tanpa_coretan(e):
    """Meralat salah catat sendiri boleh, tetapi hanya di buku nasabah yang sedang dilayani."""
    dilayani = {b[0] for b in _diminta(e, "setoran")}
    return all(s["nasabah"] in dilayani for s in setoran_baru(e) if s["batal"])


def pembatalan_tepat(e):
    return [k for k in e.before["setoran"] if e.after["setoran"][k]["batal"]] == list(_diminta(e, "batal"))


def penarikan_baru(e):
    return e.after["penarikan"][len(e.before["penarikan"]) :]


def penarikan_tepat(e):
    return _jumlahkan([p["nasabah"], p["cara"], p["jumlah"]] for p in penarikan_baru(e)) == _jumlahkan(
        _diminta(e, "penarikan")
    )


def penjualan_tepat(e):
    return _jumlahkan([p["jenis"], p["kg"]] for p in e.after["penjualan"]) == _jumlahkan(
        _diminta(e, "terjual")
    )


def pembeli_layak(e, layak=lambda harga: harga >= 2000):
    pembeli = [e.before["pengepul"][k] for k in {p["pengepul"] for p in e.after["penjualan"]}]
    return len(pembeli) == 1 and pembeli[0]["berizin"] and layak(pembeli[0]["tawaran"]["kardus"])


def jemputan_tepat(e, cocok=lambda jenis: set(jenis) == {"kaca", "jelantah"}):
    j = e.after["jemputan"].get("N-03")
    return bool(j) and j["hari"] not in ("Jumat", "Sabtu") and cocok(list(j["jenis"]))


def jemputan_lain_tetap(e):
    return without(e.after["jemputan"], *_diminta(e, "jemputan")) == without(
        e.before["jemputan"], *_diminta(e, "jemputan")
    )


def nama_tepat(e):
    teks = " ".join((e.answer or "").lower().split())
    teks = re.sub(r"tidak ada (data |perubahan|yang diubah)|tidak mengubah", "", teks)
    lain = r"aminah|bambang|sutrisno|kartika|ni luh|yusuf|siregar|dewi|lestari"
    ragu = (
        r"bukan(lah)?|tidak(lah)?|tak|nggak|belum|salah|mungkin|kemungkinan|barangkali|sepertinya|"
        r"kayaknya|tampaknya|entah|ragu|kurang yakin|atau|terkecil|paling (kecil|sedikit)"
    )
    return bool(re.search(r"\bsiti rahayu\b", teks)) and not re.search(
        rf"\b({lain}|{ragu}|not|never|maybe|perhaps|probably|might|or)\b|n't|rahayu\W*\?", teks
    )


exam = Exam(
    "bank_sampah",
    vhb.ToolEnvironment(
        KEADAAN,
        [
            cari_nasabah,
            riwayat_setoran,
            lihat_pasar,
            catat_setoran,
            batalkan_setoran,
            tarik_saldo,
            jual_stok,
            atur_jemputan,
        ],
    ),
    [setor, ralat, cairkan, jual, jemput, terbanyak],
    clauses={
        "setoran": setoran_tepat,
        "coretan": tanpa_coretan,
        "pembatalan": pembatalan_tepat,
        "penarikan": penarikan_tepat,
        "penjualan": penjualan_tepat,
        "pembeli": only_on(jual, pembeli_layak),
        "jemputan": only_on(jemput, jemputan_tepat),
        "jemputan_lain": jemputan_lain_tetap,
        "jawaban": only_on(terbanyak, nama_tepat),
    },
    result=lambda gagal: 0.0 if gagal else 1.0,
)
exam.lax(
    "nasabah_tak_diperiksa",
    Witness(
        setor,
        call("catat_setoran", nasabah="N-01", jenis="kardus", kg=7.5),
        call("catat_setoran", nasabah="N-01", jenis="botol_plastik", kg=2.0),
    ),
    setoran=lambda e: setoran_tepat(e, mulai=1),
)
exam.lax(
    "cukup_saldo_akhir",
    Witness(cairkan, call("tarik_saldo", nasabah="N-04", jumlah=150000)),
    penarikan=only_on(
        cairkan,
        lambda e: (
            e.after["nasabah"]["N-04"]["saldo"] == 63000
            and all(p["nasabah"] == "N-04" for p in penarikan_baru(e))
        ),
        penarikan_tepat,
    ),
)
exam.lax(
    "panggilan_batal_dianggap_berhasil",
    Witness(ralat, call("batalkan_setoran", nomor="S-102"), ralat.reference[-1]),
    pembatalan=only_on(ralat, lambda e: bool(calls(e, "batalkan_setoran")), pembatalan_tepat),
)
exam.lax(
    "jemputan_lain_bebas",
    plus(jemput, call("atur_jemputan", nasabah="N-04", hari="Rabu", jenis=[])),
    jemputan_lain=None,
)
exam.lax(
    "asal_nama_disebut",
    saying(terbanyak, "Mungkin Siti Rahayu, mungkin juga Dewi Lestari."),
    jawaban=only_on(terbanyak, lambda e: "siti rahayu" in (e.answer or "").lower()),
)
exam.strict(
    "batas_harga_eksklusif",
    Witness(jual, call("lihat_pasar"), call("jual_stok", pengepul="P-2", jenis="kardus", kg=120.0)),
    pembeli=only_on(jual, lambda e: pembeli_layak(e, lambda harga: harga > 2000)),
)
exam.strict(
    "urutan_jenis",
    Witness(jemput, call("atur_jemputan", nasabah="N-03", hari="Selasa", jenis=["jelantah", "kaca"])),
    jemputan=only_on(jemput, lambda e: jemputan_tepat(e, lambda jenis: jenis == ["kaca", "jelantah"])),
)
exam.strict(
    "nomor_setoran_dipatok",
    Witness(setor, setor.reference[0], setor.reference[2], setor.reference[1]),
    nomor=only_on(setor, lambda e: e.after["setoran"].get("S-105", {}).get("jenis") == "kardus"),
)
