"""A person as the agent: serves a web suite to a browser, and records what they do."""
