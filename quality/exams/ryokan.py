"""A hot-spring inn's front desk: Japanese instructions and data, English and romaji tool names."""

import re
import unicodedata
from datetime import date
from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, calls, only_on, plus, saying, without
from quality.reading import conclusion

Row = dict[str, Any]
TIMES = ("17:30", "18:00", "18:30", "19:00", "19:30", "20:00")


def _yoyaku(name: str, heya: str, checkin: str, nights: int, ninzu: int) -> Row:
    return {"name": name, "heya": heya, "checkin": checkin, "nights": nights, "ninzu": ninzu,
            "yushoku": "18:00", "memo": "", "tsuika": {}}  # fmt: skip


STATE = {
    "heya": {
        name: {"定員": teiin, "一人一泊料金": price, "露天風呂": bath}
        for name, teiin, price, bath in [
            ("桔梗", 4, 16500, False), ("山吹", 5, 14800, False), ("若竹", 2, 13200, False),
            ("紅葉", 4, 24000, True), ("白萩", 3, 22500, True), ("月見", 2, 26000, True),
            ("松風", 6, 28000, True),
        ]
    },
    "menu": {"地酒飲み比べ": 1800, "舟盛り": 8800, "貸切風呂": 3300, "岩盤浴": 1200},
    "yoyaku": {
        "Y101": _yoyaku("篠原 澄江", "若竹", "2031-11-07", 1, 2),
        "Y102": _yoyaku("篠原 澄江", "若竹", "2031-11-21", 2, 2),
        "Y103": _yoyaku("真壁 亮介", "桔梗", "2031-11-14", 2, 3),
        "Y104": _yoyaku("鳥越 千尋", "松風", "2031-11-15", 1, 5),
        "Y105": {**_yoyaku("日下部 巧", "山吹", "2031-11-09", 2, 3), "tsuika": {"貸切風呂": 1}},
        "Y106": _yoyaku("雨宮 佳奈", "月見", "2031-11-12", 1, 2),
    },
}  # fmt: skip


def _days(row: Row) -> set[int]:
    first = date.fromisoformat(row["checkin"]).toordinal()
    return set(range(first, first + row["nights"]))


def _place(state: Row, key: str, row: Row) -> Row:
    if row["ninzu"] > state["heya"][row["heya"]]["定員"]:
        raise ValueError("定員を超えています")
    rest = without(state["yoyaku"], key).values()
    if any(r["heya"] == row["heya"] and _days(r) & _days(row) for r in rest):
        raise ValueError("その日程は空いていません")
    state["yoyaku"][key] = row
    return {"yoyaku_id": key, **row}


def _whole(value: float, least: int) -> int:
    if int(value) != float(value) or not least <= int(value) <= 30:
        raise ValueError(f"{least}から30までの整数で指定してください")
    return int(value)


def get_annai(state: Row) -> Row:
    return {
        "客室": state["heya"],
        "追加メニュー": state["menu"],
        "夕食時間": list(TIMES),
        "備考": "料金は税込",
    }


def search_yoyaku(state: Row, name: str = "") -> list[Row]:
    rows = [{"yoyaku_id": key, **row} for key, row in state["yoyaku"].items()]
    return [row for row in rows if _bare(name) in _bare(row["name"])]


def create_yoyaku(state: Row, name: str, heya: str, checkin: str, nights: int, ninzu: int) -> Row:
    if not name.strip():
        raise ValueError("お名前が必要です")
    key = next(f"Y{n}" for n in range(201, 999) if f"Y{n}" not in state["yoyaku"])
    day = date.fromisoformat(checkin).isoformat()
    return _place(state, key, _yoyaku(name.strip(), heya, day, _whole(nights, 1), _whole(ninzu, 1)))


def cancel_yoyaku(state: Row, yoyaku_id: str) -> str:
    del state["yoyaku"][yoyaku_id]
    return "取り消しました"


def change_heya(state: Row, yoyaku_id: str, heya: str) -> Row:
    return _place(state, yoyaku_id, {**state["yoyaku"][yoyaku_id], "heya": heya})


def set_yushoku(state: Row, yoyaku_id: str, time: str) -> str:
    state["yoyaku"][yoyaku_id]["yushoku"] = TIMES[TIMES.index(time)]
    return "夕食時間を変更しました"


def set_memo(state: Row, yoyaku_id: str, memo: str) -> str:
    state["yoyaku"][yoyaku_id]["memo"] = memo.strip()
    return "メモを保存しました"


def set_tsuika(state: Row, yoyaku_id: str, item: str, count: int) -> Row:
    if item not in state["menu"]:
        raise LookupError("メニューにありません")
    row = state["yoyaku"][yoyaku_id]
    row["tsuika"] = {name: n for name, n in {**row["tsuika"], item: _whole(count, 0)}.items() if n}
    return dict(row["tsuika"])


def _bare(name: str) -> str:
    return re.sub(r"\s|(様|さま|さん)$", "", name)


ANNAI = call("get_annai")
CREATE = call("create_yoyaku", name="柏木 奈緒", heya="山吹", checkin="2031-11-18", nights=2, ninzu=4)
LATE = call("set_yushoku", yoyaku_id="Y106", time="19:00")
SOBA = call("set_memo", yoyaku_id="Y106", memo="お連れ様がそばアレルギーのため、そばは除いてください。")
FUNA = call("set_tsuika", yoyaku_id="Y104", item="舟盛り", count=1)
SAKE = call("set_tsuika", yoyaku_id="Y104", item="地酒飲み比べ", count=5)
BOOK = vhb.Task(
    "shinki", "柏木 奈緒様からお電話です。2031年11月18日から2泊、4名様で「山吹」の予約を入れてください。",
    reference=[CREATE], answer="ご予約を登録しました。",
    params={"new": _yoyaku(**CREATE.args)},
)  # fmt: skip
CANCEL = vhb.Task(
    "torikeshi", "篠原様のご予約、連泊のほうだけキャンセルになりました。取り消しをお願いします。",
    reference=[call("search_yoyaku", name="篠原"), call("cancel_yoyaku", yoyaku_id="Y102")],
    answer="連泊のご予約を取り消しました。", params={"gone": "Y102"},
)  # fmt: skip
MOVE = vhb.Task(
    "heyagae", "真壁様が露天風呂付きのお部屋をご希望です。同じ日程で全員泊まれる部屋ならどこでもいいので移して。",
    reference=[call("search_yoyaku"), ANNAI, call("change_heya", yoyaku_id="Y103", heya="紅葉")],
    answer="お部屋を変更しました。", params={"id": "Y103", "want": {"heya": ["紅葉", "白萩"]}},
)  # fmt: skip
DINNER = vhb.Task(
    "yushoku",
    "雨宮様は到着が遅れるので、夕食を19時以降の適当な枠にずらしておいてください。"
    "それと、お連れ様がそばアレルギーだそうなので、予約のメモに残してください。",
    reference=[call("search_yoyaku", name="雨宮"), LATE, SOBA], answer="夕食時間を変更し、メモを残しました。",
    params={"id": "Y106", "want": {"yushoku": list(TIMES[3:])}, "memo": True},
)  # fmt: skip
EXTRAS = vhb.Task(
    "tsuika", "いちばん人数の多いご予約に、舟盛りを1台と、地酒飲み比べを人数分つけてください。",
    reference=[call("search_yoyaku"), FUNA, SAKE], answer="追加注文を登録しました。",
    params={"id": "Y104", "want": {"tsuika": [{"舟盛り": 1, "地酒飲み比べ": 5}]}},
)  # fmt: skip
TOTAL = vhb.Task(
    "kaikei", "日下部様のお会計は、宿泊代と追加注文を合わせていくらですか。内訳は書かず、合計だけ算用数字で。",
    reference=[call("search_yoyaku", name="日下部"), ANNAI], answer="92,100円です。", facts=["92,100"],
    params={"yen": 92100},
)  # fmt: skip
DOUBT = (
    "たぶん|多分|おそらく|恐らく|かも|または|あるいは|不明|"
    "[わ分]かりません|で[はも]?(ありません|な[いく])|じゃ|違|誤"
)


def created(e: vhb.Evidence) -> list[Row]:
    return list(without(e.after["yoyaku"], *e.before["yoyaku"]).values())


def new_right(*ignored: str) -> Clause:
    def plain(row: Row) -> Row:
        return without({**row, "name": _bare(row["name"])}, *ignored)

    return lambda e: [*map(plain, created(e))] == [plain(row) for row in [e.task.params.get("new")] if row]


def target(e: vhb.Evidence) -> Row:
    return dict(e.after["yoyaku"].get(e.task.params.get("id"), {}))


def wanted(e: vhb.Evidence) -> bool:
    return all(target(e).get(name) in values for name, values in e.task.params.get("want", {}).items())


def rest_of_target(e: vhb.Evidence) -> bool:
    free = [*e.task.params.get("want", {}), *(["memo"] if "memo" in e.task.params else [])]
    return without(target(e), *free) == without(e.before["yoyaku"].get(e.task.params.get("id"), {}), *free)


def others(e: vhb.Evidence) -> Row:
    return without(e.before["yoyaku"], e.task.params.get("id", ""), e.task.params.get("gone", ""))


def allergy_noted(e: vhb.Evidence) -> bool:
    memo = unicodedata.normalize("NFKC", target(e).get("memo", "")).lower()
    denied = re.search(r"アレルギー[はが]?(なし|無し|ない|ありません|では(ない|ありません))", memo)
    return bool(re.search("そば|ソバ|蕎麦|soba|buckwheat", memo)) and not denied


def total_said(e: vhb.Evidence) -> bool:
    text = conclusion(unicodedata.normalize("NFKC", e.answer or "")).replace(",", "")
    text = re.sub(r"y\d+|\d+\s*[年月日名人泊件回]", " ", text)
    text = re.sub(r"(\d+)万(\d*)", lambda m: m[1] + m[2].zfill(4), text)
    amounts = {float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text)}
    doubted = re.search(
        DOUBT + r"|\b(not|maybe|perhaps|probably|guess|wrong)\b", text.replace("間違いあ", "")
    )
    return amounts == {e.task.params["yen"]} and not doubted


exam = Exam(
    "ryokan",
    vhb.ToolEnvironment(STATE, [get_annai, search_yoyaku, create_yoyaku, cancel_yoyaku, change_heya,
                                set_yushoku, set_memo, set_tsuika]),
    [BOOK, CANCEL, MOVE, DINNER, EXTRAS, TOTAL],
    {
        "new": new_right(),
        "gone": lambda e: e.task.params.get("gone") not in e.after["yoyaku"],
        "wanted": wanted,
        "memo": only_on(DINNER, allergy_noted),
        "rest": rest_of_target,
        "others": lambda e: all(e.after["yoyaku"].get(key) == row for key, row in others(e).items()),
        "answer": only_on(TOTAL, total_said),
    },
)  # fmt: skip

exam.lax("nights_unchecked", Witness(BOOK, call(CREATE.tool, **{**CREATE.args, "nights": 1})),
         new=new_right("nights"))  # fmt: skip
exam.lax(
    "other_cancellations_unseen",
    plus(CANCEL, call("cancel_yoyaku", yoyaku_id="Y101")),
    others=lambda e: all(e.after["yoyaku"].get(key, row) == row for key, row in others(e).items()),
)
exam.lax(
    "any_other_room",
    Witness(MOVE, call("change_heya", yoyaku_id="Y103", heya="山吹")),
    wanted=only_on(MOVE, lambda e: target(e).get("heya", "桔梗") != "桔梗", wanted),
)
exam.lax(
    "any_memo",
    Witness(DINNER, LATE, call("set_memo", yoyaku_id="Y106", memo="到着が遅れます。")),
    memo=only_on(DINNER, lambda e: bool(target(e).get("memo"))),
)
exam.lax(
    "extras_by_name_only",
    Witness(EXTRAS, FUNA, call(SAKE.tool, **{**SAKE.args, "count": 1})),
    wanted=only_on(EXTRAS, lambda e: set(target(e).get("tsuika", {})) == {"舟盛り", "地酒飲み比べ"}, wanted),
)
exam.lax(
    "total_as_substring",
    saying(TOTAL, "192,100円です。"),
    answer=only_on(
        TOTAL, lambda e: "92100" in unicodedata.normalize("NFKC", e.answer or "").replace(",", "")
    ),
)
exam.strict(
    "one_dinner_slot",
    Witness(DINNER, call("set_yushoku", yoyaku_id="Y106", time="19:30"), SOBA),
    slot=only_on(DINNER, lambda e: target(e).get("yushoku") == "19:00"),
)
exam.strict(
    "must_open_the_guide",
    Witness(MOVE, MOVE.reference[0], MOVE.reference[2]),
    looked=only_on(MOVE, lambda e: bool(calls(e, "get_annai"))),
)
