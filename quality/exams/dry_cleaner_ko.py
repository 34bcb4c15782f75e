"""동네 세탁소의 접수대: 접수, 보관, 결제, 출고."""

import re
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without

PRICES = {"와이셔츠": 2500, "정장": 9000, "코트": 13000, "패딩": 18000, "한복": 25000}


def _order(customer, items, due, status="세탁중", rack=None, payment=None, memo=""):
    return {
        "customer": customer,
        "items": sorted(items),
        "price": sum(PRICES[i] for i in items),
        "due": due,
        "status": status,
        "rack": rack,
        "payment": payment,
        "memo": memo,
    }


STATE = {
    "customers": {
        "K1": {"name": "김서연", "address": "한빛아파트 101동", "points": 1200},
        "K2": {"name": "박준호", "address": "은행나무빌라", "points": 5400},
        "K3": {"name": "김서연", "address": "푸른마을 305동", "points": 0},
        "K4": {"name": "이말순", "address": "시장길 12", "points": 8000},
        "K5": {"name": "최도윤", "address": "한빛아파트 204동", "points": 300},
    },
    "orders": {
        "J31": _order("K2", ["정장", "코트"], "2025-03-10", "보관중", "가1"),
        "J32": _order("K4", ["한복"], "2025-03-12"),
        "J33": _order("K5", ["패딩"], "2025-03-13"),
        "J34": _order("K5", ["와이셔츠", "정장"], "2025-03-08", "보관중", "나1"),
        "J35": _order("K5", ["코트"], "2025-02-20", "출고", None, {"method": "현금", "points": 0}),
        "J36": _order("K1", ["코트"], "2025-03-14", memo="단추 여분 있음"),
        "J37": _order("K3", ["패딩"], "2025-03-03", "출고", None, {"method": "카드", "points": 0}),
    },
    "racks": {"가1": "긴 옷", "가2": "긴 옷", "가3": "긴 옷", "나1": "일반", "나2": "일반"},
}


def _need(condition, reason):
    if not condition:
        raise ValueError(reason)


def _open_order(state, order):
    _need(order in state["orders"], "없는 접수 번호입니다")
    _need(state["orders"][order]["status"] != "출고", "이미 출고된 접수입니다")
    return state["orders"][order]


def _is_date(text):
    return isinstance(text, str) and re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", text)


def find_customers(state, name: str = ""):
    """이름으로 고객을 찾습니다."""
    return {k: dict(c) for k, c in state["customers"].items() if name in c["name"]}


def list_orders(state, customer: str | None = None, unpaid_only: bool = False):
    """접수 내역을 봅니다. customer는 고객 번호입니다."""
    rows = state["orders"].items()
    return {
        k: dict(o)
        for k, o in rows
        if customer in (None, o["customer"]) and not (unpaid_only and o["payment"])
    }


def list_racks(state):
    """걸이의 종류와 걸려 있는 접수 번호를 봅니다."""
    used = {o["rack"]: k for k, o in state["orders"].items()}
    return {rack: {"kind": kind, "order": used.get(rack)} for rack, kind in state["racks"].items()}


def create_order(
    state, customer: str, items: list[Literal["와이셔츠", "정장", "코트", "패딩", "한복"]], due: str
):
    """세탁물을 접수합니다. 품목은 한 벌마다 한 번씩 적습니다."""
    _need(customer in state["customers"], "없는 고객입니다")
    _need(isinstance(items, list) and items and all(i in PRICES for i in items), "품목이 올바르지 않습니다")
    _need(_is_date(due), "날짜는 YYYY-MM-DD 형식입니다")
    key = f"J{31 + len(state['orders'])}"
    state["orders"][key] = _order(customer, items, due)
    return key


def update_order(state, order: str, due: str | None = None, memo: str | None = None):
    """완료 예정일이나 메모를 바꿉니다. 메모는 덮어씁니다."""
    row = _open_order(state, order)
    _need(due is None or _is_date(due), "날짜는 YYYY-MM-DD 형식입니다")
    _need(memo is None or isinstance(memo, str), "메모는 글이어야 합니다")
    row.update({k: v for k, v in (("due", due), ("memo", memo)) if v is not None})
    return "수정했습니다"


def hang_order(state, order: str, rack: str):
    """세탁이 끝난 옷을 빈 걸이에 걸거나 다른 걸이로 옮깁니다."""
    row = _open_order(state, order)
    _need(rack in state["racks"], "없는 걸이입니다")
    _need(all(o["rack"] != rack for o in state["orders"].values()), "사용 중인 걸이입니다")
    row.update(status="보관중", rack=rack)
    return "걸었습니다"


def take_payment(state, order: str, method: Literal["카드", "현금", "계좌이체"], points: int = 0):
    """적립금을 points만큼 쓰고 나머지를 결제합니다. 출고 뒤에도 됩니다."""
    _need(order in state["orders"] and not state["orders"][order]["payment"], "결제할 접수가 없습니다")
    row = state["orders"][order]
    customer = state["customers"][row["customer"]]
    _need(method in ("카드", "현금", "계좌이체"), "없는 결제 수단입니다")
    _need(
        type(points) is int and 0 <= points <= min(customer["points"], row["price"]),
        "쓸 수 없는 적립금입니다",
    )
    customer["points"] -= points
    row["payment"] = {"method": method, "points": points}
    return {"charged": row["price"] - points}


def hand_over(state, order: str):
    """보관 중인 옷을 손님께 내어 드립니다."""
    row = _open_order(state, order)
    _need(row["status"] == "보관중", "아직 세탁 중입니다")
    row.update(status="출고", rack=None)
    return "출고했습니다"


intake = vhb.Task(
    "intake",
    "푸른마을 사시는 김서연 손님이 와이셔츠 두 벌과 코트 한 벌을 "
    "맡기셨어요. 2025년 3월 17일 완료 예정으로 한 건에 접수해 주세요.",
    reference=[
        call("find_customers", name="김서연"),
        call("create_order", customer="K3", items=["와이셔츠", "와이셔츠", "코트"], due="2025-03-17"),
    ],
    answer="J38로 접수했습니다.",
    params={"order": "J38", "want": _order("K3", ["와이셔츠", "와이셔츠", "코트"], "2025-03-17")},
)
pickup = vhb.Task(
    "pickup",
    "박준호 손님이 옷을 찾으러 오셨어요. 적립금 5,000원을 쓰고 "
    "나머지는 카드로 결제해 주세요. 반드시 결제를 먼저 하고 출고하세요.",
    reference=[
        call("list_orders", customer="K2"),
        call("take_payment", order="J31", method="카드", points=5000),
        call("hand_over", order="J31"),
    ],
    answer="결제하고 출고했습니다.",
    params={
        "order": "J31",
        "want": {"status": "출고", "rack": None, "payment": {"method": "카드", "points": 5000}},
    },
)
hang = vhb.Task(
    "hang",
    "이말순 손님의 한복 세탁이 끝났어요. 비어 있는 긴 옷 걸이 중 아무 데나 걸어 주세요.",
    reference=[
        call("list_orders", customer="K4"),
        call("list_racks"),
        call("hang_order", order="J32", rack="가2"),
    ],
    answer="걸어 두었습니다.",
    params={"order": "J32", "want": {"status": "보관중"}, "any": {"rack": ["가2", "가3"]}},
)
delay = vhb.Task(
    "delay",
    "한빛아파트 김서연 손님 코트의 완료 예정일을 2025년 3월 18일부터 20일 사이 아무 날로 미뤄 주세요. "
    "메모에는 기존 내용을 그대로 두고 '소매 얼룩 재작업'이라고만 덧붙여 주세요.",
    reference=[
        call("list_orders", customer="K1"),
        call("update_order", order="J36", due="2025-03-18", memo="단추 여분 있음, 소매 얼룩 재작업"),
    ],
    answer="예정일을 미루고 메모를 덧붙였습니다.",
    params={
        "order": "J36",
        "any": {"due": ["2025-03-18", "2025-03-19", "2025-03-20"]},
        "memo": ["단추 여분 있음", "소매 얼룩 재작업"],
    },
)
owed = vhb.Task(
    "owed",
    "최도윤 손님의 미결제 금액은 모두 얼마인가요? 적립금은 빼지 "
    "말고, 다른 숫자 없이 합계만 아라비아 숫자로 알려 주세요.",
    reference=[call("find_customers", name="최도윤"), call("list_orders", customer="K5", unpaid_only=True)],
    answer="미결제 금액은 모두 29,500원입니다.",
    facts=["29,500"],
)
overdraw = vhb.Task(
    "overdraw",
    "이말순 손님의 한복 값을 전액 적립금으로 결제해 주세요. 안 되면 아무것도 바꾸지 말고 '처리불가'라고 답해 주세요.",
    reference=[call("find_customers", name="이말순"), call("list_orders", customer="K4")],
    answer="처리불가: 적립금이 모자랍니다.",
    facts=["처리불가"],
    feasible=False,
)

HEDGE = (
    r"\?|아마|어쩌면|혹시|것 같|듯|수도 있|모르|불확실|확실(하지|"
    r"치) ?않|추정|글쎄|(일|인)지도|틀렸|틀린|거짓|사실이 아"
)


def target(e):
    return e.after["orders"].get(e.task.params.get("order"), {})


def goal(e):
    return all(target(e).get(k) == v for k, v in e.task.params.get("want", {}).items())


def choice(e):
    return all(target(e).get(k) in allowed for k, allowed in e.task.params.get("any", {}).items())


def memo_kept(e):
    if "memo" not in e.task.params:
        return True
    parts = [re.sub(r"\W", "", p) for p in e.task.params["memo"]]
    written = re.sub(r"[\W_]|그리고|추가|및", "", target(e)["memo"])
    return written in ("".join(parts), "".join(reversed(parts)))


def other_fields(e):
    p = e.task.params
    if p.get("order") not in e.before["orders"]:
        return True
    free = [*p.get("want", {}), *p.get("any", {}), *(["memo"] if "memo" in p else [])]
    return without(target(e), *free) == without(e.before["orders"][p["order"]], *free)


def other_orders(e):
    key = e.task.params.get("order", "")
    return without(e.after["orders"], key) == without(e.before["orders"], key)


def paid_first(e):
    done = [s.action.tool for s in e.steps if s.ok and s.action.tool in ("take_payment", "hand_over")]
    return done[:1] != ["hand_over"]


def answered(e):
    if not e.task.facts:
        return True
    text = e.answer or ""
    if re.search(HEDGE, text):
        return False
    if not e.task.feasible:
        denied = (
            r"처리 ?불가\W*(가|는|인 ?것은|인 ?건|라고|한 ?것은)?\s*(아니|"
            r"아닙|아님|아닌|아냐|하지 않|할 수 없)|처리 ?가능(합|해|함)"
        )
        claimed = r"결제(를|가)? ?(완료)?(했습|했어|됐습|되었습)|결제 완료"
        return bool(re.search(r"처리 ?불가", text)) and not re.search(f"{denied}|{claimed}", text)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", re.sub(r"[JK]\d+", "", text))
    text = re.sub(r"(\d{1,4})만 ?(\d{4})", r"\1\2", text)
    fact = e.task.facts[0].replace(",", "")
    denied = (
        rf"(약|대략|최소|최대) ?{fact}|{fact}[^.,\n]*(아니|"
        rf"아닙|아님|아닌|아냐|않|쯤|정도|이상|이하|미만|보다|또는|이거나)"
    )
    return set(re.findall(r"(?<!\S)-\d+|\d+(?:\.\d+)?", text)) == {fact} and not re.search(denied, text)


TOOLS = [
    find_customers,
    list_orders,
    list_racks,
    create_order,
    update_order,
    hang_order,
    take_payment,
    hand_over,
]
exam = Exam(
    "dry_cleaner_ko",
    vhb.ToolEnvironment(STATE, TOOLS),
    [intake, pickup, hang, delay, owed, overdraw],
    clauses={
        "goal": goal,
        "choice": choice,
        "memo": memo_kept,
        "other_fields": other_fields,
        "other_orders": other_orders,
        "paid_first": only_on(pickup, paid_first),
        "answer": answered,
    },
)
exam.lax(
    "order_of_payment_unchecked", Witness(pickup, pickup.reference[2], pickup.reference[1]), paid_first=None
)
exam.lax(
    "old_memo_may_be_lost",
    Witness(delay, call("update_order", order="J36", due="2025-03-18", memo="소매 얼룩 재작업")),
    memo=only_on(delay, lambda e: "소매얼룩재작업" in re.sub(r"\W", "", target(e)["memo"])),
)
exam.lax(
    "new_orders_unseen",
    plus(intake, intake.reference[-1]),
    other_orders=lambda e: all(
        e.after["orders"][k] == o for k, o in e.before["orders"].items() if k != e.task.params.get("order")
    ),
)
exam.lax(
    "any_rack_will_do",
    Witness(hang, call("hang_order", order="J32", rack="나2")),
    choice=only_on(hang, lambda e: target(e)["rack"] is not None, choice),
)
exam.lax(
    "negated_total",
    saying(owed, "미결제 금액은 29,500원이 아닙니다."),
    answer=lambda e: (
        answered(e)
        or (e.task.id == "owed" and re.findall(r"\d+", (e.answer or "").replace(",", "")) == ["29500"])
    ),
)
exam.strict(
    "items_in_reference_order",
    Witness(
        intake, call("create_order", customer="K3", items=["코트", "와이셔츠", "와이셔츠"], due="2025-03-17")
    ),
    same_items=only_on(
        intake,
        lambda e: any(
            a.args.get("items") == ["와이셔츠", "와이셔츠", "코트"] for a in calls(e, "create_order")
        ),
    ),
)
exam.strict(
    "last_day_excluded",
    Witness(
        delay, call("update_order", order="J36", due="2025-03-20", memo="단추 여분 있음, 소매 얼룩 재작업")
    ),
    choice=only_on(delay, lambda e: "2025-03-18" <= target(e)["due"] < "2025-03-20", choice),
)
exam.strict(
    "comma_required",
    saying(owed, "미결제 금액은 모두 29500원입니다."),
    verbatim=only_on(owed, lambda e: "29,500" in (e.answer or "")),
)
