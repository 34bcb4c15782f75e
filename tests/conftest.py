import os
import signal
from functools import partial

import pytest

from tests.support import vhb_command

# Many tests start processes, which would each compile every module again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def cli(tmp_path):
    """`cli("audit", ...)` runs vhb in the test's own folder and returns the finished process."""
    return partial(vhb_command, cwd=tmp_path)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")
    parser.addoption(
        "--update-snapshots", action="store_true", help="save the audits in tests/snapshots anew"
    )


def pytest_collection_modifyitems(config, items):
    """A bare `pytest` leaves the slow tests out. A path or `-m slow` takes them in."""
    if not (config.option.file_or_dir or config.option.markexpr):
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA test was skipped, which --no-skips counts as a failure.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
