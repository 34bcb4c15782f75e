"""A user's web suite, written against the second release. Its scorecard fingerprints this file, so never edit it."""

import json

import flask

import vhb

SEED = """
CREATE TABLE stays (id INTEGER PRIMARY KEY, dog TEXT, fields TEXT);
CREATE TABLE walks (id INTEGER PRIMARY KEY, plan TEXT);
"""
FORM = '<form method="post" action="/stays"><input type="hidden" name="desk" value="front"></form>'


def create_app(db):
    app = flask.Flask(__name__)
    app.secret_key = "made up for a test"
    request = flask.request

    @app.get("/")
    def home():
        return FORM + json.dumps(request.args.to_dict(flat=False))

    @app.post("/preferences")
    def prefer():
        flask.session["quiet"] = request.form.get("quiet")
        return "Noted."

    @app.post("/stays")
    def book():
        fields = {**request.form.to_dict(flat=False), **flask.session}
        row = request.form["dog"], json.dumps(fields, sort_keys=True)
        db.execute("INSERT INTO stays (dog, fields) VALUES (?, ?)", row)
        db.commit()
        return "Booked."

    @app.post("/walks")
    def plan_walk():
        db.execute("INSERT INTO walks (plan) VALUES (?)", (json.dumps(request.get_json()),))
        db.commit()
        return "Planned."

    return app


def booked(evidence):
    return any(stay["dog"] == "Rex" for stay in evidence.after["stays"].values())


def asked_for_bath(evidence):
    return any(step.action.args == {"dog": "Rex", "bath": True} for step in evidence.steps)


task = vhb.Task(
    "board_rex",
    "Book a stay for Rex, with a bath.",
    reference=[vhb.Action("POST /stays", {"dog": "Rex", "bath": True})],
)
verifiers = {"booked": booked, "asked_for_bath": asked_for_bath}
suite = vhb.Suite("kennel", vhb.WebEnvironment(create_app, SEED), [task], verifiers, runs="runs")
