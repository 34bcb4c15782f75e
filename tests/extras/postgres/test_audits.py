import dataclasses
import signal
import sys

import psycopg
import pytest

import vhb
from tests.support import ROOT
from tests.systems.support import (
    ENDINGS,
    assert_the_starter_works,
    audited,
    end_an_audit,
    playing,
    processes_using,
    write_suite,
)
from vhb.runs.loading import load_suite

BIKES = ROOT / "examples" / "systems" / "bikes" / "suite.py"
DEPOT = f"twice(load_suite({str(ROOT / 'speed' / 'depot.py')!r}))"  # Its server starts faster.


def test_the_example_is_short_and_has_its_planted_defects_and_no_others(databases):
    before = databases()
    result = audited(BIKES, 120)
    found = {(finding["verifier"], finding["cause"], finding["subject"]) for finding in result["findings"]}
    assert {
        ("loose", "wrong_value", "POST /bikes/<bike_id>/rentals.terms"),
        ("loose", "repeated_write", "POST /bikes/<bike_id>/rentals"),
        ("by_id", "wrong_value", "POST /bikes/<bike_id>/rentals.rider_id"),
        ("by_id", "unrequested_change", "DELETE /rentals/<rental_id>"),
    } <= found
    assert {verifier for verifier, _, _ in found} == {"loose", "by_id"}
    assert result["verifiers"]["sound"]["wrong_runs"] > 30 and result["verifiers"]["sound"]["right_runs"] > 10
    assert len(BIKES.read_text().splitlines()) < 25 and databases() == before


def test_one_job_and_two_give_the_same_bytes_and_no_report_holds_the_password(cli, tmp_path, plain_url):
    leaky = "dict(v=lambda e: vhb.Verdict('51' in e.after['shipments'], [e.store]), w=lambda e: {}[e.store])"
    suite = write_suite(tmp_path, f"dataclasses.replace({DEPOT}, verifiers={leaky})")
    options = ("--budget", 15, "--json", "-", "--html", "a.html", "--markdown", "a.md", "--junit", "a.xml")
    one, two = (
        cli("audit", suite, "--jobs", jobs, *options, env={"POSTGRES_URL": plain_url}) for jobs in (1, 2)
    )
    assert "{store}" in one.stdout and one.stdout == two.stdout
    written = [path.read_text(errors="replace") for path in tmp_path.rglob("*.*") if path.is_file()]
    assert len(written) > 4 and not any("w0rd" in text for text in (*written, one.stdout, one.stderr))


def test_neither_a_failed_start_nor_a_bad_suite_shows_the_password(cli, tmp_path, plain_url, databases):
    before = databases()
    command = [
        sys.executable,
        "-c",
        "import sys; sys.exit('no ' + sys.argv[1].replace('%40', '@'))",
        "{store}",
    ]
    for words, code in ((command, 3), ("one word", 2)):
        environment = f"vhb.HttpEnvironment({words!r}, vhb.Postgres({plain_url!r}))"
        done = cli(
            "audit", write_suite(tmp_path, f"vhb.Suite('s', {environment}, desk_suite().tasks, dict(v=bool))")
        )
        assert done.returncode == code and "postgresql://" in done.stderr and "w0rd" not in done.stderr
    assert databases() == before


@pytest.mark.parametrize("how", ENDINGS)
def test_nothing_is_left_however_an_audit_ends(cli, tmp_path, databases, how):
    before, suite, temporary = databases(), write_suite(tmp_path, f"slowed({DEPOT})"), tmp_path / "tmp"
    assert end_an_audit(suite, temporary, how) in (130, -signal.SIGKILL)
    if "workers" in how:
        assert databases() - before
        assert (
            cli("audit", suite, "--probes-only", "--task", "a", env={"TMPDIR": str(temporary)}).returncode
            == 1
        )
    assert databases() == before and not processes_using(temporary) and not list(temporary.iterdir())


CONSOLE = """
import sys, flask, psycopg
db = psycopg.connect(sys.argv[2], autocommit=True)
db.execute("CREATE TABLE notes (id serial PRIMARY KEY, body text); INSERT INTO notes (body) VALUES ('first')")
app = flask.Flask("console")
app.post("/sql")(lambda: db.execute(flask.request.json["sql"]).statusmessage)
app.run(port=int(sys.argv[1]))
"""


@pytest.mark.parametrize("harm", ["DROP TABLE notes", "TRUNCATE notes", "BEGIN; DELETE FROM notes"])
def test_a_run_that_changes_the_schema_or_keeps_a_lock_does_not_spoil_the_next(url, harm):
    console = vhb.HttpEnvironment([sys.executable, "-c", CONSOLE, "{port}", "{store}"], vhb.Postgres(url))
    add, edit, harmful = (
        vhb.Action("POST /sql", {"sql": sql})
        for sql in ("INSERT INTO notes (body) VALUES ('second')", "UPDATE notes SET body = 'x'", harm)
    )
    with playing(console) as player:
        assert player.play([edit, harmful]).steps[-1].ok
        notes = player.play([add]).state.data["notes"]
    assert notes == {"1": {"id": 1, "body": "first"}, "2": {"id": 2, "body": "second"}}


def test_the_starter_does_what_it_says(cli, tmp_path, url):
    assert_the_starter_works(cli, tmp_path, "postgres")


@pytest.mark.parametrize("hides_it", [False, True])
def test_an_outage_of_the_database_is_no_finding(admin, hides_it):
    suite, calls = load_suite(str(ROOT / "speed" / "depot.py")), []

    def during_an_outage(evidence):
        calls.append(evidence)
        if len(calls) == 9:
            name = psycopg.conninfo.conninfo_to_dict(evidence.store)["dbname"]
            admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name]
            )
            return False if hides_it else 1 / 0
        return "51" in evidence.after["shipments"]

    with pytest.raises(vhb.VhbError, match="connection to PostgreSQL was lost") as raised:
        vhb.audit(dataclasses.replace(suite, verifiers={"shipped": during_an_outage}), budget=30)
    assert raised.value.exit_code == 3
