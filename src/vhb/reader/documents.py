"""Parses JSON, YAML and TOML, within limits that keep the cost of a document in step with its size."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from vhb.core.errors import InputError

MAX_NESTING = 100
MAX_ALIASED_VALUES = 1_000_000
"""How many values the aliases of one YAML document may stand for, all together."""
TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"
# A long text costs more to repeat than a short one, so it counts as several values.
_CHARACTERS_A_VALUE = 100


def is_too_deep(data: Any, limit: int = MAX_NESTING) -> bool:
    level = [data]
    for _ in range(limit + 1):
        level = [node for node in level if isinstance(node, dict | list)]
        if not level:
            return False
        level = [item for node in level for item in (node.values() if isinstance(node, dict) else node)]
    return True


def parse_json(text: str, where: object, *, allow_repeated_keys: bool = False) -> Any:
    if not text.strip():
        raise InputError(f"{where}: the file is empty")
    try:
        data = json.loads(text, object_pairs_hook=None if allow_repeated_keys else _without_repeats)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        problem = "the JSON stops short; is the file truncated?" if cut else f"not JSON ({error.msg})"
        raise InputError(f"{where}: line {error.lineno}, column {error.colno}: {problem}") from None
    except RecursionError:
        raise InputError(f"{where}: {TOO_DEEP}") from None
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    if text.count("{") + text.count("[") > MAX_NESTING and is_too_deep(data):
        raise InputError(f"{where}: {TOO_DEEP}")
    return data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} occurs twice in one object")
    return data


def parse_toml(text: str, where: object) -> Any:
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{where}: {TOO_DEEP}") from None
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    if is_too_deep(data):
        raise InputError(f"{where}: {TOO_DEEP}")
    return data


def parse_yaml(text: str, where: object, scalars: Mapping[str, str] | None = None) -> Any:
    """`scalars` replaces YAML 1.1's rules for unquoted values: for each type, the pattern of its spellings."""
    import yaml  # type: ignore[import-untyped]

    loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    if scalars:
        loader = type("Loader", (loader,), {"yaml_implicit_resolvers": {}})
        for kind, spelling in scalars.items():
            loader.add_implicit_resolver(f"tag:yaml.org,2002:{kind}", re.compile(rf"(?:{spelling})\Z"), None)
    try:
        if not (problem := _past_a_limit(yaml.parse(text, loader))):
            return yaml.load(text, loader)
    # A value that does not fit its tag, as in `!!bool maybe`, raises whatever the conversion does.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        problem = "this is not YAML: " + " ".join(str(error).replace('in "<unicode string>", ', "").split())
    raise InputError(f"{where}: {problem}")


@dataclass
class _Node:
    """The size of a YAML value once its aliases are written out."""

    anchor: str | None
    values: int = 1
    levels: int = 0


def _past_a_limit(events: Iterable[Any]) -> str | None:
    """Measures a document from the parser's events, so that nothing is built before it is known to be safe."""
    import yaml

    anchors: dict[str | None, _Node] = {}
    enclosing: list[_Node] = []
    aliased = 0
    for event in events:
        line = f"line {event.start_mark.line + 1}"
        if isinstance(event, yaml.CollectionStartEvent):
            enclosing.append(_Node(event.anchor, levels=1))
            if len(enclosing) > MAX_NESTING:
                return f"{line}: {TOO_DEEP}"
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            node = enclosing.pop()
        elif isinstance(event, yaml.ScalarEvent):
            node = _Node(event.anchor, 1 + len(event.value) // _CHARACTERS_A_VALUE)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                return f"{line}: the alias *{event.anchor} comes before the end of any value of that name"
            node = anchors[event.anchor]
            aliased += node.values
            if aliased > MAX_ALIASED_VALUES:
                return (
                    f"{line}: its YAML aliases stand for more than the limit of {MAX_ALIASED_VALUES:,} values"
                )
            if len(enclosing) + node.levels > MAX_NESTING:
                return f"{line}: {TOO_DEEP}"
        else:
            continue
        anchors[node.anchor] = node
        if enclosing:
            enclosing[-1].values += node.values
            enclosing[-1].levels = max(enclosing[-1].levels, node.levels + 1)
    return None
