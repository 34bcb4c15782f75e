"""What reaches a real server for each of OpenAPI's ways to write a value. The spellings are those of RFC 6570."""

import json
import socket
from email import message_from_string

import pytest

import vhb
from tests.systems.support import desk, playing

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
LIST, OBJECT = [3, 40], {"w": 3, "h": "a b"}
SCHEMAS = {
    list: {"type": "array", "items": {"type": "integer"}},
    dict: {"type": "object", "properties": {"w": {"type": "integer"}}},
    int: {"type": "number"},
    float: {"type": ["number", "null"]},
    bool: {"type": "boolean"},
    str: {"type": "string"},
}
AS_JSON = {"content": {"application/json": {"schema": {"type": "object"}}}}
PARAMETERS = [
    ("path", {}, 13, "13"),
    ("path", {}, 1.5, "1.5"),
    ("path", {}, True, "true"),
    ("path", {}, "13", "13"),
    ("path", {}, "a/b c", "a%2Fb%20c"),
    ("path", {}, LIST, "3,40"),
    ("path", {}, OBJECT, "w,3,h,a%20b"),
    ("path", {"explode": True}, OBJECT, "w=3,h=a%20b"),
    ("path", {"style": "label"}, 13, ".13"),
    ("path", {"style": "label"}, LIST, ".3,40"),
    ("path", {"style": "label", "explode": True}, LIST, ".3.40"),
    ("path", {"style": "label", "explode": True}, OBJECT, ".w=3.h=a%20b"),
    ("path", {"style": "matrix"}, 13, ";v=13"),
    ("path", {"style": "matrix"}, LIST, ";v=3,40"),
    ("path", {"style": "matrix"}, OBJECT, ";v=w,3,h,a%20b"),
    ("path", {"style": "matrix", "explode": True}, LIST, ";v=3;v=40"),
    ("path", {"style": "matrix", "explode": True}, OBJECT, ";w=3;h=a%20b"),
    ("query", {}, 13.0, "v=13"),
    ("query", {}, LIST, "v=3&v=40"),
    ("query", {}, OBJECT, "w=3&h=a%20b"),
    ("query", {"explode": False}, ["a,b", "c"], "v=a%2Cb,c"),
    ("query", {"explode": False}, OBJECT, "v=w,3,h,a%20b"),
    ("query", {"style": "spaceDelimited"}, LIST, "v=3%2040"),
    ("query", {"style": "pipeDelimited"}, OBJECT, "v=w%7C3%7Ch%7Ca%20b"),
    ("query", {"style": "pipeDelimited", "explode": True}, LIST, "v=3&v=40"),
    ("query", {"style": "deepObject"}, {"a": {"b": [True]}, "c": None}, "v%5Ba%5D%5Bb%5D%5B0%5D=true"),
    ("query", {}, "a/b&c", "v=a%2Fb%26c"),
    ("query", {"allowReserved": True}, "a/b&c", "v=a/b%26c"),
    ("query", AS_JSON, LIST, "v=%5B3%2C%2040%5D"),
    ("query", AS_JSON, "{}", "v=%7B%7D"),
    ("header", {}, LIST, "3,40"),
    ("header", {}, OBJECT, "w,3,h,a b"),
    ("header", {"explode": True}, OBJECT, "w=3,h=a b"),
    ("header", AS_JSON, OBJECT, '{"w": 3, "h": "a b"}'),
    ("cookie", {}, "a+b=; c", "v=a+b=%3B%20c"),
    ("cookie", {}, OBJECT, "w=3; h=a%20b"),
    ("cookie", {"explode": False}, LIST, "v=3,40"),
]
FIELDS = [
    ({}, LIST, "v=3&v=40"),
    ({}, {"w": 3}, "v=%7B%22w%22%3A%203%7D"),
    ({"style": "form"}, OBJECT, "w=3&h=a%20b"),
    ({"explode": False}, LIST, "v=3,40"),
    ({"style": "pipeDelimited"}, LIST, "v=3%7C40"),
    ({"style": "deepObject", "explode": True}, {"w": 3}, "v%5Bw%5D=3"),
    ({"contentType": "application/json"}, "a", "v=%22a%22"),
]


def server(folder, paths, **rest):
    (folder / "api.json").write_text(json.dumps({"paths": paths, **(rest or {"openapi": "3.1.0"})}))
    return desk(openapi=folder / "api.json")


def form(kind, properties, encoding):
    return {"requestBody": {"content": {kind: {"schema": {"properties": properties}, "encoding": encoding}}}}


def echo(player, tool, args):
    return json.loads(player.play([vhb.Action(tool, args)]).steps[0].output["text"])


@pytest.fixture(scope="module")
def player(tmp_path_factory):
    paths = {}
    for number, (place, fields, value, _) in enumerate(PARAMETERS):
        parameter = {"name": "v", "in": place, "schema": SCHEMAS[type(value)], **fields}
        paths[f"/echo/{number}" + ("/{v}" if place == "path" else "")] = {"get": {"parameters": [parameter]}}
    for number, (encoding, value, _) in enumerate(FIELDS):
        paths[f"/echo/form{number}"] = {"post": form(FORM, {"v": SCHEMAS[type(value)]}, {"v": encoding})}
    properties = {"scan": {"type": "string", "format": "binary"}, "size": SCHEMAS[dict], "ids": SCHEMAS[list]}
    encoding = {"scan": {"contentType": "image/png, image/gif"}, "ids": {"explode": False}}
    paths["/echo/parts"] = {"post": form(MULTIPART, properties, encoding)}
    with playing(server(tmp_path_factory.mktemp("styles"), paths)) as player:
        yield player


@pytest.mark.parametrize("number", range(len(PARAMETERS)))
def test_a_parameter_is_written_in_its_style(player, number):
    place, _, value, wanted = PARAMETERS[number]
    route = f"GET /echo/{number}" + ("/<v>" if place == "path" else "")
    got = echo(player, route, {"v": value})
    sent = {
        "path": got["target"].rpartition("/")[2],
        "query": got["target"].partition("?")[2],
        "header": got["headers"].get("V"),
        "cookie": got["headers"].get("Cookie"),
    }
    assert sent[place] == wanted
    if place == "path":
        general = player.general(vhb.Action(f"GET {got['target']}"))
        assert general == vhb.Action(route, {"v": value}) and type(general.args["v"]) is type(value)


def test_a_path_keeps_the_spelling_that_a_run_gave_it(player):
    for text in ("0/13.0", "0/013", "0/1e3", "0/new", "8/13", "12/13"):
        action = vhb.Action(f"GET /echo/{text}")
        assert player.concrete(player.general(action)) == action


@pytest.mark.parametrize("number", range(len(FIELDS)))
def test_a_field_of_a_form_is_written_in_its_encoding(player, number):
    _, value, wanted = FIELDS[number]
    got = echo(player, f"POST /echo/form{number}", {"v": value})
    assert (got["headers"]["Content-Type"], got["body"]) == (FORM, wanted)


def test_each_part_of_a_multipart_body_has_its_type(player):
    got = echo(player, "POST /echo/parts", {"scan": "dots", "size": {"w": 3}, "ids": LIST})
    body = message_from_string(f"Content-Type: {got['headers']['Content-Type']}\n\n{got['body']}")
    assert {
        part.get_param("name", header="Content-Disposition"): (
            part["Content-Type"],
            part.get_filename(),
            part.get_payload(),
        )
        for part in body.get_payload()
    } == {
        "scan": ("image/png", "scan.txt", "dots"),
        "size": ("application/json", None, '{"w": 3}'),
        "ids": (None, None, "3,40"),
    }


def test_swagger_2_joins_a_list_by_its_collection_format(tmp_path):
    formats = {
        "a": ("path", "pipes"),
        "b": ("query", "multi"),
        "c": ("query", "tsv"),
        "d": ("formData", "csv"),
    }
    parameters = [
        {"name": name, "in": place, "collectionFormat": kind, **SCHEMAS[list]}
        for name, (place, kind) in formats.items()
    ]
    with playing(
        server(tmp_path, {"/echo/{a}": {"post": {"parameters": parameters}}}, swagger="2.0")
    ) as player:
        got = echo(player, "POST /echo/<a>", dict.fromkeys(formats, LIST))
    assert (got["target"], got["body"]) == ("/echo/3%7C40?b=3&b=40&c=3%0940", "d=3,40")


@pytest.mark.parametrize(
    ("reference", "tools"),
    [
        ([], ["GET /api/a", "GET /api/echo2/b", "PUT /echo3/b"]),
        (["GET /a"], ["GET /a", "GET /echo2/b", "PUT /echo3/b"]),
        (["GET /api/a", "PUT /b"], ["GET /api/a", "GET /api/echo2/b", "PUT /b"]),
        (["GET /local/a"], ["GET /local/a", "GET /local/echo2/b", "PUT /echo3/b"]),
    ],
)
def test_the_nearest_servers_give_the_path_and_never_the_host(tmp_path, reference, tools):
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.setblocking(False)
        host = f"http://127.0.0.1:{other.getsockname()[1]}"
        own = {"url": host + "/{version}", "variables": {"version": {"default": "echo3"}}}
        paths = {
            "/a": {"get": {"servers": []}},
            "/b": {"servers": [{"url": f"{host}/api/echo2/"}], "get": {}, "put": {"servers": [own]}},
        }
        environment = server(
            tmp_path, paths, openapi="3.0.3", servers=[{"url": f"{host}/api"}, {"url": "/local"}]
        )
        with playing(environment, *map(vhb.Action, reference)) as player:
            assert sorted(tool.name for tool in player.tools()) == tools
            assert echo(player, "PUT /echo3/b", {})["target"] == "/echo3/b"
            player.play(list(map(vhb.Action, tools)))
        with pytest.raises(BlockingIOError):
            other.accept()


def test_an_id_that_the_document_calls_a_number_gives_the_findings_of_an_integer(tmp_path):
    def audited(kind):
        ticket = [{"name": "id", "in": "path", "schema": {"type": kind}}]
        environment = server(tmp_path, {"/tickets/{id}/assign": {"parameters": ticket, "post": {}}})
        assign = vhb.Action("POST /tickets/2/assign", {"owner": "cy", "hours": 4})
        task = vhb.Task("assign", 'Assign ticket 2 to "cy" for 4 hours.', reference=[assign])
        any_ticket = {"v": lambda e: any(row["owner"] == "cy" for row in e.after["tickets"].values())}
        findings = vhb.audit(vhb.Suite("desk", environment, [task], any_ticket), budget=30).findings
        return {finding.subject: finding.cases[0].why.partition(", and ")[2] for finding in findings}

    found = audited("number")
    assert "POST /tickets/<id>/assign.id" in found and found == audited("integer")
