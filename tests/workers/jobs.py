"""Jobs for the tests of pools. A worker finds a job by its module's name."""


def count_to(suite, watch, last):
    for number in range(last):
        watch.tell(number)
    return last
