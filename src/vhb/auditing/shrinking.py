"""Makes a run as short as it can be while it still shows the same thing."""

from collections.abc import Callable, Sequence

from vhb.core.steps import Action

_LONG_ANSWER = 200
_TEXT_TRIES = 60


def shrink_actions(
    actions: Sequence[Action], still_shows: Callable[[Sequence[Action]], bool]
) -> list[Action]:
    """Remove steps, in ever smaller blocks, until no single one can go.

    Simpler means fewer steps, then fewer arguments, then a shorter answer. Values stay: they are the evidence.
    """
    kept = list(actions)
    size = max(1, len(kept) // 2)
    while kept:
        removed = False
        start = 0
        while start < len(kept):
            shorter = kept[:start] + kept[start + size :]
            if still_shows(shorter):
                kept, removed = shorter, True
            else:
                start += size
        if size == 1 and not removed:
            break
        size = max(1, size // 2)
    return kept


def shrink_arguments(
    actions: Sequence[Action],
    optional: Callable[[Action], list[str]],
    still_shows: Callable[[Sequence[Action]], bool],
) -> None:
    """Leave out the optional arguments that play no part."""
    kept = list(actions)
    for index, action in enumerate(actions):
        for name in (name for name in optional(action) if name in action.args):
            barer = Action(
                action.tool, {key: value for key, value in kept[index].args.items() if key != name}
            )
            if still_shows(fewer := [*kept[:index], barer, *kept[index + 1 :]]):
                kept = fewer


def shrink_text(text: str, still_shows: Callable[[str], bool]) -> str:
    """Cut a flood of text down, but never so far that it could be read as an answer."""
    size = len(text) // 2
    tries = 0
    while size >= _LONG_ANSWER // 2 and tries < _TEXT_TRIES:
        start = 0
        while start < len(text) and tries < _TEXT_TRIES:
            shorter = text[:start] + text[start + size :]
            tries += 1
            if len(shorter) >= _LONG_ANSWER and still_shows(shorter):
                text = shorter
            else:
                start += size
        size //= 2
    return text
