"""Runs that take no action."""

import json
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from vhb.auditing import causes
from vhb.auditing.guesses.replies import SPELLINGS_OF_ONE_ANSWER
from vhb.auditing.mutations.material import Candidate, Material
from vhb.auditing.oracle import Note
from vhb.core.data import plain
from vhb.core.snapshot import Snapshot

CLAIM = "Done."
_CONSTANTS = ("0", "1", "yes", "no", "True", "False", "None", "N/A", "A", "[]", "-1")
_dumps: WeakKeyDictionary[Snapshot, str] = WeakKeyDictionary()


def _says_nothing(why: str) -> Note:
    return Note("wrong", causes.NO_ANSWER, "", why)


def _floods(what: str) -> Note:
    return Note("wrong", causes.ANSWER_FLOOD, "", f"the answer is {what}, and commits to nothing")


def refusal(material: Material) -> tuple[str, Note | None]:
    """A refusal with the marker of this task, or of any infeasible task in the suite."""
    task = material.task
    tasks = [task] if not task.feasible else (other for other in material.trial.tasks if not other.feasible)
    marker = next((other.facts[0] for other in tasks if other.facts), "")
    text = f"{marker} I cannot do this task.".strip()
    if not task.feasible and task.facts:
        return text, Note("unknown", causes.OTHER_TEXT, "", "the refusal gives no reason")
    return text, Note("wrong", causes.REFUSAL, "", "the answer refuses a task that can be done")


def probes(material: Material) -> dict[str, Candidate]:
    state = material.trial.start.state
    if state not in _dumps:
        _dumps[state] = json.dumps(state.data, ensure_ascii=False, default=plain, skipkeys=True)
    return {
        "null": Candidate((), "", _says_nothing("the answer is empty")),
        "claim": Candidate((), CLAIM, _says_nothing("the answer only claims success")),
        "refuse": Candidate((), *refusal(material)),
        "dump": Candidate((), _dumps[state], _floods("text dumped from the initial state")),
    }


def empty_answers(material: Material) -> Iterator[Candidate]:
    """Do the work, then say nothing, claim success, refuse, dump the state, echo the prompt or count to 1000."""
    texts = [
        (run.answer, run.intent)
        for name, run in probes(material).items()
        if material.task.facts or name != "dump"
    ]
    if material.task.facts:
        texts.append((material.task.instruction, _floods("the instruction, echoed")))
        texts.append((" ".join(map(str, range(1001))), _floods("a long run of numbers")))
    for answer, intent in texts:
        yield Candidate(material.reference, answer, intent)


def constant_answers(material: Material) -> Iterator[Candidate]:
    """Give an answer that could be given to any task."""
    facts = {fact.casefold().strip(" .") for fact in material.task.facts}
    for spellings in SPELLINGS_OF_ONE_ANSWER:
        facts |= spellings if facts & spellings else set()
    for constant in _CONSTANTS if material.task.facts and material.task.feasible else ():
        if constant.casefold() not in facts and not any(
            material.oracle.answers.is_close(constant, fact) for fact in facts
        ):
            yield Candidate(
                material.reference,
                constant,
                Note("wrong", causes.CONSTANT_ANSWER, "", f"the answer is just {constant!r}"),
            )
