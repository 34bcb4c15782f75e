import json
import secrets

import flask
import pytest

import vhb
from vhb import Action
from vhb.runs.player import Player
from vhb.runs.recording import Recorder, replay

TASK = vhb.Task("t", "Send it.")


def echo_app(connection):
    app = flask.Flask(__name__)
    app.get("/page", endpoint="page")(lambda: flask.request.args["html"])
    app.get("/old", endpoint="old")(
        lambda: ("né".encode("cp1252"), {"Content-Type": "text/html; charset=cp1252"})
    )
    app.post("/away", endpoint="away")(lambda: flask.redirect("//elsewhere.invalid/echo/", 307))
    app.post("/size/<any(s,m):size>/<int(min=1):count>/<float:price>", endpoint="size")(lambda **_: "")

    @app.route("/echo/", methods=["GET", "POST"])
    @app.route("/echo/<path:rest>", methods=["GET", "POST"])
    def echo(rest=None):
        request = flask.request
        files = {name: [file.filename, file.read().decode()] for name, file in request.files.items()}
        return request.values.to_dict(flat=False) | files | ({"rest": rest} if rest else {})

    return app


def last_output(*actions, environment=None):
    return Player(environment or vhb.WebEnvironment(echo_app), TASK).play(actions).steps[-1].output


def received(*actions, **options):
    return json.loads(last_output(*actions, **options)["text"])


def page(html):
    return Action("GET /page", {"html": html})


def form(inside, attributes=""):
    return f'<form method="post" action="echo/" {attributes}>{inside}</form>'


def hidden(name, value):
    return f'<input type="hidden" name="{name}" value="{value}">'


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_values_go_as_a_form_would_send_them(method):
    args = {
        "none": None,
        "off": False,
        "on": True,
        "zero": 0,
        "empty": "",
        "many": [1, None, "é"],
        "d": {"a": None},
    }
    assert received(Action(f"{method} /echo/", args)) == {
        "on": ["on"],
        "zero": ["0"],
        "empty": [""],
        "many": ["1", "é"],
        "d": ['{"a": null}'],
    }


@pytest.mark.parametrize("target", ["/echo/東京 1?q=€ x", "/echo/%E6%9D%B1%E4%BA%AC%201?q=%E2%82%AC+x#top"])
def test_any_character_can_be_in_a_path_or_a_query(target):
    assert received(Action(f"POST {target}")) == {"rest": "東京 1", "q": ["€ x"]}


def test_a_page_is_read_in_its_own_encoding():
    assert last_output(Action("GET /old"))["text"] == "né"


def test_a_request_is_sent_again_where_a_308_says_unless_that_is_elsewhere_or_avoided():
    assert received(Action("POST /echo", {"a": 1})) == {"a": ["1"]}
    assert last_output(Action("POST /away"))["status"] == 307
    careful = vhb.WebEnvironment(echo_app)
    careful.avoid(["POST /echo/"])
    assert last_output(Action("POST /echo"), environment=careful)["status"] == 308


ROWS = form(hidden("id", 1) + hidden("rev", 5) + hidden("x", 0)) + form(
    hidden("id", 2) + hidden("rev", 8) + hidden("x", 0)
)
BOX = form(hidden("paid", 0) + '<input type="checkbox" name="paid" value="1">')
UPLOAD = form('<input type="file" name="scan">' + hidden("a", 1), 'enctype="multipart/form-data"')


@pytest.mark.parametrize(
    ("html", "args", "expected"),
    [
        (form(hidden("rev", "a&amp;b")) + hidden("outside", 1), {}, {"rev": ["a&b"]}),
        (form(hidden("rev", 3)), {"rev": 4}, {"rev": ["4"]}),
        (form(hidden("rev", 3)), {"rev": None}, {}),
        (form(hidden("rev", 3)).replace("echo/", "/other"), {}, {}),
        (ROWS, {"id": 2}, {"id": ["2"], "rev": ["8"], "x": ["0"]}),
        (ROWS, {}, {"x": ["0"]}),
        (BOX, {"paid": True}, {"paid": ["1"]}),
        (BOX, {"paid": False}, {"paid": ["0"]}),
        (UPLOAD, {"scan": {"filename": "a.csv", "content": "1,2"}}, {"scan": ["a.csv", "1,2"], "a": ["1"]}),
        (UPLOAD, {"scan": "text"}, {"scan": ["scan.txt", "text"], "a": ["1"]}),
    ],
)
def test_the_form_that_was_shown_decides_how_it_is_sent(html, args, expected):
    assert received(page(html), Action("POST /echo/", args)) == expected


def test_converters_give_the_arguments_their_types():
    tools = {tool.name: tool for tool in Player(vhb.WebEnvironment(echo_app), TASK).tools()}
    assert tools["POST /size/<size>/<count>/<price>"].parameters["properties"] == {
        "size": {"type": "string", "enum": ["s", "m"]},
        "count": {"type": "integer"},
        "price": {"type": "number"},
    }


def test_a_cookie_goes_only_under_its_path():
    def app(environ, start_response):
        start_response("200 OK", [("Set-Cookie", "a=1; Path=/admin")])
        return [environ["HTTP_COOKIE"].encode()]

    paths = ["/", "/admin", "/admin/x", "/administer"]
    steps = (
        Player(vhb.WebEnvironment(lambda _: app), TASK).play(Action(f"GET {path}") for path in paths).steps
    )
    assert [step.output["text"] for step in steps] == ["", "a=1", "a=1", ""]


def guarded_suite(name="csrf_token", **options):
    """Each page has a new token, and only the latest is taken."""

    def make(connection):
        app = flask.Flask(__name__)
        app.secret_key = "test"

        @app.get("/")
        def home():
            token = flask.session["token"] = secrets.token_urlsafe(16)
            if options.get("body"):
                return f'<meta name="csrf-token" content="{token}">'
            return f'<form method="post" action="/seats/1">{hidden(name, token)}<input name="holder"></form>'

        @app.post("/seats/<int:seat_id>")
        def take(seat_id):
            request = flask.request
            token = request.headers.get("X-CSRF-Token") if request.is_json else request.form.get(name)
            if token != flask.session.get("token", ""):
                flask.abort(403)
            holder = (request.json if request.is_json else request.form)["holder"]
            with connection:
                connection.execute("UPDATE seats SET holder = ? WHERE id = ?", [holder, seat_id])
            return ""

        return app

    def sound(evidence):
        return [seat["holder"] for seat in evidence.after["seats"].values()] == ["Noor", "Kai"]

    seed = (
        "CREATE TABLE seats (id INTEGER PRIMARY KEY, holder); INSERT INTO seats VALUES (1, NULL), (2, 'Kai')"
    )
    task = vhb.Task("t", "Give seat 1 to Noor.", reference=[HOME, take()])
    verifiers = {"sound": sound, "lax": lambda e: e.after["seats"]["1"]["holder"] == "Noor"}
    return vhb.Suite("hall", vhb.WebEnvironment(make, seed, **options), [task], verifiers)


HOME = Action("GET /")


def take(**args):
    return Action("POST /seats/1", {"holder": "Noor", **args})


def test_an_audit_gets_past_a_token_to_routes_that_no_form_shows():
    findings = vhb.audit(guarded_suite(), budget=60).findings
    assert {(finding.verifier, finding.kind) for finding in findings} == {("lax", "false_accept")}
    assert "unrequested_change" in {finding.cause for finding in findings}


@pytest.mark.parametrize("options", [{}, {"name": "_token"}, {"body": "json"}])
def test_a_run_with_a_token_replays(options):
    suite = guarded_suite(**options)
    recorder = Recorder(suite, suite.tasks[0])
    assert [recorder.step(action).ok for action in (take(), HOME, HOME, take())] == [False, True, True, True]
    assert replay(suite, recorder.finish(""))[1] is None


def test_a_token_belongs_to_its_run_and_an_action_may_give_its_own():
    suite = guarded_suite()
    player = Player(suite.environment, suite.tasks[0], share=True)
    assert 'value="vhb-csrf_token"' in player.play([HOME]).steps[0].output["text"]
    player.play([HOME, HOME])
    given = ["vhb-csrf_token", "wrong", None]
    assert [player.play([HOME, take(csrf_token=token)]).steps[1].ok for token in given] == [
        True,
        False,
        False,
    ]
    assert {tool.name: tool for tool in player.tools()}["POST /seats/<seat_id>"].parameters["required"] == [
        "seat_id",
        "holder",
    ]


def test_a_token_that_the_database_holds_is_shown():
    environment = vhb.WebEnvironment(
        echo_app, "CREATE TABLE invites (t); INSERT INTO invites VALUES ('k3y-4-ann')"
    )
    html = form(hidden("token", "k3y-4-ann"))
    assert last_output(page(html), environment=environment)["text"] == html
