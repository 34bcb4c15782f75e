"""Runs: playing them, their files, and recording, replaying and judging them."""
