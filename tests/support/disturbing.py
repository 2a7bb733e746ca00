"""Builds `disturbing.c`, with which a test makes the real client's Traffic Manager hang, or holds it up."""

import ctypes
import shutil
import subprocess
from pathlib import Path

import pytest


def build_library(folder):
    """Returns the library's path, for LD_PRELOAD."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    library = folder / "disturbing.so"
    source = Path(__file__).with_suffix(".c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


def switch(name):
    """Returns a variable of the library, in a process that has preloaded it."""
    return ctypes.c_int.in_dll(ctypes.CDLL(None), name)
