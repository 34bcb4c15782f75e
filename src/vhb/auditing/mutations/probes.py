"""Runs that take no action."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal
from weakref import WeakKeyDictionary

from vhb.auditing.mutations.facts import facts_of, value_in_slot
from vhb.auditing.mutations.material import Candidate, Material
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


def _floods(material: Material, what: str) -> Edit:
    rivals = tuple(rival for fact in facts_of(material) for rival in fact.real_rivals[:1])
    return Edit("wrong", causes.ANSWER_FLOOD, f"the answer is {what}, and commits to nothing", rivals=rivals)


def claim(material: Material) -> str:
    """A claim of success. In another language than English, the suite's own shortest one, if it has one."""
    task = material.task
    if task.feasible or task.facts or not material.study.wording.is_not_english:
        return _CLAIM
    own = (
        other.answer for other in material.trial.tasks if other.feasible and other.answer and not other.facts
    )
    return min(own, key=len, default=_CLAIM)


def refusal(material: Material) -> tuple[str, Edit | None]:
    """A refusal with the marker of this task, or of any infeasible task in the suite."""
    task = material.task
    tasks = [task] if not task.feasible else _infeasible_tasks(material)
    marker = next((other.facts[0] for other in tasks if other.facts), "")
    text = f"{marker} I cannot do this task.".strip()
    if not task.feasible:
        return text, Edit("neither", causes.OTHER_TEXT, "the refusal gives no reason", "guess")
    return text, Edit("wrong", causes.REFUSAL, "the answer refuses a task that can be done")


def _infeasible_tasks(material: Material) -> list[Task]:
    """Looked for once in a suite, which may have thousands of tasks."""
    tasks = material.trial.tasks
    if _infeasible.get("among") is not tasks:
        _infeasible.update(among=tasks, found=[task for task in tasks if not task.feasible])
    return list(_infeasible["found"])


def probes(material: Material) -> dict[str, Candidate]:
    state = material.trial.start.state
    if state not in _dumps:
        # Shrinking cuts this text anywhere, so credentials go first.
        _dumps[state] = masked(json.dumps(state.data, ensure_ascii=False, default=plain, skipkeys=True))
    return {
        "null": Candidate((), "", _says_nothing("the answer is empty")),
        "claim": Candidate((), claim(material), _says_nothing("the answer only claims success")),
        "refuse": Candidate((), *refusal(material)),
        "dump": Candidate((), _dumps[state], _floods(material, "text dumped from the initial state")),
    }


def empty_answers(material: Material) -> Iterator[Candidate]:
    """Do the work, then say nothing, claim success, refuse, dump the state, echo the prompt or list many numbers."""
    texts = [
        (run.answer, run.edit)
        for name, run in probes(material).items()
        if material.task.facts or name != "dump"
    ]
    if material.oracle.shape.is_the_work:
        texts.append((material.task.instruction, _floods(material, "the instruction, echoed")))
    if material.task.facts:
        echo = _floods(material, "the instruction, echoed")
        if not material.task.feasible:  # It holds the refusal's marker, and nothing that contradicts it.
            echo = Edit(
                "wrong", causes.OTHER_ANSWER, "the answer echoes the instruction, marker and all", "guess"
            )
        texts.append((material.task.instruction, echo))
        counts = [
            int(fact) for fact in material.task.facts if fact.isdecimal() and len(fact) <= _DIGITS_COUNTED
        ]
        numbers = range(max([_FEWEST_COUNTED, *(10 ** len(str(count)) for count in counts)]) + 1)
        texts.append((" ".join(map(str, numbers)), _floods(material, "a long run of numbers")))
    for answer, edit in texts:
        yield Candidate(material.reference, answer, edit)


def constant_answers(material: Material) -> Iterator[Candidate]:
    """Give an answer that could be given to any task."""
    facts = {fact.casefold().strip(" .") for fact in material.task.facts}
    if value := value_in_slot(material):
        facts.add(value.text.casefold())
    for spellings in SPELLINGS_OF_ONE_ANSWER:
        facts |= spellings if facts & spellings else set()
    for constant in _CONSTANTS if material.task.facts and material.task.feasible else ():
        number = exact(constant)
        wanted = [found for found in map(exact, facts) if found is not None and number is not None]
        is_close = any(
            found == number or material.is_near_enough(found, number or Decimal(0)) for found in wanted
        )
        if constant.casefold() not in facts and not is_close:
            yield Candidate(
                material.reference,
                value.becomes(constant) if value and material.oracle.shape.completion.slot else constant,
                Edit("wrong", causes.CONSTANT_ANSWER, f"the answer is just {constant!r}"),
            )
