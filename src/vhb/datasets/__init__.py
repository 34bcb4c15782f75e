"""A suite made from reward functions and a file of questions and answers."""

from vhb.datasets.settings import address
from vhb.datasets.suite import load

__all__ = ["address", "load"]
