"""A tab of an earlier run cannot write into the current one, and a tab of the current run can do anything."""

from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.extras.browser.support import BOARD, finish, saved, served

HOME = ["GET /", "GET /pages/start"]


@pytest.fixture
def servers():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def url(servers, tmp_path):
    return servers.enter_context(served(tmp_path, *BOARD, "--task", "post"))


@pytest.fixture
def next_run(page, url, servers, tmp_path):
    """Starts another run in a tab of its own: on the same server, or on a new one for the task given."""

    def start(task=None):
        tab = page.context.new_page()
        if task:
            servers.close()
            servers.enter_context(served(tmp_path, *BOARD, "--task", task, "--port", urlsplit(url).port))
            tab.goto(url)
        else:
            tab.goto(url + "_vhb/finish")
            finish(tab, "Done.")
            press(tab, "Record another run")
        expect(tab.get_by_role("complementary", name="Recording")).to_contain_text("2 steps")
        return tab

    return start


def press(tab, name):
    """Clicks a link or a button, and waits for the page that it leads to."""
    link, button = (tab.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
    with tab.expect_navigation():
        link.or_(button).click()


def last_run(folder):
    return [step["tool"] for step in saved(folder)[-1]["steps"]]


def assert_refused(tab, folder):
    expect(tab.get_by_role("alert")).to_contain_text("belongs to an earlier run")
    assert (last_run(folder), saved(folder)[-1]["stop"]) == (HOME, "unfinished")


WAYS = {
    "link": lambda tab: press(tab, "Link"),
    "private link": lambda tab: press(tab, "Private link"),
    "reload": lambda tab: tab.reload(),
    "back": lambda tab: tab.go_back(),
    "search": lambda tab: press(tab, "Search"),
    "form": lambda tab: press(tab, "Post"),
    "finish": lambda tab: press(tab, "Finish"),
}


@pytest.mark.parametrize("task", [None, "post", "read"], ids=["same server", "new server", "other task"])
def test_every_way_out_of_an_old_tab_is_refused(page, url, next_run, tmp_path, task):
    tabs = {way: page.context.new_page() for way in WAYS}
    for tab in tabs.values():
        tab.goto(url + "pages/first")
        tab.goto(url + "pages/second")
    next_run(task)
    for way, tab in tabs.items():
        WAYS[way](tab)
        assert_refused(tab, tmp_path)
        tab.reload()
        assert_refused(tab, tmp_path)
    press(tabs["link"], "go on with the current run")
    tabs["link"].reload()
    assert last_run(tmp_path) == [*HOME, *HOME, "GET /pages/start"]


@pytest.mark.parametrize("way", ["link", "reload", "back", "finish"])
def test_a_page_that_answered_a_form_is_refused_too(page, url, next_run, tmp_path, way):
    page.goto(url)
    press(page, "Post")
    next_run()
    WAYS[way](page)
    assert_refused(page, tmp_path)


@pytest.mark.parametrize("path", ["text", "pages/private", "pages/routed"])
def test_an_old_page_without_html_or_with_a_hidden_address_is_refused(page, url, next_run, tmp_path, path):
    page.goto(url + path)
    page.evaluate("window.sent")
    next_run()
    assert page.evaluate("fetch('/notes', {method: 'POST'}).then(reply => reply.status)") == 409
    with page.expect_response("**/notes") as beacon:
        page.evaluate("navigator.sendBeacon('/notes')")
    assert beacon.value.status == 409
    page.reload()
    assert_refused(page, tmp_path)


@pytest.mark.parametrize("button", ["Save and judge", "Keep working", None], ids=["save", "keep", "reload"])
def test_an_old_finish_page_is_refused_and_gives_its_answer_back(page, url, next_run, tmp_path, button):
    page.goto(url + "_vhb/finish")
    page.get_by_label("Your answer").fill("For the <b>first</b> run.")
    current = next_run()
    if button:
        press(page, button)
    else:
        page.reload()
    assert_refused(page, tmp_path)
    expect(page.get_by_text("For the <b>first</b> run.")).to_be_visible()
    press(current, "Finish")
    expect(current.get_by_label("Your answer")).to_have_value("")


def test_an_old_result_page_starts_nothing(page, url, tmp_path):
    page.goto(url + "_vhb/finish")
    finish(page, "Done.")
    expect(page.get_by_role("heading", name="Run saved")).to_be_visible()
    old = page.context.new_page()
    old.goto(url + "_vhb/result")
    press(page, "Record another run")
    press(old, "Record another run")
    assert_refused(old, tmp_path)
    page.go_back()
    assert_refused(page, tmp_path)


def test_a_typed_answer_survives_a_reload_and_back(page, url, tmp_path):
    answer = "\nTwo lines, <i>so</i> far.\nÉ"
    page.goto(url)
    press(page, "Finish")
    page.get_by_label("Your answer").fill(answer)
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value(answer)
    page.go_back()
    press(page, "Finish")
    press(page, "Save and judge")
    assert saved(tmp_path)[-1]["answer"] == answer


def test_every_way_works_within_the_current_run(page, url, next_run, tmp_path, cli):
    page.goto(url + "pages/first")
    next_run()
    page.goto(url + "pages/typed#top")
    for way in ("link", "reload", "back", "private link", "search", "form", "link"):
        WAYS[way](page)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="New tab").click()
    opened.value.wait_for_url("**/pages/other*")
    press(opened.value, "Finish")
    press(opened.value, "Save and judge")
    other, typed = ("GET /pages/other", None), ("GET /pages/typed", None)
    sent = [("GET /pages/found", {"q": "a b"}), ("POST /notes?kind=memo", {"text": "Hello"})]
    steps = [(step["tool"], step.get("args")) for step in saved(tmp_path)[-1]["steps"]]
    assert steps[len(HOME) :] == [typed, other, other, typed, other, *sent, other, other]
    assert cli("judge", "live_runs", *BOARD).stdout.count("PASS") == 1


@pytest.mark.parametrize("name", ["private", "routed"])
def test_a_page_that_hides_or_changes_its_address_still_works(page, url, tmp_path, name):
    page.goto(url + f"pages/{name}")
    page.evaluate("window.sent")
    page.evaluate("fetch('/text', {referrerPolicy: 'no-referrer'})")
    press(page, "Link")
    assert last_run(tmp_path) == [f"GET /pages/{name}", "GET /pages/data", "GET /text", "GET /pages/other"]
