"""What a run had read when it made a call."""

from functools import lru_cache

from vhb.core.data import leaves
from vhb.runs.player import Position
from vhb.spec.study.outputs import is_refusal
from vhb.text.tokens import content_words, fold, holds


def text_read(run: Position, place: int) -> str:
    """The outputs before a step, less their echoes of its own arguments."""
    return " ".join(filter(None, _texts_by_step(run)[:place]))


@lru_cache(maxsize=1)
def _texts_by_step(run: Position) -> list[str]:
    """Each value that a run writes is looked for in these, so they are made once for the run."""
    texts = []
    for step in run.steps:
        given = {str(value) for _, value in leaves(step.action.args)} if step.changes else set()
        parts = (str(part) for path, leaf in leaves(step.output) for part in (*path[-1:], leaf))
        texts.append("" if is_refusal(step) else fold("\n".join(part for part in parts if part not in given)))
    return texts


def has_read(run: Position, place: int, value: str) -> bool:
    return holds(text_read(run, place), fold(value))


def words_read(run: Position, place: int) -> set[str]:
    return content_words(text_read(run, place))
