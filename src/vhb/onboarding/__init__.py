"""A first suite, and the checks of an environment that come before a first audit."""
