"""What a run had read when it made a call."""

from vhb.auditing.reading.tokens import content_words, fold, holds
from vhb.auditing.study.outputs import is_refusal
from vhb.core.data import leaves
from vhb.runs.player import Position


def text_read(run: Position, place: int) -> str:
    """The outputs before a step, less their echoes of its own arguments."""
    texts = []
    for step in run.steps[:place]:
        given = [str(value) for _, value in leaves(step.action.args)] if step.changes else []
        parts = (str(part) for path, leaf in leaves(step.output) for part in (*path[-1:], leaf))
        texts += [] if is_refusal(step) else [part for part in parts if part not in given]
    return fold("\n".join(texts))


def has_read(run: Position, place: int, value: str) -> bool:
    return holds(text_read(run, place), fold(value))


def words_read(run: Position, place: int) -> set[str]:
    return content_words(text_read(run, place))
