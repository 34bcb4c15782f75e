"""Collects the disagreements of the oracle and a verifier, shrinks them, and names their causes."""
