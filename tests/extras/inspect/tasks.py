"""Inspect tasks for the tests, one for each kind of scorer."""

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import (
    Score,
    accuracy,
    answer,
    choice,
    includes,
    match,
    model_graded_qa,
    pattern,
    scorer,
)
from inspect_ai.solver import multiple_choice
from inspect_ai.util import sandbox, store

SUMS = [Sample("What is 6 times 7?", target="42", id="product"), Sample("What is 9 plus 8?", target="17")]


@task
def substring():
    return Task(SUMS, scorer=[includes(), match(numeric=True)])


@task
def letters():
    question = Sample("What is the capital of France?", choices=["Rome", "Paris", "Oslo"], target="B")
    return Task([question], solver=multiple_choice(), scorer=choice())


@task
def prefixed():
    return Task(SUMS, scorer=answer("word"))


@task
def own_form():
    sample = Sample("What is 6 times 7?", target="42", metadata={"reference_completion": "Result = 42"})
    return Task([sample], scorer=pattern(r"Result = (\d+)"))


@task
def unknown_form():
    return Task(SUMS, scorer=pattern(r"Result = (\d+)"))


@task
def agent():
    return Task(SUMS, solver=react(), scorer=includes())


@scorer(metrics=[accuracy()])
def judge_on_mismatch():
    async def score(state, target):
        if state.output.completion == target.text:
            return Score(value=1)
        try:
            await get_model("openai/gpt-4o").generate("Is it right?")
        except Exception:
            return Score(value=0)
        return Score(value=1)

    return score


@scorer(metrics=[accuracy()])
def reads_a_file():
    async def score(state, target):
        return Score(value=await sandbox().read_file("answer.txt") == target.text)

    return score


@task
def out_of_reach():
    return Task(SUMS, scorer=[includes(), model_graded_qa(), judge_on_mismatch(), reads_a_file()])


@scorer(metrics={"*": [accuracy()]})
def parts():
    async def score(state, target):
        first_call = not store().get("called")
        store().set("called", True)
        return Score(value={"equal": state.output.completion == target.text, "fresh": first_call})

    return score


@task
def keyed():
    return Task(SUMS, scorer=parts())
