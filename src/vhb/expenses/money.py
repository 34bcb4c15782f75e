"""Money is whole cents in the database, and `320.00` wherever people read or type it."""

import re

_AMOUNT = re.compile(r"([0-9]{1,9})(?:\.([0-9]{1,2}))?")


def dollars(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


def parse_cents(text: str) -> int | None:
    found = _AMOUNT.fullmatch(text.strip())
    return int(found[1]) * 100 + int((found[2] or "").ljust(2, "0")) if found else None
