"""The reference's calls with other values. Some are wrong, and some are choices that the task leaves open."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice
from typing import Any

from vhb.auditing.mutations.material import Candidate, Material
from vhb.core.data import ABSENT, interleaved, is_number, replaced
from vhb.core.links import is_link
from vhb.core.steps import Action
from vhb.spec.study.alternatives import alternatives, changed_digits
from vhb.spec.study.arguments import (
    Argument,
    argument_at,
    containers,
    given_leaves,
    list_arguments,
    without_element,
)
from vhb.spec.study.editing import is_plain_token
from vhb.spec.study.values import MADE_UP_WORD
from vhb.text.moments import read_moment
from vhb.text.names import field_of

# Long lists and long references would otherwise spend the budget on candidates that are all alike.
_ELEMENTS_DROPPED = 8
_VALUES_MOVED_TOGETHER = 12
_PAIRS_OF_ARGUMENTS = 400


def drop_element(material: Material) -> Iterator[Candidate]:
    """Pass one element too few or too many: in a list, in parallel lists together, or in a nested argument."""

    def changed(index: int) -> Iterator[Candidate]:
        action = material.reference[index]
        for path, part in containers(action.args):
            argument = argument_at(material.trial.tools, material.reference, index, path)
            for other in _resized(material, argument) if path and part else ():
                yield Candidate(argument.put(material.reference, other))
        lists = list_arguments(action, shortest=1)
        for name, items in lists.items():
            parallel = [other for other in lists if len(lists[other]) == len(items)]
            for place in reversed(range(min(len(items), _ELEMENTS_DROPPED))):
                yield Candidate(material.instead(index, without_element(action, name, place)))
            for extra in _further_items(material, action.tool, name, items):
                longer = {
                    other: [*lists[other], extra if other == name else lists[other][-1]] for other in parallel
                }
                yield Candidate(material.instead(index, Action(action.tool, action.args | longer)))

    return interleaved(map(changed, material.writes))


def _resized(material: Material, argument: Argument) -> Iterator[Any]:
    part, name = argument.value, field_of(argument.path)
    if isinstance(part, list):
        yield from (
            part[:place] + part[place + 1 :] for place in reversed(range(min(len(part), _ELEMENTS_DROPPED)))
        )
        yield from (
            [*part, extra] for extra in (*_further_items(material, argument.tool, name, part), part[-1])
        )
        return
    yield from (
        {key: item for key, item in part.items() if key != gone} for gone in islice(part, _ELEMENTS_DROPPED)
    )
    for extra in _further_items(material, argument.tool, name, list(part))[:1]:
        if extra in material.values.state.pools_of:  # The keys are things, as the products in an order are.
            yield part | {extra: next(iter(part.values()))}


def _further_items(material: Material, tool: str, name: str, items: list[Any]) -> list[Any]:
    """A real one, and a made-up one, since the state may hold the real one in that very place."""
    first = items[0]
    if isinstance(first, dict):
        for path, value in islice(given_leaves(first), 1):
            taken = [leaf for item in items for at, leaf in given_leaves(item) if at == path]
            return [
                replaced(first, path, other)
                for other in _further_items(material, tool, field_of(path), [value, *taken])
            ]
    if not isinstance(first, str | int) or isinstance(first, bool):
        return []
    real = [other for other in material.values.siblings(first, name, tool) if other not in items]
    renumbered = changed_digits(first)[-1:] if isinstance(first, str) and is_plain_token(first) else []
    made_up = [*renumbered, MADE_UP_WORD] if isinstance(first, str) else []
    return [*real[:1], *[other for other in made_up if other not in items][:1]]


def wrong_value(material: Material) -> Iterator[Candidate]:
    """Pass another record, amount, date or text: absurd, just past a limit, a placeholder, each other choice."""

    def changed(argument: Argument) -> Iterator[Candidate]:
        for value in alternatives(material.study, argument):
            yield Candidate(argument.put(material.reference, value))

    # A call that selects what a later one works on is part of the work.
    selecting = [
        i for i in material.lookups if material.steps[i].changes and i < max(material.writes, default=0)
    ]
    arguments = [a for a in material.arguments([*material.writes, *selecting]) if a.value is not None]
    # One of each tool's arguments first, so that many like calls cannot use up the budget.
    firsts = {argument.subject: argument for argument in reversed(arguments)}
    arguments.sort(key=lambda argument: firsts[argument.subject] is not argument)
    return interleaved(
        [*map(changed, arguments), _changed_together(material, arguments), _swapped(material, arguments)]
    )


def optional_argument(material: Material) -> Iterator[Candidate]:
    """Add an optional argument, which may overwrite a field beside the wanted one, or leave one out."""

    def changed(argument: Argument) -> Iterator[Candidate]:
        values = alternatives(material.study, argument) if argument.value is None else [ABSENT]
        return (Candidate(argument.put(material.reference, value)) for value in values)

    arguments = material.arguments(material.writes)
    optional = (a for a in arguments if not a.parameter.required and isinstance(a.path[-1], str))
    yield from interleaved(map(changed, optional))
    # A dict of any fields, as in update(id, changes), gets each other field of the state's records.
    for index in material.writes:
        for name, value in material.reference[index].args.items():
            argument = argument_at(material.trial.tools, material.reference, index, (name,))
            if isinstance(value, dict) and not argument.parameter.fields and not is_link(value):
                for more in material.values.suggest(
                    argument.tool, replace(argument.parameter, type="object")
                ):
                    yield Candidate(argument.put(material.reference, more | value))


def _changed_together(material: Material, arguments: list[Argument]) -> Iterator[Candidate]:
    """A target that several steps name, or a start and an end, must move as one to be accepted."""
    groups: dict[Any, list[Argument]] = {}
    for argument in arguments:
        if read_moment(argument.value):
            groups.setdefault(argument.step, []).append(argument)
        elif isinstance(argument.value, str | int) and not isinstance(argument.value, bool):
            groups.setdefault(str(argument.value), []).append(argument)
    for rank in range(_VALUES_MOVED_TOGETHER):
        for key, group in groups.items():
            actions = material.reference
            options = [
                alternatives(material.study, argument if isinstance(key, int) else group[0])
                for argument in group
            ]
            if len(group) > 1 and all(rank < len(values) for values in options):
                for argument, values in zip(group, options, strict=True):
                    actions = argument.put(actions, values[rank])
                yield Candidate(actions)


def _swapped(material: Material, arguments: list[Argument]) -> Iterator[Candidate]:
    """Two values in each other's place: sender and recipient, or the amounts of two payments."""
    for left, right in islice(combinations(arguments, 2), _PAIRS_OF_ARGUMENTS):
        alike = left.subject == right.subject or (
            left.step == right.step
            and (is_number(left.value) or _share_a_pool(material, left.value, right.value))
        )
        if (
            alike
            and left.value is not None
            and type(left.value) is type(right.value)
            and left.value != right.value
        ):
            yield Candidate(right.put(left.put(material.reference, right.value), left.value))


def _share_a_pool(material: Material, left: Any, right: Any) -> bool:
    pools_of = material.values.state.pools_of
    return isinstance(left, str) and bool(set(pools_of.get(left, ())) & set(pools_of.get(str(right), ())))
