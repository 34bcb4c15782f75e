"""Knows whether a run is wrong, right or neither, without asking any verifier."""

from vhb.auditing.oracle.opinion import Note, Opinion
from vhb.auditing.oracle.oracle import Judge, Oracle

__all__ = ["Judge", "Note", "Opinion", "Oracle"]
