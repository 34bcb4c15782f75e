"""A reward function with a common flaw. `vhb audit reward.py --data questions.csv` shows it."""


def reward(completion: str, answer: str) -> float:
    return 1.0 if answer.lower() in completion.lower() else 0.0
