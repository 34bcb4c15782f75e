"""Where work runs: this process, child processes or a Dask cluster.

A job is a module-level function `f(suite, watch, payload)`. Workers load the suite by its address,
so that no verifier is ever pickled.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from vhb.core.errors import InputError
from vhb.core.suite import Suite
from vhb.workers.jobs import DEFAULT_TIMEOUT, Lost, Pool

__all__ = ["DEFAULT_TIMEOUT", "Lost", "Pool", "open_pool"]


@contextmanager
def open_pool(
    suite: Suite | str,
    *,
    jobs: int | None,
    timeout: float,
    cluster: str | None,
    fresh: bool = False,
    excerpt: bytes | None = None,
) -> Iterator[Pool]:
    """With `fresh`, each job gets a worker that has run nothing else, or in this process a newly opened environment.

    With an `excerpt` from `Suite.excerpt`, workers load only its tasks.
    """
    address = suite if isinstance(suite, str) else suite.address
    pool: Pool
    if cluster:
        if address is None:
            raise InputError(
                "a cluster loads the suite by its address, so give one such as file.py or module:name"
            )
        from vhb.workers.cluster import ClusterPool

        pool = ClusterPool(cluster, address, timeout, fresh, excerpt)
    elif address is None:
        from vhb.workers.in_process import InProcessPool

        pool = InProcessPool(suite, fresh)  # type: ignore[arg-type]
    else:
        from vhb.workers.processes import ProcessPool

        pool = ProcessPool(address, jobs, timeout, fresh=fresh, excerpt=excerpt)
    with closing(pool):
        yield pool
