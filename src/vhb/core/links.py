"""Arguments that stand for a value that an earlier step returned, such as a random id.

A link names its source as "the n-th accepted call of this tool", not by position, so it
survives the insertion and removal of other steps.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from vhb.core.data import Path, leaves, replaced
from vhb.core.paths import dotted
from vhb.core.steps import LINK, Action, Step

WORD = re.compile(r"\w+(?:-\w+)*")


def link(tool: str, path: str = "", *, call: int = 1, word: int | None = None) -> dict[str, Any]:
    """Stand for the value at the dotted `path` in the output of the `call`-th accepted call of `tool`.

    `word` picks one word of a text, counting from 1.
    """
    return {LINK: {"tool": tool, "path": path, "call": call, **({"word": word} if word else {})}}


def is_link(value: Any) -> bool:
    return type(value) is dict and LINK in value


def has_links(action: Action) -> bool:
    return LINK.encode() in action.spelling


def resolve(action: Action, outputs: Mapping[str, Sequence[Any]]) -> Action:
    """Fill in the links from the outputs of each tool's accepted calls. Raises LookupError if one is gone."""

    def fill(value: Any) -> Any:
        if is_link(value):
            return _follow(value[LINK], outputs)
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        return [fill(item) for item in value] if isinstance(value, list) else value

    return Action(action.tool, fill(action.args))


def _follow(target: Any, outputs: Mapping[str, Sequence[Any]]) -> Any:
    try:
        output = outputs[target["tool"]][target.get("call", 1) - 1]
        value = next(leaf for path, leaf in _places(output) if dotted(path) == target.get("path", ""))
        if "word" not in target:
            return value
        word = WORD.findall(value)[target["word"] - 1]
        return int(word) if target.get("number") else word
    except (LookupError, StopIteration, TypeError, ValueError, AttributeError):
        raise LookupError(f"no earlier step returned the linked value {target}") from None


def _places(output: Any) -> Iterator[tuple[Path, Any]]:
    """An output's values, and then those in the body of a JSON response."""
    yield from leaves(output)
    if isinstance(output, dict) and "json" in str(output.get("content_type")):
        yield from leaves(json.loads(output["text"]))


def words_in(data: Any) -> set[str]:
    """All that a link could stand for in `data`, as text: each value, and each word of one."""
    texts = {str(leaf) for _, leaf in leaves(data)}
    return texts.union(*map(WORD.findall, texts))


class Issued:
    """The values that a run's steps made up, indexed so that linking a call does not search all earlier steps."""

    def __init__(self) -> None:
        self._calls: Counter[str] = Counter()
        self._sources: dict[str, list[tuple[Any, str, int]]] = defaultdict(list)

    def add(self, tool: str, output: Any, values: Iterable[str]) -> None:
        """Call this for every accepted step in turn, also if it made up no values."""
        self._calls[tool] += 1
        for value in values:
            self._sources[value].append((output, tool, self._calls[tool]))

    def link(self, action: Action) -> Action:
        """The action with a link for each such value, or the action itself if it has none."""
        args = action.args
        for path, value in _linkable(action):
            links = (_locate(value, *source) for source in self._sources.get(str(value), ()))
            if found := next(filter(None, links), None):
                args = replaced(args, path, found)
        return action if args is action.args else Action(action.tool, args)


def infer(
    action: Action, sources: Sequence[tuple[str, Step]], generated: Callable[[Step, Any], bool]
) -> Action:
    """Link each argument that an earlier step returned and that `generated` says this step made up."""
    issued, values = Issued(), [value for _, value in _linkable(action)]
    for tool, step in sources:
        if step.ok:
            issued.add(tool, step.output, [str(value) for value in values if generated(step, value)])
    return issued.link(action)


def _linkable(action: Action) -> Iterator[tuple[Path, str | int]]:
    for path, value in leaves(action.args):
        if LINK not in path and isinstance(value, str | int) and not isinstance(value, bool):
            yield path, value


def _locate(value: str | int, output: Any, tool: str, call: int) -> dict[str, Any] | None:
    for path, leaf in leaves(output):
        if leaf == value and type(leaf) is type(value):
            return link(tool, dotted(path), call=call)
    for path, leaf in leaves(output):
        if isinstance(leaf, str) and str(value) in (words := WORD.findall(leaf)):
            found = link(tool, dotted(path), call=call, word=words.index(str(value)) + 1)
            if isinstance(value, int):
                found[LINK]["number"] = True
            return found
    return None
