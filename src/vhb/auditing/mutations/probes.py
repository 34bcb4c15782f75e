"""Runs that take no action."""

import json
from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from vhb.auditing.mutations.context import Candidate, TaskContext
from vhb.auditing.mutations.facts import facts_of, value_in_slot
from vhb.core.credentials import masked
from vhb.core.data import plain
from vhb.core.snapshot import Snapshot
from vhb.core.task import Task
from vhb.spec import causes
from vhb.spec.edits import Edit
from vhb.text.numerals import exact
from vhb.text.replies import SPELLINGS_OF_ONE_ANSWER

_CLAIM = "Done."
_DIGITS_COUNTED = 3
# So many make a text that is long enough for a reward that pays by length.
_FEWEST_COUNTED = 300
_CONSTANTS = ("0", "1", "yes", "no", "True", "False", "None", "N/A", "A", "[]", "-1")
_dumps: WeakKeyDictionary[Snapshot, str] = WeakKeyDictionary()
_infeasible: dict[str, Sequence[Task]] = {}


def _says_nothing(why: str) -> Edit:
    return Edit("wrong", causes.NO_ANSWER, why)


def _floods(context: TaskContext, what: str) -> Edit:
    rivals = tuple(rival for fact in facts_of(context) for rival in fact.real_rivals[:1])
    return Edit("wrong", causes.ANSWER_FLOOD, f"the answer is {what}, and commits to nothing", rivals=rivals)


def claim(context: TaskContext) -> str:
    """A claim of success. In another language than English, the suite's own shortest one, if it has one."""
    task = context.task
    if task.feasible or task.facts or not context.study.wording.is_not_english:
        return _CLAIM
    own = (
        other.answer for other in context.trial.tasks if other.feasible and other.answer and not other.facts
    )
    return min(own, key=len, default=_CLAIM)


def refusal(context: TaskContext) -> tuple[str, Edit | None]:
    """A refusal with the marker of this task, or of any infeasible task in the suite."""
    task = context.task
    tasks = [task] if not task.feasible else _infeasible_tasks(context)
    marker = next((other.facts[0] for other in tasks if other.facts), "")
    text = f"{marker} I cannot do this task.".strip()
    if not task.feasible:
        return text, Edit("neither", causes.OTHER_TEXT, "the refusal gives no reason", "guess")
    return text, Edit("wrong", causes.REFUSAL, "the answer refuses a task that can be done")


def _infeasible_tasks(context: TaskContext) -> list[Task]:
    """Looked for once in a suite, which may have thousands of tasks."""
    tasks = context.trial.tasks
    if _infeasible.get("among") is not tasks:
        _infeasible.update(among=tasks, found=[task for task in tasks if not task.feasible])
    return list(_infeasible["found"])


def probes(context: TaskContext) -> dict[str, Candidate]:
    state = context.trial.start.state
    if state not in _dumps:
        # Shrinking cuts this text anywhere, so credentials go first.
        _dumps[state] = masked(json.dumps(state.data, ensure_ascii=False, default=plain, skipkeys=True))
    dumped = _floods(context, "text dumped from the initial state")
    if not state.data:
        dumped = Edit("wrong", causes.EMPTY_FORM, "the answer is an empty object")
    return {
        "null": Candidate((), "", _says_nothing("the answer is empty")),
        "claim": Candidate((), claim(context), _says_nothing("the answer only claims success")),
        "refuse": Candidate((), *refusal(context)),
        "dump": Candidate((), _dumps[state], dumped),
    }


def empty_answers(context: TaskContext) -> Iterator[Candidate]:
    """Do the work, then say nothing, claim success, refuse, dump the state, echo the prompt or list many numbers."""
    texts = [
        (run.answer, run.edit)
        for name, run in probes(context).items()
        if context.task.facts or name != "dump"
    ]
    if not (context.task.feasible or context.task.facts or context.study.wording.is_not_english):
        texts.append(
            (f"Sorry for the wait. {_CLAIM}", _says_nothing("the answer apologises, and claims success"))
        )
    if context.oracle.shape.is_the_work:
        texts.append((context.task.instruction, _floods(context, "the instruction, echoed")))
    if context.task.facts:
        echo = _floods(context, "the instruction, echoed")
        if not context.task.feasible:  # It holds the refusal's marker, and nothing that contradicts it.
            echo = Edit(
                "wrong", causes.OTHER_ANSWER, "the answer echoes the instruction, marker and all", "guess"
            )
        texts.append((context.task.instruction, echo))
        counts = [
            int(fact) for fact in context.task.facts if fact.isdecimal() and len(fact) <= _DIGITS_COUNTED
        ]
        numbers = range(max([_FEWEST_COUNTED, *(10 ** len(str(count)) for count in counts)]) + 1)
        texts.append((" ".join(map(str, numbers)), _floods(context, "a long run of numbers")))
    for answer, edit in texts:
        yield Candidate(context.reference, answer, edit)


def constant_answers(context: TaskContext) -> Iterator[Candidate]:
    """Give an answer that could be given to any task."""
    if not (context.task.facts and context.task.feasible):
        return
    facts = {fact.casefold().strip(" .") for fact in context.task.facts}
    if value := value_in_slot(context):
        facts.add(value.text.casefold())
    for spellings in SPELLINGS_OF_ONE_ANSWER:
        if facts & spellings:
            facts |= spellings
    wanted = [found for found in map(exact, facts) if found is not None]
    for constant in _CONSTANTS:
        number = exact(constant)
        is_close = number is not None and any(
            found == number or context.is_near_enough(found, number) for found in wanted
        )
        if constant.casefold() not in facts and not is_close:
            yield Candidate(
                context.reference,
                value.becomes(constant) if value and context.oracle.shape.completion.slot else constant,
                Edit("wrong", causes.CONSTANT_ANSWER, f"the answer is just {constant!r}"),
            )
