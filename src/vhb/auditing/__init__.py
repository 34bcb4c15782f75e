"""The audit: candidates, the oracle, search, shrinking and the baseline."""
