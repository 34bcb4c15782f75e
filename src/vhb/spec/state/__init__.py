"""Reads states, calls and outputs: records, generated IDs, and what differs between two states. It plays nothing."""
