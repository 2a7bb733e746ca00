"""Runs the command line as a user would."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
import uuid
from types import SimpleNamespace

import psutil

from tests.support.clients import release_clients

TACHOGRAPH = [sys.executable, "-m", "tachograph"]
_MARK = "TACHOGRAPH_TEST_MARK"


def tachograph(*arguments, timeout=600, **options):
    command = [*TACHOGRAPH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def succeeds(*arguments, **options):
    result = tachograph(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def scores(*arguments):
    return json.loads(succeeds("score", *arguments, "--json"))


def refusal(*arguments, **options):
    """The one line with which the command fails."""
    result = tachograph(*arguments, **options)
    assert result.returncode != 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


class Marked(subprocess.Popen):
    """Everything that it starts inherits a mark, so that orphans can be found too."""

    def __init__(self, command, env=None, mark=None, **options):
        self.mark = mark or uuid.uuid4().hex
        super().__init__(list(map(str, command)), env=(env or os.environ) | {_MARK: self.mark}, **options)

    def family(self, running=""):
        """The live ones whose command line holds that text."""
        found = psutil.process_iter(["environ", "cmdline", "status"])
        ours = [each for each in found if (each.info["environ"] or {}).get(_MARK) == self.mark]
        return [each for each in ours if running in " ".join(each.info["cmdline"] or ())]

    def kill_all(self):
        """All are stopped first, so that none can react to another's death."""
        family = self.family()
        for how in signal.SIGSTOP, signal.SIGKILL:
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.send_signal(how)


@contextlib.contextmanager
def started(*arguments, **options):
    command = [*TACHOGRAPH, *arguments]
    with Marked(command, stderr=subprocess.PIPE, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill_all()


@contextlib.contextmanager
def embedded_server(*options):
    with contextlib.ExitStack() as afterwards, started("serve", "--port", 0, *options) as process:
        port = int(process.stderr.readline().rpartition(":")[2])
        afterwards.callback(release_clients, port)
        yield SimpleNamespace(port=port, process=process)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
