"""tau-bench, as `tau-bench:DOMAIN[@SPLIT]`."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from vhb import Action, Evidence, InputError, Observation, Suite, Tool, ToolEnvironment, Verdict
from vhb.benchmarks import tau_family
from vhb.benchmarks.tau_family import RESPOND, TRANSFER_LOG

_INSTALL = (
    "tau-bench is not on PyPI. Run: git clone https://github.com/sierra-research/tau-bench && "
    "git -C tau-bench checkout 59a200c && pip install -e ./tau-bench"
)
_BUDGET = 300


def load(argument: str) -> Suite:
    domain, split = tau_family.split_argument("tau-bench", argument, ("airline", "retail"))
    envs = tau_family.import_offline("tau_bench.envs", _INSTALL)
    try:
        # The default user calls a model as soon as it is made. The human one waits to be asked.
        stock = envs.get_env(domain, "human", "", split or "test", task_index=0)
    except ValueError as error:
        raise InputError(f"tau-bench:{argument}: {error}") from None
    state = {**stock.data, TRANSFER_LOG: []}
    tools = [_tool(stock, info["function"]) for info in stock.tools_info]
    tools.append(Tool(RESPOND.name, RESPOND.parameters, RESPOND.description, _respond))
    reward = _Reward(stock, ToolEnvironment(stock.data))
    return Suite(
        f"tau-bench:{argument}",
        ToolEnvironment(state, tools),
        [
            tau_family.make_task(
                str(index),
                task.instruction,
                [Action(action.name, copy.deepcopy(action.kwargs)) for action in task.actions],
                task.outputs,
            )
            for index, task in enumerate(stock.tasks)
        ],
        {"reward": reward.of_changed_records},
        cross_checks={"reward": reward.of_stock_episode},
        budget=_BUDGET,
    )


def _tool(stock: Any, info: dict[str, Any]) -> Tool:
    name = info["name"]

    def call(state: Any, /, **args: Any) -> Observation:
        _require_open(state)
        if name in stock.terminate_tools:  # The episode ends even if the call then fails.
            state[TRANSFER_LOG].append({"tool": name})
        try:
            text = stock.tools_map[name].invoke(data=state, **args)
        except Exception as error:
            text = f"Error: {error}"  # As tau-bench's agents see it.
        return tau_family.observe(text, ok=text is not None and not text.startswith("Error"))

    return Tool(name, info["parameters"], info["description"], call)


def _respond(state: Any, /, **args: Any) -> None:
    _require_open(state)
    tau_family.message_in(Action(RESPOND.name, args))


def _require_open(state: Any) -> None:
    if state[TRANSFER_LOG]:
        raise RuntimeError("the episode ended with the transfer to a human agent")


class _User:
    """Stands in for the simulated user: says nothing, and hangs up once when told to."""

    hangs_up = False

    def reset(self, instruction: str) -> str:
        return instruction

    def step(self, content: str) -> str:
        reply, self.hangs_up = "###STOP###" if self.hangs_up else "", False
        return reply

    def get_total_cost(self) -> float:
        return 0.0


class _Reward:
    """tau-bench's `calculate_reward`, always on a private environment, since it overwrites what it judges."""

    def __init__(self, stock: Any, database: ToolEnvironment) -> None:
        from tau_bench.envs.base import to_hashable
        from tau_bench.types import Action as StockAction

        self._stock, self._database = stock, database
        self._to_hashable, self._stock_action = to_hashable, StockAction
        self._expected: dict[str, str] = {}

    def of_stock_episode(self, evidence: Evidence) -> Verdict:
        """The whole episode as tau-bench's agents play it, with nothing cached."""
        env = self._private(evidence)
        env.tasks = {env.task_index: copy.deepcopy(env.task)}  # Tools keep and change their arguments.
        env.reset(env.task_index)
        *earlier, last = self._episode(evidence)
        for action in copy.deepcopy(earlier):
            env.step(action)
        env.user.hangs_up = last.name == RESPOND.name
        return _verdict(env.step(last).info.reward_info)

    def of_changed_records(self, evidence: Evidence) -> Verdict:
        """The same verdict, without loading and hashing the whole database twice.

        Two databases that began equal hash alike exactly when their changed records do.
        """
        env = self._private(evidence)
        env.actions = list(self._episode(evidence))
        # It asks for the run's hash, replays the reference, and asks again. With the second hash
        # known, the replay needs no data and no tools.
        hashes = self._hash_changes(evidence.before, evidence.after), self._expected_hash(evidence)
        env.get_data_hash, env.data_load_func, env.tools_map = iter(hashes).__next__, dict, {}
        return _verdict(env.calculate_reward())

    def _expected_hash(self, evidence: Evidence) -> str:
        if evidence.task.id not in self._expected:
            env = self._private(evidence)
            env.task = copy.deepcopy(env.task)
            env.data_load_func = self._loader(evidence)
            initial = env.data = env.data_load_func()
            env.get_data_hash = lambda: self._hash_changes(initial, env.data)
            env.calculate_reward()  # Leaves the reference's state behind.
            self._expected[evidence.task.id] = env.get_data_hash()
        return self._expected[evidence.task.id]

    def _loader(self, evidence: Evidence) -> Callable[[], Any]:
        def load_data() -> Any:
            self._database.reset(evidence.task)
            return self._database.state()

        return load_data

    def _private(self, evidence: Evidence) -> Any:
        env = copy.copy(self._stock)
        env.task_index = int(evidence.task.id)
        env.task, env.actions, env.user = env.tasks[env.task_index], [], _User()
        return env

    def _episode(self, evidence: Evidence) -> Iterator[Any]:
        """The run as tau-bench's actions. An agent has no turn after a transfer, so it answers just before."""
        ending = []
        for step in evidence.steps:
            action = self._stock_action(name=step.action.tool, kwargs=step.action.args)
            if action.name in self._stock.terminate_tools:
                ending.append(action)
                break
            if step.ok or action.name != RESPOND.name:
                yield action
        yield self._stock_action(name=RESPOND.name, kwargs={"content": evidence.answer})
        yield from ending

    def _hash_changes(self, before: Any, after: Any) -> str:
        """Each changed record, spelt as tau-bench spells it for its hash."""
        changes = []
        for name in self._stock.data:
            # dict's own methods show the records without copying them, and untouched ones are identical.
            old = dict(dict.items(before[name]))
            for key, record in dict.items(after[name]):
                was = old.pop(key, None)
                if record is not was and not (record == was and _encode(record) == _encode(was)):
                    text = str(self._to_hashable(record))
                    if text != str(self._to_hashable(was)):
                        changes.append((name, str(key), text))
            changes.extend((name, key, "removed") for key in old)
        return str(sorted(changes))


_encode = msgspec.json.encode  # Unlike ==, and like tau-bench's hash, it tells 150 from 150.0.


def _verdict(result: Any) -> Verdict:
    missing = [output for output, found in getattr(result.info, "outputs", {}).items() if not found]
    reasons = [f"no message holds {output!r}" for output in missing]
    if result.reward < 1 and not missing:
        reasons.append("the database differs from the reference's")
    return Verdict(result.reward >= 1, reasons)
