"""The runs that an audit tries on a terminal task, and what each one is."""
