"""Measures how far a number may be off and still pass, so that a tolerance is reported once, with its width."""

from decimal import Decimal, localcontext

from vhb.auditing.findings.confirming import Confirmer
from vhb.auditing.findings.smallest_run import Attempt
from vhb.auditing.oracle.opinion import Slider
from vhb.auditing.reading.numerals import EXACT

# A verifier that passes half as much again has no tolerance, but a hole.
_WIDEST = Decimal("0.5")
# Each halving costs a verdict. This many find the edge to three digits.
_HALVINGS = 16


def width_of_tolerance(confirmer: Confirmer, attempt: Attempt) -> str:
    """A clause for a passing run whose number is near the reference's. Empty if that shows no tolerance."""
    slider = next((note.slider for note in attempt.opinion.notes if note.slider), None)
    if slider is None or len(attempt.opinion.notes) > 1:
        return ""
    with localcontext(EXACT):
        reach = max(abs(slider.wanted) * _WIDEST, Decimal(2)) // slider.unit
        if abs(slider.got - slider.wanted) >= reach * slider.unit:
            return ""
        low, high = (_edge(confirmer, slider, sign, reach) for sign in (-1, 1))
        if low is None or high is None or low == high or not low <= slider.got <= high:
            return ""
        return f"; it passes from {low.normalize():f} to {high.normalize():f}"


def _edge(confirmer: Confirmer, slider: Slider, sign: int, reach: Decimal) -> Decimal | None:
    """The last number on one side that passes, found by halving. None if all within `reach` units do."""

    def passes(units: Decimal) -> bool:
        actions, answer = slider.run_with(slider.wanted + sign * units * slider.unit)
        position = confirmer.trial.play(actions)
        answer = confirmer.trial.task.answer if answer is None else answer
        return position is not None and confirmer.trial.verdict(confirmer.verifier, position, answer).passed

    if passes(reach):
        return None
    inside, outside = Decimal(0), reach
    for _ in range(_HALVINGS):
        if outside - inside <= 1:
            break
        # Tolerances come in every size, so the span is halved by its ratio while that is large.
        middle = (inside + outside) // 2 if outside < 4 * inside else ((inside or 1) * outside).sqrt() // 1
        inside, outside = (middle, outside) if passes(middle) else (inside, middle)
    return slider.wanted + sign * inside * slider.unit
