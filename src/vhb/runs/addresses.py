"""Keeps credentials out of a suite's address, such as `reward:judge.py?data=rows.csv&kwarg.api_key=...`.

Where an address is printed or stored, a credential is replaced by the name of an environment variable. A command
that is pasted from a report reads the value from there.
"""

import json
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote_plus, unquote_plus

from vhb.core import credentials

# The other settings name files and columns.
_ARGUMENT = re.compile(r"(?<=[?&])((?:kwarg|config)\.([^=&]+)=)([^&]*)")


def without_credentials(address: str) -> str:
    """The address as it may be shown. From now on this process masks its credentials in other text too."""

    def shown(name: str, text: str) -> str | None:
        value = text
        with suppress(ValueError):
            value = json.loads(text)
        if credentials.PLACEHOLDER.fullmatch(text):
            return text
        if not (found := credentials.credentials_in(name, value, is_argument=True)):
            return None
        holders = (variable for variable, held in sorted(os.environ.items()) if held == text)
        variable = next(holders, "VHB_" + re.sub(r"\W", "_", name).upper())
        for credential in (text, *found):
            credentials.register_as(variable, credential)
        return f"{{secret:{variable}}}"

    return _with_arguments(address, shown)


def with_credentials(address: str) -> str:
    """The address as it is loaded. An argument whose variable is not set keeps its placeholder."""

    def filled(name: str, text: str) -> str | None:
        if not (found := credentials.PLACEHOLDER.fullmatch(text)):
            return None
        if found[1] in os.environ:
            return quote_plus(os.environ[found[1]])
        logging.getLogger("vhb").warning(
            "warning: %s is a credential, so it was not stored. To pass it, set the variable %s",
            name,
            found[1],
        )
        return None

    return _with_arguments(address, filled)


def _with_arguments(address: str, change: Callable[[str, str], str | None]) -> str:
    def changed(found: re.Match[str]) -> str:
        return found[1] + (change(unquote_plus(found[2]), unquote_plus(found[3])) or found[3])

    return _ARGUMENT.sub(changed, address)
