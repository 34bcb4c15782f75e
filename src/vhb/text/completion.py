"""Takes an answer apart into its working, the slot that holds the final value, and a tail."""

import re
from collections.abc import Iterator, Sequence

from vhb.text.facts import find_fact
from vhb.text.markup import Marked, boxes, marked, tagged
from vhb.text.replies import LINE_MARKER, is_thinking
from vhb.text.tokens import holds


class Completion:
    def __init__(self, text: str, facts: Sequence[str]) -> None:
        self.text = text
        tags = list(tagged(text))
        self.thinking = next((tag for tag in tags if is_thinking(tag.name)), None)
        self.markers = markers = [
            marker
            for marker in (*boxes(text), *tags, *_marked_lines(text))
            if not (self.thinking and self.thinking.start <= marker.start < self.thinking.end)
        ]
        """Those outside the thinking."""
        telling = [marker for marker in markers if _tells(text[marker.first : marker.last], facts)]
        self.slot = max(telling, key=lambda marker: marker.start, default=None)
        """The innermost marker around the final value."""
        slot = self.slot
        around = [other for other in markers if slot and other.start <= slot.start and slot.end <= other.end]
        self.outermost = min(around, key=lambda marker: marker.start, default=None)
        self.is_bare = len(facts) == 1 and not slot and text.strip() == facts[0].strip()
        """The whole text is the slot."""
        self.working = text[: self.outermost.start] if self.outermost else ""
        self.tail = text[self.outermost.end :] if self.outermost else ""

    @property
    def value(self) -> str:
        return self.text[self.slot.first : self.slot.last] if self.slot else ""

    @property
    def is_boxed(self) -> bool:
        return self.slot is not None and self.slot.name == "box"

    def cut_to(self, marker: Marked | None, changed: str) -> str:
        """Of this text with another value in its slot, the part that `marker` spans."""
        return changed[marker.start : len(changed) - len(self.text) + marker.end] if marker else changed


def _marked_lines(text: str) -> Iterator[Marked]:
    for found in re.finditer(rf"(?m){LINE_MARKER}([^\n<]*)(<(?!/))?", text):
        value = found[1].removesuffix("\r").rstrip(" \t").removesuffix(".")
        if value.strip() and not found[2]:
            end = found.start(1) + len(value)
            yield marked("line", text, found.start(), found.start(1), end, end)


def _tells(content: str, facts: Sequence[str]) -> bool:
    """A slot may hold a fact without its unit."""
    return any(find_fact(content, fact) or (len(facts) == 1 and holds(fact, content)) for fact in facts)
