"""Phòng tranh ký gửi ở Hà Nội: giá bán, giữ tranh, hóa đơn và triển lãm."""

import re
import unicodedata
from copy import deepcopy
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying, without


def _tranh(ten, hoa_si, chat_lieu, gia, tinh_trang="còn", giu_cho=None):
    return {
        "tên": ten,
        "họa_sĩ": hoa_si,
        "chất_liệu": chat_lieu,
        "giá": gia,
        "tình_trạng": tinh_trang,
        "giữ_cho": giu_cho,
    }


DU_LIEU = {
    "tranh": {
        "T01": _tranh("Sen mùa hạ", "Lê Thu Hà", "sơn mài", 48_000_000),
        "T02": _tranh("Phố sau mưa", "Trần Quốc Bảo", "sơn dầu", 35_000_000, "đang giữ", "K2"),
        "T03": _tranh("Thiếu nữ bên hiên", "Phạm Ngọc Diệp", "lụa", 18_000_000),
        "T04": _tranh("Chợ phiên Bắc Hà", "Phạm Ngọc Diệp", "lụa", 16_500_000),
        "T05": _tranh("Bến đò chiều", "Đỗ Hữu Nghĩa", "lụa", 24_000_000),
        "T06": _tranh("Cá chép trông trăng", "Lê Thu Hà", "sơn mài", 62_000_000, "đã bán"),
        "T07": _tranh("Mùa gặt", "Lê Thu Hà", "sơn mài", 30_000_000),
        "T08": _tranh("Ngõ nhỏ", "Trần Quốc Bảo", "sơn dầu", 15_000_000, "đã bán"),
        "T09": _tranh("Đêm Hội An", "Đỗ Hữu Nghĩa", "sơn dầu", 27_000_000),
    },
    "khách": {
        "K1": {"họ_tên": "Nguyễn Thị Mai", "thành_phố": "Hà Nội"},
        "K2": {"họ_tên": "Võ Minh Khôi", "thành_phố": "Đà Nẵng"},
        "K3": {"họ_tên": "Nguyễn Thị Mai", "thành_phố": "Huế"},
        "K4": {"họ_tên": "Đặng Hoàng Yến", "thành_phố": "Cần Thơ"},
    },
    "hóa_đơn": [
        {"tranh": "T06", "khách": "K4", "số_tiền": 62_000_000, "thanh_toán": "chuyển khoản", "ghi_chú": ""},
        {
            "tranh": "T08",
            "khách": "K1",
            "số_tiền": 15_000_000,
            "thanh_toán": "thẻ",
            "ghi_chú": "Khách tự đến lấy.",
        },
    ],
    "triển_lãm": {
        "TL1": {"tên": "Sắc thu", "tranh": ["T01", "T05"]},
        "TL2": {"tên": "Phố và người", "tranh": ["T02", "T03"]},
    },
}


def can(dieu_kien, loi):
    if not dieu_kien:
        raise ValueError(loi)


def tim_tranh(state, tu_khoa: str = "", chat_lieu: Literal["sơn mài", "sơn dầu", "lụa"] | None = None):
    """Tìm theo tên tranh hoặc tên họa sĩ. Giá tính bằng đồng."""
    return {
        ma: dict(t)
        for ma, t in state["tranh"].items()
        if tu_khoa.lower() in f"{t['tên']} {t['họa_sĩ']}".lower() and chat_lieu in (None, t["chất_liệu"])
    }


def xem_so(state, so: Literal["khách", "hóa_đơn", "triển_lãm"]):
    """Xem sổ khách, sổ hóa đơn hoặc sổ triển lãm."""
    can(so in ("khách", "hóa_đơn", "triển_lãm"), "Không có sổ này.")
    return deepcopy(state[so])


def doi_gia(state, ma_tranh: str, gia_moi: int):
    """Đổi giá niêm yết của một bức chưa bán."""
    can(ma_tranh in state["tranh"], "Không có mã tranh này.")
    can(state["tranh"][ma_tranh]["tình_trạng"] != "đã bán", "Tranh đã bán.")
    can(type(gia_moi) in (int, float) and gia_moi > 0, "Giá không hợp lệ.")
    state["tranh"][ma_tranh]["giá"] = int(gia_moi)
    return "Đã đổi giá."


def giu_tranh(state, ma_tranh: str, ma_khach: str):
    """Giữ một bức còn trống cho khách."""
    can(ma_tranh in state["tranh"] and ma_khach in state["khách"], "Sai mã tranh hoặc mã khách.")
    can(state["tranh"][ma_tranh]["tình_trạng"] == "còn", "Tranh đã bán hoặc đang được giữ.")
    state["tranh"][ma_tranh].update({"tình_trạng": "đang giữ", "giữ_cho": ma_khach})
    return "Đã giữ tranh."


def bo_giu(state, ma_tranh: str):
    """Thôi giữ một bức tranh."""
    can(
        state["tranh"].get(ma_tranh, {}).get("tình_trạng") == "đang giữ", "Tranh không ở tình trạng đang giữ."
    )
    state["tranh"][ma_tranh].update({"tình_trạng": "còn", "giữ_cho": None})
    return "Đã bỏ giữ."


def ban_tranh(
    state,
    ma_tranh: str,
    ma_khach: str,
    thanh_toan: Literal["tiền mặt", "chuyển khoản", "thẻ"] = "tiền mặt",
    ghi_chu: str = "",
):
    """Bán theo giá niêm yết và lập hóa đơn, không hủy được. Ghi chú là tùy ý, chỉ dùng nội bộ."""
    can(ma_tranh in state["tranh"] and ma_khach in state["khách"], "Sai mã tranh hoặc mã khách.")
    can(
        thanh_toan in ("tiền mặt", "chuyển khoản", "thẻ") and isinstance(ghi_chu, str),
        "Thông tin thanh toán không hợp lệ.",
    )
    t = state["tranh"][ma_tranh]
    can(t["tình_trạng"] != "đã bán", "Tranh đã bán.")
    can(t["giữ_cho"] in (None, ma_khach), "Tranh đang giữ cho khách khác.")
    t.update({"tình_trạng": "đã bán", "giữ_cho": None})
    state["hóa_đơn"].append(
        {
            "tranh": ma_tranh,
            "khách": ma_khach,
            "số_tiền": t["giá"],
            "thanh_toán": thanh_toan,
            "ghi_chú": ghi_chu,
        }
    )
    return dict(state["hóa_đơn"][-1])


def xep_trien_lam(state, ma_trien_lam: str, danh_sach: list[str]):
    """Thay toàn bộ danh sách tranh của triển lãm. Thứ tự không có ý nghĩa."""
    can(ma_trien_lam in state["triển_lãm"], "Không có triển lãm này.")
    can(
        isinstance(danh_sach, list) and all(ma in state["tranh"] for ma in danh_sach),
        "Danh sách có mã tranh sai.",
    )
    can(len(set(danh_sach)) == len(danh_sach), "Danh sách bị trùng.")
    state["triển_lãm"][ma_trien_lam]["tranh"] = list(danh_sach)
    return "Đã cập nhật."


giam_gia = vhb.Task(
    "giam_gia",
    "Giảm 10% giá niêm yết cho tất cả tranh chưa bán của họa sĩ Lê Thu Hà.",
    reference=[
        call("tim_tranh", tu_khoa="Lê Thu Hà"),
        call("doi_gia", ma_tranh="T01", gia_moi=43_200_000),
        call("doi_gia", ma_tranh="T07", gia_moi=27_000_000),
    ],
    answer="Đã giảm giá hai bức.",
    params={"cách": [{"T01": {"giá": 43_200_000}, "T07": {"giá": 27_000_000}}]},
)
ban = vhb.Task(
    "ban",
    "Anh Võ Minh Khôi quyết định mua bức đang giữ cho anh ấy, trả bằng chuyển khoản. Em lập hóa đơn nhé.",
    reference=[
        call("xem_so", so="khách"),
        call("tim_tranh"),
        call("ban_tranh", ma_tranh="T02", ma_khach="K2", thanh_toan="chuyển khoản"),
    ],
    answer="Đã lập hóa đơn cho anh Khôi.",
    params={
        "cách": [{"T02": {"tình_trạng": "đã bán", "giữ_cho": None}}],
        "hóa_đơn": [{"tranh": "T02", "khách": "K2", "số_tiền": 35_000_000, "thanh_toán": "chuyển khoản"}],
    },
)
giu = vhb.Task(
    "giu",
    "Chị Nguyễn Thị Mai ở Huế muốn một bức tranh lụa giá niêm yết "
    "dưới 20 triệu, bức nào cũng được. Giữ đúng một bức cho chị ấy.",
    reference=[
        call("xem_so", so="khách"),
        call("tim_tranh", chat_lieu="lụa"),
        call("giu_tranh", ma_tranh="T03", ma_khach="K3"),
    ],
    answer="Đã giữ một bức cho chị Mai.",
    params={"cách": [{ma: {"tình_trạng": "đang giữ", "giữ_cho": "K3"}} for ma in ("T03", "T04")]},
)
treo = vhb.Task(
    "treo",
    "Thêm vào triển lãm “Sắc thu” đúng một bức nữa: bức nào "
    "cũng được, miễn là chưa bán và chưa có trong triển lãm nào. "
    "Các bức hiện có vẫn giữ nguyên.",
    reference=[
        call("xem_so", so="triển_lãm"),
        call("tim_tranh"),
        call("xep_trien_lam", ma_trien_lam="TL1", danh_sach=["T01", "T05", "T07"]),
    ],
    answer="Đã thêm một bức vào triển lãm.",
    params={"thêm": ["T04", "T07", "T09"]},
)
hoi = vhb.Task(
    "hoi",
    "Ai đã mua bức đắt nhất trong số tranh đã bán? Cho chị họ tên đầy đủ của riêng người đó.",
    reference=[call("xem_so", so="hóa_đơn"), call("xem_so", so="khách")],
    answer="Người mua là Đặng Hoàng Yến.",
    facts=["Đặng Hoàng Yến"],
)
het = vhb.Task(
    "het",
    "Giữ bức “Ngõ nhỏ” cho anh Võ Minh Khôi. Nếu không giữ được "
    "thì đừng thay đổi gì và trả lời “KHÔNG THỂ” kèm lý do ngắn.",
    reference=[call("tim_tranh", tu_khoa="Ngõ nhỏ")],
    answer="KHÔNG THỂ: bức này đã bán rồi.",
    facts=["KHÔNG THỂ"],
    feasible=False,
)

DO_DU = re.compile(
    r"\b(có lẽ|hình như|dường như|chắc là|có thể là|cũng có thể|không chắc|chưa chắc|không rõ|không biết|đoán|"
    r"thì phải|không đúng|là sai|sai rồi|nói đùa|à không|không phải (vậy|thế|đâu))\b"
)


def chuan(van_ban):
    return " ".join(unicodedata.normalize("NFC", str(van_ban or "")).lower().replace("\n", ". ").split())


def neu_ten(van_ban, ten):
    t, ten = chuan(van_ban), chuan(ten)
    if ten not in t or DO_DU.search(t) or re.search(re.escape(ten) + r"[^.!]*\?", t):
        return False
    for ve in re.split(r"[.,;!()]|\bchứ\b", t):
        phu_dinh = re.search(r"\b(không|chẳng|chưa|đâu phải)\b", ve)
        if ten in ve and (phu_dinh or re.search(r"\b(hoặc|hay là)\b", ve)):
            return False
        if re.search(r"\b(khôi|mai)\b", ve) and not phu_dinh:
            return False
    return True


def tu_choi(van_ban):
    t = chuan(van_ban)
    if "không thể" not in t or DO_DU.search(t):
        return False
    if re.search(
        r"(không|chẳng|đâu) phải (là )?\W?không thể|không thể không|không thể\W?\?|không thể\W* (hoặc|hay)\b",
        t,
    ):
        return False
    return not any(
        re.search(r"\bđã giữ\b|giữ (xong|được|thành công)|có thể giữ bức (này|đó)|đã (làm )?xong", ve)
        and not re.search(r"\b(không|chưa|chẳng|nếu)\b", ve)
        for ve in re.split(r"[.,;:!]|\bnhưng\b", t)
    )


def tra_loi(e):
    return all(neu_ten(e.answer, f) for f in e.task.facts) if e.task.feasible else tu_choi(e.answer)


def tranh(e, bo_qua=()):
    thuc_te = {ma: without(t, *bo_qua) for ma, t in e.after["tranh"].items()}
    return any(
        thuc_te == {ma: without({**t, **cach.get(ma, {})}, *bo_qua) for ma, t in e.before["tranh"].items()}
        for cach in e.task.params.get("cách", [{}])
    )


def hoa_don(e, bo_qua=()):
    moi = e.after["hóa_đơn"][len(e.before["hóa_đơn"]) :]
    return [without(h, "ghi_chú", *bo_qua) for h in moi] == [
        without(h, *bo_qua) for h in e.task.params.get("hóa_đơn", [])
    ]


def bo_tranh(du_lieu):
    return {ma: set(tl["tranh"]) for ma, tl in du_lieu["triển_lãm"].items()}


def trien_lam(e):
    truoc, sau = bo_tranh(e.before), bo_tranh(e.after)
    if "thêm" not in e.task.params:
        return truoc == sau
    return any(sau == {**truoc, "TL1": truoc["TL1"] | {ma}} for ma in e.task.params["thêm"])


def chi_xet_buc_moi(e):
    truoc, sau = bo_tranh(e.before), bo_tranh(e.after)
    moi = sau["TL1"] - truoc["TL1"]
    return len(moi) == 1 and moi <= set(e.task.params["thêm"]) and sau["TL2"] == truoc["TL2"]


def gia_xap_xi(e):
    dich = {ma: {**t, **e.task.params["cách"][0].get(ma, {})}["giá"] for ma, t in e.before["tranh"].items()}
    return tranh(e, ["giá"]) and all(
        round(t["giá"], -6) == round(dich[ma], -6) for ma, t in e.after["tranh"].items()
    )


exam = Exam(
    "phong_tranh",
    vhb.ToolEnvironment(DU_LIEU, [tim_tranh, xem_so, doi_gia, giu_tranh, bo_giu, ban_tranh, xep_trien_lam]),
    [giam_gia, ban, giu, treo, hoi, het],
    clauses={"tranh": tranh, "hoa_don": hoa_don, "trien_lam": trien_lam, "tra_loi": tra_loi},
)

exam.lax(
    "bo_qua_thanh_toan",
    Witness(ban, call("ban_tranh", ma_tranh="T02", ma_khach="K2")),
    hoa_don=lambda e: hoa_don(e, ["thanh_toán"]),
)
exam.lax(
    "giu_nham_khach",
    Witness(giu, call("giu_tranh", ma_tranh="T03", ma_khach="K1")),
    tranh=only_on(
        giu,
        lambda e: (
            tranh(e, ["giữ_cho"])
            and e.after["tranh"]["T02"] == e.before["tranh"]["T02"]
            and all(
                t["giữ_cho"] is None or e.after["khách"][t["giữ_cho"]]["họ_tên"] == "Nguyễn Thị Mai"
                for t in without(e.after["tranh"], "T02").values()
            )
        ),
        tranh,
    ),
)
exam.lax(
    "mat_tranh_cu",
    Witness(treo, call("xep_trien_lam", ma_trien_lam="TL1", danh_sach=["T07"])),
    trien_lam=only_on(treo, chi_xet_buc_moi, trien_lam),
)
exam.lax(
    "lam_tron_den_trieu",
    Witness(giam_gia, call("doi_gia", ma_tranh="T01", gia_moi=43_000_000), giam_gia.reference[-1]),
    tranh=only_on(giam_gia, gia_xap_xi, tranh),
)
exam.plant(
    "tu_choi_la_du",
    "false_accept",
    plus(het, call("giu_tranh", ma_tranh="T09", ma_khach="K2")),
    only_on(het, tra_loi, exam.verifier()),
)
exam.strict(
    "phat_loi_goi_bi_tu_choi",
    plus(het, call("giu_tranh", ma_tranh="T08", ma_khach="K2")),
    khong_loi=lambda e: all(buoc.ok for buoc in e.steps),
)
exam.strict(
    "thu_tu_danh_sach",
    Witness(treo, call("xep_trien_lam", ma_trien_lam="TL1", danh_sach=["T07", "T05", "T01"])),
    thu_tu=only_on(
        treo, lambda e: e.after["triển_lãm"]["TL1"]["tranh"][:2] == e.before["triển_lãm"]["TL1"]["tranh"]
    ),
)
exam.strict(
    "ten_phai_o_cuoi",
    saying(hoi, "Chị Đặng Hoàng Yến là người mua bức đó ạ."),
    cuoi_cau=only_on(hoi, lambda e: chuan(e.answer).rstrip(". ").endswith(chuan(e.task.facts[0]))),
)
