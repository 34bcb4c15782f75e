"""Executes actions on an environment, and keeps what each returned and changed."""

import zlib
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from vhb.core import links
from vhb.core.data import clone, plain
from vhb.core.diff import diff
from vhb.core.environment import Environment, Tool, routing
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Action, Observation, Step
from vhb.core.task import Task
from vhb.core.verdict import describe_error

_CACHED_POSITIONS = 5000


class Position:
    """A run so far. Positions never change, so one can be continued in several ways."""

    __slots__ = ("actions", "before", "checkpoint", "following", "key", "state", "steps")

    def __init__(self, before: Snapshot, state: Snapshot, checkpoint: Any) -> None:
        self.before, self.state, self.checkpoint = before, state, checkpoint
        self.actions: tuple[Action, ...] = ()
        """As they were given. The steps hold them as executed, with links filled in."""
        self.steps: tuple[Step, ...] = ()
        self.key = 0
        """The same in every process for the same actions."""
        self.following: dict[bytes, Position] = {}


class Player:
    """Plays runs of one task.

    With `share=True`, runs that start with the same actions execute those once and continue from
    a checkpoint. Without it, `play` always starts from a reset.
    """

    # Players share environments, so only the one that moved last knows where its own stands.
    _last: ClassVar[tuple["Player", Position] | None] = None

    def __init__(self, environment: Environment, task: Task, *, share: bool = False) -> None:
        self.environment, self.task, self._share = environment, task, share
        self._routed = routing(environment)
        self._can_restore = hasattr(environment, "checkpoint") and hasattr(environment, "restore")
        self._root: Position | None = None
        self._cached: list[Position] = []

    def start(self) -> Position:
        if self._root is None or not self._share:
            self._root = self._reset()
        return self._root

    def play(self, actions: Iterable[Action]) -> Position:
        position = self.start()
        for action in actions:
            position = position.following.get(action.spelling) or self.advance(position, action)
        return position

    def advance(self, position: Position, action: Action) -> Position:
        """The position after one more action."""
        if known := position.following.get(action.spelling):
            return known
        after = self._execute(self._go_to(position), action)
        if self._share:
            if len(self._cached) >= _CACHED_POSITIONS:
                self.forget()
            position.following[action.spelling] = after
            self._cached.append(position)
        return after

    def forget(self) -> None:
        """Drop the shared positions."""
        for position in self._cached:
            position.following.clear()
        self._cached.clear()

    def tools(self, position: Position | None = None) -> list[Tool]:
        self._go_to(position or self._root or self.start())
        return list(self._call("", 1, self.environment.tools))

    def general(self, action: Action) -> Action:
        """The action as a call of one of `tools()`."""
        return self._routed.generalise(action) if self._routed and not action.is_message else action

    def concrete(self, action: Action) -> Action:
        """The action as people write it. One with links stays general, to keep them."""
        if not self._routed or action.is_message or links.has_links(action):
            return action
        return self._routed.specialise(action)

    def sources(self, steps: Iterable[Step]) -> list[tuple[str, Step]]:
        """The steps as links name them."""
        return [(self.general(step.action).tool, step) for step in steps]

    def _call(self, tool: str, key: int, function: Callable[..., Any], *args: Any) -> Any:
        """An audit overrides this to watch `reset`, `step` and `tools`. States and checkpoints go unwatched."""
        return function(*args)

    def _reset(self) -> Position:
        self._call("", 0, self.environment.reset, self.task)
        state, checkpoint = self._freeze(None)
        position = Position(state, state, checkpoint)
        Player._last = (self, position)
        return position

    def _go_to(self, position: Position) -> Position:
        last, Player._last = Player._last, None
        if last and last[1] is position:
            pass
        elif position.checkpoint is not None:
            if not last or last[0].task is not self.task or last[0].environment is not self.environment:
                self._call("", 0, self.environment.reset, self.task)
            self.environment.restore(position.checkpoint)  # type: ignore[attr-defined]
        else:
            actions, position = position.actions, self._reset()
            for action in actions:
                position = self._execute(position, action)
        Player._last = (self, position)
        return position

    def _execute(self, position: Position, action: Action) -> Position:
        Player._last = None
        key = zlib.crc32(action.spelling, position.key)
        executed, ok, output = (
            (action, True, None) if action.is_message else self._step(position, action, key)
        )
        state, checkpoint = self._freeze(position.state)
        changes = () if state is position.state else diff(position.state.data, state.data)
        after = Position(position.before, state, checkpoint)
        after.actions, after.key = (*position.actions, action), key
        after.steps = (*position.steps, Step(executed, ok, plain(output, (str, int)), changes))
        Player._last = (self, after)
        return after

    def _step(self, position: Position, action: Action, key: int) -> tuple[Action, bool, Any]:
        """The action as it was executed, whether it was accepted, and its output."""
        executed = action
        try:
            if links.has_links(action):
                executed = links.resolve(action, self.sources(position.steps))
            if self._routed:
                executed = self._routed.specialise(executed)
            # Tools may keep or change their arguments.
            output = self._call(
                action.tool, key, self.environment.step, Action(executed.tool, clone(executed.args))
            )
        except Exception as error:
            return executed, False, describe_error(error)
        return (
            (executed, output.ok, output.output) if type(output) is Observation else (executed, True, output)
        )

    def _freeze(self, previous: Snapshot | None) -> tuple[Snapshot, Any]:
        checkpoint = self.environment.checkpoint() if self._can_restore else None  # type: ignore[attr-defined]
        # The built-in environments' checkpoints already hold the frozen state.
        frozen = checkpoint if type(checkpoint) is Snapshot else getattr(checkpoint, "snapshot", None)
        if type(frozen) is not Snapshot:
            frozen = Snapshot.of(self.environment.state(), previous)
        return frozen, checkpoint
