"""A user's reward function, written against the second release."""


def reward(completion: str, answer: str) -> bool:
    return answer in completion
