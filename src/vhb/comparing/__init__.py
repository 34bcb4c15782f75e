"""Before and after: what a change to a verifier fixed, and what it broke."""
