"""A suite made from a plain reward function and a file of questions and answers."""

from vhb.datasets.suite import address, load

__all__ = ["address", "load"]
