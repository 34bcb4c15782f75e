"""An environment made of JSON-like data and plain functions."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from vhb.core.environment import Tool
from vhb.core.errors import InputError, unknown
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Action
from vhb.core.task import Task
from vhb.core.waiting import wait_for
from vhb.environments.schemas import describe_function

ToolLike = Callable[..., Any] | Tool
_NOT_COPIED: Any = object()


class ToolEnvironment:
    """`state` is data, or a function from the task to data. A tool is a function `f(state, **args)`.

    A tool's signature and type hints are its schema; pass a `vhb.Tool` to give one yourself.
    An exception is a refused call. What the tool changed before it raised stays changed.
    """

    def __init__(self, state: Any, tools: Iterable[ToolLike] | Mapping[str, Callable[..., Any]] = ()) -> None:
        self._initial = state if callable(state) else Snapshot.of(state)
        self._tools_by_name: dict[str, Tool] = {}
        named = tools.items() if isinstance(tools, Mapping) else ((None, tool) for tool in tools)
        for name, given in named:
            tool = given if isinstance(given, Tool) else describe_function(given, name)
            if tool.function is None:
                raise InputError(f"the tool {tool.name!r} has no function")
            if tool.name in self._tools_by_name:
                raise InputError(f"two tools are named {tool.name!r}")
            self._tools_by_name[tool.name] = tool
        self._frozen: Snapshot = Snapshot.of({}) if callable(state) else self._initial
        self._working: Any = _NOT_COPIED
        self._may_differ = False

    def reset(self, task: Task) -> None:
        self.restore(Snapshot.of(self._initial(task)) if callable(self._initial) else self._initial)

    def step(self, action: Action) -> Any:
        tool = self._tools_by_name.get(action.tool)
        if tool is None or tool.function is None:
            raise LookupError(unknown("tool", action.tool, self._tools_by_name))
        try:
            output = tool.function(self.state(), **action.args)
        except TypeError as error:
            if "multiple values for argument" in str(error):
                raise TypeError(f"{error}; a tool's first parameter must be the state") from None
            raise
        return wait_for(output) if inspect.iscoroutine(output) else output

    def state(self) -> Any:
        if self._working is _NOT_COPIED:
            self._working = self._frozen.copy()
        self._may_differ = True
        return self._working

    def tools(self) -> Sequence[Tool]:
        return tuple(self._tools_by_name.values())

    def checkpoint(self) -> Any:
        if self._may_differ:
            previous, self._frozen = self._frozen, Snapshot.of(self._working, self._frozen, adopt=True)
            self._may_differ = False
            # Of a large state, every later checkpoint would compare all the records that this step looked at.
            if self._frozen is not previous or self._frozen.shares_records:
                self._working = _NOT_COPIED
        return self._frozen

    def restore(self, checkpoint: Any) -> None:
        if self._may_differ or checkpoint is not self._frozen:
            self._frozen, self._working, self._may_differ = checkpoint, _NOT_COPIED, False
