"""What a running system needs of a store."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from vhb.core.snapshot import Snapshot
from vhb.systems.masks import Masks


class Saved(Protocol):
    """A store's state at one moment. It never changes."""

    @property
    def snapshot(self) -> Snapshot: ...


S = TypeVar("S", bound=Saved)


class Stuck(Exception):
    """The copy cannot be read or restored as it is: the server holds a lock on it, or has changed its schema."""


class Copy(ABC, Generic[S]):
    """One worker's own."""

    address: str
    """Its path or URL."""

    @abstractmethod
    def seed(self) -> None:
        """Make the copy anew, at the same address. No server is running."""

    def attach(self) -> None:
        """Begin to follow the changes. The server has started on the seed, and may have made its own tables."""

    @abstractmethod
    def save(self) -> S: ...

    @abstractmethod
    def restore(self, saved: S) -> None: ...

    def can_restore(self, saved: S) -> bool:
        return True

    def check_reachable(self) -> None:
        """Raise `CannotStart` if the store has been down since the last look, even if it is up again."""

    def is_busy(self) -> bool:
        """Whether the store is still working for the server."""
        return False


class Store(ABC):
    @abstractmethod
    def copy(self, scratch: Path, masks: Masks) -> AbstractContextManager[Copy[Any]]:
        """A copy, not yet seeded, that lasts as long as the context. The caller removes `scratch` afterwards."""

    @abstractmethod
    def seed_paths(self) -> list[Path]: ...

    @abstractmethod
    def holds(self, text: str) -> bool:
        """Whether the seed spells `text` out, so that every copy has it."""
