"""The tick loop. It observes and records; its only verdict is when to stop."""

import itertools
import time
from typing import Protocol

from executor.agents.interface import Agent
from executor.drive.meddling import find_meddling
from executor.drive.observer import Observer
from executor.drive.pending_ticks import PendingTicks
from executor.drive.watch import Watch
from executor.errors import AgentError, ScenarioError, ServerError, blaming
from recorder import AttemptWriter, Control, EndReason, Meta, TickDetail, TickRecord
from recorder.ticks import ActorsRecord, Timings
from scenarios.script.play import Cues
from scenarios.stage.stage import Stage
from scoring.bench2drive.endings import RouteEndings
from scoring.bench2drive.route import RouteLine
from scoring.bench2drive.thresholds import Bench2DriveThresholds
from scoring.core import LiveEndings


class Scenarios(Protocol):
    """Ours, or the official ones."""

    def set_up(self) -> None: ...
    def step(self, control: Control) -> Cues: ...
    def close(self) -> None: ...


class TickLoop:
    def __init__(self, stage: Stage, director: Scenarios, meta: Meta, writer: AttemptWriter, sensor: int) -> None:
        self._sensor = sensor
        self.ticks = 0
        self._stage = stage
        self._director = director
        self._observer = Observer(stage)
        self._writer = writer
        self._tick_cap = meta.setup.tick_cap
        self._referee = RouteEndings(RouteLine(meta.plan), Bench2DriveThresholds())
        self._core = LiveEndings(meta.plan.road_ids) if meta.setup.stop_on else None
        self.lines = PendingTicks(writer.write_tick)
        self.sim_time = 0.0

    def run(self, agent: Agent, watch: Watch) -> EndReason:
        """Drives to the route's end."""
        for number in itertools.count(1):
            clock = _Stopwatch()
            self._stage.tick()
            snapshot = self._stage.world.get_snapshot()
            if deed := find_meddling(self._stage, snapshot, self._sensor):
                raise AgentError(f"the agent {deed}") if agent.is_a_client else ServerError(f"another client {deed}")
            self.sim_time += snapshot.timestamp.delta_seconds
            if self._tick_cap is not None and number > self._tick_cap:
                return EndReason.TICK_CAP
            clock.lap("server")

            # Before the agent runs, so that a kill loses no more than this tick and the one before.
            self.lines.write_all_but(1)
            clock.lap("record")

            agent.prompt(snapshot.frame)
            seen = self._observer.observe(snapshot, self.sim_time)
            clock.lap("observe")

            agent.sense()
            clock.lap("sensors")

            with blaming(AgentError):
                requested = agent.step(seen.ego, self.sim_time)
            clock.lap("agent")

            with blaming(ScenarioError):
                cues = self._director.step(requested)
            clock.lap("scenarios")

            for switch in cues.switches:
                if switch.check == "blocked":
                    self._referee.blocked.switch(switch.on, self.sim_time)
            reasons = self._referee.step(self.sim_time, *seen.ego.location, seen.speed, seen.ego.speed_limit)
            self._writer.write_actors(ActorsRecord(tick=number, actors=tuple(seen.actors)))
            clock.lap("record")
            tick = TickRecord(
                tick=number,
                sim_time=self.sim_time,
                timestamp=time.time(),
                ego_speed=seen.speed,
                route_completion=100.0 if self._referee.completion.at_goal else seen.completion,
                **seen.core,
                detail=TickDetail(
                    ego=seen.ego,
                    **seen.detail,
                    switches=tuple(cues.switches),
                    scenario_events=tuple(cues.scenario_events),
                    emergency_vehicles=tuple(cues.emergency_vehicles),
                    requested_control=requested,
                    applied_control=cues.control,
                    woken=cues.woken,
                    timings_us=Timings(**clock.laps),
                ),
            )
            self.lines.add(snapshot.frame, tick)
            self.ticks = number
            if reasons:
                return reasons[0]
            if self._core and self._core.step(tick):
                break
            watch.heartbeat("tick", tick.route_completion)
        return EndReason.CUT_SHORT


class _Stopwatch:
    def __init__(self) -> None:
        self.laps = dict.fromkeys(Timings.model_fields, 0)
        self._last = time.perf_counter_ns()

    def lap(self, phase: str) -> None:
        now = time.perf_counter_ns()
        self.laps[phase] += (now - self._last) // 1000
        self._last = now
