"""Jobs for the tests of pools. A worker finds a job by its module's name."""


def count_to(suite, watch, last):
    for number in range(last):
        watch.tell(number)
    return last


def count_calls(suite, watch, _, calls=[]):  # noqa: B006
    calls.append(1)
    return len(calls)
