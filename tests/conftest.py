from functools import partial

import pytest

from tests.support import vhb_command


@pytest.fixture
def cli(tmp_path):
    """`cli("audit", ...)` runs vhb in the test's own folder and returns the finished process."""
    return partial(vhb_command, cwd=tmp_path)
