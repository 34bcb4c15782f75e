import threading

import pytest

from tests.slow_suite import suite
from tests.workers.jobs import count_to
from vhb.workers import open_pool


@pytest.mark.parametrize("where", ["tests.slow_suite", suite], ids=["processes", "in_process"])
def test_news_comes_before_the_result_and_in_the_callers_thread(where, capsys):
    events = []

    def hear(index, value):
        events.append((index, value, threading.get_ident()))
        print("heard")

    with open_pool(where, jobs=1, timeout=30, cluster=None) as pool:
        for index, result in pool.map(count_to, [2, 1], on_news=hear):
            events.append((index, "done", result))
        assert list(pool.map(count_to, [3])) == [(0, 3)]
    me = threading.get_ident()
    assert events == [(0, 0, me), (0, 1, me), (0, "done", 2), (1, 0, me), (1, "done", 1)]
    assert capsys.readouterr().out == "heard\n" * 3
