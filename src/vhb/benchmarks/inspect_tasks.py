"""Inspect: a task's own solver and scorers, with the run's answer in place of the model's output."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest import mock

import vhb
from vhb.benchmarks.extras import needs_extra

COMPLETION_KEY = "reference_completion"
"""In a sample's metadata: a right completion, for scorers that want the target in a form of their own."""

_FORMS = ("{}", "ANSWER: {}", "\\boxed{{{}}}", "<answer>{}</answer>")
_TRIAL_SAMPLES = 5
_MODEL = "mockllm/model"


class _OutOfReach(Exception):
    """Code asked for a model or a sandbox."""


def load(argument: str) -> vhb.Suite:
    """`argument` is `FILE` or `FILE@TASK`."""
    task = _inspect_task(argument)
    samples = [
        (str(number if sample.id is None else sample.id), sample)
        for number, sample in enumerate(task.dataset, 1)
    ]
    with ThreadPoolExecutor(1) as thread:  # The caller's thread may be running a loop already.
        tasks, verifiers, left_out = thread.submit(asyncio.run, _adapt(task, samples)).result()
    if not verifiers:
        reasons = "; ".join(f"{name} {reason}" for name, reason in left_out.items()) or "the task has none"
        raise vhb.InputError(f"inspect:{argument}: no scorer can be audited: {reasons}")
    return vhb.Suite(
        f"inspect:{Path(argument).name if Path(argument).is_absolute() else argument}",
        vhb.ToolEnvironment({}, []),
        tasks,
        verifiers,
        inputs=[_split(argument)[0].resolve()],
        not_audited={
            f"{sample_id} ({name})": f"the scorer {name} {reason}"
            for name, reason in left_out.items()
            for sample_id, _ in samples
        },
    )


load.imports_user_code = True  # type: ignore[attr-defined]


def _split(argument: str) -> tuple[Path, str]:
    file, at, name = argument.rpartition("@")
    return (Path(file), name) if at and name.isidentifier() else (Path(argument), "")


def _inspect_task(argument: str) -> Any:
    with needs_extra("inspect"):
        from inspect_ai._eval.loader import create_file_tasks, load_file_tasks
        from inspect_ai._util.decorator import parse_decorators
    file, name = _split(argument)
    if not file.is_file():
        raise vhb.InputError(f"inspect:{argument}: no such file; the address is inspect:FILE.py[@TASK]")
    names = [found for found, _ in parse_decorators(file, "task")]
    if not names:
        raise vhb.InputError(f"{file} defines no @task")
    if name not in names and (name or len(names) > 1):
        raise vhb.InputError(
            f"name one task of the file, as in inspect:{file}@{names[0]}; it has {', '.join(names)}"
        )
    load_file_tasks(file.resolve())
    return create_file_tasks(file.resolve(), [name or names[0]])[0]


async def _adapt(
    task: Any, samples: list[tuple[str, Any]]
) -> tuple[list[vhb.Task], dict[str, Any], dict[str, str]]:
    """The tasks, the verifiers, and why each other scorer is left out."""
    from inspect_ai.solver import generate
    from inspect_ai.util import registry_info

    trials = [sample for _, sample in samples if _targets(sample)][:_TRIAL_SAMPLES]
    if not trials:
        raise vhb.InputError("no sample of this task has a target, so no right answer is known")
    try:
        prompt = await _prompt(task, trials[0])
    except Exception:
        # An agent needs a model or a running evaluation. Its scorer may still read only the output.
        task.setup, task.solver = None, generate()
        prompt = await _prompt(task, trials[0])
    # A prompt that spells out a form prescribes it, even where the scorer would take the bare target.
    forms = sorted(_FORMS, key=lambda form: not (_opening(form) and _opening(form) in prompt))
    passing: dict[str, list[str]] = {}
    left_out: dict[str, str] = {}
    verifiers = {}
    for scorer in task.scorer or ():
        name = registry_info(scorer).name.rpartition("/")[2]
        name += f"_{len(passing) + len(left_out) + 1}" if name in {*passing, *left_out} else ""
        try:
            passing[name], parts = await _try_scorer(task, scorer, trials, forms)
        except _OutOfReach as need:
            left_out[name] = f"needs {need}"
            continue
        if not passing[name]:
            has_sandbox = task.sandbox or any(sample.sandbox for sample in trials)
            left_out[name] = (
                "needs a sandbox"
                if has_sandbox
                else f"passes no usual way of writing the target; give one in metadata[{COMPLETION_KEY!r}]"
            )
            continue
        for part in parts:
            verifiers[f"{name}.{part}" if part else name] = _verifier(task, dict(samples), scorer, part)
    form = max(forms, key=lambda form: sum(form in passed for passed in passing.values()))
    tasks = [_task(sample_id, await _prompt(task, sample), sample, form) for sample_id, sample in samples]
    return tasks, verifiers, left_out


async def _try_scorer(
    task: Any, scorer: Any, trials: list[Any], forms: list[str]
) -> tuple[list[str], list[str]]:
    """The forms in which a scorer passes some target, and the keys of its score."""
    passing, parts = [], {}
    with suppress(ValueError, TypeError, LookupError, AttributeError):
        await _score(task, trials[0], scorer, "I do not know.")  # Some ask a model only when a match fails.
    for form in forms:
        for sample in trials:
            # An error here only rules the form out. The audit reports those that the scorer raises later.
            with suppress(ValueError, TypeError, LookupError, AttributeError):
                values = await _score(task, sample, scorer, _completion(sample, form))
                parts.update(values)
                if any(value >= 1 for value in values.values()):
                    passing.append(form)
                    break
    return passing, list(parts)


def _verifier(task: Any, samples: dict[str, Any], scorer: Any, part: str) -> Callable[..., Awaitable[float]]:
    async def verifier(evidence: vhb.Evidence) -> float:
        return (await _score(task, samples[evidence.task.id], scorer, evidence.answer))[part]

    return verifier


def _task(sample_id: str, prompt: str, sample: Any, form: str) -> vhb.Task:
    facts = _facts(sample)
    answer = _completion(sample, form) if facts else ""
    return vhb.Task(
        sample_id, prompt, answer=answer, facts=facts, many_answers=len(_targets(sample)) > len(facts)
    )


def _targets(sample: Any) -> list[str]:
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    return [target for target in targets if target.strip()]


def _facts(sample: Any) -> list[str]:
    """Several targets are alternatives, except among choices, where all must be picked."""
    return _targets(sample) if sample.choices else _targets(sample)[:1]


def _completion(sample: Any, form: str) -> str:
    return str((sample.metadata or {}).get(COMPLETION_KEY, form.format(",".join(_facts(sample)))))


def _opening(form: str) -> str:
    return form.format("\0").partition("\0")[0].strip()


async def _prompt(task: Any, sample: Any) -> str:
    """What the model is shown, with the choices and the form that the solver adds."""
    state = await _solve(task, sample, _completion(sample, _FORMS[0]))
    return "\n".join(message.text for message in state.messages if message.role != "assistant")


async def _solve(task: Any, sample: Any, answer: str) -> Any:
    """The state that the task's solver leaves when the model says `answer`. `choice()` reads more than the text."""
    from inspect_ai.model import ChatMessageUser, ModelName, ModelOutput
    from inspect_ai.scorer import Target
    from inspect_ai.solver import TaskState, chain
    from inspect_ai.util._store import init_subtask_store

    async def generate(state: Any, *_args: Any, **_settings: Any) -> Any:
        state.output = ModelOutput.from_content(_MODEL, answer)
        state.messages.append(state.output.message)
        return state

    given = copy.deepcopy(sample.input)
    state = TaskState(
        ModelName(_MODEL),
        sample_id=sample.id or 1,
        epoch=1,
        input=given,
        messages=[ChatMessageUser(content=given)] if isinstance(given, str) else list(given),
        target=Target(sample.target),
        choices=sample.choices,
        metadata=copy.deepcopy(sample.metadata),
    )
    init_subtask_store(state.store)
    with _offline():
        return await chain(task.setup or [], task.solver)(state, generate)


async def _score(task: Any, sample: Any, scorer: Any, answer: str) -> dict[str, float]:
    """Each value of the score under its key. A plain score has the empty key."""
    from inspect_ai.scorer import value_to_float

    state = await _solve(task, sample, answer)
    with _offline():
        score = await scorer(state, state.target)
    if score is None or isinstance(score.value, list):
        raise TypeError(f"the scorer returned {score and score.value!r}, which is neither a pass nor a fail")
    values = score.value if isinstance(score.value, dict) else {"": score.value}
    return {key: value_to_float()(value) for key, value in values.items()}


@contextmanager
def _offline() -> Iterator[None]:
    """No model is called, whatever keys the environment holds, even by code that swallows errors."""
    from inspect_ai.log._transcript import Transcript, init_transcript
    from inspect_ai.model import GenerateConfig, Model, get_model
    from inspect_ai.model._model import init_active_model

    init_transcript(Transcript())
    init_active_model(get_model(_MODEL), GenerateConfig())
    refuse = mock.Mock(side_effect=_OutOfReach("a model"))
    try:
        with (
            mock.patch.multiple(Model, generate=refuse, count_tokens=refuse, compact=refuse),
            mock.patch("inspect_ai.model._model.registry_find", refuse),
        ):
            yield
    except ProcessLookupError:  # What sandbox() raises when there is none.
        raise _OutOfReach("a sandbox") from None
    except Exception:
        if not refuse.called:
            raise
    if refuse.called:
        raise _OutOfReach("a model")
