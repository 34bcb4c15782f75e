"""What a task requires, as data, and the check of a run against that. Nothing here can reach a verifier."""
