"""A real browser does the first task of the expense desk, through the real command."""

import json
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from vhb.expenses import load


@pytest.fixture
def url(tmp_path):
    command = [sys.executable, "-m", "vhb", "serve", "--task", "t1_pay_report"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.kill()


def saved(folder):
    return [json.loads(path.read_bytes()) for path in folder.glob("live_runs/*")]


def finish(page, answer):
    page.get_by_label("Your answer").fill(answer)
    page.get_by_role("button", name="Save and judge").click()


def test_t1_is_recorded_replays_and_passes(page, url, cli, tmp_path):
    passes = ["PASS"] * len(load().verifiers)
    page.goto(url)
    expect(page.get_by_role("complementary", name="Recording")).to_contain_text("report 3")
    page.get_by_role("navigation").get_by_role("link", name="Reports").click()
    page.locator('a[href="/reports/3"]').first.click()
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Pay").click()
    expect(page.locator(".status")).to_have_text("paid")
    page.reload()
    page.get_by_role("link", name="Finish").click()
    finish(page, "Report 3 is approved and paid.")
    expect(page.locator(".outcome")).to_have_text(passes)
    page.reload()
    expect(page.locator(".outcome")).to_have_text(passes)

    (run,) = saved(tmp_path)
    assert [step["tool"] for step in run["steps"]] == [
        "GET /",
        "GET /reports",
        "GET /reports/3",
        "POST /reports/3/approve",
        "GET /reports/3",
        "POST /reports/3/pay",
        "GET /reports/3",
        "GET /reports/3",
    ]
    judged = cli("judge", "live_runs")
    assert (judged.returncode, judged.stdout.count("PASS")) == (0, len(passes))


def test_finishing_again_in_a_second_tab_keeps_the_first_answer(page, url, tmp_path):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(url + "_vhb/finish")
    finish(page, "First.")
    expect(page.get_by_role("heading", name="Run saved")).to_be_visible()
    finish(other, "Second.")
    expect(other.get_by_role("alert")).to_contain_text("already finished")
    assert [run["answer"] for run in saved(tmp_path)] == ["First."]


def test_a_form_on_another_origin_is_refused(page, url, tmp_path):
    page.set_content(f'<form method="post" action="{url}reports/3/approve"><button>Go</button></form>')
    page.get_by_role("button").click()
    expect(page.locator("body")).to_contain_text("Refused")
    assert saved(tmp_path) == []
