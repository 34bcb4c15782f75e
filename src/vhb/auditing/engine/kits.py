"""How a kind of environment brings its own sources and judges."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from vhb.auditing.engine.store_check import check_store
from vhb.auditing.mutations import SOURCES, Source
from vhb.auditing.oracle import Judge, Oracle
from vhb.auditing.results import PROBES, Finding
from vhb.auditing.trial import Trial
from vhb.core.errors import JobError
from vhb.core.suite import Suite
from vhb.core.task import Task
from vhb.spec.causes import Cause
from vhb.spec.study.reference import UnusableReference
from vhb.spec.study.side_effects import SideEffects
from vhb.spec.study.study import Study, study_task
from vhb.workers.watch import Watch


@dataclass(frozen=True, kw_only=True)
class Kit:
    """An environment holds one as its attribute `audit_kit`. Each part that it gives replaces the default."""

    sources: Sequence[Source] = SOURCES
    judges: Sequence[Callable[[Study], Judge]] = ()
    """Each makes a judge for one task. With none, runs are compared with the reference."""
    causes: Sequence[Cause] = ()
    """Those that its judges give, beside the audit's own."""
    surveys: bool = True
    """Whether to call every tool with made-up arguments first, which the default sources need."""
    probes: Sequence[str] = PROBES
    stands_in: bool = False
    """A new sandbox stands in for the task's own environment on each run.

    A reference that fails or varies there is no finding, and nothing can leak or drift from one run to the next.
    """
    sift: Callable[[list[Finding], list[Finding]], tuple[list[Finding], list[Finding]]] = lambda *both: both
    """From one task's findings and leads to those worth reporting."""
    remarks: Callable[[], Iterable[str]] = tuple
    """What reports should say of the task that was just audited."""


def kit_of(suite: Suite) -> Kit:
    return getattr(suite.environment, "audit_kit", None) or Kit()


def make_oracle(trial: Trial, *, survey: bool = True, side_effects: SideEffects | None = None) -> Oracle:
    kit = kit_of(trial.suite)
    check_store(trial)
    study = study_task(trial, survey=survey and kit.surveys, side_effects=side_effects)
    return Oracle(study, [make_judge(study) for make_judge in kit.judges])


def oracle_for(suite: Suite, task: Task) -> Oracle:
    """An oracle for use in this process, outside an audit."""
    try:
        return make_oracle(Trial(suite, task, Watch()))
    except UnusableReference as error:
        raise JobError(f"task {task.id!r}: {error}") from None
