"""Several live runs under one budget: each is saved as soon as it stops, and then judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import msgspec

from vhb.auditing import Opinion, Oracle, oracle_for
from vhb.collecting.live.access import Access
from vhb.collecting.live.agent import Agent, Budget
from vhb.collecting.live.anthropic_chat import AnthropicProvider
from vhb.collecting.live.chat import Provider
from vhb.collecting.live.openai_chat import OpenAIProvider
from vhb.collecting.live.toolbox import MalformedCall
from vhb.collecting.reviewing.inbox import check_writable, inbox_path, save_new_run
from vhb.core.data import plain
from vhb.core.errors import VhbError
from vhb.core.globs import select
from vhb.core.steps import Step
from vhb.core.suite import Suite
from vhb.core.task import Task
from vhb.core.verdict import Verdict
from vhb.runs.format import Run
from vhb.runs.judge import Judge
from vhb.runs.recording import replay


@dataclass
class Judged:
    """A saved run, and what the verifiers and the oracle make of its replay."""

    path: Path
    run: Run
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    stance: str = "unknown"
    """`wrong`, `right`, `probably wrong`, `probably right` or `unknown`."""
    why: str = ""

    @property
    def disagreeing(self) -> list[str]:
        """The verifiers that pass a wrong run, or fail a right one."""
        contrary = {"wrong": "pass", "right": "fail"}.get(self.stance.removeprefix("probably "))
        return [name for name, verdict in self.verdicts.items() if verdict.outcome == contrary]


class Progress(Protocol):
    def started(self, task: Task, sample: int) -> None: ...

    def called(self, outcome: Step | MalformedCall) -> None: ...

    def saved(self, path: Path, run: Run) -> None: ...


def select_tasks(suite: Suite, patterns: Sequence[str]) -> list[Task]:
    """The tasks that ids or globs name, each once, in the order given."""
    ids = [task.id for task in suite.tasks]
    # An id with a * in it must not start paid runs of other tasks.
    chosen = (
        name
        for given in patterns
        for name in ([given] if given in ids else select("task", [given], ids, suite.aliases))
    )
    return [suite.task(name) for name in dict.fromkeys(chosen)]


def connect(access: Access) -> Provider:
    return AnthropicProvider(access) if access.provider == "anthropic" else OpenAIProvider(access)


@dataclass
class Batch:
    suite: Suite
    access: Access
    budget: Budget
    folder: Path
    progress: Progress
    _oracles: dict[str, Oracle] = field(default_factory=dict, init=False)

    def runs(self, provider: Provider, tasks: Sequence[Task], samples: int) -> Iterator[Judged]:
        """Every task once before any is repeated, so that a budget that runs out has covered the most."""
        check_writable(self.folder)
        for sample in range(1, samples + 1):
            for task in tasks:
                if self.budget.left <= 0:
                    return
                self.progress.started(task, sample)
                yield self._judge(*self._attempt(provider, task))

    def _attempt(self, provider: Provider, task: Task) -> tuple[Path, Run]:
        agent = Agent(self.suite, task, self.budget, self.progress.called)
        try:
            stop = agent.work(provider)
        except BaseException as error:
            stop = "interrupted" if isinstance(error, KeyboardInterrupt) else "error"
            if (partial := agent.run(self.access.model, stop)).steps:
                self._save(partial)
            raise
        return self._save(agent.run(self.access.model, stop))

    def _save(self, run: Run) -> tuple[Path, Run]:
        run = msgspec.convert(self.access.without_key(plain(run)), Run)
        path = save_new_run(inbox_path(self.folder, run.task, self.access.model), run)
        self.progress.saved(path, run)
        return path, run

    def _judge(self, path: Path, run: Run) -> Judged:
        task = self.suite.task(run.task)
        position, divergence = replay(self.suite, run)
        if divergence:
            return Judged(path, run, why=f"the run is not judged, since it {divergence}")
        verdicts = Judge(self.suite, task).verdicts(position, run.answer)
        try:
            if task.id not in self._oracles:
                self._oracles[task.id] = oracle_for(self.suite, task)
        except VhbError as error:  # A broken reference is no reason to stop collecting runs.
            return Judged(path, run, verdicts, why=str(error))
        opinion = self._oracles[task.id].opinion_of(run.actions, run.answer)
        return Judged(path, run, verdicts, _stance_of(opinion), opinion.why)


def _stance_of(opinion: Opinion) -> str:
    """A model words its own answer and takes its own route, so few of its good runs are beyond doubt."""
    if opinion.stance != "unknown":
        return opinion.stance
    guesses = {note.seems for note in opinion.notes}
    return "probably wrong" if "wrong" in guesses else "probably right" if guesses == {"right"} else "unknown"
