"""Reads an OpenAPI 3 or Swagger 2 document as operations, each with its arguments and where they go."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from vhb.core.environment import Tool
from vhb.core.errors import InputError
from vhb.environments.routes import Route

Schema = dict[str, Any]
FORM, MULTIPART, JSON = "application/x-www-form-urlencoded", "multipart/form-data", "application/json"
WHOLE_BODY = "body"
"""The argument that holds a body which is no object."""
CURLY = re.compile(r"\{([^{}/]+)\}")
_METHODS = ("get", "post", "put", "patch", "delete")
_SEPARATORS = {
    "form": ",",
    "spaceDelimited": " ",
    "pipeDelimited": "|",
    "csv": ",",
    "ssv": " ",
    "pipes": "|",
    "tsv": "\t",
}
# An audit reads no deeper than this, and schemas that all refer to each other grow fast with depth.
_DEEPEST = 5


@dataclass
class Operation:
    route: Route
    description: str
    properties: Schema = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    places: dict[str, str] = field(default_factory=dict)
    """For each argument outside the body: `path`, `query`, `header` or `cookie`."""
    separators: dict[str, str] = field(default_factory=dict)
    """For each list that is sent as one value."""
    deep_objects: set[str] = field(default_factory=set)
    content_type: str | None = None
    body: Schema = field(default_factory=dict)

    @property
    def has_fields(self) -> bool:
        """Whether the body is an object, whose fields are arguments of their own."""
        if self.content_type in (FORM, MULTIPART):
            return True
        is_object = "properties" in self.body or self.body.get("type", "object") == "object"
        return "json" in (self.content_type or JSON) and is_object

    def tool(self) -> Tool:
        schema: Schema = {"type": "object", "properties": self.properties, "required": self.required}
        if self.content_type and self.has_fields and not self.body.get("properties"):
            schema["additionalProperties"] = True
        return Tool(self.route.name, schema, self.description)


def argument_name(name: str) -> str:
    """A path's parameter, as a route can name it."""
    return re.sub(r"\W|^(?=\d)", "_", name.partition(":")[0])


class Document:
    def __init__(self, data: Any, where: str) -> None:
        if not isinstance(data, dict) or not isinstance(data.get("paths"), dict):
            raise InputError(f"{where}: this is no OpenAPI document, since it has no `paths`")
        self._data, self._where = data, where
        self.unfollowed: set[str] = set()
        """References that lead out of the document, or nowhere."""

    @property
    def base_path(self) -> str:
        """Of the server that the document names, only the path counts."""
        server = (self._data.get("servers") or [{"url": self._data.get("basePath", "")}])[0]
        defaults = {name: str(v.get("default", "")) for name, v in server.get("variables", {}).items()}
        path = urlsplit(CURLY.sub(lambda found: defaults.get(found[1], ""), server.get("url", ""))).path
        return f"/{path.strip('/.')}".rstrip("/")

    def operations(self, prefix: str, given_headers: Collection[str]) -> Iterator[Operation]:
        for path, item in self._data["paths"].items():
            for method in _METHODS if path.startswith("/") else ():
                try:
                    shared = self._follow(item)
                    if method in shared and not self._only_streams(shared[method] or {}):
                        yield self._operation(method, prefix + path, shared, given_headers)
                except (AttributeError, LookupError, TypeError, re.error) as error:
                    raise InputError(
                        f"{self._where}: {method.upper()} {path} does not follow OpenAPI: {error!r}"
                    ) from None

    def _only_streams(self, operation: Schema) -> bool:
        """Such an answer never ends."""
        success = self._follow(operation.get("responses", {}).get("200", {}))
        return list(success.get("content") or operation.get("produces") or ()) == ["text/event-stream"]

    def _operation(self, method: str, path: str, item: Schema, given_headers: Collection[str]) -> Operation:
        given = item[method] or {}
        listed = map(self._follow, (*item.get("parameters", ()), *given.get("parameters", ())))
        parameters = {(p["in"], p["name"]): p for p in listed if p}
        in_path = {
            name: self._schema_of(parameters.get(("path", name), {"type": "string"}))
            for name in CURLY.findall(path)
        }
        kinds = {"integer": "int(signed=True):", "number": "float:"}
        template = CURLY.sub(
            lambda found: f"<{kinds.get(str(in_path[found[1]].get('type')), '')}{argument_name(found[1])}>",
            path,
        )
        description = "\n\n".join(str(given[key]) for key in ("summary", "description") if given.get(key))
        operation = Operation(Route(method.upper(), template), description)
        for name, schema in in_path.items():
            _add(operation, argument_name(name), "path", schema, is_required=True)
        for (place, name), parameter in parameters.items():
            if place in ("query", "cookie") or (place == "header" and name.lower() not in given_headers):
                _add(operation, name, place, self._schema_of(parameter), bool(parameter.get("required")))
                self._note_style(operation, name, parameter)
        self._add_body(
            operation, self._follow(given.get("requestBody", {})) or self._old_body(given, parameters)
        )
        return operation

    def _note_style(self, operation: Operation, name: str, parameter: Schema) -> None:
        style = parameter.get("style", "form")
        if "swagger" in self._data:
            style = parameter.get("collectionFormat", "csv")
        elif style == "deepObject":
            operation.deep_objects.add(name)
        elif parameter.get("explode", style == "form"):
            return
        if style in _SEPARATORS:
            operation.separators[name] = _SEPARATORS[style]

    def _old_body(self, given: Schema, parameters: dict[tuple[str, str], Schema]) -> Schema:
        """Swagger 2 lists the body among the parameters."""
        kinds = given.get("consumes") or self._data.get("consumes") or ()
        if fields := {name: p for (place, name), p in parameters.items() if place == "formData"}:
            schema = {
                "properties": {name: self._schema_of(p) for name, p in fields.items()},
                "required": [name for name, p in fields.items() if p.get("required")],
            }
            has_file = MULTIPART in kinds or any(p.get("type") == "file" for p in fields.values())
            return {"content": {MULTIPART if has_file else FORM: {"schema": schema}}}
        body = next((p for (place, _), p in parameters.items() if place == "body"), None)
        return {"content": dict.fromkeys(kinds or [JSON], body)} if body else {}

    def _add_body(self, operation: Operation, body: Schema) -> None:
        if not (content := body.get("content")):
            return
        kind = min(content, key=lambda kind: ("json" not in kind, FORM not in kind, MULTIPART not in kind))
        bare = kind.partition(";")[0].strip()
        operation.content_type = JSON if "*" in kind else bare if bare in (FORM, MULTIPART) else kind
        media = content[kind] or {}
        operation.body = schema = _as_one_object(self._inline(media.get("schema", {})))
        if not operation.has_fields:
            _add(operation, WHOLE_BODY, None, schema, is_required=True)
            return
        example = media.get("example", next(iter(schema.get("examples", ())), None))
        for name, part in schema.get("properties", {}).items():
            if isinstance(example, dict) and name in example:
                part = {"examples": [example[name]], **part}
            _add(operation, name, None, part, name in schema.get("required", ()))

    def _schema_of(self, parameter: Schema) -> Schema:
        media = next(iter(parameter.get("content", {}).values()), parameter)
        own = {
            k: v for k, v in parameter.items() if k not in ("name", "in", "required", "content", "examples")
        }
        told = {key: parameter[key] for key in ("description", "example") if key in parameter}
        return self._inline({"allOf": [media["schema"]], **told} if "schema" in media else own)

    def _follow(self, node: Schema) -> Schema:
        seen = set()
        while isinstance(target := node.get("$ref"), str):
            found: Any = self._data if target.startswith("#/") and target not in seen else None
            seen.add(target)
            for part in target.split("/")[1:]:
                key = unquote(part).replace("~1", "/").replace("~0", "~")
                found = (
                    dict(zip(map(str, range(len(found))), found, strict=True))
                    if isinstance(found, list)
                    else found
                )
                found = found.get(key) if isinstance(found, dict) else None
            if not isinstance(found, dict):
                self.unfollowed.add(target)
                found = {}
            node = found | {key: value for key, value in node.items() if key != "$ref"}
        return node

    def _inline(self, schema: Any, within: tuple[str, ...] = (), depth: int = 0) -> Schema:
        """Plain JSON Schema, without references or `allOf`. A schema inside itself is given once."""
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return {}
        if isinstance(target := schema.get("$ref"), str):
            if target in within:
                return {"type": "object"}
            schema, within = self._follow(schema), (*within, target)
        result = {
            key: value for key, value in schema.items() if key not in ("allOf", "example", "discriminator")
        }
        result["examples"] = [schema["example"]] if "example" in schema else schema.get("examples")
        for key in ("examples", "required"):
            if not isinstance(result.get(key), list):
                result.pop(key, None)
        if "properties" in schema:
            parts = {
                name: self._inline(part, within, depth + 1) for name, part in schema["properties"].items()
            }
            result["properties"] = {name: part for name, part in parts.items() if not part.get("readOnly")}
            result.setdefault("type", "object")
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                result[key] = self._inline(schema[key], within, depth + 1)
        for key in ("anyOf", "oneOf"):
            if key in schema:
                result[key] = [self._inline(option, within, depth) for option in schema[key]]
        if result.get("type") == "file":
            result |= {"type": "string", "format": "binary"}
        for part in schema.get("allOf", ()):
            result = _merged(self._inline(part, within, depth), result)
        return result


def _merged(base: Schema, own: Schema) -> Schema:
    merged = base | own
    if "properties" in base and "properties" in own:
        ours, theirs = own["properties"], base["properties"]
        merged["properties"] = {name: theirs.get(name, {}) | ours.get(name, {}) for name in ours | theirs}
    if "required" in merged:
        merged["required"] = list(dict.fromkeys([*own.get("required", ()), *base.get("required", ())]))
    return merged


def _as_one_object(schema: Schema) -> Schema:
    """A body that is one of several objects has the fields of all, and requires what the first requires."""
    options = [o for key in ("anyOf", "oneOf") for o in schema.get(key, ()) if o.get("type") != "null"]
    if not options:
        return schema
    merged = _merged(
        options[0], {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
    )
    fields = dict(merged.get("properties", {}))
    for name, part in (item for option in options[1:] for item in option.get("properties", {}).items()):
        known = fields.setdefault(name, part)
        if _choices(known) and _choices(part):  # Such as the field that says which of the objects it is.
            choices = [*_choices(known), *(c for c in _choices(part) if c not in _choices(known))]
            fields[name] = {key: value for key, value in known.items() if key != "const"} | {"enum": choices}
    return merged | {"properties": fields} if "properties" in merged else merged


def _choices(schema: Schema) -> list[Any]:
    return list(schema.get("enum", [schema["const"]] if "const" in schema else []))


def _add(operation: Operation, name: str, place: str | None, schema: Schema, is_required: bool) -> None:
    """A name that stands in two places is one argument, which is sent in both."""
    operation.properties.setdefault(name, schema)
    if place:
        operation.places.setdefault(name, place)
    if is_required and name not in operation.required:
        operation.required.append(name)
