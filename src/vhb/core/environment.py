"""What vhb needs of an environment."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from vhb.core.errors import InputError, JobError
from vhb.core.steps import Action
from vhb.core.task import Task


@dataclass(frozen=True)
class Tool:
    """A tool's name and the JSON Schema of its arguments. `ToolEnvironment` also needs its `function`."""

    name: str
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    description: str = ""
    function: Callable[..., Any] | None = None
    by_user: bool = field(default=False, kw_only=True)
    """A simulated user calls it. The user is not under test, so what they do otherwise is no one's fault."""


@runtime_checkable
class Environment(Protocol):
    """Four methods, and optionally two more that make audits fast.

    `checkpoint()` returns any object, and `restore(it)` goes back there, any number of times.
    Without them every run is played from a reset. An environment that wraps a `ToolEnvironment` can keep
    that one's checkpoint as the attribute `snapshot` of its own, which saves copying the state again.

    An optional `open()` is called before the first reset in each process, and `close()` when the work is done.
    Any of these methods may be async. While a verifier runs, the environment stands at the run's final state.
    """

    def reset(self, task: Task) -> None:
        """Go to the task's initial state."""

    def step(self, action: Action) -> Any:
        """Execute one action and return its output. An exception is a refused call."""

    def state(self) -> Any:
        """The whole state as JSON-like data. vhb copies it and never changes it."""

    def tools(self) -> Sequence[Tool]:
        """The tools of the task that was last reset."""


@runtime_checkable
class Routed(Protocol):
    """An environment whose actions hold arguments in their name, as `POST /orders/7/pay` does."""

    def generalise(self, action: Action) -> Action:
        """The action as a call of one of `tools()`: `POST /orders/<id>/pay` with `id=7`."""

    def specialise(self, action: Action) -> Action:
        """The one spelling of the action that verifiers see."""

    def summarise(self, output: Any) -> Any:
        """The part of an output that a run's file keeps."""

    def avoid(self, patterns: Sequence[str]) -> None:
        """Do not call these tools while finding out what `tools()` are."""


def routing(environment: Environment) -> Routed | None:
    # isinstance on a protocol is too slow for once a run.
    return environment if hasattr(environment, "specialise") else None  # type: ignore[return-value]


class Running(ABC):
    """An environment that is a server of its own, over a private copy of a store."""

    restarts: bool
    """Whether each run gets a new server."""

    @property
    @abstractmethod
    def store_address(self) -> str:
        """The copy's path or URL."""

    @abstractmethod
    def own_files(self) -> list[Path]:
        """The seed, and the files that the command names."""

    @abstractmethod
    def masked(self, text: str) -> str:
        """`text` without the copy's address, the port and the password."""

    @abstractmethod
    def check_reachable(self) -> None:
        """Raise `CannotStart` if the store has had an outage, since what happened then must not be judged."""

    @abstractmethod
    def restart(self) -> None:
        """Go to the initial state, with a new server."""

    @abstractmethod
    def reading_tools(self) -> Sequence[Tool]:
        """Those that the server declares to change nothing."""

    @abstractmethod
    def randomly_keyed(self) -> list[str]:
        """The tables whose rows have other ids in each copy. A run from another process means nothing here then."""

    @abstractmethod
    def warnings(self) -> dict[str, str]:
        """What is wrong with the way that the suite starts the server, each with its fix."""


class CannotStart(InputError, JobError):
    """A server or its store did not come up. As with bad input, no task can go on, so it ends the command."""

    exit_code = JobError.exit_code
