"""Rollouts that other harnesses logged, executed again as runs."""
