"""The vocabulary: tasks, steps, evidence, verdicts, and the diff and digest of a state."""
