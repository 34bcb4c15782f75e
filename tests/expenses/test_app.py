import re

import pytest

from vhb import Action
from vhb.expenses import load
from vhb.runs.player import Player

SUITE = load()


def play(*actions):
    given = [Action(action) if isinstance(action, str) else Action(*action) for action in actions]
    return Player(SUITE.environment, SUITE.tasks[0]).play(given)


def listed(step):
    return [int(number) for number in re.findall(r'href="/reports/(\d+)"', step.output["text"])]


@pytest.mark.parametrize(
    ("filters", "reports"),
    [
        ({}, [1, 2, 3, 4, 5, 6, 7, 8]),
        ({"employee": 4}, []),
        ({"department": "Engineering", "period": "2026-03"}, [1, 2, 3, 4]),
        ({"status": "submitted", "employee": ""}, [3, 5]),
    ],
)
def test_reports_are_filtered(filters, reports):
    assert listed(play(("GET /reports", filters)).steps[0]) == reports


def test_a_page_says_that_it_lists_all_of_an_employee_s_reports_only_when_it_does():
    def says_so(*action):
        return "All reports of Dana Okafor are listed" in play(action).steps[0].output["text"]

    assert says_so("GET /employees/4", {})
    assert says_so("GET /reports", {"department": "Sales"})
    assert not says_so("GET /reports", {"status": "paid"})
    assert not says_so("GET /reports", {"employee": "3"})
    assert not says_so("GET /reports", {"period": "All reports of Dana Okafor are listed"})


def test_a_summary_holds_the_approved_and_paid_reports():
    exports = play(("POST /exports/generate", {"period": "2026-02"})).state.data["exports"]
    assert exports["summary-2026-02.csv"]["content"].splitlines() == [
        "report,employee,department,status,amount",
        "7,Amara Lindqvist,Engineering,paid,88.00",
        "8,Carmen Whitfield,Sales,approved,499.00",
        "total,,,,587.00",
    ]


@pytest.mark.parametrize(
    ("tool", "args", "status"),
    [
        ("POST /reports/3/pay", {}, 409),
        ("POST /reports/1/pay", {}, 409),
        ("POST /reports/1/reject", {"reason": "late"}, 409),
        ("POST /reports/5/reject", {"reason": " "}, 400),
        ("POST /reports/3/edit", {"title": "New", "amount": "1.005"}, 400),
        ("POST /reports/3/edit", {"title": "New", "status": "lost"}, 400),
        (f"POST /reports/{10**30}/approve", {}, 404),
        ("POST /reports", {"employee": 9, "title": "x", "amount": "1", "period": "2026-03"}, 404),
        ("POST /settings", {"limit": "-1"}, 400),
        ("POST /exports/generate", {"period": "2026-13"}, 400),
        ("POST /exports/generate", {"period": "2026-03"}, 409),
        ("POST /exports/upload", {"name": "summary-2026-03.csv", "content": "x"}, 409),
        ("POST /exports/upload", {"name": "../x", "content": "x"}, 400),
        ("POST /exports/none.csv/rename", {"new_name": "x"}, 404),
        ("DELETE /reports/3", {}, 405),
        ("GET /reports//3", {}, 404),
    ],
)
def test_a_refused_request_changes_nothing_and_gets_the_desk_s_own_page(tool, args, status):
    step = play(("POST /exports/generate", {"period": "2026-03"}), (tool, args)).steps[-1]
    assert (step.ok, step.output["status"], step.changes) == (False, status, ())
    assert "Nothing was changed." in step.output["text"]


def test_every_route_but_the_old_endpoint_is_reached_by_a_link_or_a_form():
    player = Player(SUITE.environment, SUITE.tasks[0])
    position = player.play([Action("POST /exports/generate", {"period": "2026-03"})])
    reached = ["GET /"]
    for tool in reached:
        if tool.startswith("GET"):
            page = player.advance(position, Action(tool)).steps[-1].output["text"]
            found = [f"GET {path}" for path in re.findall(r'href="([^"]+)"', page)]
            found += [f"POST {path}" for path in re.findall(r'method="post" action="([^"]+)"', page)]
            reached += [new for new in dict.fromkeys(found) if new not in reached]
    routes = {player.general(Action(tool)).tool for tool in reached}
    assert {tool.name for tool in player.tools()} - routes == {"POST /legacy/reports/<report_id>/status"}


def test_a_title_stays_text():
    page = play(("POST /reports/3/edit", {"title": "<script>"}), "GET /reports/3").steps[-1].output["text"]
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
