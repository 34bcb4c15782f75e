"""Runs that real models made: what they agree on, and what the oracle makes of them."""
