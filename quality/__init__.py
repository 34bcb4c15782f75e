"""The quality benchmark: how many planted defects the audit finds, and how many of its cases are true."""
