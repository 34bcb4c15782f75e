"""What is learnt about a task before any run is judged: its reference, its tools, side effects and values."""
