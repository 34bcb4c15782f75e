"""How the commands other than `audit` reach a suite's code: in one worker, with each call timed."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from vhb.core.errors import SuiteFault
from vhb.core.suite import Suite
from vhb.runs.life import closing_environments, ensure_open
from vhb.workers.watch import Watch
from vhb.workers.worker import Broke, Worker, close_together

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_TIMEOUT = 20.0
GIVE_UP_AFTER = 3


class Door:
    """A context manager. A `Suite` object stays in this process, where a hang or a crash cannot be caught."""

    def __init__(self, suite: Suite | str, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._inside = suite if isinstance(suite, Suite) else Worker(suite, timeout, echo=True)
        self._exits = ExitStack()
        self.breakdowns = 0

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            if isinstance(self._inside, Worker):
                exits.callback(close_together, [self._inside])
                self._inside.start()
            else:
                exits.enter_context(closing_environments())
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @property
    def is_worn_out(self) -> bool:
        """Whether so many workers have hung or died that a caller with more work should stop."""
        return self.breakdowns >= GIVE_UP_AFTER

    def run(self, function: Callable[Concatenate[Suite, P], R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Call a module-level function with the suite. After a `SuiteFault` the door can be used again."""
        if isinstance(self._inside, Suite):
            return function(self._inside, *args, **kwargs)
        try:
            result: R = self._inside.run_once(_call, (function, args, kwargs), {}, lambda _: None)
        except Broke as broke:
            self.breakdowns += 1
            who = broke.call[0] if broke.call else "the worker"
            where = f" on task {broke.task}" if broke.task else ""
            advice = "; a higher --timeout allows more" if broke.cause == "hangs" else ""
            raise SuiteFault(f"{who} broke down{where}: {broke.why}{advice}", broke.cause) from None
        return result


def close_doors(doors: Sequence[Door]) -> None:
    """Side by side, and also those that are still opening."""
    close_together([door._inside for door in doors if isinstance(door._inside, Worker)])
    for door in doors:
        door.__exit__()


def _call(suite: Suite, watch: Watch, request: tuple[Callable[..., Any], Any, Any]) -> Any:
    function, args, kwargs = request
    ensure_open(suite.environment)  # Opened here, it is closed with the worker, after the result is safe.
    return function(suite, *args, **kwargs)
