import pytest

from tests.workers.jobs import count_calls
from vhb.workers import open_pool


@pytest.mark.parametrize(("jobs", "fresh", "calls"), [(1, False, [1, 2, 3]), (2, True, [1, 1, 1])])
def test_a_fresh_worker_has_run_no_other_job(jobs, fresh, calls):
    with open_pool("tests.slow_suite", jobs=jobs, timeout=30, cluster=None, fresh=fresh) as pool:
        assert [next(pool.map(count_calls, [None]))[1] for _ in calls] == calls
