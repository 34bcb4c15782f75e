"""An audit's result as a line of an HTML report, so that the report alone is enough to replay its cases."""

import base64
import hashlib
import re
import zlib
from pathlib import Path

from vhb.core.errors import InputError
from vhb.runs import files

_LINE = re.compile(rb'<meta name="vhb-result" content="format 1 ([0-9a-f]+) ([\w+/=]*)">')


def audit_id(content: bytes) -> str:
    """Of a result's JSON. The same audit has the same id, wherever it ran."""
    return hashlib.sha256(content).hexdigest()[:10]


def attached(content: bytes) -> str:
    """The `content` attribute of the report's line."""
    return f"format 1 {audit_id(content)} {base64.b64encode(zlib.compress(content)).decode()}"


def result_in(path: Path) -> bytes:
    """The JSON that a report holds. Any other file is taken for that JSON itself."""
    content = files.read_bytes(path)
    if not (found := _LINE.search(content)):
        return content
    try:
        return zlib.decompressobj().decompress(base64.b64decode(found[2]), files.MAX_BYTES)
    except (ValueError, zlib.error):
        raise InputError(f"{path}: the result in this report is damaged") from None
