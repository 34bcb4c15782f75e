"""Windows cannot kill a process group. It has job objects for that, which Python does not wrap."""

import ctypes
import struct
import sys
from ctypes.wintypes import HANDLE

assert sys.platform == "win32"

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
# A child may still ask to leave, as it may leave a process group.
_BREAKAWAY_OK = 0x800
# This is JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with every field zero but LimitFlags.
_LIMITS = struct.Struct("2qI2NIN2I 6Q 4N")


def end_children_with_this_process() -> None:
    """Children inherit the job. Its only handle is never closed, so the job ends when this process does."""
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = HANDLE
    job = HANDLE(kernel.CreateJobObjectW(None, None))
    limits = _LIMITS.pack(0, 0, _KILL_ON_JOB_CLOSE | _BREAKAWAY_OK, *[0] * 16)
    if not (
        kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, len(limits))
        and kernel.AssignProcessToJobObject(job, HANDLE(kernel.GetCurrentProcess()))
    ):
        raise ctypes.WinError(ctypes.get_last_error())
