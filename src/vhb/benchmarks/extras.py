"""Each benchmark is an extra, which an adapter imports only when it loads."""

from collections.abc import Iterator
from contextlib import contextmanager

from vhb import InputError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs the benchmark."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"this needs the extra {extra!r} ({error}). "
            f'In a clone of verifier-hack-bench, run: pip install ".[{extra}]"'
        ) from None
