"""Bad usage, which is where versions of Typer and Click differ."""

import sys

import pytest

from vhb.cli import app


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["serve"], "Missing option '--task'."), (["check", "--timeout", "0"], "timeout must be above 0")],
)
def test_bad_usage_exits_2(cli, arguments, words):
    done = cli(*arguments)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_globs_are_not_expanded_on_windows(monkeypatch):
    options = {}
    monkeypatch.setattr(sys, "argv", ["vhb", "init"])
    monkeypatch.setattr(app, "steady_streams", lambda: None)
    monkeypatch.setattr("typer.core.TyperGroup.main", lambda _, **given: options.update(given))
    app.run()
    assert options["windows_expand_args"] is False
