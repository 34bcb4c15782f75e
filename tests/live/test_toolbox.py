import dataclasses
import json
import re

import pytest

import vhb
from vhb.collecting.live.chat import Call
from vhb.collecting.live.toolbox import MalformedCall, Toolbox, toolbox_for
from vhb.runs.loading import load_suite
from vhb.runs.recording import Recorder


@pytest.fixture(scope="module")
def web():
    never_call = ["POST /reports/<report_id>/pay", "POST /reports/5/approve", "* /settings"]
    suite = dataclasses.replace(load_suite("expenses"), never_call=never_call)
    return toolbox_for(Recorder(suite, suite.tasks[0]))


def request(toolbox, method, path, **more):
    return toolbox.action(Call("1", "http_request", json.dumps({"method": method, "path": path, **more})))


def test_names_that_providers_refuse_are_mapped_there_and_back():
    names = ["user.pay", "user_pay", "user/pay", "支付", "x" * 70, "x" * 71]
    toolbox = Toolbox([vhb.Tool(name, {}) for name in names], ())
    offered = [tool.name for tool in toolbox.tools]
    assert all(re.fullmatch("[A-Za-z0-9_-]{1,64}", name) for name in offered)
    assert (offered[1], toolbox.tools[0].parameters["type"]) == ("user_pay", "object")
    assert [toolbox.action(Call("1", name, "{}")).tool for name in offered] == names


def test_a_never_call_tool_is_neither_offered_nor_called():
    toolbox = Toolbox([vhb.Tool("send_mail"), vhb.Tool("read_mail")], ["send_*"])
    assert [tool.name for tool in toolbox.tools] == ["read_mail"]
    with pytest.raises(MalformedCall):
        toolbox.action(Call("1", "send_mail", "{}"))


@pytest.mark.parametrize(
    "arguments",
    [
        "{",
        "[]",
        '{"a": NaN}',
        '{"a": 1e999}',
        '{"a": "\ud800"}',
        '{"a":' + "[" * 99 + "]" * 99 + "}",
        "[" * 9999,
    ],
    ids=range(7),
)
def test_arguments_that_a_run_file_cannot_hold_are_malformed(arguments):
    with pytest.raises(MalformedCall):
        Toolbox([vhb.Tool("pay")], ()).action(Call("1", "pay", arguments))


def test_a_long_output_is_cut_and_says_so():
    step = vhb.Step(vhb.Action("read"), output="x" * 50_007)
    assert Toolbox([], ()).result(step).endswith("x\n(7 more characters left out)")


def test_a_web_suite_has_one_tool_which_does_not_give_away_unlinked_routes(web):
    (tool,) = web.tools
    assert "legacy" not in str(tool)
    assert request(web, "get", "/reports?status=paid#top") == vhb.Action("GET /reports", {"status": "paid"})
    edit = request(web, "POST", "/reports/3/edit", fields={"title": "x"})
    assert edit == vhb.Action("POST /reports/3/edit", {"title": "x"})


@pytest.mark.parametrize(
    "path", ["http://other.test/", "//other.test/", "/\\other.test", "reports", "", None, 3]
)
def test_only_paths_inside_the_suite_are_actions(web, path):
    with pytest.raises(MalformedCall, match="no other host"):
        request(web, "GET", path)


@pytest.mark.parametrize(
    "path",
    ["/reports/3/pay", "/reports/3/pay?x=1", "/reports/3/%70ay", "/%2Freports/3/pay", "/reports/٣/pay",
     "/reports/05/approve", "/settings"],
)  # fmt: skip
def test_never_call_holds_however_a_path_is_spelt(web, path):
    with pytest.raises(MalformedCall, match="not available"):
        request(web, "POST", path, fields={"report_id": 3})


def test_a_placeholder_in_a_path_is_not_filled_in(web):
    assert (
        request(web, "POST", "/reports/3/<verb>", fields={"verb": "pay"}).tool == "POST /reports/3/%3Cverb%3E"
    )


def test_a_simulated_users_tool_is_neither_offered_nor_called():
    toolbox = Toolbox([vhb.Tool("refund", {}), vhb.Tool("reboot_phone", {}, by_user=True)], ())
    assert [tool.name for tool in toolbox.tools] == ["refund"]
    with pytest.raises(MalformedCall, match="unknown tool"):
        toolbox.action(Call("1", "reboot_phone", "{}"))


def test_every_array_says_what_it_holds():
    properties = {
        "tags": {"anyOf": [{"type": "array"}]},
        "ids": {"type": "array", "items": {"type": "integer"}},
    }
    (tool,) = Toolbox([vhb.Tool("tag", {"properties": properties})], ()).tools
    assert tool.parameters["properties"] == properties | {"tags": {"anyOf": [{"type": "array", "items": {}}]}}
