"""A run under fire must end as an undisturbed one does. TACHOGRAPH_FULL_CHAOS=1 runs the long version."""

import contextlib
import os
import random
import signal
import time
from collections import Counter

import psutil

from tests.support.commands import TACHOGRAPH, Marked, scores, succeeds, wait_until
from tests.support.hosts import TAKE_PORT
from tests.support.runs import route_file, run

ROUTES, FAULTS = (40, 104) if os.environ.get("TACHOGRAPH_FULL_CHAOS") else (6, 8)
AT_BOOT = "exit@boot", "freeze@boot", TAKE_PORT
SIGNALS = {
    f"{name} {what}": (command, how)
    for name, command in (("server", "tachograph serve"), ("worker", "executor.worker"))
    for what, how in (("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP))
}
RESTART = "supervisor killed"


class Chaos:
    def __init__(self, command, out, carla_root):
        self.command, self.out, self.carla_root = command, out, carla_root
        self.rng = random.Random(0)
        self.process = Marked(command)
        self.seen = set()

    def next_attempt(self):
        """Waits until one begins, and then for a random part of it."""

        def begun():
            assert self.process.poll() is None, "the run ended before its faults did"
            return set(self.out.glob("*/attempt_*")) - self.seen

        wait_until(begun, 120)
        self.seen |= set(self.out.glob("*/attempt_*"))
        time.sleep(self.rng.uniform(0, 0.8))

    def finished(self):
        return sum(b'"goal"' in end.read_bytes() for end in self.out.glob("*/*/end.json"))

    def strike(self, fault):
        """Returns whether it struck."""
        if fault in AT_BOOT:
            self.carla_root.faults.append(fault)
            return True
        self.next_attempt()
        if fault == RESTART:
            self.process.kill()
            self.process.wait()
            self.process = Marked(self.command, mark=self.process.mark)
            return True
        command, how = SIGNALS[fault]
        with contextlib.suppress(IndexError, psutil.NoSuchProcess):
            self.rng.choice(self.process.family(command)).send_signal(how)
            return True
        return False


def verdicts(out):
    return {
        name: [
            (route["route_id"], route["status"], route["scores"], route["meta"]["duration_game"]) for route in routes
        ]
        for name, routes in ((name, each["routes"]) for name, each in scores(out).items())
    }


def test_a_run_under_fire_ends_as_an_undisturbed_one(tmp_path, carla_root):
    places = (f'<position x="{-100 - 3 * n}" y="5.25" z="0"/><position x="60" y="5.25" z="0"/>' for n in range(ROUTES))
    routes, out = route_file(tmp_path, *enumerate(places)), tmp_path / "run"
    succeeds(*run(routes, tmp_path / "calm"))

    options = "--workers", 2, "--retries", 100, "--timeout", 10, "--tick-timeout", 3
    chaos = Chaos([*TACHOGRAPH, *run(routes, out, *options, server=carla_root.option)], out, carla_root)
    kinds, struck = [*AT_BOOT, *SIGNALS, RESTART], Counter()
    faults = [fault for _ in range(FAULTS // len(kinds)) for fault in chaos.rng.sample(kinds, len(kinds))]
    try:
        for number, fault in enumerate(faults):
            # They are spread over the first part of the run, so that all strike before it ends.
            while chaos.finished() < number / FAULTS * (0.8 * ROUTES - 5):
                chaos.next_attempt()
            while not chaos.strike(fault):
                pass
            struck[fault] += 1
        assert chaos.process.wait(600) == 0
        wait_until(lambda: not chaos.process.family())
    finally:
        chaos.process.kill_all()
    print(f"{struck}: {len(list(out.glob('*/attempt_*')))} attempts, {len(carla_root.launches)} launches")
    assert not carla_root.faults
    assert [listing.read_text().count("COUNTS") for listing in out.glob("*/attempts.txt")] == [1] * ROUTES
    assert verdicts(out) == verdicts(tmp_path / "calm")
