"""The speed benchmark: `python -m speed`. Each ratio has both of its sides measured in the same run."""
