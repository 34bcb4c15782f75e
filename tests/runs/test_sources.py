import ntpath
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from vhb.runs.loading import load_suite
from vhb.runs.sources import relative_name, source_files

SUITE = """
import sys, types, vhb
from lazy_helper import verify
WOKEN = []

def wake(self, name):
    WOKEN.append(name)
    raise AttributeError(name)

class Meta(type):
    __getattribute__ = wake

class Lazy(metaclass=Meta):
    __getattribute__ = wake
    __class__ = __dict__ = __module__ = property(lambda self: wake(self, "a property"))
    def __call__(self): ...

class LazyModule(types.ModuleType):
    __getattribute__ = wake

settings = Lazy()
late = sys.modules["late_module"] = LazyModule("late_module")
environment = vhb.ToolEnvironment({})
environment.settings = settings
suite = vhb.Suite("s", environment, [], {"v": verify})
"""


def test_fingerprinting_wakes_no_lazy_object(tmp_path):
    (tmp_path / "lazy_suite.py").write_text(SUITE)
    (tmp_path / "lazy_helper.py").write_text("def verify(evidence): ...\n")
    suite = load_suite(str(tmp_path / "lazy_suite.py"))
    try:
        found = source_files(suite)
        woken = list(sys.modules["lazy_suite"].WOKEN)
    finally:
        del sys.modules["late_module"], sys.modules["lazy_suite"]
    assert ([path.name for path in found], woken) == (["lazy_helper.py", "lazy_suite.py"], [])


@pytest.mark.parametrize(
    ("path", "name"), [(r"C:\data\rows.csv", "../data/rows.csv"), (r"D:\data\rows.csv", "D:/data/rows.csv")]
)
def test_a_file_on_another_windows_drive_keeps_its_whole_path(monkeypatch, path, name):
    monkeypatch.setattr("vhb.runs.sources.os", SimpleNamespace(path=ntpath, sep="\\"))
    assert relative_name(PureWindowsPath(path), PureWindowsPath(r"C:\project")) == name
