"""Runs an audit: each task in a worker, then the passes across tasks, the merge and the baseline."""
