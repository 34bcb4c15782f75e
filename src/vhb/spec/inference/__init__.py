"""Writes the rules of a spec, from the study of a task, the declarations and the answered leads."""
