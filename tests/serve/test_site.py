"""The served site, through a WSGI client. tests/extras/browser drives it with a real browser."""

import io
import re
import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import flask
import pytest
from werkzeug.test import Client

import vhb
from tests.support import ROOT
from vhb.collecting.serving.server import listen
from vhb.collecting.serving.site import Site
from vhb.runs.format import read_run
from vhb.runs.loading import load_suite
from vhb.runs.recording import replay

PORT = 8123
OWN = f"http://127.0.0.1:{PORT}"


class Visitor:
    def __init__(self, suite, folder):
        self.suite, self.folder = suite, folder
        self.site = Site(suite, suite.tasks[0], folder, PORT, lambda run: None)

    def get(self, path, **headers):
        return self.send(
            "GET", path, headers={name.replace("_", "-"): text for name, text in headers.items()}
        )

    def post(self, path, **data):
        return self.send("POST", path, data=data)

    def send(self, method, path, base_url=OWN, **options):
        return Client(self.site).open(path, method=method, base_url=base_url, **options)

    def runs(self):
        """The saved runs, oldest first. Each must replay."""
        runs = [read_run(path) for path in sorted(self.folder.glob("*"), key=lambda path: path.stem)]
        assert [replay(self.suite, run)[1] for run in runs] == [None] * len(runs)
        return runs

    def tools(self):
        return [[step.tool for step in run.steps] for run in self.runs()]


def notes_app(database):
    app = flask.Flask("notes")

    def write(**_):
        request = flask.request
        body = request.get_json(silent=True) or request.form.to_dict(flat=False)
        database.execute("INSERT INTO notes VALUES (?)", (f"{request.full_path} {body}",))
        database.commit()
        return flask.redirect(request.host_url + "done?x=1")

    app.add_url_rule("/<path:rest>", "write", write, methods=["GET", "POST"])
    app.add_url_rule("/", "plain", lambda: flask.Response("é,b\n", mimetype="text/csv"))
    return app


def notes(**options):
    environment = vhb.WebEnvironment(notes_app, "CREATE TABLE notes (text)", **options)
    return vhb.Suite("notes", environment, [vhb.Task("t", "<script>Write.")], {"broken": lambda e: 1 / 0})


@pytest.fixture(scope="module")
def expenses():
    return load_suite("expenses")


@pytest.fixture
def visitor(expenses, tmp_path):
    return Visitor(expenses, tmp_path / "runs")


def test_the_banner_is_shown_and_is_no_part_of_the_run(visitor):
    assert "Recording" in visitor.get("/reports?status=submitted").text
    visitor.post("/reports/3/approve")
    visitor.post("/reports/3/pay")
    assert "PASS" not in visitor.get("/_vhb/finish").text
    visitor.post("/_vhb/finish", answer="Paid.\r\nAll of it.")
    assert visitor.get("/_vhb/result").text.count(">PASS<") == len(visitor.suite.verifiers)
    (run,) = visitor.runs()
    assert (run.label, run.origin, run.stop, run.answer) == (
        "unreviewed",
        "browser",
        "answer",
        "Paid.\nAll of it.",
    )
    assert run.actions[0] == vhb.Action("GET /reports", {"status": "submitted"})


def test_every_step_is_on_disk_at_once(visitor):
    assert visitor.site.close().path is None
    visitor = Visitor(visitor.suite, visitor.folder)
    visitor.post("/reports/3/approve")
    assert (visitor.tools(), visitor.runs()[0].stop) == ([["POST /reports/3/approve"]], "unfinished")


def test_nothing_changes_a_finished_run(visitor):
    visitor.post("/_vhb/finish", answer="First.")
    assert visitor.post("/_vhb/finish", answer="First.").location == "/_vhb/result"
    assert "without your last answer" in visitor.post("/_vhb/finish", answer="Second.").text
    assert visitor.post("/reports/3/approve").status_code == 409
    assert visitor.get("/reports").location == "/_vhb/result"
    visitor.site.close()
    assert [(run.answer, run.steps) for run in visitor.runs()] == [("First.", [])]


def test_another_run_starts_afresh_and_old_forms_cannot_touch_it(visitor):
    visitor.post("/reports/3/approve")
    old = re.search(r"_vhb=(\w+)", visitor.get("/_vhb/finish").text)[1]
    visitor.post("/_vhb/finish", _vhb=old, answer="First.")
    visitor.post("/_vhb/again", _vhb=old)
    assert visitor.post("/reports/3/approve").status_code == 303
    for path in ("/_vhb/again", "/_vhb/keep", "/_vhb/finish", "/reports/3/pay"):
        assert visitor.post(path, _vhb=old, answer="Stale.").status_code == 409
    assert visitor.get(f"/reports?_vhb={old}").status_code == 409
    assert visitor.get("/reports", Referer=f"{OWN}/?_vhb={old}").status_code == 409
    assert "did not say which run" in visitor.get("/reports", Sec_Fetch_Site="same-origin").text
    assert "Stale." not in visitor.get("/_vhb/finish").text
    visitor.post("/reports/3/pay")
    assert [(run.answer, len(run.steps)) for run in visitor.runs()] == [("First.", 1), ("", 2)]


def test_a_draft_whose_name_went_to_another_run_takes_a_new_one(visitor):
    visitor.get("/")
    (draft,) = visitor.folder.iterdir()
    draft.write_text("someone else's")
    visitor.get("/reports")
    assert draft.read_text() == "someone else's"
    assert len(read_run(draft.with_stem(draft.stem + "-2")).steps) == 2


def test_a_failed_save_is_shown_and_can_be_tried_again(visitor):
    visitor.folder.write_text("in the way")
    assert "Not saved" in visitor.get("/").text
    failed = visitor.post("/_vhb/finish", answer="My long answer.")
    assert (failed.status_code, "My long answer." in failed.text) == (500, True)
    visitor.folder.unlink()
    visitor.post("/_vhb/finish", answer="My long answer.")
    assert visitor.tools() == [["GET /"]]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": f"other.test:{PORT}"},
        {"Host": f"127.0.0.1.other.test:{PORT}"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Referer": f"{OWN}9/"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_origin_or_host_name_is_refused(visitor, headers):
    for method, path in [("GET", "/"), ("POST", "/reports/3/approve"), ("POST", "/_vhb/finish")]:
        assert visitor.send(method, path, headers=headers).status_code == 403
    assert visitor.runs() == []


def test_localhost_is_the_same_machine(visitor):
    own = f"http://localhost:{PORT}"
    assert (
        visitor.send("GET", "/", own, headers={"Origin": own, "Referer": f"{own}/reports"}).status_code == 200
    )


def test_what_the_browser_asks_for_by_itself_is_not_recorded_and_changes_nothing(tmp_path):
    visitor = Visitor(notes(), tmp_path)
    assert visitor.get("/style.css", Sec_Fetch_Dest="style").status_code == 302
    visitor.get("/favicon.ico")
    visitor.get("/ahead", Sec_Purpose="prefetch;prerender")
    assert visitor.get("/").text == "é,b\n"
    ((step,),) = (run.steps for run in visitor.runs())
    assert (step.tool, step.digest) == ("GET /", visitor.runs()[0].start)


def test_forms_uploads_and_odd_paths_replay(tmp_path):
    visitor = Visitor(notes(), tmp_path)
    response = visitor.post("/a%20%3Cb%3E/é?q=%26", z=["1", "2"], file=(io.BytesIO("é".encode()), "f.txt"))
    assert response.location == "/done?x=1"
    assert visitor.post("/a", file=(io.BytesIO(b"\xff"), "f.png")).status_code == 415
    ((step,),) = (run.steps for run in visitor.runs())
    assert step.changes[0].after == {"text": "/a <b>/é?q=%26 {'file': ['é'], 'z': ['1', '2']}"}


def test_a_request_in_never_call_does_not_reach_the_application(tmp_path):
    sent = []

    def mail_app(database):
        app = flask.Flask("mail")
        app.add_url_rule("/mail/<to>", "mail", lambda to: sent.append(to) or "Sent.", methods=["GET", "POST"])
        app.add_url_rule("/post/<to>", "old", lambda to: flask.redirect(f"/mail/{to}", 308), methods=["POST"])
        return app

    environment = vhb.WebEnvironment(mail_app)
    suite = vhb.Suite("mail", environment, [vhb.Task("t", "Wait.")], {"v": bool}, never_call=["* /mail/<to>"])
    visitor = Visitor(suite, tmp_path)
    refused = visitor.post("/mail/bo?copy=1")
    assert (refused.status_code, "never_call" in refused.text) == (403, True)
    assert visitor.get("/mail/bo", Sec_Fetch_Dest="image").status_code == 403
    assert visitor.post("/post/bo").status_code == 308
    assert (visitor.tools(), sent) == ([["POST /post/bo"]], [])


def test_json_bodies_replay_whatever_the_order_of_their_keys(tmp_path):
    visitor = Visitor(notes(body="json"), tmp_path)
    for body, status in [('{"z": {"b": 1, "a": 2}, "a": 1, "_vhb": "x"}', 302), ("[1]", 400), ("{", 400)]:
        assert visitor.send("POST", "/a", data=body, content_type="application/json").status_code == status
    assert [run.actions for run in visitor.runs()] == [
        [vhb.Action("POST /a", {"a": 1, "z": {"a": 2, "b": 1}})]
    ]


def test_untrusted_text_stays_text_and_a_verifier_error_is_shown(tmp_path):
    visitor = Visitor(notes(), tmp_path)
    pages = visitor.post("/a", text="<script>").text + visitor.get("/_vhb/finish").text
    visitor.post("/_vhb/finish", answer="<script>")
    pages += visitor.get("/_vhb/result").text
    assert ("<script>" in pages, "&lt;script&gt;" in pages, ">ERROR<" in pages) == (False, True, True)


def test_a_suite_of_tools_cannot_be_served(tmp_path):
    with pytest.raises(vhb.InputError, match="no web pages"):
        Visitor(load_suite(str(ROOT / "examples" / "refunds.py")), tmp_path)


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with listen(0) as first:
        assert (first.family, first.getsockname()[0]) == (socket.AF_INET, "127.0.0.1")
        with pytest.raises(vhb.InputError, match="cannot listen on port"):
            listen(first.getsockname()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_keeps_the_steps(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "vhb", "serve", "--task", "t1_pay_report"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # A background job inherits "ignore".
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            build_opener(ProxyHandler({})).open(url + "reports/3/approve", b"").close()
        finally:
            server.send_signal(signal.SIGINT)
        assert "Kept 2 steps" in server.stdout.read()
    assert server.returncode == 130
    assert len(read_run(tmp_path / "live_runs" / "t1_pay_report__browser.json").steps) == 2
    assert (tmp_path / "live_runs" / ".gitignore").read_text() == "*\n"
