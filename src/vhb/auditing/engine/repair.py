"""Respells a reference's refused write, so that a typo in it does not hide the verifier's defects."""

from collections.abc import Sequence

from vhb.auditing.trial import Trial
from vhb.core.steps import Action
from vhb.spec.state.arguments import arguments_in
from vhb.spec.state.catalogue import catalogue_of
from vhb.spec.state.outputs import is_refusal
from vhb.spec.study.reference import Reference
from vhb.text.tokens import fold


def repaired(trial: Trial, reference: Reference, verifiers: Sequence[str]) -> list[Action] | None:
    """The reference with names spelt as in the state, if then each refused call writes and all verifiers pass."""
    actions = list(reference.actions)
    refused = [index for index, step in enumerate(reference.position.steps) if is_refusal(step)]
    if not refused or not trial.task.feasible or set(verifiers) & set(trial.suite.metered):
        return None
    known = catalogue_of(trial.start.state).pools_of
    spellings = {fold(name): name for name in known}
    for argument in arguments_in(trial.tools, actions, refused):
        if (
            isinstance(argument.value, str)
            and argument.value not in known
            and fold(argument.value) in spellings
        ):
            actions = argument.put(actions, spellings[fold(argument.value)])
    run = trial.play(actions) if actions != list(reference.actions) else None
    if (
        run is None
        or any(map(is_refusal, run.steps))
        or not all(run.steps[index].changes for index in refused)
    ):
        return None
    return actions if all(trial.verdict(name, run, trial.task.answer).passed for name in verifiers) else None
