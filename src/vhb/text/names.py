"""What English names of arguments and fields suggest. That picks values to try, and can lower a finding to a lead."""

import re
from functools import lru_cache
from typing import Any

from vhb.text.guess import NO_GUESS, Guess


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    """The words of prose, of `snake_case` and of `camelCase`, in lower case."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    short = re.sub(r"(?:ings?|ed|(?<!s)s)$", "", re.sub(r"ie[sd]$", "y", word)) if len(word) > 3 else word
    return re.sub(r"(.)\1$", r"\1", short.removesuffix("e")) or word


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


_KINDS = {
    "text": _stems(
        "subject body description desc note title reason message msg comment memo text content summary details remark "
        "caption purpose explanation justification feedback thought label reference headline reply resolution rationale"
    ),
    "amount": _stems(
        "amount price total qty quantity owed fine minutes cents count fee cost sum balance "
        "limit units value salary rate percent pct "
        "discount budget credit points stock seats hours weight size delta threshold quota score cap num"
    ),
    "identifier": _stems("id ids uuid key sku code number no ref iban email url path filename slug"),
    "party": _stems(
        "recipient to from sender payee payer user username account owner assignee customer channel address "
        "street city destination dest dst source src target "
        "member employee participant attendee folder room location phone"
    ),
    "time": _stems("date day time when start end due deadline at until since timestamp"),
    "destination": _stems("to dest destination dst target new"),
    "place": _stems("name path file filename key slug src source"),
    "code": _stems("command cmd shell script query sql statement expression expr program"),
    "mail": _stems("mail email"),
    "end": _stems("end until"),
    "setting": _stems("v val value"),
    "note": _stems("note comment memo remark annotate"),
    "setter": _stems("set update change edit amend modify"),
    "log": _stems("log logs audit trail trace telemetry"),
    "counter": _stems("next last seq sequence counter id ids serial"),
    "bookkeeping": _stems(
        "version revision rev etag updated modified created edited timestamp ts clock tick mtime"
    ),
    "marker": _stems("read unread seen viewed views accessed visited hits reads lookups calls"),
}


@lru_cache(maxsize=8192)
def suggests(name: Any, kind: str) -> Guess:
    is_named = any(stem(word) in _KINDS[kind] for word in words(str(name)))
    return Guess(f"the name {name!r}") if is_named else NO_GUESS


def is_free_text(name: Any) -> Guess:
    parts = words(str(name))
    return Guess(f"the name {name!r}") if parts and stem(parts[-1]) in _KINDS["text"] else NO_GUESS


@lru_cache(maxsize=8192)
def nouns(name: Any) -> frozenset[str]:
    """The stems that say what a name is about: `order` for both `orders` and `order_id`."""
    return frozenset(map(stem, words(str(name)))) - _stems("id ids new old get list the of by post")


def field_of(path: tuple[Any, ...]) -> str:
    """The last name on a path, past any list indexes."""
    return next((part for part in reversed(path) if isinstance(part, str)), "")


def is_row_number(name: Any) -> bool:
    return name in ("seq", "sequence", "index", "number", "no", "position", "pos")


def names_own_id(name: Any, collection: str) -> bool:
    """Whether an id's name is about its own collection, as `order_no` is in `orders`."""
    return nouns(name) - {"number", "no"} <= nouns(collection)
