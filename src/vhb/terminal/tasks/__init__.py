"""Reads tasks from their folders, and builds and grades them as Harbor does."""
