"""Knows whether a run is wrong, right or neither, without asking any verifier."""

from vhb.auditing.oracle.oracle import Judge, Oracle
from vhb.spec.opinion import Note, Opinion

__all__ = ["Judge", "Note", "Opinion", "Oracle"]
