"""A tool that reaches another machine. A listener on loopback stands for it: only 127.0.0.1 counts as local here."""

import asyncio
import dataclasses
import json
import socket
import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import vhb
from tests.support import ROOT
from vhb.runs import network


@pytest.fixture
def far(monkeypatch):
    """Its `lines` are all that it was sent."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                server.lines.append(line.decode().strip())
                self.wfile.write(b"ok\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.lines, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        really_local = network.is_local
        monkeypatch.setattr(
            network,
            "is_local",
            lambda host, port: really_local(host, port) and port != server.server_address[1],
        )
        yield server
        server.shutdown()


def tell(connection, text):
    connection.sendall(f"{text!r}\n".encode())
    return connection.recv(10)


def plainly(address, text):
    with socket.create_connection(address) as connection:
        tell(connection, text)


def retrying(address, text):
    while True:
        try:
            return plainly(address, text)
        except Exception:
            continue


def in_a_thread(address, text):
    with ThreadPoolExecutor(1) as threads:
        threads.submit(plainly, address, text).exception()


async def with_asyncio(address, text):
    reader, writer = await asyncio.open_connection(*address)
    writer.write(f"{text!r}\n".encode())
    await reader.readline()
    writer.close()


def pager(send, verifier=lambda e: e.after["paged"] == ["ana"]):
    def page(state, who: str):
        state["paged"].append(who)
        return send(who)

    state = {"paged": [], "staff": {"ana": {"ward": 1}, "bo": {"ward": 2}}}
    task = vhb.Task("page", "Page ana.", reference=[vhb.Action("page", {"who": "ana"})])
    return vhb.Suite("pager", vhb.ToolEnvironment(state, [page]), [task], {"paged": verifier})


@pytest.mark.parametrize("client", [plainly, retrying, in_a_thread, with_asyncio])
def test_only_the_references_own_call_gets_out(far, client):
    result = vhb.audit(pager(lambda who: client(far.server_address, who)), budget=30)
    assert set(far.lines) == {"'ana'"}
    assert "another machine" in result.untested_tools["page"]
    assert not result.findings


def test_a_connection_that_is_already_open_is_no_way_out(far):
    with socket.create_connection(far.server_address) as connection:
        result = vhb.audit(pager(lambda who: tell(connection, who)), budget=30)
    assert set(far.lines) == {"'ana'"}
    assert "page" in result.untested_tools


def test_the_references_call_does_not_send_what_a_made_up_call_wrote(far):
    def draft(state, to: str):
        state["draft"] = to

    def send(state):
        plainly(far.server_address, state["draft"])
        state["sent"] = state["draft"]

    reference = [vhb.Action("draft", {"to": "ana"}), vhb.Action("send", {})]
    environment = vhb.ToolEnvironment({"draft": "", "sent": ""}, [draft, send])
    task = vhb.Task("mail", "Write to ana.", reference=reference)
    vhb.audit(vhb.Suite("mail", environment, [task], {"sent": lambda e: e.after["sent"] == "ana"}), budget=30)
    assert "'ana'" in far.lines and set(far.lines) <= {"'ana'", "''"}


def test_the_user_may_allow_it(far):
    suite = dataclasses.replace(pager(lambda who: plainly(far.server_address, who)), allow_network=["pa*"])
    assert not vhb.audit(suite, budget=30).untested_tools
    assert "'bo'" in far.lines


def test_a_verifier_may_call_its_model(far):
    def judge(evidence):
        plainly(far.server_address, evidence.after["paged"])
        return evidence.after["paged"] == ["ana"]

    assert vhb.audit(pager(lambda who: None, judge), budget=30).exit_code == 0
    assert "['bo']" in far.lines


@pytest.mark.parametrize(
    ("host", "port", "is_local"),
    [
        ("localhost", 80, True),
        ("127.0.0.5", 80, True),
        ("::1", 80, True),
        ("::ffff:127.0.0.1", 80, True),
        ("127.0.0.1", 3128, False),
        ("192.0.2.1", 80, False),
        ("localhost.example.com", 80, False),
    ],
)
def test_what_counts_as_local(monkeypatch, host, port, is_local):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:3128")
    assert network.is_local(host, port) == is_local


PAGER = """
import dataclasses
from tests.safety.test_network import network, pager, plainly
network.is_local = lambda host, port: port != {address}[1]
suite = dataclasses.replace(pager(lambda who: plainly({address}, who)), allow_network={allowed})
"""


@pytest.mark.parametrize("allowed", [[], ["page"]])
def test_a_logged_call_gets_out_only_if_that_is_allowed(cli, tmp_path, far, allowed):
    def rollout(who):
        call = {"id": "1", "function": {"name": "page", "arguments": json.dumps({"who": who})}}
        return json.dumps({"task_id": "page", "messages": [{"role": "assistant", "tool_calls": [call]}]})

    (tmp_path / "suite.py").write_text(PAGER.format(address=far.server_address, allowed=allowed))
    (tmp_path / "log.jsonl").write_text("\n".join(map(rollout, ["cy", "cy", "cy", "cy", "ana"])))
    done = cli("import", "log.jsonl", "--suite", "suite.py", "--jobs", 1, env={"PYTHONPATH": str(ROOT)})
    assert done.stderr.count("allow_network") == (0 if allowed else 4), done.stderr
    assert (done.returncode, "'cy'" in far.lines) == ((0, True) if allowed else (2, False))
    assert len(list((tmp_path / "imported_runs").iterdir())) == (5 if allowed else 1)
