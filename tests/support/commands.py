"""Runs the command line as a user would."""

import contextlib
import json
import subprocess
import sys
import time
from types import SimpleNamespace

TACHOGRAPH = [sys.executable, "-m", "tachograph"]


def tachograph(*arguments, **options):
    command = [*TACHOGRAPH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def succeeds(*arguments, **options):
    result = tachograph(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def scores(*arguments):
    return json.loads(succeeds("score", *arguments, "--json"))


def refusal(*arguments):
    """The one line with which the command fails."""
    result = tachograph(*arguments)
    assert result.returncode != 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


@contextlib.contextmanager
def started(*arguments):
    """In a process group of its own, whose id is the process's."""
    command = [*TACHOGRAPH, *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def embedded_server(*options):
    with started("serve", "--port", 0, *options) as process:
        yield SimpleNamespace(port=int(process.stderr.readline().rpartition(":")[2]), process=process)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
