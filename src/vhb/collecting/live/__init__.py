"""A model as the agent. This is the only code that can call a model."""
