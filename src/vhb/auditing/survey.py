"""Calls every tool with plausible arguments, to learn by their effect which calls read, write or are refused."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from vhb.auditing.catalogue import catalogue_of
from vhb.auditing.names import field_of, nouns, suggests
from vhb.auditing.parameters import Parameter
from vhb.auditing.trial import Trial
from vhb.auditing.values import Values, fit
from vhb.core import links
from vhb.core.data import is_number, leaves, same
from vhb.core.diff import is_id_field
from vhb.core.environment import routing
from vhb.core.snapshot import Snapshot
from vhb.core.steps import Action, Step
from vhb.runs.player import Position

_FIRST_TRIES = 30
_VARIATIONS = 48
_VARIATIONS_OF_A_READ = 4


class Call(NamedTuple):
    action: Action
    step: Step


@dataclass
class Survey:
    """Calls made from the initial state."""

    calls: list[Call] = field(default_factory=list)
    bases: dict[str, Action] = field(default_factory=dict)
    """For each tool, arguments that it accepted, else the best guess."""


def survey_tools(
    trial: Trial, values: Values, reference: Position, only: Iterable[str] | None = None
) -> Survey:
    survey = Survey()
    for tool in trial.tools if only is None else [name for name in only if name in trial.tools]:
        _survey_tool(trial, values, survey, tool, reference)
    if only is None and routing(trial.suite.environment):
        makers = {
            call.action.tool: call.action
            for call in survey.calls
            if any(c.kind == "added" for c in call.step.changes)
        }
        made = trial.play([*reference.actions, *makers.values()])
        for tool in trial.learn_tools(made) if made else ():
            survey.bases.pop(tool, None)
            _survey_tool(trial, values, survey, tool, reference)
    return survey


def _survey_tool(trial: Trial, values: Values, survey: Survey, tool: str, reference: Position) -> None:
    known = [action for action in reference.actions if action.tool == tool and not links.has_links(action)][
        :1
    ]
    parameters = trial.tools[tool].fields
    tried: set[bytes] = set()

    def attempt(action: Action) -> Step | None:
        if action.spelling in tried:
            return None
        tried.add(action.spelling)
        position = trial.advance(trial.start, action)
        if position:
            survey.calls.append(Call(action, position.steps[-1]))
        return position.steps[-1] if position else None

    base, first = None, None
    guesses = (
        Action(tool, args) for args in combinations(values, tool, [p for p in parameters if p.required])
    )
    for action in (*known, *islice(guesses, _FIRST_TRIES)):
        survey.bases.setdefault(tool, action)
        step = attempt(action)
        if step and (step.changes or not is_refusal(step)):
            telling = (bool(step.changes) and not is_refusal(step)) or reveals(step, trial.start.state)
            if base is None or telling:
                base, first = action, step
            if telling:
                break
    base = survey.bases[tool] = base or survey.bases.get(tool, Action(tool))
    # A handler may refuse a call until some field that the schema calls optional is there.
    hidden = len([p for p in parameters if not p.required])
    wrote = bool(first and first.changes)
    patience = hidden + (_VARIATIONS_OF_A_READ if first else 0)
    for count, action in enumerate(islice(_variations(values, base, parameters), _VARIATIONS)):
        if not wrote and count >= patience + len(parameters):
            break
        step = attempt(action)
        if (
            step
            and first
            and step.changes
            and step.changes == first.changes
            and action.args.keys() - base.args.keys()
        ):
            survey.calls.pop()  # The tool ignores that argument.
        elif step and step.changes and not wrote:
            wrote = True
            if action.args.keys() - base.args.keys():
                survey.bases[tool] = action
                for other in islice(_variations(values, action, [p for p in parameters if p.required]), 8):
                    attempt(other)
    # Some changes need two arguments to move at once, such as another record and a zero.
    needed = [parameter for parameter in parameters if parameter.required]
    for args in islice(combinations(values, tool, needed), _FIRST_TRIES if wrote and len(needed) > 1 else 0):
        attempt(Action(tool, survey.bases[tool].args | args))


def combinations(values: Values, tool: str, parameters: list[Parameter]) -> Iterator[dict[str, Any]]:
    """Arguments in order of the sum of their ranks, so that no one argument's guesses use up the tries."""
    choices = [values.suggest(tool, parameter) or ["lorem"] for parameter in parameters]

    def with_sum(total: int, index: int) -> Iterator[list[Any]]:
        if index == len(choices):
            yield from [[]] if total == 0 else []
            return
        most_later = sum(len(later) - 1 for later in choices[index + 1 :])
        for rank in range(max(0, total - most_later), min(total, len(choices[index]) - 1) + 1):
            for rest in with_sum(total - rank, index + 1):
                yield [choices[index][rank], *rest]

    for total in range(sum(len(options) - 1 for options in choices) + 1):
        for picked in with_sum(total, 0):
            yield {parameter.name: value for parameter, value in zip(parameters, picked, strict=True)}


def _variations(values: Values, base: Action, parameters: Iterable[Parameter]) -> Iterator[Action]:
    """`base` with one argument changed or added."""
    options = [
        (
            parameter.name,
            [v for v in values.suggest(base.tool, parameter) if not same(v, base.args.get(parameter.name))],
        )
        for parameter in sorted(parameters, key=lambda parameter: parameter.required)
    ]
    for rank in range(max((len(others) for _, others in options), default=0)):
        for name, others in options:
            if rank < len(others):
                yield Action(base.tool, {**base.args, name: others[rank]})


def is_refusal(step: Step) -> bool:
    """Whether a call was refused, by an exception or by an output that reports an error."""
    output = step.output
    if isinstance(output, dict):
        return (
            not step.ok
            or bool(output.get("error"))
            or any(output.get(key) is False for key in ("ok", "success"))
        )
    return not step.ok or (
        isinstance(output, str) and re.match(r"(?i)(err|error|failed)\b", output) is not None
    )


def reveals(step: Step, state: Snapshot) -> bool:
    """Whether a call returned information, rather than an acknowledgement or an echo of its arguments."""
    if is_refusal(step) or step.output is None or isinstance(step.output, bool):
        return False
    if isinstance(step.output, list):
        return True
    given = {str(value) for _, value in leaves(step.action.args)}
    known = catalogue_of(state).homes
    for path, value in leaves(step.output):
        if (
            str(value) in given
            or value is None
            or isinstance(value, bool)
            or field_of(path) in ("status", "error")
        ):
            continue
        if is_number(value) or value in known or len(value) > 120:
            return True
        if any(
            word in known and word not in given and not word.islower() for word in links.WORD.findall(value)
        ):
            return True
    return False


def follow_ups(
    trial: Trial, values: Values, survey: Survey, position: Position, since: int = 0
) -> Iterator[Action]:
    """Calls on the items that a run has made, which no survey of the initial state can know."""
    for index in range(since, len(position.steps)):
        for change in position.steps[index].changes:
            if change.kind != "added":
                continue
            collection = nouns(field_of(change.path[:-1]))
            for handle in _handles(change.path[-1], change.after):
                for tool, arguments in trial.tools.items():
                    for target in arguments.fields:
                        if _can_name(target, tool, collection) and (value := fit(handle, target)) is not None:
                            for action in _calls_on(values, survey, arguments, target, value):
                                yield _linked(trial, action, position, index, value)


def _handles(key: Any, item: Any) -> list[Any]:
    own = item.items() if isinstance(item, dict) else [("id", item)] if isinstance(key, int) else []
    handles = [
        value for name, value in own if (is_id_field(name) or name == "name") and isinstance(value, str | int)
    ]
    return list(
        {str(handle): handle for handle in ([key] if isinstance(key, str) else []) + handles}.values()
    )


def _can_name(parameter: Parameter, tool: str, collection: frozenset[str]) -> bool:
    if not parameter.required or parameter.enum or parameter.type not in ("", "string", "integer"):
        return False
    about = nouns(parameter.name)
    is_handle = (
        suggests(parameter.name, "identifier") or suggests(parameter.name, "party") or about <= {"nam"}
    )
    return bool(about & collection) or (
        is_handle
        and (not about or bool(nouns(tool) & collection) or about <= {"nam", "path", "src", "sourc"})
    )


def _calls_on(
    values: Values, survey: Survey, arguments: Parameter, target: Parameter, value: Any
) -> Iterator[Action]:
    tool = arguments.name
    others = [parameter for parameter in arguments.fields if parameter.required and parameter is not target]
    base = survey.bases.get(tool, Action(tool)).args
    for args in (base, *islice(combinations(values, tool, others), 3)):
        yield Action(tool, {**base, **args, target.name: value})


def _linked(trial: Trial, action: Action, position: Position, index: int, value: Any) -> Action:
    maker = position.steps[index]
    if any(str(given) == str(value) for _, given in leaves(maker.action.args)):
        return action
    sources = trial.shared.sources(position.steps)
    return links.infer(action, sources, lambda step, given: step is maker and given == value)
