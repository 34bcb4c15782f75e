"""Runs from logs, models and people, and their labels."""
