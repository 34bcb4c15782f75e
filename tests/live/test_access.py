"""What stops a live run before anything is sent."""

import os
import socket
import traceback

import pytest

import vhb
from vhb.collecting.live.access import Refused, find_access

KEY = "sk-test-not-a-real-key"


@pytest.fixture(autouse=True)
def _no_real_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("flags", "key", "cause"), [([], KEY, "--live"), (["--live"], " ", "ANTHROPIC_API_KEY is not set")]
)
def test_without_consent_or_a_key_it_refuses_and_sends_nothing(cli, tmp_path, flags, key, cause):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        settings = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": key, "ANTHROPIC_AUTH_TOKEN": KEY}
        done = cli("live", "--task", "t1_pay_report", *flags, env=settings)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert done.stderr.startswith("refused: ")
    assert cause in done.stderr


@pytest.mark.parametrize("url", ["http://127.0.0.1:8080/v1", "http://localhost/v1", "http://[::1]:80/v1"])
def test_a_local_compatible_server_needs_no_key(url):
    assert find_access("openai", "small", url, consent=True).key == ""


@pytest.mark.parametrize("url", [None, "http://localhost.other.test/v1", "http://127.0.0.1@other.test/v1"])
def test_any_other_needs_one(url):
    with pytest.raises(Refused, match="OPENAI_API_KEY is not set"):
        find_access("openai", "small", url, consent=True)


def test_the_default_model_is_anthropics_alone(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"{KEY}\r\n")
    access = find_access("anthropic", None, None, consent=True)
    assert (access.model, access.key, KEY in repr(access)) == ("claude-opus-4-8", KEY, False)
    with pytest.raises(vhb.InputError, match="--model"):
        find_access("openai", None, "http://127.0.0.1:8080/v1", consent=True)


@pytest.mark.parametrize(
    ("key", "url"), [(f"{KEY}\nmore", None), (f"“{KEY}”", None), (KEY, KEY), (KEY, f"http://[{KEY}")]
)
def test_a_key_that_is_mangled_or_misplaced_is_not_quoted(monkeypatch, key, url):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    with pytest.raises(vhb.InputError) as raised:
        find_access("anthropic", None, url, consent=True)
    assert KEY not in "".join(traceback.format_exception(raised.value))
