"""The specs of a suite's tasks, for `vhb spec`."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from vhb.auditing.engine.oracles import oracle_for
from vhb.core.errors import JobError
from vhb.core.globs import select
from vhb.core.suite import Suite
from vhb.runs import files
from vhb.spec.rules import Spec
from vhb.workers.runner import SuiteRunner


class Specs(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    suite: str
    specs: list[Spec] = []
    without_spec: dict[str, str] = {}
    """The selected tasks for which none could be inferred, with the reasons."""

    def to_json(self) -> bytes:
        return files.to_json(self)


def infer_specs(suite: Suite | str, tasks: Sequence[str], timeout: float, jobs: int | None) -> Specs:
    """No verifier is asked. The tools are called as in an audit."""
    with SuiteRunner(suite, timeout, jobs) as runner:
        result, chosen = runner.run(_chosen, tasks)
        for task, spec in zip(chosen, runner.map(_spec_of, chosen), strict=True):
            if isinstance(spec, Spec):
                result.specs.append(spec)
            elif isinstance(spec, JobError):
                result.without_spec[task] = str(spec)
            else:
                raise spec
    return result


def _chosen(suite: Suite, patterns: Sequence[str]) -> tuple[Specs, list[str]]:
    names = select("task", patterns, [*(task.id for task in suite.tasks), *suite.not_audited], suite.aliases)
    left_out = {name: str(suite.not_audited[name]) for name in names if name in suite.not_audited}
    return Specs(suite=suite.name, without_spec=left_out), [name for name in names if name not in left_out]


def _spec_of(suite: Suite, task: str) -> Spec:
    return oracle_for(suite, suite.task(task)).spec
