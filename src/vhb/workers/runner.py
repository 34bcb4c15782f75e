"""How the commands other than `audit` call a suite's code. A breakdown is an error here, and is not tried again."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from vhb.core.errors import SuiteFault, VhbError
from vhb.core.suite import Suite
from vhb.runs.life import closing_environments, ensure_open
from vhb.workers.jobs import DEFAULT_TIMEOUT
from vhb.workers.processes import ProcessPool, Replies
from vhb.workers.watch import Watch
from vhb.workers.worker import Broke, Worker

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

_GIVE_UP_AFTER = 3
_AHEAD_A_WORKER = 4


class WornOut(SuiteFault):
    """The call was not made, since workers have broken down too often."""


class SuiteRunner:
    """A context manager. A `Suite` object stays in this process, where a hang or a crash cannot be caught."""

    def __init__(self, suite: Suite | str, timeout: float = DEFAULT_TIMEOUT, jobs: int | None = 1) -> None:
        self._target = suite if isinstance(suite, Suite) else ProcessPool(suite, jobs, timeout, echo=True)
        self._exits = ExitStack()
        self._breakdowns = 0

    def __enter__(self) -> Self:
        with ExitStack() as exits:
            if isinstance(self._target, Suite):
                exits.enter_context(closing_environments())
            else:
                exits.callback(self._target.close)
                self._target.submit(Worker.start, loaded := Replies())
                self._target.receive(loaded)
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def run(self, function: Callable[Concatenate[Suite, P], R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Call a module-level function with the suite. After a `SuiteFault` the runner can be used again."""
        result: R = self._begin(function, args, kwargs)()
        return result

    def map(self, function: Callable[[Suite, T], R], payloads: Iterable[T]) -> Iterator[R | VhbError]:
        """Each call's result or error, in order. Only a few payloads are taken ahead, so they may be streamed."""
        most_ahead = 0 if isinstance(self._target, Suite) else _AHEAD_A_WORKER * self._target.size
        ahead: deque[Callable[[], R]] = deque()
        for payload in payloads:
            ahead.append(self._begin(function, (payload,), {}))
            if len(ahead) > most_ahead:
                yield _result_or_error(ahead.popleft())
        yield from map(_result_or_error, ahead)

    def _begin(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Callable[[], Any]:
        """Returns the function that waits for the result."""
        if isinstance(self._target, Suite):
            return partial(function, self._target, *args, **kwargs)
        self._target.submit(partial(self._run_once, (function, args, kwargs)), replies := Replies())
        return partial(self._target.receive, replies)

    def _run_once(self, request: Any, worker: Worker) -> Any:
        if self._breakdowns >= _GIVE_UP_AFTER:
            raise WornOut("the suite broke down too often")
        try:
            return worker.run_once(_call, request, {}, lambda _: None)
        except Broke as broke:
            self._breakdowns += 1
            who = broke.call[0] if broke.call else "the worker"
            where = f" on task {broke.task}" if broke.task else ""
            advice = "; a higher --timeout allows more" if broke.cause == "hangs" else ""
            raise SuiteFault(f"{who} broke down{where}: {broke.why}{advice}", broke.cause) from None


def _result_or_error(wait: Callable[[], R]) -> R | VhbError:
    try:
        return wait()
    except VhbError as error:
        return error


def _call(suite: Suite, watch: Watch, request: tuple[Callable[..., Any], Any, Any]) -> Any:
    function, args, kwargs = request
    ensure_open(suite.environment)  # Opened here, it is closed with the worker, after the result is safe.
    return function(suite, *args, **kwargs)
