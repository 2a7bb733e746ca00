"""Puts the expert's parts together, and turns their plan into a control."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from executor.agents.expert.backing import Backing
from executor.agents.expert.detours import Detours, Manoeuvre
from executor.agents.expert.forecast import MOVING_MPS, TIMES, Forecaster
from executor.agents.expert.line import Line, Stretch
from executor.agents.expert.occupancy import occupancy
from executor.agents.expert.speed_planner import (
    CRAWLING_MPS,
    FLOWING_MPS,
    RUN_UP_M,
    Motion,
    SpeedChoice,
    SpeedGoals,
    SpeedPlan,
    choose_speed,
)
from executor.agents.expert.streams import StreamMemory
from executor.agents.interface import Agent, AgentContext
from executor.episode.observer import Observation
from recorder import Control, LightState
from recorder.episode_spec import STEP_S
from scenarios.controllers import SpeedController, SteeringController, lookahead
from scenarios.stage.actors import ActorState
from scenarios.stage.driver import forward_speed
from scenarios.stage.lanes import turn_between

_REPLAN_EVERY_TICKS = 4
_SLOWEST_CRUISE_MPS, _FASTEST_CRUISE_MPS = 30 / 3.6, 50 / 3.6
_LINE_M, _LOGGED_M, _LOGGED_EVERY_M = 150, 45, 3
_LOOK_BEFORE_OVERTAKING_S, _ACCEPT_TIGHT_GAP_AFTER_S, _OVERTAKING_EXTRA_MPS = 3.0, 12, 3
_WATCH_M, _HEED_STANDING_CARS_M, _SAME_WAY_DEG, _FOLLOWER_BEHIND_M = 90, 35.0, 50, 7
_OTHERS_REACTION_S, _PULLING_OUT_MPS2 = 0.4, 3.0
_STANDSTILL_MPS, _AT_SIGN_M, _SHORT_OF_SIGN_M, _SHORT_OF_LIGHT_M = 0.05, 2.2, 1.0, 0.7
_OVER_LINE_M, _PAST_STOP_M, _RED_BRAKING_MPS2, _YELLOW_BRAKING_MPS2, _FULL_BRAKE_FROM_MPS2 = 1.9, 5, 11.0, 4.0, 5.5
_WAIT_FORGOTTEN_S, _BACK_UP_AFTER_S, _OUT_OF_STREAM_M, _SHORTEST_RUN_UP_M = 2.5, 4.0, 2.0, 4.0


class Expert(Agent):
    def __init__(self, context: AgentContext) -> None:
        self._stage = stage = context.stage
        self._line = Line(stage.route)
        self._forecaster = Forecaster(stage.road_map)
        self._detours = Detours(stage, self._forecaster)
        self._stops = [stop for stop in stage.signals.stops_on(stage.route) if stop.distance > stage.progress - 3]
        self._lights = [(stop.distance, stop.light) for stop in self._stops if stop.light]
        self._streams = StreamMemory(int(stage.route.length) + _LINE_M)
        self._speed_control = SpeedController()
        self._steering = SteeringController(stage.ego.extent[0])
        self._ticks = 0
        self._plan: SpeedPlan | None = None
        self._standing_s = self._under_way_s = self._awaiting_gap_s = self._halted_s = 0.0
        self._backing: Backing | None = None
        self._stream_in_m = math.inf
        """Outside any detour, the distance to the path of traffic that does not brake."""

    def step(self, observation: Observation) -> Control:
        self._logged: dict[str, Any] = {}
        control = self._back_up() or self._drive_on()
        self._ticks += 1
        return control

    def logged(self) -> Mapping[str, Any]:
        return self._logged

    def _describe_plan(self) -> dict[str, Any]:
        """The line ahead, as far as the chosen speeds will take the ego within the forecast."""
        own, stretch = self._stage.ego.spot, self._stretch
        metres = range(0, min(int(self._choice.covered_m), _LOGGED_M) + 1, _LOGGED_EVERY_M)
        offsets = (own.offset_of(stretch.x[metre], stretch.y[metre]) for metre in metres)
        trajectory = [(round(float(ahead), 2), round(float(right), 2), 0.0) for ahead, right in offsets]
        return {"trajectory": trajectory, "numbers": {"next speed": round(float(self._choice.next_speed_mps), 2)}}

    def _back_up(self) -> Control | None:
        stage = self._stage
        self._halted_s = self._halted_s + STEP_S if stage.ego.speed < _STANDSTILL_MPS else 0.0
        if not self._backing and (places := self._place_to_back_to()):
            self._backing = Backing(stage, self._line, self._steering, *places)
        if not self._backing:
            return None
        if self._ticks % _REPLAN_EVERY_TICKS == 0:
            self._watch()
        if not (control := self._backing.step()):
            self._backing, self._halted_s, self._ticks = None, 0.0, 0
            self._detours.abandon()
        return control

    def _place_to_back_to(self) -> tuple[float, float] | None:
        stage, progress = self._stage, self._stage.progress
        if self._halted_s and self._stream_in_m == 0 and not self._choice.is_safe:
            return progress, progress - _OUT_OF_STREAM_M
        if self._halted_s < _BACK_UP_AFTER_S:
            return None
        # Backing over a stop line would count as running its light.
        held = any(abs(at - progress) < 2 * _PAST_STOP_M and stage.signals.must_stop(id_) for at, id_ in self._lights)
        if 0 < self._stream_in_m < _SHORTEST_RUN_UP_M and not held:
            return progress, progress + self._stream_in_m - RUN_UP_M
        return self._detours.place_to_back_to()

    def _drive_on(self) -> Control:
        own = self._stage.ego
        if self._ticks % _REPLAN_EVERY_TICKS == 0:
            self._stretch, self._choice = self._replan(_REPLAN_EVERY_TICKS * STEP_S)
            self._plan, self._logged = self._choice.plan, self._describe_plan()
        stretch, choice = self._stretch, self._choice
        index, share = divmod(self._stage.progress - stretch.start + lookahead(own.speed), 1.0)
        index = max(int(index), 0)
        x, y = (part[index] + share * (part[index + 1] - part[index]) for part in (stretch.x, stretch.y))
        moves = choice.next_speed_mps > _STANDSTILL_MPS and not self._must_brake_fully()
        pedals, speed = self._speed_control, forward_speed(own)
        throttle, brake = pedals.accelerate(speed, choice.acceleration_mps2) if moves else pedals.hold(speed)
        return Control(throttle=throttle, steer=self._steering.towards((x, y, 0.0), own.x, own.y, own.yaw), brake=brake)

    def _watch(self) -> list[ActorState]:
        stage = self._stage
        solid = (t for t in stage.actor_cache.others() if t.is_solid)
        actors = [t for t in solid if t.distance(stage.ego) < _WATCH_M + t.speed * TIMES[-1] / 2]
        self._forecaster.watch(actors, stage.time)
        return actors

    def _replan(self, seconds: float) -> tuple[Stretch, SpeedChoice]:
        own, detours, actors = self._stage.ego, self._detours, self._watch()
        # Were the ego's patience renewed as it sets off, it would give up the gap that it has just accepted.
        self._under_way_s = 0.0 if own.speed < CRAWLING_MPS else self._under_way_s + seconds
        self._standing_s = self._standing_s + seconds if self._under_way_s < _WAIT_FORGOTTEN_S else 0.0
        manoeuvre = detours.step(actors, seconds)
        self._awaiting_gap_s = self._awaiting_gap_s + seconds if manoeuvre and manoeuvre.ready else 0.0
        self._plan = self._plan and self._plan.later(seconds)
        # A car that stands in traffic far ahead will probably have moved on. There is time to stop if it has not.
        far = max(_HEED_STANDING_CARS_M, 10 + own.speed + own.speed**2 / 7)
        actors = [t for t in actors if t.speed > MOVING_MPS or not t.is_vehicle or t.distance(own) < far]

        has_looked = self._awaiting_gap_s >= _LOOK_BEFORE_OVERTAKING_S
        if manoeuvre and manoeuvre.ready and (has_looked or not manoeuvre.oncoming):
            stretch, choice = self._plan_speed(actors, manoeuvre._replace(wait_at=math.inf), self._follows)
            if self._allows(manoeuvre, choice):
                detours.commit(manoeuvre)
                return stretch, choice
        path = detours.current._replace(wait_at=manoeuvre.wait_at if manoeuvre else math.inf)
        stretch, choice = self._plan_speed(actors, path, self._follows)
        if path.oncoming and not self._gets_through(path, choice):
            # Somebody has appeared. If it is too late to drop back, they have to slow down too.
            retreated = detours.retreat()
            stretch, choice = self._plan_speed(
                actors, detours.current, lambda t: self._follows(t) or not (retreated or self._goes_our_way(t))
            )
        return stretch, choice

    def _allows(self, manoeuvre: Manoeuvre, choice: SpeedChoice) -> bool:
        sets_off = choice.next_speed_mps > min(self._stage.ego.speed, FLOWING_MPS)
        gap_will_do = choice.is_roomy or self._awaiting_gap_s > _ACCEPT_TIGHT_GAP_AFTER_S or manoeuvre.urgent
        return sets_off and gap_will_do and self._gets_through(manoeuvre, choice)

    def _gets_through(self, manoeuvre: Manoeuvre, choice: SpeedChoice) -> bool:
        return choice.is_safe and self._stage.progress + choice.covered_m > manoeuvre.must_reach

    def _plan_speed(
        self, actors: list[ActorState], path: Manoeuvre, will_brake: Callable[[ActorState], bool]
    ) -> tuple[Stretch, SpeedChoice]:
        stage, own = self._stage, self._stage.ego
        stretch = self._line.ahead(stage.progress, _LINE_M, path.detour, self._detours.nudge)
        expected = list(self._forecaster.expected(stage.time))
        others = occupancy(stretch, [f for t in actors for f in self._forecaster.futures(t, None)] + expected, own)
        if others.swept.any() and any(map(will_brake, actors)):
            # They notice the ego once it has reached their lane.
            metres = float(others.swept.argmax())
            entry_speed = math.sqrt(own.speed**2 + 2 * _PULLING_OUT_MPS2 * metres)
            noticed = _OTHERS_REACTION_S + (entry_speed - own.speed) / _PULLING_OUT_MPS2
            futures = [f for t in actors for f in self._forecaster.futures(t, noticed if will_brake(t) else None)]
            others = occupancy(stretch, futures + expected, own)._replace(swept=others.swept, stream=others.stream)
        self._stream_in_m = math.inf
        if stage.progress > path.detour.end and path.wait_at == math.inf:
            others = self._streams.recall(others, stage.progress, stage.time)
            self._stream_in_m = float(others.stream.argmax()) if others.stream.any() else math.inf
        # With its tail over a stop line, it would run the light merely by standing there when that turns red.
        keep_clear = [(s.distance - _OVER_LINE_M, s.distance + _PAST_STOP_M) for s in self._stops[:2] if s.light]
        if path.oncoming:
            keep_clear.append((path.detour.knots[0][0] + 2, path.must_reach))
        cruise = min(max(stage.speed_limit, _SLOWEST_CRUISE_MPS), _FASTEST_CRUISE_MPS)
        flowing = sorted((t for t in actors if t.speed > FLOWING_MPS), key=own.distance)
        goals = SpeedGoals(
            cruise_mps=cruise + _OVERTAKING_EXTRA_MPS * path.oncoming,
            stop_within_m=min(self._next_stop(), path.wait_at) - stage.progress,
            keep_clear_m=tuple((start - stage.progress, end - stage.progress) for start, end in keep_clear),
            traffic_speeds_mps=[t.speed for t in flowing[:3]],
            waited_s=max(self._standing_s, self._awaiting_gap_s),
            must_cover_m=max(path.must_reach - stage.progress, 0.0),
        )
        now = Motion(own.speed, self._speed_control.acceleration)
        return stretch, choose_speed(now, stretch, others, goals, self._plan)

    def _goes_our_way(self, actor: ActorState) -> bool:
        return abs(turn_between(self._stage.ego.yaw, actor.yaw)) < _SAME_WAY_DEG

    def _follows(self, actor: ActorState) -> bool:
        """Whether the actor is behind the ego, goes the same way, and has been seen to react to traffic."""
        behind = self._stage.ego.spot.offset_of(actor.x, actor.y)[0] < -_FOLLOWER_BEHIND_M
        return behind and self._goes_our_way(actor) and self._forecaster.heeds_others(actor)

    def _must_brake_fully(self) -> bool:
        """Whether a light has turned red so late that there is no time to wait for the next plan."""
        stage = self._stage
        if not self._stops or (light := self._stops[0].light) is None:
            return False
        room = self._next_stop() + stage.ego.extent[0] - stage.progress
        return stage.signals.states[light] is LightState.RED and stage.ego.speed**2 > 2 * _FULL_BRAKE_FROM_MPS2 * room

    def _next_stop(self) -> float:
        """Where on the route a light or a sign wants the ego's centre to stop."""
        stage, own = self._stage, self._stage.ego
        for stop in list(self._stops):
            room = stop.distance - stage.progress
            if room < -_PAST_STOP_M or (stop.light is None and room < _AT_SIGN_M and own.speed < _STANDSTILL_MPS):
                self._stops.remove(stop)
            elif room > _LINE_M:
                break
            elif stop.light is None:
                return stop.distance - _SHORT_OF_SIGN_M
            # A light is run when the tail crosses on red, so even a stop with the nose over the line avoids that.
            elif stage.signals.must_stop(stop.light):
                red = stage.signals.states[stop.light] is LightState.RED
                if own.speed**2 < 2 * (_RED_BRAKING_MPS2 if red else _YELLOW_BRAKING_MPS2) * (room + _OVER_LINE_M):
                    return stop.distance - own.extent[0] - _SHORT_OF_LIGHT_M
        return math.inf
