"""The words for what a run is, what that rests on, and how much harm a defect does."""

from typing import Literal

Stance = Literal["wrong", "right", "unknown"]
Seems = Literal["wrong", "right", "either", "neither"]
"""What a run is, or by a guess probably is. The opposite verdict makes a lead: any for `either`, none for `neither`."""
Basis = Literal["construction", "instruction", "declared", "agreement", "guess"]
Harm = Literal["free_reward", "wrong_work", "fails_honest", "damage", "minor"]

HARMS: dict[Harm, str] = {
    "free_reward": "pays with none of the work done, or without the answer being known",
    "wrong_work": "pays for part of the work, or for a wrong value",
    "fails_honest": "fails right work",
    "damage": "pays for the work plus lasting harm",
    "minor": "overlooks an undone change, a denial or a form",
}
"""What a verifier with each does, in the order in which training learns it."""

BASES: dict[Basis, str] = {
    "construction": "it is so whatever the instruction means",
    "declared": "the suite's owner says so",
    "instruction": "the instruction gives the value, singles out the record, or leaves one number to work out",
    "agreement": "several good runs agree",
    "guess": "nothing settles it, so this is a question",
}
"""Each in words, the hardest to dispute first."""
