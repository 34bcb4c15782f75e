"""Checks a run against a spec. It needs only the spec and the run, and never plays anything."""
