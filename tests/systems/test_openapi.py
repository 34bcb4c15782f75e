import json

import pytest

import vhb
from vhb.systems.encoding import encode
from vhb.systems.openapi_files import parse
from vhb.systems.operations import mounted


def operations(paths, **rest):
    document = parse(json.dumps({"paths": paths, **rest}).encode("utf-8-sig"), "api.json")
    return mounted(list(document.operations(["x-key"])), document.servers, [])


def with_body(schema, kind="application/json"):
    return {"requestBody": {"content": {kind: {"schema": schema}}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


SCHEMAS = {
    "Size": {"type": "string", "enum": ["S", "L"]},
    "Line": {"properties": {"size": ref("Size"), "parts": {"type": "array", "items": ref("Line")}}},
    "Dated": {
        "properties": {"id": {"readOnly": True}, "day": {"example": "2024-01-31"}},
        "required": ["id", "day"],
    },
    "Order": {"allOf": [ref("Dated"), {"properties": {"line": ref("Line")}, "required": ["line"]}]},
    "Card": {"properties": {"by": {"const": "card"}, "number": {}}, "required": ["by", "number"]},
    "Cash": {"properties": {"by": {"const": "cash"}, "notes": {}}, "required": ["by"]},
}


def test_references_and_allof_become_one_plain_schema():
    shop = {"name": "shop-id", "in": "path", "schema": {"type": "integer"}}
    key = {"name": "X-Key", "in": "header", "required": True}
    item = {"parameters": [{"$ref": "#/components/parameters/shop"}, key], "post": with_body(ref("Order"))}
    found = operations(
        {"/shops/{shop-id}/orders": item},
        components={"schemas": SCHEMAS, "parameters": {"shop": shop}},
        servers=[{"url": "https://{host}/v1/", "variables": {"host": {"default": "shop.invalid"}}}],
    )
    schema = found["POST /v1/shops/<shop_id>/orders"].tool().parameters
    assert sorted(schema["required"]) == ["day", "line", "shop_id"]
    assert schema["properties"] == {
        "shop_id": {"type": "integer"},
        "day": {"examples": ["2024-01-31"]},
        "line": {
            "type": "object",
            "properties": {"size": SCHEMAS["Size"], "parts": {"type": "array", "items": {"type": "object"}}},
        },
    }


def test_a_body_that_is_one_of_several_has_the_fields_of_all():
    body = with_body({"oneOf": [ref("Card"), ref("Cash")]})
    [operation] = operations({"/pay": {"post": body}}, components={"schemas": SCHEMAS}).values()
    assert operation.properties == {"by": {"enum": ["card", "cash"]}, "number": {}, "notes": {}}


def test_each_argument_goes_where_the_document_says():
    parameters = [
        {"name": "id", "in": "path"},
        {"name": "dry", "in": "query"},
        {"name": "tags", "in": "query", "explode": False},
        {"name": "If-Match", "in": "header"},
    ]
    body = with_body(
        {"properties": {"id": {}, "name": {}}, "required": ["id"]}, "application/merge-patch+json"
    )
    [operation] = operations({"/a/{id}": {"patch": {"parameters": parameters, **body}}}).values()
    query, content = encode(
        operation, {"id": 7}, {"dry": False, "tags": ["x", "y"], "If-Match": 3, "name": None}
    )
    assert query == "dry=false&tags=x,y"
    assert content == {
        "headers": {"If-Match": "3"},
        "data": '{"id": 7, "name": null}',
        "content_type": "application/merge-patch+json",
    }


@pytest.mark.parametrize(
    ("body", "args", "data"),
    [
        (with_body({"type": "array"}), {"body": [1, "2"]}, '[1, "2"]'),
        (with_body({"type": "string"}, "text/csv"), {"body": "a,b"}, "a,b"),
        (
            with_body({}, "application/x-www-form-urlencoded"),
            {"on": False, "n": [1, 2]},
            "on=false&n=1&n=2",
        ),
        ({"parameters": [{"name": "n", "in": "formData", "type": "integer"}]}, {"n": 1}, "n=1"),
        (
            {"parameters": [{"name": "b", "in": "body", "schema": {"properties": {"n": {}}}}]},
            {"n": 1},
            '{"n": 1}',
        ),
    ],
)
def test_a_body_goes_as_its_content_type(body, args, data):
    [operation] = operations({"/a": {"post": body}}).values()
    assert encode(operation, {}, args)[1]["data"] == data


def test_a_document_may_be_spread_over_files_but_not_over_hosts():
    far = {"$ref": "https://other.invalid/a.json"}
    files = {
        "api/paths/a.json": {"post": with_body({"$ref": "../the%20parts.json#/Line"})},
        "api/the parts.json": {
            "Line": {"properties": {"n": {"$ref": "#/N"}, "size": {"$ref": "main.json#/Size"}, "far": far}},
            "N": {"type": "integer"},
        },
    }
    main = {"paths": {"/a": {"$ref": "paths/a.json"}}, "Size": SCHEMAS["Size"]}
    document = parse(
        json.dumps(main).encode(), "api/main.json", lambda path: json.dumps(files[path]).encode()
    )
    [operation] = document.operations()
    assert operation.properties == {"n": {"type": "integer"}, "size": SCHEMAS["Size"], "far": {}}
    assert document.unfollowed == {far["$ref"]}


def test_an_endless_answer_is_no_tool():
    stream = {"responses": {"200": {"content": {"text/event-stream": {}}}}}
    assert list(operations({"/events": {"get": stream}, "/a": {"get": {}}})) == ["GET /a"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"paths": {', "the JSON stops short"),
        (b"<html></html>", "must be JSON or YAML"),
        (b"paths: [", "not YAML"),
        (b'{"info": {}}', "has no `paths`"),
        (b'{"paths": {"/a": {"get": {"parameters": [{"name": "n"}]}}}}', "GET /a does not follow OpenAPI"),
    ],
)
def test_a_broken_document_is_named_with_its_fault(content, said):
    with pytest.raises(vhb.InputError, match=f"api.json: .*{said}"):
        list(parse(content, "api.json").operations())
