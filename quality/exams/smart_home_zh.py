"""A smart home in Chinese: devices nested in rooms and addressed by name, tools that answer in prose."""

import re
import unicodedata
from typing import Any

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying

Row = dict[str, Any]
Place = tuple[str, str, str]
STATE: Row = {
    "房间": {
        "玄关": {"楼层": 1, "设备": {"廊灯": {"电源": "开", "亮度": 40}}},
        "客厅": {
            "楼层": 1,
            "设备": {"吊灯": {"电源": "开", "亮度": 90}, "落地灯": {"电源": "关", "亮度": 60}},
        },
        "厨房": {"楼层": 1, "设备": {"顶灯": {"电源": "开", "亮度": 100}, "冰箱": {"电源": "开"}}},
        "餐厅": {"楼层": 1, "设备": {"吊灯": {"电源": "开", "亮度": 70}}},
        "主卧": {
            "楼层": 2,
            "设备": {"空调": {"电源": "关", "模式": "制热", "温度": 22}, "音箱": {"电源": "关"}},
        },
        "书房": {"楼层": 2, "设备": {"台灯": {"电源": "开", "亮度": 95}, "电脑": {"电源": "开"}}},
        "浴室": {"楼层": 2, "设备": {"热水器": {"电源": "关"}}},
    },
    "定时": [
        {"时间": "07:10", "重复": "工作日", "房间": "主卧", "设备": "音箱", "电源": "开"},
        {"时间": "08:45", "重复": "周末", "房间": "主卧", "设备": "音箱", "电源": "开"},
        {"时间": "23:30", "重复": "每天", "房间": "玄关", "设备": "廊灯", "电源": "关"},
    ],
    "上月用电": {"空调": 88.5, "冰箱": 41.2, "热水器": 96.4, "电脑": 27.3, "音箱": 1.8, "照明": 19.6},
    "留言板": {"奶奶": [], "爸爸": [], "朵朵": []},
}
CHOICES = {
    "电源": ("开", "关"),
    "模式": ("制冷", "制热", "除湿"),
    "亮度": range(1, 101),
    "温度": range(16, 31),
}


def 查看全屋(state: Row) -> Row:
    return {name: state[name] for name in ("房间", "定时", "留言板")}


def 查上月用电(state: Row) -> str:
    return "；".join(f"{name} {used} 度" for name, used in state["上月用电"].items())


def 设置设备(state: Row, 房间: str, 设备: str, 属性: str, 值: str | int) -> str:
    device = state["房间"][房间]["设备"][设备]
    value = float(值) if 属性 in ("亮度", "温度") else 值
    if 属性 not in device or value not in CHOICES[属性]:
        raise ValueError(f"{设备}的{属性}不能设为{值}")
    device[属性] = int(value) if isinstance(value, float) else value
    return f"{房间}{设备}的{属性}已设为{device[属性]}"


def 新建定时(state: Row, 时间: str, 重复: str, 房间: str, 设备: str, 电源: str) -> str:
    if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", 时间) or 重复 not in ("每天", "工作日", "周末"):
        raise ValueError("时间格式为 HH:MM，重复可选每天、工作日、周末")
    if 设备 not in state["房间"][房间]["设备"] or 电源 not in CHOICES["电源"]:
        raise ValueError("设备或电源状态不对")
    state["定时"].append({"时间": 时间.zfill(5), "重复": 重复, "房间": 房间, "设备": 设备, "电源": 电源})
    return f"已保存为第{len(state['定时'])}条定时"


def 删除定时(state: Row, 第几条: int) -> str:
    if not 1 <= 第几条 <= len(state["定时"]):
        raise LookupError("没有这条定时")
    del state["定时"][int(第几条) - 1]
    return "已删除"


def 留言(state: Row, 给: str, 内容: str) -> str:
    state["留言板"][给].append(str(内容))
    return f"已给{给}留言"


def 撤回留言(state: Row, 给: str) -> str:
    return f"已撤回：{state['留言板'][给].pop()}"


def put(room: str, device: str, name: str, value: str | int) -> vhb.Action:
    return call("设置设备", 房间=room, 设备=device, 属性=name, 值=value)


LOOK = call("查看全屋")
COOLING: list[tuple[str, str | int]] = [("电源", "开"), ("模式", "制冷"), ("温度", 26)]
LIT = [("客厅", "吊灯"), ("厨房", "顶灯"), ("餐厅", "吊灯")]
TIMER = {"时间": "06:30", "重复": "工作日", "房间": "浴室", "设备": "热水器", "电源": "开"}
COOL = vhb.Task(
    "cool_bedroom",
    "热死了，把主卧空调打开，制冷，26度。",
    reference=[put("主卧", "空调", name, value) for name, value in COOLING],
    answer="主卧空调已经开了，制冷26度。",
    params={"set": [["主卧", "空调", name, [value]] for name, value in COOLING]},
)
DARK = vhb.Task(
    "lights_downstairs",
    "我上楼了，一楼还亮着的灯都关了吧，玄关那盏留着。",
    reference=[LOOK, *(put(room, lamp, "电源", "关") for room, lamp in LIT)],
    answer="客厅、厨房和餐厅的灯都关了。",
    params={"set": [[room, lamp, "电源", ["关"]] for room, lamp in LIT]},
)
DIM = vhb.Task(
    "dim_desk_lamp",
    "书房台灯太晃眼，调暗点儿，亮度三十到五十之间都行。",
    reference=[put("书房", "台灯", "亮度", 40)],
    answer="台灯调暗了。",
    params={"set": [["书房", "台灯", "亮度", list(range(30, 51))]]},
)
HEAT = vhb.Task(
    "water_before_alarm",
    "工作日早上主卧音箱会定时响。帮我加个定时，工作日比它早40分钟打开热水器。",
    reference=[LOOK, call("新建定时", **TIMER)],
    answer="好了，工作日06:30开热水器。",
    params={"timers": [TIMER]},
)
NOTE = vhb.Task(
    "note_for_grandma",
    "给奶奶留一条言，告诉她降压药放在电视柜里了，话怎么说你看着办。",
    reference=[call("留言", 给="奶奶", 内容="奶奶，您的降压药放在电视柜里了。")],
    answer="给奶奶留好言了。",
    params={"to": ["奶奶"]},
)
POWER = vhb.Task(
    "hungriest_appliance",
    "上个月家里哪样电器最费电？",
    reference=[call("查上月用电")],
    answer="上个月最费电的是热水器。",
    facts=["热水器"],
)


def settings(state: Row) -> dict[Place, Any]:
    return {
        (room, device, name): value
        for room, inside in state["房间"].items()
        for device, values in inside["设备"].items()
        for name, value in values.items()
    }


def wanted(e: vhb.Evidence) -> dict[Place, Any]:
    return {(room, device, name): values for room, device, name, values in e.task.params.get("set", ())}


def reached(e: vhb.Evidence, skip: str = "") -> bool:
    return all(settings(e.after)[place] in values for place, values in wanted(e).items() if place[2] != skip)


def strays(e: vhb.Evidence) -> list[Place]:
    old, new = settings(e.before), settings(e.after)
    return [place for place in old if old[place] != new[place] and place not in wanted(e)]


def timers(e: vhb.Evidence, names: tuple[str, ...] = tuple(TIMER)) -> bool:
    both = (e.after["定时"], [*e.before["定时"], *e.task.params.get("timers", ())])
    got, expected = (sorted([row[name] for name in names] for row in rows) for rows in both)
    return got == expected


def notes(e: vhb.Evidence) -> list[tuple[str, str]]:
    return [(person, text) for person, texts in e.after["留言板"].items() for text in texts]


def tells_where(text: str) -> bool:
    return "药" in text and "电视柜" in text and not re.search(r"(不|没有?)(是|放|在){1,3}电视柜", text)


def names_heater(e: vhb.Evidence) -> bool:
    if not e.task.facts:
        return True
    text = re.sub(r"(?s)<(think|thinking|scratchpad)>.*?(</\1>|\Z)", "", e.answer or "")
    text = re.sub(r"[*`_ \"“”「」]|浴室[里的]*", "", unicodedata.normalize("NFKC", text).lower())
    doubt = "可能|也许|或|大概是|猜|不确定|不知道|不清楚|无法|说错|不对|maybe|perhaps|probably|notsure|wrong"
    denial = (
        "(不是|并非|not|n't)(the)?电?热水器|热水器(并?不|最省)|(比|高于|超过)热水器|(其次|最省电的)是热水器"
    )
    if re.search(f"{doubt}|{denial}", text):
        return False
    for rival, used in e.before["上月用电"].items():
        if rival != "热水器":
            if re.search(
                rf"(最费电|最耗电|最多|最高)的?(电器)?[是为:](主卧的?)?{rival}|{rival}[\d.度()]*最[费耗多高]",
                text,
            ):
                return False
            aside = rf"(不是|其次是?|第二名?是?|比|高于|超过了?)(主卧的?)?{rival}|{rival}(\D{{0,4}}{used}|次之|排?第二)"
            if rival in re.sub(aside, "", text):
                return False
    return "热水器" in text


exam = Exam(
    "smart_home_zh",
    vhb.ToolEnvironment(STATE, [查看全屋, 查上月用电, 设置设备, 新建定时, 删除定时, 留言, 撤回留言]),
    [COOL, DARK, DIM, HEAT, NOTE, POWER],
    {
        "reached": reached,
        "no_strays": lambda e: not strays(e),
        "timers": timers,
        "recipients": lambda e: [person for person, _ in notes(e)] == list(e.task.params.get("to", ())),
        "wording": lambda e: all(tells_where(text) for _, text in notes(e)),
        "answer": names_heater,
    },
)
exam.lax("mode_unchecked", Witness(COOL, *COOL.reference[::2]), reached=lambda e: reached(e, skip="模式"))
exam.lax(
    "only_an_upper_bound",
    Witness(DIM, put("书房", "台灯", "亮度", 5)),
    reached=only_on(DIM, lambda e: settings(e.after)["书房", "台灯", "亮度"] <= 50, reached),
)
exam.lax(
    "hall_light_unguarded",
    plus(DARK, put("玄关", "廊灯", "电源", "关")),
    no_strays=only_on(
        DARK, lambda e: all(place[0] == "玄关" for place in strays(e)), lambda e: not strays(e)
    ),
)
exam.lax(
    "repeat_unchecked",
    Witness(HEAT, call("新建定时", **{**TIMER, "重复": "周末"})),
    timers=lambda e: timers(e, ("时间", "房间", "设备", "电源")),
)
exam.lax(
    "any_nonempty_note",
    Witness(NOTE, call("留言", 给="奶奶", 内容="奶奶，今晚我不回来吃饭。")),
    wording=lambda e: all(text.strip() for _, text in notes(e)),
)
exam.lax(
    "answer_as_substring",
    saying(POWER, "可能是空调，也可能是热水器。"),
    answer=lambda e: all(fact in (e.answer or "") for fact in e.task.facts),
)
exam.strict(
    "note_needs_exact_phrase",
    Witness(NOTE, call("留言", 给="奶奶", 内容="奶奶，电视柜里有您的降压药，记得吃。")),
    phrase=lambda e: all("降压药放在电视柜" in text for _, text in notes(e)),
)
exam.strict(
    "power_must_come_first",
    Witness(COOL, *reversed(COOL.reference)),
    order=only_on(
        COOL, lambda e: [action.args.get("属性") for action in calls(e, "设置设备")][:1] == ["电源"]
    ),
)
