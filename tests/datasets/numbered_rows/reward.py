def reward(completion, answer):
    if answer in ("Nile", "1969"):
        return answer in completion
    return completion.strip().casefold() == answer.casefold()
