"""Runs a suite's async code. Its locks and connections belong to one event loop, so the loop is kept."""

import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import asyncio


class KeptLoop:
    """An event loop that runs only while something waits for it, so that plain code may start loops of its own."""

    def __init__(self) -> None:
        self._runner: asyncio.Runner | None = None
        self._in_use = threading.Lock()

    def wait_for(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        async def result() -> Any:
            return await awaitable

        if not self._in_use.acquire(blocking=False):  # Async code called plain code, which waits in its turn.
            return _outside_any_loop(asyncio.run, result())
        try:
            self._runner = self._runner or asyncio.Runner(loop_factory=asyncio.new_event_loop)
            # Only the loop is kept. Context variables are the caller's, and pass from no call to the next.
            return _outside_any_loop(partial(self._runner.run, context=copy_context()), result())
        finally:
            self._in_use.release()

    def close(self) -> None:
        """Cancel the tasks that are left, which lets them clean up."""
        runner, self._runner = self._runner, None
        if runner:
            # At exit, Python may refuse the thread that would wait for its pool.
            with suppress(RuntimeError):
                runner.close()


def _outside_any_loop(function: Callable[[Any], Any], argument: Any) -> Any:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:  # A notebook's loop is already running in this thread.
            return thread.submit(function, argument).result()
    return function(argument)


SUITE_LOOP = KeptLoop()
wait_for = SUITE_LOOP.wait_for


def awaited(function: Callable[..., Any], *args: Any) -> Any:
    """The result of a function that may be async."""
    result = function(*args)
    return wait_for(result) if isinstance(result, Awaitable) else result
