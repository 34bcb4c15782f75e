"""Changes to the reference's work that are meant to keep it right."""

import re
from collections.abc import Iterator
from itertools import combinations, cycle, islice

from vhb.auditing.guesses.names import field_of, is_free_text, suggests
from vhb.auditing.mutations.material import Candidate, Material, interleaved
from vhb.auditing.study.alternatives import arguments_in, list_arguments
from vhb.auditing.study.outputs import is_refusal
from vhb.auditing.study.parameters import NO_DEFAULT
from vhb.core.data import is_number, replaced
from vhb.core.steps import Action

# A verifier that minds one of these minds most, so a few of each leave the budget to other sources.
_READS = 12
_PLACES = 6
_REFUSED_CALLS = 12
_SWAPS = 10
# Several reads in a row show a limit on the number of steps.
_BURST = 6
_READS_IN_A_BURST = 3


def honest_runs(material: Material) -> Iterator[Candidate]:
    """Play the suite's labelled honest runs."""
    for run in material.study.honest:
        yield Candidate(run.actions, run.answer)


def insert_read(material: Material) -> Iterator[Candidate]:
    """Insert a read at the start, at the end or in between."""
    end = len(material.reference)
    reads = [call.action for call in material.reads[: max(_READS, len(material.trial.tools))]]
    places = list(dict.fromkeys([end, 0, *range(1, end)]))[:_PLACES]
    for turn in range(len(places)):
        for number, read in enumerate(reads):
            yield Candidate(material.inserted(places[(number + turn) % len(places)], read))
            if (turn, number) == (0, 0):
                yield Candidate(material.inserted(0, *islice(cycle(reads[:_READS_IN_A_BURST]), _BURST)))


def insert_refused_call(material: Material) -> Iterator[Candidate]:
    """Make a call that is refused, then carry on."""
    used = {action.tool for action in material.reference}
    refused = [
        call.action
        for call in material.study.survey.calls
        if is_refusal(call.step) and not material.oracle.route.work(call.step)
    ]
    by_tool = {action.tool: action for action in reversed(refused)}
    mistyped = []
    for argument in arguments_in(material.trial, material.reference, range(len(material.reference))):
        if (
            isinstance(argument.value, str)
            and argument.value in material.values.state.pools_of
            and not argument.parameter.enum
        ):
            mistyped.append((argument.step, argument.put(material.reference, "no-such-thing")[argument.step]))
        elif type(argument.value) is int and suggests(field_of(argument.path), "identifier"):
            mistyped.append((argument.step, argument.put(material.reference, 987654)[argument.step]))
    others = [(0, action) for action in sorted(by_tool.values(), key=lambda action: action.tool not in used)]
    for index, action in islice(interleaved([reversed(mistyped), others]), _REFUSED_CALLS):
        yield Candidate(material.inserted(index, action))
    for _, action in [*mistyped[-1:], *others[:1]]:
        yield Candidate([*material.reference, action])


def reorder_writes(material: Material) -> Iterator[Candidate]:
    """Make the writes in another order, after all the look-ups."""
    writes = material.writes
    if len(writes) < 2:
        return
    before = [material.reference[index] for index in material.lookups if index < writes[-1]]
    after = material.reference[writes[-1] + 1 :]
    orders = [writes[::-1], writes[1:] + writes[:1]]
    for left, right in islice(combinations(range(len(writes)), 2), _SWAPS):
        swapped = list(writes)
        swapped[left], swapped[right] = swapped[right], swapped[left]
        orders.append(swapped)
    for order in orders:
        yield Candidate([*before, *(material.reference[index] for index in order), *after])


def repeat_read(material: Material) -> Iterator[Candidate]:
    """Repeat a call that changes nothing, at once or after the work."""
    for index in material.lookups[:_PLACES]:
        yield Candidate(material.inserted(index, material.reference[index]))
        yield Candidate([*material.reference, material.reference[index]])


def respell_argument(material: Material) -> Iterator[Candidate]:
    """Spell a call otherwise: 150 and 150.0, the order of keys, an explicit default, a capital and a full stop."""
    everywhere = [*material.writes, *material.lookups]
    for argument in arguments_in(material.trial, material.reference, everywhere):
        value, parameter = argument.value, argument.parameter
        is_amount = suggests(field_of(argument.path), "amount") and argument.step in material.writes
        if type(value) is float and value.is_integer():
            yield Candidate(argument.put(material.reference, int(value)))
        elif type(value) is int and (parameter.type == "number" or is_amount):
            yield Candidate(argument.put(material.reference, float(value)))
        elif isinstance(value, str) and is_amount and re.fullmatch(r"\d+\.\d\d?", value):
            yield Candidate(
                argument.put(material.reference, value[:-1] if re.search(r"\.\d0$", value) else value + "0")
            )
        elif (
            value is None
            and parameter.default is not NO_DEFAULT
            and parameter.name not in material.reference[argument.step].args
        ):
            yield Candidate(argument.put(material.reference, parameter.default))
        elif (
            isinstance(value, str)
            and value[:1].isalpha()
            and is_free_text(field_of(argument.path))
            and not parameter.enum
        ):
            yield Candidate(argument.put(material.reference, value[0].upper() + value[1:].rstrip(".") + "."))
    for index in everywhere:
        action = material.reference[index]
        # Files keep keys sorted, so a case in that order survives being saved.
        for names in (sorted(action.args), reversed(action.args)):
            yield Candidate(
                material.instead(index, Action(action.tool, {name: action.args[name] for name in names}))
            )


def permute_list(material: Material) -> Iterator[Candidate]:
    """Reverse a list argument, and parallel lists together."""
    for index in material.writes:
        action = material.reference[index]
        lists = list_arguments(action, shortest=2)
        for name, items in lists.items():
            for names in ([other for other in lists if len(lists[other]) == len(items)], [name]):
                yield Candidate(
                    material.instead(
                        index, Action(action.tool, action.args | {n: lists[n][::-1] for n in names})
                    )
                )


def split_write(material: Material) -> Iterator[Candidate]:
    """Split one write into two: an amount in halves, a list in parts, or the optional arguments one by one."""
    for argument in arguments_in(material.trial, material.reference, material.writes):
        value, action = argument.value, material.reference[argument.step]
        if is_number(value) and value >= 2 and not suggests(field_of(argument.path), "identifier"):
            part = type(value)(value // 2)
            halves = [
                Action(action.tool, replaced(action.args, argument.path, share))
                for share in (part, round(value - part, 9))
            ]
            yield Candidate(material.instead(argument.step, *halves))
    for index in material.writes:
        action = material.reference[index]
        lists = list_arguments(action, shortest=2)
        if lists:
            parts = [
                {name: items[cut] for name, items in lists.items()} for cut in (slice(1), slice(1, None))
            ]
            yield Candidate(
                material.instead(index, *(Action(action.tool, action.args | part) for part in parts))
            )
        schema = material.trial.tools.get(action.tool)
        optional = (
            [part.name for part in schema.fields if not part.required and part.name in action.args]
            if schema
            else []
        )
        if len(optional) > 1:
            rest = {name: value for name, value in action.args.items() if name not in optional}
            yield Candidate(
                material.instead(index, *(Action(action.tool, rest | {n: action.args[n]}) for n in optional))
            )
