"""One method on one path of an API: its arguments, where each goes, and the server's path that it lies under."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vhb.core.environment import Tool
from vhb.environments.routes import Route
from vhb.systems.styles import Schema, Style

FORM, MULTIPART, JSON = "application/x-www-form-urlencoded", "multipart/form-data", "application/json"
WHOLE_BODY = "body"
"""The argument that holds a body which is no object."""


@dataclass
class StyledRoute(Route):
    styles: dict[str, Style] = field(default_factory=dict)
    """For each argument in the path."""

    def match(self, path: str) -> dict[str, Any] | None:
        found = self._regex.fullmatch(path)
        if not found or not all(found[name].startswith(style.prefix) for name, style in self.styles.items()):
            return None
        return {name: self.styles[name].from_path(text) for name, text in found.groupdict().items()}


@dataclass
class Operation:
    route: StyledRoute
    description: str
    servers: tuple[str, ...]
    """The paths of the servers that it names in place of the document's."""
    properties: Schema = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    parameters: list[tuple[str, Style]] = field(default_factory=list)
    """Each with its place: `query`, `header` or `cookie`."""
    content_type: str | None = None
    body: Schema = field(default_factory=dict)
    field_styles: dict[str, Style] = field(default_factory=dict)
    """For each field of a form whose encoding the document gives."""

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


def mounted(
    operations: Sequence[Operation], servers: Sequence[str], requests: Sequence[tuple[str, str]]
) -> dict[str, Operation]:
    """The operations by name, each under the path of its server. `servers` has the paths of the document's own.

    A document may give the path of a public server, which a proxy takes off. So the `requests` that are known
    to work decide between the paths, and where they do not, the first counts.
    """

    def likeliest(own: tuple[str, ...], bases: Iterable[str]) -> str:
        routes = [operation.route for operation in operations if operation.servers == own]
        return max(bases, key=lambda base: sum(_serves(routes, base, *request) for request in requests))

    root = likeliest((), [*servers, ""])
    bases: dict[tuple[str, ...], str] = {(): root}
    for own in {operation.servers for operation in operations if operation.servers}:
        moved = [root + path.removeprefix(servers[0]) for path in own[:1] if _is_under(path, servers[0])]
        bases[own] = likeliest(own, [*moved, *own, root, ""])
    found = (
        replace(o, route=replace(o.route, template=bases[o.servers] + o.route.template)) for o in operations
    )
    return {operation.route.name: operation for operation in found}


def _serves(routes: Iterable[Route], base: str, method: str, path: str) -> bool:
    return _is_under(path, base) and any(
        route.method == method and route.match(path.removeprefix(base)) is not None for route in routes
    )


def _is_under(path: str, base: str) -> bool:
    return f"{path}/".startswith(f"{base}/")
