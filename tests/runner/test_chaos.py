"""A run under fire must end as an undisturbed one does. TACHOGRAPH_FULL_CHAOS=1 runs the long version."""

import os
import random
import signal
from collections import Counter
from pathlib import Path

import psutil

from recorder.attempt import AGENT_LOG, CROWDED_OUT_FILE, END_FILE, META_FILE, TICKS_FILE
from tests.support.agents import PYTHON, SAMPLES, before
from tests.support.commands import TACHOGRAPH, Marked, scores, succeeds, wait_until
from tests.support.hosts import TAKE_PORT
from tests.support.runs import route_file, run
from tests.support.suspending import suspend

ROUTES, FAULTS = (110, 320) if os.environ.get("TACHOGRAPH_FULL_CHAOS") else (12, 16)
TICK_TIMEOUT_S, TORN_BYTES = 3, 20
AT_BOOT = "exit@boot", "freeze@boot", TAKE_PORT
SERVER_WITHOUT_MEMORY = "server out of memory"
SIGNALS = {
    "server killed": ("tachograph serve", signal.SIGKILL),
    SERVER_WITHOUT_MEMORY: ("tachograph serve", signal.SIGKILL),
    "server frozen": ("tachograph serve", signal.SIGSTOP),
    "worker killed": ("executor.worker", signal.SIGKILL),
    "worker frozen": ("executor.worker", signal.SIGSTOP),
    "agent killed": ("host/__main__.py", signal.SIGKILL),
    "agent terminated": ("host/__main__.py", signal.SIGTERM),
}
RESTARTS = {"supervisor killed": signal.SIGKILL, "terminal closed": signal.SIGHUP}
NO_WEIGHTS, NO_MEMORY, SUSPENDED, DAMAGED = "no weights", "out of memory", "job suspended", "end.json torn"
KINDS = [*AT_BOOT, *SIGNALS, *RESTARTS, NO_WEIGHTS, NO_MEMORY, SUSPENDED, DAMAGED]
STAGES = {AGENT_LOG: 2, META_FILE: 2, TICKS_FILE: 4, END_FILE: 1}
"""The files that show an attempt to be starting, setting its agent up, driving and tidying up, with their weights."""
LATEST_TICK = 200
"""Every route of the test takes longer than this."""

# The first agent to remove a file with the name of a fault suffers it.
AGENT = f"""
def suffers(fault):
    try:
        os.unlink(fault)
    except FileNotFoundError:
        return False
    return True
{before("setup", f'if suffers("{NO_WEIGHTS}"): open("weights.pth")')}
{before("run_step", f'if tick > 5 and suffers("{NO_MEMORY}"): raise RuntimeError("CUDA out of memory")')}
"""


class Chaos:
    def __init__(self, command, folder, carla_root):
        self.command, self.folder, self.out, self.carla_root = command, folder, folder / "run", carla_root
        self.rng = random.Random(0)
        self.messages = (folder / "messages.txt").open("a")
        self.process, self.commands = Marked(command, stderr=self.messages), 1

    def give_the_command_again(self):
        self.process, self.commands = (
            Marked(self.command, mark=self.process.mark, stderr=self.messages),
            self.commands + 1,
        )

    def is_running(self):
        """Like a user, it gives the command again when routes have no result, or failures in a row have stopped it."""
        if self.process.poll():
            last_line = (self.folder / "messages.txt").read_text().splitlines()[-1]
            assert self.process.returncode == 3 or "on 3 routes in a row" in last_line, last_line
            self.give_the_command_again()
        return self.process.returncode is None

    def wait_for(self, condition):
        """If the run ends first, it loses a result, so that there is always a drive for the next fault."""

        def holds():
            if not self.is_running():
                assert len(self.results()) == ROUTES, "the run ended before its routes did"
                self.tear_a_result()
                self.give_the_command_again()
            return condition()

        wait_until(holds, 180)

    def next_attempt(self):
        """Waits until a new attempt is at a stage that is drawn at random: most often, some tick of its drive."""
        file = self.rng.choices(list(STAGES), STAGES.values())[0]
        ticks = self.rng.randint(1, LATEST_TICK) if file == TICKS_FILE else 0
        seen = set(self.out.glob(f"RouteScenario_*/attempt_*/{file}"))

        def is_reached():
            new = set(self.out.glob(f"RouteScenario_*/attempt_*/{file}")) - seen
            return any(not ticks or path.read_bytes().count(b"\n") >= ticks for path in new)

        self.wait_for(is_reached)

    def results(self):
        """The whole `end.json` of each attempt that counts."""
        lines = [
            (path, line)
            for path in self.out.glob("RouteScenario_*/attempts.txt")
            for line in path.read_text().splitlines()
        ]
        ends = sorted(path.with_name(line.split()[0]) / "end.json" for path, line in lines if "COUNTS" in line)
        return [end for end in ends if end.stat().st_size > TORN_BYTES]

    def tear_a_result(self):
        os.truncate(self.rng.choice(self.results()), TORN_BYTES)

    def strike(self, fault):
        """Returns whether it struck."""
        if fault in AT_BOOT:
            self.carla_root.faults.append(fault)
        elif fault in (NO_WEIGHTS, NO_MEMORY):
            (self.folder / fault).touch()
            self.wait_for(lambda: not (self.folder / fault).exists())
        elif fault == DAMAGED:
            self.wait_for(self.results)
            self.tear_a_result()
        else:
            self.next_attempt()
            return self.send_signals(fault)
        return True

    def send_signals(self, fault):
        if fault in RESTARTS:
            self.process.send_signal(RESTARTS[fault])
            self.process.wait(120)
            self.give_the_command_again()
        elif fault == SUSPENDED:
            awake = [each for each in self.process.family() if each.info["status"] != psutil.STATUS_STOPPED]
            suspend(awake, TICK_TIMEOUT_S + 1)
        else:
            command, how = SIGNALS[fault]
            try:
                victim = self.rng.choice(self.process.family(command))
                if fault == SERVER_WITHOUT_MEMORY:
                    Path(f"/proc/{victim.pid}/fd/1").write_text(" with error VK_ERROR_OUT_OF_DEVICE_MEMORY\n")
                victim.send_signal(how)
            except (IndexError, OSError, psutil.NoSuchProcess):
                return False
        return True


def verdicts(out):
    return {
        name: [
            (route["route_id"], route["status"], route["scores"], route["meta"]["duration_game"]) for route in routes
        ]
        for name, routes in ((name, each["routes"]) for name, each in scores(out).items())
    }


def test_a_run_under_fire_ends_as_an_undisturbed_one(tmp_path, carla_root):
    places = (f'<position x="{-40 - n / 2}" y="5.25" z="0"/><position x="30" y="5.25" z="0"/>' for n in range(ROUTES))
    routes, out, agent = route_file(tmp_path, *enumerate(places)), tmp_path / "run", tmp_path / "agent.py"
    agent.write_text((SAMPLES / "gps_agent.py").read_text() + AGENT)
    options = *PYTHON, "--agent-dir", tmp_path
    succeeds(*run(routes, tmp_path / "calm", *options, "--workers", 2, agent=agent))

    # The number of workers is left free. Without that flag, a server on no known GPU would get only one.
    options += "--server-arg=-nullrhi", "--retries", 100, "--timeout", 10, "--tick-timeout", TICK_TIMEOUT_S
    chaos = Chaos(
        [*TACHOGRAPH, *run(routes, out, *options, agent=agent, server=carla_root.option, workers=None)],
        tmp_path,
        carla_root,
    )
    faults = [fault for _ in range(FAULTS // len(KINDS)) for fault in chaos.rng.sample(KINDS, len(KINDS))]
    try:
        for number, fault in enumerate(faults):
            # They are spread over the first part of the run, since other workers drive on while each one strikes.
            while len(chaos.results()) < number / FAULTS * (0.6 * ROUTES - 5):
                chaos.next_attempt()
            while not chaos.strike(fault):
                pass
        chaos.wait_for(lambda: not carla_root.faults)
        wait_until(lambda: not chaos.is_running(), 1200)
        wait_until(lambda: not chaos.process.family())
    finally:
        chaos.process.kill_all()
        chaos.messages.close()
    attempts = len(list(out.glob("RouteScenario_*/attempt_*")))
    print(f"{Counter(faults)}: {attempts} attempts, {len(carla_root.launches)} launches, {chaos.commands} commands")
    crowded_out = len(list(out.glob(f"RouteScenario_*/*/{CROWDED_OUT_FILE}")))
    print(f"{crowded_out} attempts were crowded out")
    assert crowded_out or ROUTES < 100, "in the long version, the workers must have grown and stepped back"
    assert [listing.read_text().count("COUNTS") for listing in out.glob("RouteScenario_*/attempts.txt")] == [1] * ROUTES
    assert verdicts(out) == verdicts(tmp_path / "calm")
