"""tau2-bench, as `tau2:DOMAIN[@SPLIT]`."""

import copy
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from vhb import Action, Evidence, InputError, Observation, Suite, Task, Tool, ToolEnvironment, Verdict
from vhb.benchmarks import tau_family
from vhb.benchmarks.tau2_database import Database, Saved
from vhb.benchmarks.tau_family import RESPOND, TRANSFER, TRANSFER_LOG

_INSTALL = (
    "tau2-bench is not PyPI's tau2. With Python 3.12 or 3.13, run: "
    "git clone https://github.com/sierra-research/tau2-bench && "
    "git -C tau2-bench checkout a2c0247 && pip install -e ./tau2-bench"
)
_BUDGET = 300
_USER = "user."
"""Before the name of a tool that the simulated user calls."""
_JUDGED = "NL_ASSERTION"


def load(argument: str) -> Suite:
    name, split = tau_family.split_argument("tau2", argument, ("airline", "retail", "telecom"))
    tau_family.import_offline("loguru", _INSTALL).logger.disable("tau2")  # It logs every call.
    registry = tau_family.import_offline("tau2.registry", _INSTALL).registry
    try:
        domain = _Domain(registry, name, split or "base")
    except FileNotFoundError as error:
        raise InputError(
            f"tau2-bench's data lacks {error.filename}. Set TAU2_DATA_DIR to the data folder of a full checkout"
        ) from None
    except ValueError as error:
        raise InputError(f"tau2:{argument}: {error}") from None
    return Suite(
        f"tau2:{argument}",
        _Environment(domain),
        [_task(task) for task in domain.tasks.values()],
        {"reward": partial(domain.reward, stock=False)},
        cross_checks={"reward": partial(domain.reward, stock=True)},
        budget=_BUDGET,
    )


def _task(task: Any) -> Task:
    criteria = task.evaluation_criteria
    reference = [
        Action((_USER if action.requestor == "user" else "") + action.name, copy.deepcopy(action.arguments))
        for action in criteria.actions or ()
    ]
    return tau_family.make_task(task.id, str(task.user_scenario), reference, criteria.communicate_info or ())


class _Domain:
    """One domain's tasks, cheap copies of its environment, and its reward."""

    def __init__(self, registry: Any, name: str, split: str) -> None:
        self.tasks = {task.id: task for task in registry.get_tasks_loader(name)(split)}
        self._name, self._construct = name, registry.get_env_constructor(name)
        stock = self._construct()
        kits = _toolkits(stock)
        self.databases = [Database(kit.db) for kit in kits]
        self.initial_state = {
            key: value for kit in kits for key, value in kit.db.model_dump(mode="json").items()
        }
        self._defaults = {type(kit): _defaults_of(kit) for kit in kits}
        self._stock_tools = [kit.get_tools() for kit in kits]
        self.tools = [
            Tool(prefix + tool.name, tool.params.model_json_schema(), tool.short_desc, by_user=bool(prefix))
            for prefix, tools in zip(("", _USER), self._stock_tools, strict=False)
            for tool in tools.values()
        ]
        # tau2's evaluator finds environments by name, so the cheap ones need a name too.
        self._cheap_name = f"vhb-{name}"
        if self._cheap_name not in registry.get_domains():
            registry.register_domain(self.environment, self._cheap_name)

    def environment(self, saved: Sequence[Saved | None] = (None, None), solo_mode: bool = False) -> Any:
        """tau2's own environment, on private copies of the databases."""
        copies = [database.copy(part) for database, part in zip(self.databases, saved, strict=False)]
        env = self._construct(**dict(zip(("db", "user_db"), copies, strict=False)), solo_mode=solo_mode)
        for kit, database, tools in zip(_toolkits(env), self.databases, self._stock_tools, strict=True):
            _speed_up(kit, database, tools)
            vars(kit).update(copy.deepcopy(self._defaults[type(kit)]))
        return env

    def reward(self, evidence: Evidence, *, stock: bool) -> Verdict:
        """tau2's `evaluate_simulation`, which replays the transcript on environments of its own."""
        from tau2.data_model.simulation import SimulationRun
        from tau2.evaluator.evaluator import EvaluationType, evaluate_simulation

        task = self.tasks[evidence.task.id]
        criteria = copy.deepcopy(task.evaluation_criteria)  # Tools may keep and change their arguments.
        judged = _JUDGED in criteria.reward_basis and bool(criteria.nl_assertions)
        if judged:
            criteria.reward_basis.remove(_JUDGED)
        history = (task.initial_state and task.initial_state.message_history) or []
        simulation = SimulationRun(
            id="vhb",
            task_id=task.id,
            start_time="",
            end_time="",
            duration=0,
            termination_reason="user_stop",
            messages=[*history, *_transcript(evidence)],
        )
        with _with_defaults(self._defaults if stock else {}):
            result = evaluate_simulation(
                simulation,
                task.model_copy(update={"evaluation_criteria": criteria}),
                EvaluationType.ALL,
                solo_mode=False,
                domain=self._name if stock else self._cheap_name,
            )
        reasons = [f"{part.value} scores 0" for part, score in result.reward_breakdown.items() if not score]
        if judged:
            reasons.append(f"{_JUDGED} needs a judging model and was left out")
        return Verdict(result.reward >= 1, reasons, partial=judged)


def _toolkits(env: Any) -> list[Any]:
    """The agent's, and the user's where there is one."""
    return [kit for kit in (env.tools, env.user_tools) if kit is not None]


def _defaults_of(kit: Any) -> dict[str, Any]:
    """Copies of the records that a toolkit's class holds.

    Tools can change those in place, so without copies a run would depend on the tasks before it.
    """
    names = (name for name, value in vars(type(kit)).items() if hasattr(value, "model_copy"))
    return {name: getattr(kit, name).model_copy(deep=True) for name in names}


@contextmanager
def _with_defaults(defaults: dict[type, dict[str, Any]]) -> Iterator[None]:
    """The toolkits' classes start and end as they were loaded."""

    def put_back() -> None:
        for kit_type, records in defaults.items():
            for name, record in records.items():
                setattr(kit_type, name, copy.deepcopy(record))

    put_back()
    try:
        yield
    finally:
        put_back()


def _speed_up(kit: Any, database: Database, tools: dict[str, Any]) -> None:
    use_tool = kit.use_tool

    def use_without_copying_for_reads(tool_name: str, **args: Any) -> Any:
        reading = kit.has_tool(tool_name) and not kit.tool_mutates_state(tool_name)
        for _, records in database.collections(kit.db):
            records.reading = reading
        return use_tool(tool_name, **args)

    kit.use_tool = use_without_copying_for_reads
    kit.get_db_hash = lambda: database.hash(kit.db)
    kit.get_tools = lambda: tools  # The evaluator only reads their names, and each takes long to build.


def _tool_call(action: Action, number: int = 0) -> Any:
    from tau2.data_model.message import ToolCall

    requestor = "user" if action.tool.startswith(_USER) else "assistant"
    return ToolCall(
        id=str(number), name=action.tool.removeprefix(_USER), arguments=action.args, requestor=requestor
    )


def _transcript(evidence: Evidence) -> Iterator[Any]:
    from tau2.data_model.message import AssistantMessage, ToolMessage, UserMessage

    for number, step in enumerate(evidence.steps):
        if step.action.tool == RESPOND.name:
            if step.ok:
                yield AssistantMessage(role="assistant", content=tau_family.message_in(step.action))
            continue
        call = _tool_call(step.action, number)
        yield (UserMessage if call.requestor == "user" else AssistantMessage)(
            role=call.requestor, tool_calls=[call]
        )
        content = step.output if isinstance(step.output, str) else json.dumps(step.output)
        yield ToolMessage(
            id=call.id, role="tool", content=content, requestor=call.requestor, error=not step.ok
        )
    if evidence.answer:
        yield AssistantMessage(role="assistant", content=evidence.answer)


class _Checkpoint(NamedTuple):
    snapshot: Any
    """The frozen state, which vhb reads instead of freezing it again."""
    saved: list[Saved]
    defaults: list[dict[str, Any]]


class _Environment:
    """tau2's models are the truth. The state mirrors them, since not every one survives a trip through JSON."""

    def __init__(self, domain: _Domain) -> None:
        self._domain = domain
        self._mirror = ToolEnvironment({**domain.initial_state, TRANSFER_LOG: []})
        self._env: Any = None

    def reset(self, task: Task) -> None:
        self._mirror.reset(task)
        self._env = self._domain.environment()
        if start := self._domain.tasks[task.id].initial_state:
            self._env.set_state(
                start.initialization_data, start.initialization_actions, start.message_history or []
            )
        self._update_mirror()

    def step(self, action: Action) -> Observation:
        if action.tool == RESPOND.name:
            tau_family.message_in(action)
            return Observation()
        reply = self._env.get_response(_tool_call(action))
        self._update_mirror()
        if action.tool == TRANSFER and not reply.error:
            self.state()[TRANSFER_LOG].append({"tool": TRANSFER})
        return tau_family.observe(reply.content, ok=not reply.error)

    def state(self) -> Any:
        return self._mirror.state()

    def tools(self) -> Sequence[Tool]:
        return [*self._domain.tools, RESPOND]

    def checkpoint(self) -> _Checkpoint:
        saved = [database.save(db) for database, db in self._databases()]
        return _Checkpoint(self._mirror.checkpoint(), saved, list(map(_defaults_of, _toolkits(self._env))))

    def restore(self, checkpoint: _Checkpoint) -> None:
        self._mirror.restore(checkpoint.snapshot)
        self._env = self._domain.environment(checkpoint.saved)
        for kit, defaults in zip(_toolkits(self._env), checkpoint.defaults, strict=True):
            vars(kit).update(copy.deepcopy(defaults))

    def _databases(self) -> Iterator[tuple[Database, Any]]:
        return zip(self._domain.databases, (kit.db for kit in _toolkits(self._env)), strict=True)

    def _update_mirror(self) -> None:
        for database, db in self._databases():
            database.show(db, self.state())
