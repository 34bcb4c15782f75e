"""Environments that are servers of their own, and the stores in which those keep their state."""
