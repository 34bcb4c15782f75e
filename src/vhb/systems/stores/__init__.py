"""Where a running system keeps its state. A store describes a seed, and gives each worker a private copy."""
