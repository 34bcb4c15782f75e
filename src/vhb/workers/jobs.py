"""What every pool has in common."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from vhb.core.suite import Suite
from vhb.workers.watch import Watch

DEFAULT_TIMEOUT = 20.0

P = TypeVar("P")
R = TypeVar("R")
Job = Callable[[Suite, Watch, Any], Any]
OnNews = Callable[[int, Any], None]


class News(NamedTuple):
    """What a job told `Watch.tell`, on its way to the parent."""

    value: Any


class Lost(NamedTuple):
    """In place of the result of a job that no worker survived."""

    why: str


class Pool(Protocol):
    def map(
        self, job: Callable[[Suite, Watch, P], R], payloads: Sequence[P], on_news: OnNews | None = None
    ) -> Iterator[tuple[int, R | Lost]]:
        """Each payload's index and result, as they finish.

        `on_news` gets an index and what that job told, in the thread that iterates. A cluster drops news.
        """

    def close(self) -> None: ...
