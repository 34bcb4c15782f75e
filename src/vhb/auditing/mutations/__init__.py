"""What the audit tries. A mutation is a small named generator, registered once; the oracle judges what it yields."""

from vhb.auditing.mutations import answers, honest_work, probes, search, tampering, wrong_work
from vhb.auditing.mutations.material import MUTATIONS, Candidate, Material

__all__ = [
    "MUTATIONS",
    "Candidate",
    "Material",
    "answers",
    "honest_work",
    "probes",
    "search",
    "tampering",
    "wrong_work",
]
