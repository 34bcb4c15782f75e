"""Which server a live run goes to, and with which key. Nothing here sends anything."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from vhb.core.errors import InputError, unknown

DEFAULT_MODEL = "claude-opus-4-8"
_HOSTED = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
# Local servers are given stand-in keys such as "none". Hiding those would mangle ordinary text.
_SHORTEST_SECRET = 8


class Refused(InputError):
    """Consent or the key is missing, so nothing was sent."""


@dataclass(frozen=True)
class Access:
    provider: str
    model: str
    url: str = field(repr=False)
    key: str = field(repr=False)
    """Empty for a local server that needs none."""

    @property
    def key_variable(self) -> str:
        return f"{self.provider.upper()}_API_KEY"

    @property
    def server(self) -> str:
        """The host and port, without any password that the URL holds."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_local(self) -> bool:
        return _is_loopback(_host_of(self.url))

    def without_key(self, data: Any) -> Any:
        """JSON-like data with the key blanked out, since servers and tools can echo it."""
        if isinstance(data, str) and len(self.key) >= _SHORTEST_SECRET:
            return data.replace(self.key, f"[{self.key_variable}]")
        if isinstance(data, dict):
            return {self.without_key(name): self.without_key(item) for name, item in data.items()}
        return [self.without_key(item) for item in data] if isinstance(data, list | tuple) else data


def find_access(provider: str, model: str | None, url: str | None, *, consent: bool) -> Access:
    if provider not in _HOSTED:
        raise InputError(unknown("provider", provider, _HOSTED))
    if not consent:
        raise Refused("this would send the task to a model, which can cost money. Add --live to do that.")
    url = url or os.environ.get(f"{provider.upper()}_BASE_URL", "").strip() or _HOSTED[provider]
    key = os.environ.get(f"{provider.upper()}_API_KEY", "").strip()
    access = Access(provider, DEFAULT_MODEL if model is None else model.strip(), url, key)
    if not (access.is_local and provider == "openai") and not key:
        raise Refused(
            f"{access.key_variable} is not set. To keep the key out of your shell's history, run: "
            f"read -rs {access.key_variable} && export {access.key_variable}"
        )
    if not re.fullmatch("[!-~]*", key):  # The HTTP client would refuse it, and quote it in its error.
        raise Refused(f"{access.key_variable} holds a space or a character that no key has. Enter it again.")
    # A local server answers to any name, so the default would credit its run to another model.
    if not access.model or (model is None and provider == "openai"):
        raise InputError("name the server's model with --model")
    return access


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return parts.hostname
    except ValueError:
        pass
    # The text is not shown: it may be a key that was pasted in the wrong place.
    raise InputError("the base URL must look like http://127.0.0.1:8080/v1")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
