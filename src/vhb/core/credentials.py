"""The credentials that this process knows of, and the placeholders that stand for them in all that it writes.

Tools and verifiers work with the real values. Text is masked on its way to a file, the terminal or the parent
process, and a placeholder in a stored run gets its value back when the run is played.
"""

import io
import json
import os
import pickle
import re
from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, unquote

T = TypeVar("T")
PLACEHOLDER = re.compile(r"\{secret:([^{}\s]+)\}")
_CREDENTIAL = r"api.?key|secret|passw|passphrase|pwd|credential|auth(?!or(?!iz|is))|bearer|cookie"
_ANY_LABEL = rf"{_CREDENTIAL}|token|key|session|signature|(?<![a-z])pass(?![a-z])"
# Reward functions also have parameters such as answer_key=final_answer and eos_token=</s>.
_SETTING = re.compile(r"[A-Za-z_.]*|[\d.]+|.*[\s<>|#\[\\].*", re.DOTALL)
_RANDOM = re.compile(r"(?=(?:[a-z\d]*?(?:[a-z]\d|\d[a-z])){3})[a-z\d]{10}", re.IGNORECASE)
# A short word or number, such as "postgres" or 1234, also turns up as ordinary data.
_ORDINARY = re.compile(r"[^\W\d_]{1,12}|\d{1,12}|.{1,5}")
# Text may be cut short or change its case. This many characters in a row are enough to recognise a credential.
_FRAGMENT = 12


class _Known(NamedTuple):
    placeholder: str
    whole: re.Pattern[str]
    fragments: re.Pattern[str] | None


_known: dict[str, _Known] = {}
_clues: set[str] = set()
"""Any text that holds a credential or a fragment of one holds one of these, in lower case."""


def credentials_in(name: str, value: Any, *, is_argument: bool = False) -> list[str]:
    """The parts of a header, a variable or a function's argument that are credentials."""
    if isinstance(value, Mapping):
        return [
            found
            for key, item in value.items()
            for found in credentials_in(str(key), item, is_argument=is_argument)
        ]
    if isinstance(value, list):
        return [found for item in value for found in credentials_in(name, item, is_argument=is_argument)]
    if not isinstance(value, str | int) or isinstance(value, bool):
        return []
    return [found for found in _parts(name, str(value).strip(), is_argument) if found]


def _parts(name: str, text: str, is_argument: bool) -> Iterator[str]:
    if re.search(r"\{(store|port)\}", text) or (re.search(r"[/\\]", text) and os.path.lexists(text)):
        return
    yield from map(unquote, re.findall(r"://[^\s:/@]*:([^\s/]+)@", text))
    if "://" in text or name.lower() == "cookie" or re.match(r"\w+=[^=\s;]+[\s;]", text):
        # A URL, a cookie and a connection string have named parts, and most of those are no secret.
        for label, part in re.findall(r"([\w.-]+)=([^\s&;]+)", text):
            if name.lower() == "cookie" or re.search(_ANY_LABEL, label, re.IGNORECASE):
                yield unquote(part)
    elif re.search(_CREDENTIAL, name, re.IGNORECASE) or (
        re.search(_ANY_LABEL, name, re.IGNORECASE) and not (is_argument and _SETTING.fullmatch(text))
    ):
        scheme, token = re.fullmatch(r"(?is)(?:(bearer|basic|token) +)?(.*)", text).groups("")  # type: ignore[union-attr]
        yield token
        if scheme.lower() == "basic":
            with suppress(ValueError):
                yield b64decode(token).decode().partition(":")[2]
        return
    yield from filter(_RANDOM.search, re.findall(r"[\w+~-]+", text))


def register(name: str, value: Any) -> None:
    """From now on, mask whatever is a credential in this header or variable."""
    for credential in credentials_in(name, value):
        register_as(name, credential)


def register_environment() -> None:
    """A verifier's error may quote a key that it took from the environment."""
    for name, value in sorted(os.environ.items()):
        if re.search(_ANY_LABEL, name, re.IGNORECASE) and _RANDOM.search(value):
            register(name, value)


def register_as(name: str, credential: str) -> None:
    if credential in _known:
        return
    name = re.sub(r"[{}\s]", "_", name)
    taken = sum(
        known.placeholder.startswith((f"{{secret:{name}}}", f"{{secret:{name}#")) for known in _known.values()
    )
    placeholder = f"{{secret:{name}#{taken + 1}}}" if taken else f"{{secret:{name}}}"
    spellings = {credential, quote(credential, safe="", errors="replace"), json.dumps(credential)[1:-1]}
    escaped = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    if _ORDINARY.fullmatch(credential):
        label = rf"(?i:{_ANY_LABEL}|{re.escape(name)})\w*[\s\\\"':=]{{1,6}}|://[^\s:/@]*:"
        whole = re.compile(rf"(?P<label>{label})(?:{escaped})(?![\w}}])")
    else:
        whole = re.compile(rf"(?P<label>)(?:{escaped})")
    windows = {text[at : at + _FRAGMENT] for text in spellings for at in range(len(text) - _FRAGMENT + 1)}
    fragments = None
    if windows and _RANDOM.search(credential):
        fragments = re.compile(
            rf"(?is)(?:(?={'|'.join(map(re.escape, sorted(windows)))}).)+.{{{_FRAGMENT - 1}}}"
        )
    _known[credential] = _Known(placeholder, whole, fragments)
    half = _FRAGMENT // 2
    for text in map(str.lower, spellings):
        _clues.update(
            [text[at : at + half] for at in range(0, len(text) - half + 1, half)] if fragments else [text]
        )


def _may_hold_one(text: str) -> bool:
    lowered = text.lower() if _clues else ""
    return any(clue in lowered for clue in _clues)


def masked(text: str) -> str:
    if not _may_hold_one(text):
        return text
    longest_first = [_known[credential] for credential in sorted(_known, key=len, reverse=True)]
    for known in longest_first:
        text = known.whole.sub(lambda found: found["label"] + known.placeholder, text)  # noqa: B023
    for known in longest_first:
        text = known.fragments.sub("***", text) if known.fragments else text
    return text


def unmasked(text: str) -> str:
    if _known and "{secret:" in text:
        for credential, known in _known.items():
            text = text.replace(known.placeholder, credential)
    return text


def masked_data(value: T) -> T:
    """Any value that can be pickled, without its credentials."""
    return _with_texts(value, masked) if _known and _may_hold_one(_readable(pickle.dumps(value))) else value


def masked_pickle(content: bytes) -> bytes:
    if _known and _may_hold_one(_readable(content)):
        return pickle.dumps(_with_texts(pickle.loads(content), masked))
    return content


def _readable(content: bytes) -> str:
    return content.decode(errors="replace")


def unmasked_data(value: T) -> T:
    if not _known or b"{secret:" not in pickle.dumps(value):
        return value
    return _with_texts(value, unmasked)


def _with_texts(value: T, change: Callable[[str], str]) -> T:
    """A copy with `change` applied to every text. Pickling is the one walk that reaches into every kind of object."""

    class Changing(pickle.Pickler):
        def persistent_id(self, item: Any) -> str | None:
            return changed if type(item) is str and (changed := change(item)) != item else None

    class Keeping(pickle.Unpickler):
        def persistent_load(self, text: str) -> str:
            return text

    content = io.BytesIO()
    Changing(content).dump(value)
    content.seek(0)
    copy: T = Keeping(content).load()
    return copy
