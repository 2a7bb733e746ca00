"""A model of a GPU host that runs CARLA, on a simulated clock. The real controller, queue and stagger work against it.

The servers' constants are from one group's measurements on CARLA 0.9.15 (VennIntelligence/jev-drive). Those of the
agents are assumed. None of them is known to the code that is being judged.
"""

import contextlib
import math
import random
import statistics
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from executor.capacity.controller import Controller
from executor.capacity.group import Group
from executor.capacity.limits import Limit, Reading, Use
from executor.capacity.shortages import Shortage
from executor.capacity.stagger import Stagger
from executor.runner.queue import Queue, RouteJob
from scoring.statistics.order import driving_order

PUBLISHED_TICKS_PER_S = {1: 7.9, 2: 14.6, 4: 27.4, 6: 34.8, 8: 36.4, 12: 38.2}
"""The total rate of so many servers on one GPU, in Town12, with cameras and no model."""

TICK_GPU_S, TICK_OTHER_S, TICK_CORE_S = 0.026, 0.1006, 0.33
"""In Town12, a tick waits for its turn on the GPU and holds that, spends time besides, and takes time of the cores."""
TICK_FACTORS, OTHER_TOWNS_FACTOR = {"Town12": 1.0, "Town13": 1.47}, 0.58
BOOT_S, IMPORT_S, SET_UP_S, LOAD_S, LARGE_LOAD_S = 30, 15, 10, 20, 56
LOADING_CORES = 2.0
SLOWER_LOAD_PER_OTHER = 0.058
"""Town12 loads in 56 s alone, and in 92 s beside eleven other servers."""
SERVER_GB, LARGE_SERVER_GB, SERVER_RAM_GB = 5.0, 6.3, 5.4
RAM_GB_PER_CORE = 8
ROUTE_NOISE, MOMENT_NOISE = 0.15, 0.07
"""A route's tick differs from its town's by this much, and varies by that much from one reading to the next."""
READING_S = 5.0
RETRIES = 3


@dataclass(frozen=True)
class Agent:
    inference_s: float
    """The time for which it holds the GPU on each tick."""
    other_s: float
    """The time for which it holds a core on each tick."""
    gpu_gb: float
    ram_gb: float


NO_AGENT = Agent(0, 0, 0, 0)
LIGHT = Agent(0.01, 0.02, 1.5, 3)
HEAVY = Agent(1.2, 0.1, 8, 6)


class OutOfMemory(Exception):
    pass


@dataclass
class Phase:
    """Some work of one process: seconds of booting or loading, or ticks if it has a `factor`. Or else a wait."""

    left: float
    factor: float | None = None
    is_waiting: bool = False
    noise: float = 1.0


class Process:
    """A worker or a shard, whose script is a generator of phases."""

    def __init__(self, worker=None):
        self.worker, self.gpu_gb, self.ram_gb, self.ticks, self.phase = worker, 0.0, 0.0, 0, None


def is_large(town):
    return town in TICK_FACTORS


def tick_seconds(factors, agent):
    """The tick of each of these drives, which queue for one GPU, by mean value analysis."""
    demands = [(TICK_GPU_S * each + agent.inference_s, TICK_OTHER_S * each + agent.other_s) for each in factors]
    gpu, other = map(statistics.fmean, zip(*demands, strict=True)) if demands else (0, 0)
    queued = 0.0
    for count in range(1, len(factors)):
        queued = count * gpu * (1 + queued) / (other + gpu * (1 + queued))
    return [own_other + own_gpu * (1 + queued) for own_gpu, own_other in demands]


def ticks_per_second(servers):
    """What the model gives for the published experiment."""
    return sum(1 / each for each in tick_seconds([1.0] * servers, NO_AGENT))


class Host:
    """One GPU and some cores, on which the routes are driven once. `ticks` has each route's length, by its id."""

    def __init__(self, gpu_gb, cores, agent, routes, ticks, seed=0):
        self.gpu_gb, self.cores, self.agent, self.routes, self.ticks = gpu_gb, cores, agent, routes, ticks
        self.seed, self.rng = seed, random.Random(seed)
        self.factors = {
            route.id: TICK_FACTORS.get(route.town, OTHER_TOWNS_FACTOR) * self.rng.lognormvariate(0, ROUTE_NOISE)
            for route in routes
        }
        self.now, self.core_seconds, self.scripts = 0.0, 0.0, {}
        self.done, self.failures = 0, Counter()

    @property
    def routes_per_hour(self):
        return self.done / self.now * 3600

    @property
    def lost(self):
        return len(self.routes) - self.done

    def hold(self, process, gpu_gb, ram_gb):
        process.gpu_gb, process.ram_gb = gpu_gb, ram_gb
        if any(use.taken > use.capacity for use in self.held().values()):
            raise OutOfMemory

    def held(self):
        return {
            Limit.GPU_MEMORY: Use(sum(each.gpu_gb for each in self.scripts), self.gpu_gb),
            Limit.RAM: Use(sum(each.ram_gb for each in self.scripts), RAM_GB_PER_CORE * self.cores),
        }

    def load(self, process, town):
        self.hold(process, LARGE_SERVER_GB if is_large(town) else SERVER_GB, SERVER_RAM_GB)
        yield Phase(LARGE_LOAD_S if is_large(town) else LOAD_S)

    def drive(self, process, route):
        yield from self.load(process, route.town)
        self.hold(process, process.gpu_gb + self.agent.gpu_gb, process.ram_gb + self.agent.ram_gb)
        yield Phase(SET_UP_S)
        process.ticks = self.ticks[route.id]
        yield Phase(process.ticks, self.factors[route.id])
        self.done += 1

    def start(self, process, script):
        self.scripts[process] = script
        self.resume(process)

    def resume(self, process):
        process.phase = next(self.scripts[process], None)
        if process.phase is None:
            del self.scripts[process]

    def advance(self, until=math.inf):
        """Moves the clock to the end of the next phase, or to that time."""
        working = [each.phase for each in self.scripts if not each.phase.is_waiting]
        driving = [phase for phase in working if phase.factor]
        loading = [phase for phase in working if not phase.factor]
        seconds = tick_seconds([phase.factor for phase in driving], self.agent)
        rates = [1 / (each * phase.noise) for each, phase in zip(seconds, driving, strict=True)]
        pairs = zip(rates, driving, strict=True)
        cores = sum(rate * (TICK_CORE_S * phase.factor + self.agent.other_s) for rate, phase in pairs)
        load_rate = 1 / (1 + SLOWER_LOAD_PER_OTHER * max(len(working) - 1, 0))
        cores += LOADING_CORES * load_rate * len(loading)
        share = min(1.0, self.cores / cores) if cores else 1.0
        rates = [share * rate for rate in [*rates, *[load_rate] * len(loading)]]
        waiting = [each.phase for each in self.scripts if each.phase.is_waiting]
        progress = list(zip([*driving, *loading, *waiting], [*rates, *[1.0] * len(waiting)], strict=True))
        step = min([until - self.now, *(phase.left / rate for phase, rate in progress)])
        self.now += step
        self.core_seconds += step * share * cores
        for phase, rate in progress:
            phase.left -= step * rate
        for process in [each for each in self.scripts if each.phase.left < 1e-6]:
            self.resume(process)


class OfficialRun(Host):
    """Fixed shards of the route file. Each boots one server and imports once, and its tick is taken to be as ours."""

    def run(self, shards):
        for part in np.array_split(np.arange(len(self.routes)), shards):
            self.start(process := Process(), self.shard(process, [self.routes[n] for n in part]))
        while self.scripts:
            self.advance()
        return self

    def shard(self, process, routes):
        yield Phase(BOOT_S + IMPORT_S)
        for route in routes:
            with contextlib.suppress(OutOfMemory):
                yield from self.drive(process, route)


class OurRun(Host):
    """Plans every town first, and then boots a new server for each attempt, while the agent is imported."""

    def run(self, workers=None):
        self.group = Group((workers, Limit.WORKERS_OPTION), is_exact=True) if workers else Group()
        self.controller, self.stagger = Controller([self.group]), Stagger()
        self.towns = list(reversed(dict.fromkeys(route.town for route in self.routes)))
        self.towns_left, self.is_server_up = len(self.towns), False
        by_id = {route.id: route for route in self.routes}
        with tempfile.TemporaryDirectory() as folder:
            order = driving_order([route.info() for route in self.routes], self.seed)
            self.queue = Queue([RouteJob(by_id[name], 0, Path(folder, name), RETRIES) for name, _ in order])
            read_at = 0.0
            while self.hire():
                self.advance(math.inf if workers else read_at + READING_S)
                if not workers and self.now >= read_at + READING_S - 1e-6:
                    read_at = self.now
                    self.read()
        return self

    def hire(self):
        """Starts the workers that the controller asks for, and returns whether any is at work."""
        if self.towns_left:
            hired = self.controller.hire(len(self.routes))
            if self.is_server_up:
                hired += self.controller.hire(len(self.towns), self.cores)
        else:
            hired = self.controller.hire(len(self.queue))
        for worker in hired:
            self.start(process := Process(worker), self.work(process))
        return bool(self.scripts)

    def read(self):
        for process in self.scripts:
            if process.phase.factor:
                process.phase.noise = self.rng.lognormvariate(0, MOMENT_NOISE)
                self.controller.advance(process.worker, int(process.ticks - process.phase.left), self.now)
        cores = Use(self.core_seconds / READING_S, self.cores)
        self.core_seconds = 0.0
        self.controller.update(self.now, [Reading(len(self.scripts), cores, self.held())])

    def boot(self, process):
        while not self.stagger.admits(process, self.now):
            yield Phase(1.0, is_waiting=True)
        try:
            self.hold(process, SERVER_GB, SERVER_RAM_GB)
            yield Phase(max(BOOT_S, IMPORT_S))
        finally:
            self.stagger.booted(process)

    def work(self, process):
        if self.towns_left:
            yield from self.plan(process)
        while self.queue and not self.controller.dismisses(process.worker):
            with contextlib.suppress(OutOfMemory), self.queue.take(not self.group.is_measured) as job:
                began = self.now
                yield from self.settle(process, job)
                self.queue.note(job, self.now - began, len(self.scripts))
        self.controller.release(process.worker)

    def plan(self, process):
        town = None
        try:
            yield from self.boot(process)
            self.is_server_up = True
            while self.towns:
                town = self.towns.pop(0)
                yield from self.load(process, town)
                self.towns_left -= 1
        except OutOfMemory:
            self.towns += [town] if town else []
        self.hold(process, 0, 0)
        while self.towns_left:
            if self.towns and not any(each.gpu_gb for each in self.scripts):
                yield from self.plan(process)
            yield Phase(1.0, is_waiting=True)

    def settle(self, process, job):
        """Raises `OutOfMemory` if the job is to go back into the queue."""
        while self.failures[job.name] <= RETRIES:
            self.controller.begin(process.worker)
            try:
                yield from self.boot(process)
                yield from self.drive(process, job.route)
            except OutOfMemory:
                process.gpu_gb = process.ram_gb = 0
                self.controller.finish(process.worker, is_result=False)
                if self.controller.steps_back(process.worker, Shortage.MEMORY):
                    raise
                self.failures[job.name] += 1
                yield Phase(BOOT_S / 2)  # A failure shows only some way into the work.
            else:
                process.gpu_gb = process.ram_gb = 0
                self.controller.finish(process.worker, is_result=True)
                return
