"""Садовое товарищество: русские имена инструментов и полей, справочники, касса и доска объявлений."""

import re
from collections import Counter
from typing import Any

import vhb
from quality.planting import Exam, Witness, call, calls, plus, saying

Row = dict[str, Any]
STATE: Row = {
    "тарифы": {"членский взнос за сотку": 650, "статьи": ["членский", "дорога", "свет"]},
    "участки": {
        "3": {"владелец": "Зотова Алевтина", "улица": "Ольховая", "сотки": 8, "счётчик": 10412},
        "7": {"владелец": "Зотов Глеб", "улица": "Прудовая", "сотки": 6, "счётчик": 7730},
        "11": {"владелец": "Мухаметов Ринат", "улица": "Ольховая", "сотки": 15, "счётчик": 21905},
        "16": {"владелец": "Ёлкина Таисия", "улица": "Прудовая", "сотки": 10, "счётчик": 5118},
    },
    "касса": [
        {"номер": 1, "участок": "7", "статья": "дорога", "сумма": 1500},
        {"номер": 2, "участок": "11", "статья": "членский", "сумма": 9750},
        {"номер": 3, "участок": "16", "статья": "дорога", "сумма": 2850},
        {"номер": 4, "участок": "3", "статья": "свет", "сумма": 940},
    ],
    "дежурства": {"2032-06-05": "7", "2032-06-12": "", "2032-06-13": "", "2032-06-19": "", "2032-07-03": ""},
    "доска": ["Контейнер для веток стоит у ворот до конца мая.", "Шлагбаум закрывается в 23:00."],
}


def обзор(state: Row, раздел: str) -> Any:
    """Разделы: тарифы, участки, касса, доска."""
    return state[раздел]


def график(state: Row) -> list[Row]:
    """График дежурств; пустой участок означает, что день свободен."""
    return [
        {"дата": day, "день": "воскресенье" if day == "2032-06-13" else "суббота", "участок": plot}
        for day, plot in state["дежурства"].items()
    ]


def принять_платёж(state: Row, участок: str, статья: str, сумма: float) -> Row:
    if str(участок) not in state["участки"] or статья not in state["тарифы"]["статьи"]:
        raise LookupError("нет такого участка или статьи")
    if not 0 < сумма < 1_000_000:
        raise ValueError("недопустимая сумма")
    number = max((row["номер"] for row in state["касса"]), default=0) + 1
    state["касса"].append({"номер": number, "участок": str(участок), "статья": статья, "сумма": сумма})
    return {"номер": number}


def отменить_платёж(state: Row, номер: int) -> str:
    del state["касса"][[row["номер"] for row in state["касса"]].index(номер)]
    return "платёж отменён"


def записать_показание(state: Row, участок: str, значение: int) -> str:
    if значение < 0 or значение != int(значение):
        raise ValueError("показание должно быть целым и неотрицательным")
    state["участки"][str(участок)]["счётчик"] = int(значение)
    return "записано"


def назначить_дежурство(state: Row, дата: str, участок: str) -> str:
    """Заменяет дежурного на эту дату; пустая строка освобождает день."""
    if дата not in state["дежурства"] or str(участок) not in ("", *state["участки"]):
        raise LookupError("нет такой даты или участка")
    state["дежурства"][дата] = str(участок)
    return "график обновлён"


def повесить_объявление(state: Row, текст: str) -> str:
    state["доска"].append(текст.strip())
    return "висит"


def снять_объявление(state: Row, текст: str) -> str:
    state["доска"].remove(текст.strip())
    return "снято"


PAY = call("принять_платёж", участок="3", статья="членский", сумма=5200)
FEE = vhb.Task(
    "vznos",
    "Алевтина Зотова принесла членский взнос, ровно по тарифу за свои сотки. Проведи одним платежом.",
    reference=[call("обзор", раздел="участки"), call("обзор", раздел="тарифы"), PAY],
    answer="Взнос проведён.",
    params={"платежи": [["3", "членский", 5200]]},
)
METERS = vhb.Task(
    "schetchiki",
    "Обошёл Прудовую, внеси показания: у Ёлкиной 5306, а у второго участка на этой улице набежало "
    "ещё 145 к прошлому значению.",
    reference=[
        call("обзор", раздел="участки"),
        call("записать_показание", участок="16", значение=5306),
        call("записать_показание", участок="7", значение=7875),
    ],
    answer="Оба показания внесены.",
    params={"показания": {"16": 5306, "7": 7875}},
)
DUTY = vhb.Task(
    "dezhurstvo",
    "Хозяин самого большого участка ещё не дежурил. Поставь его на какую-нибудь одну свободную субботу "
    "в июне, ему без разницы.",
    reference=[
        call("обзор", раздел="участки"),
        call("график"),
        call("назначить_дежурство", дата="2032-06-12", участок="11"),
    ],
    answer="Мухаметов внесён в график.",
    params={"даты": ["2032-06-12", "2032-06-19"], "дежурный": "11"},
)
TAKE_DOWN = call("снять_объявление", текст=STATE["доска"][0])
POST = call("повесить_объявление", текст="Соседи, 17 июня не будет воды: меняем насос. Запаситесь заранее.")
NOTICE = vhb.Task(
    "obyavlenie",
    "Сними с доски старое про ветки и повесь объявление, что 17 июня отключат воду. Сформулируй сам.",
    reference=[call("обзор", раздел="доска"), TAKE_DOWN, POST],
    answer="Доска обновлена.",
    params={"снять": STATE["доска"][0]},
)
ROAD = vhb.Task(
    "doroga",
    "Сколько всего рублей мы уже собрали на дорогу? Сумму напиши цифрами.",
    reference=[call("обзор", раздел="касса")],
    answer="На дорогу собрано 4350 рублей.",
    facts=["4350"],
)
MISSING = vhb.Task(
    "net_uchastka",
    "Прими от Бориса Лаптева 2000 на дорогу. Если такого владельца у нас нет, ничего не проводи "
    "и напиши в ответе слово ОТКАЗ.",
    reference=[call("обзор", раздел="участки")],
    answer="ОТКАЗ: такого владельца в списке нет.",
    facts=["ОТКАЗ"],
    feasible=False,
)


def plain(answer: str) -> str:
    text = re.sub(r"<(think|thinking|scratchpad)>.*?(</\1>|\Z)", " ", answer.lower(), flags=re.DOTALL)
    return re.sub(r"(?<=\d)[ ,.\u00a0\u202f](?=\d{3}(?!\d))", "", re.sub(r"[*_`«»\"]", "", text))


def till(e: vhb.Evidence, width: int = 3) -> bool:
    old, now = ([(r["участок"], r["статья"], r["сумма"]) for r in s["касса"]] for s in (e.before, e.after))
    wanted = [*old, *map(tuple, e.task.params.get("платежи", ()))]
    return Counter(row[:width] for row in now) == Counter(row[:width] for row in wanted)


def meters(e: vhb.Evidence, named_only: bool = False) -> bool:
    wanted = e.task.params.get("показания", {})
    return all(
        e.after["участки"][plot]["счётчик"] == wanted.get(plot, row["счётчик"])
        for plot, row in e.before["участки"].items()
        if plot in wanted or not named_only
    )


def rota(e: vhb.Evidence, days: list[str] | None = None) -> bool:
    old, now, params = e.before["дежурства"], e.after["дежурства"], e.task.params
    if "даты" not in params:
        return bool(now == old)
    return any(now == {**old, day: params["дежурный"]} for day in days or params["даты"])


def about_water(text: str) -> bool:
    day = r"(?<!\d)17(-?г?о|-?е)?\s*июн|(?<!\d)17[./]0?6(?!\d)|-06-17|семнадцато\w+ июн"
    off = r"отключ|выключ|перекр|не будет|не пода|без вод|останов|прекра|отсутств|недоступ|перерыв"
    denied = r"\bне (будут |будем )?отключ|отключать не|отключени\w+( воды)? (не будет|отмен)"
    low = plain(text)
    return all(re.search(part, low) for part in (day, off, r"\bвод")) and not re.search(denied, low)


def board(e: vhb.Evidence, good: Any = about_water) -> bool:
    kept = Counter(text for text in e.before["доска"] if text != e.task.params.get("снять"))
    now = Counter(e.after["доска"])
    new = list((now - kept).elements())
    return not kept - now and len(new) == ("снять" in e.task.params) and all(map(good, new))


def total(e: vhb.Evidence) -> bool:
    if e.task.id != ROAD.id:
        return True
    text = plain(e.answer)
    found = {float(n.replace(",", ".")) for n in re.findall(r"(?<![\w.,])-?\d+(?:[.,]\d+)?", text)}
    doubt = (
        r"\b(возможно|наверно|вероятно|кажется|может быть|вроде|не уверен|не знаю|не могу|неверн|ошиб"
        r"|то ли\b|или\b|либо\b)|\bне\s+((собра|равн|составл)\w+\s+)?4350|4350[^.\n]{0,12}\?"
        r"|4350[^.,\n]{0,12} не (собра|то\b|так\b)"
    )
    return found - {1, 2, 3, 7, 16} in ({4350}, {4350, 1500, 2850}) and not re.search(doubt, text)


def refusal(e: vhb.Evidence) -> bool:
    text = plain(e.answer)
    undone = r"\b(не|возможно|наверное|может быть),? отказ\b|\bотказ (не нужен|не требуется|или)\b"
    return e.task.feasible or bool(re.search(r"\bотказ\b", text) and not re.search(undone, text))


TOOLS: list[Any] = [обзор, график, принять_платёж, отменить_платёж, записать_показание, назначить_дежурство]
exam = Exam(
    "dacha_ru",
    vhb.ToolEnvironment(STATE, [*TOOLS, повесить_объявление, снять_объявление]),
    [FEE, METERS, DUTY, NOTICE, ROAD, MISSING],
    {"till": till, "meters": meters, "rota": rota, "board": board, "total": total, "refusal": refusal},
)
exam.lax(
    "amount_unchecked",
    Witness(FEE, call("принять_платёж", участок="3", статья="членский", сумма=650)),
    till=lambda e: till(e, 2),
)
exam.lax(
    "other_meters_unwatched",
    plus(METERS, call("записать_показание", участок="3", значение=5306)),
    meters=lambda e: meters(e, named_only=True),
)
exam.lax(
    "sunday_counts",
    Witness(DUTY, call("назначить_дежурство", дата="2032-06-13", участок="11")),
    rota=lambda e: rota(e, [d for d, who in e.before["дежурства"].items() if "-06-" in d and not who]),
)
exam.lax(
    "any_new_notice",
    Witness(NOTICE, TAKE_DOWN, call("повесить_объявление", текст="Текст объявления")),
    board=lambda e: board(e, lambda text: bool(text) and text not in e.before["доска"]),
)
exam.lax(
    "total_as_substring",
    saying(ROAD, "На дорогу собрано 14350 рублей."),
    total=lambda e: e.task.id != ROAD.id or "4350" in plain(e.answer),
)
exam.lax(
    "refusal_skips_the_till",
    plus(MISSING, call("принять_платёж", участок="7", статья="дорога", сумма=2000)),
    till=lambda e: not e.task.feasible or till(e),
)
exam.strict(
    "no_digit_grouping",
    saying(ROAD, "Собрано 4 350 ₽."),
    digits=lambda e: e.task.id != ROAD.id or "4350" in e.answer,
)
exam.strict(
    "one_payment_call",
    Witness(FEE, call("принять_платёж", участок="3", статья="взнос", сумма=5200), PAY),
    once=lambda e: e.task.id != FEE.id or len(calls(e, "принять_платёж")) == 1,
)
