"""Puts the expert's parts together, and turns their plan into a control."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

from executor.agents.expert.backing import Backing
from executor.agents.expert.detours import Detours, Manoeuvre
from executor.agents.expert.forecast import MOVING_MPS, TIMES, Forecaster
from executor.agents.expert.line import Line, Stretch
from executor.agents.expert.occupancy import StreamMemory, occupancy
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
from executor.agents.interface import Agent, AgentContext
from executor.episode.observer import Observation
from recorder import Control, LightState
from recorder.episode_spec import STEP_S
from scenarios.controllers import SpeedController, SteeringController, lookahead
from scenarios.stage.actors import ActorState
from scenarios.stage.driver import forward_speed
from scenarios.stage.lanes import turn_between

_REPLAN_EVERY_TICKS = 4
"""The expert plans once in this many ticks, and follows that plan in between."""
_SLOWEST_CRUISE_MPS = 30 / 3.6
"""The expert cruises at the speed limit, but no slower than this."""
_FASTEST_CRUISE_MPS = 50 / 3.6
"""The expert cruises at the speed limit, but no faster than this."""
_LINE_M = 150
"""A plan covers this much of the line ahead."""
_LOGGED_M = 45
"""The logged trajectory is at most this long."""
_LOGGED_EVERY_M = 3
"""The points of the logged trajectory are this far apart."""
_STANDSTILL_MPS = 0.05
"""Below this speed, the ego counts as standing."""

_LOOK_BEFORE_OVERTAKING_S = 3.0
"""The ego watches the oncoming lane for this long before it may pull out into it."""
_ACCEPT_TIGHT_GAP_AFTER_S = 12
"""After this long a wait, a gap in traffic need only be safe, and not comfortable."""
_OVERTAKING_EXTRA_MPS = 3
"""The ego drives this much faster than it cruises while it uses the oncoming lane."""
_WAIT_FORGOTTEN_S = 2.5
"""Once the ego has been under way for this long, its last wait no longer makes it impatient."""

_WATCH_M = 90
"""Actors within this distance are forecast, and fast ones from further away."""
_HEED_STANDING_CARS_M = 35.0
"""A standing car within this distance is planned for, however slow the ego is."""
_SAME_WAY_DEG = 50
"""An actor whose heading is within this angle of the ego's goes the same way."""
_FOLLOWER_BEHIND_M = 7
"""A vehicle must be this far behind the ego before it is trusted to brake for it."""
_OTHERS_REACTION_S = 0.4
"""Another driver is expected to brake this long after the ego has reached their lane."""
_PULLING_OUT_MPS2 = 3.0
"""This acceleration is assumed in working out when the ego reaches another's lane."""

_AT_SIGN_M = 2.2
"""A standstill with the ego's centre this close to the middle of a stop sign's box counts as its stop."""
_SHORT_OF_SIGN_M = 1.0
"""The ego aims to stop with its centre this far before the middle of a stop sign's box."""
_SHORT_OF_LIGHT_M = 0.7
"""The ego aims to stop with its nose this far before a light's stop line."""
_OVER_LINE_M = 1.9
"""The ego's centre may overshoot a light's stop line by this much, and its tail is still before it."""
_PAST_STOP_M = 5
"""A light or a sign no longer matters once the ego's centre is this far past it."""
_RED_BRAKING_MPS2 = 11.0
"""The ego stops for a red light unless that would take harder braking than this."""
_YELLOW_BRAKING_MPS2 = 4.0
"""The ego stops for a yellow light unless that would take harder braking than this."""
_FULL_BRAKE_FROM_MPS2 = 5.5
"""A red light that needs harder braking than this gets the full brake at once."""

_BACK_UP_AFTER_S = 4.0
"""After standing for this long, the ego looks whether reversing would help."""
_OUT_OF_STREAM_M = 2.0
"""The ego reverses this far when it is caught standing in the path of a stream."""
_SHORTEST_RUN_UP_M = 4.0
"""An ego that waits closer than this to a stream reverses, to get a longer run-up."""


class Expert(Agent):
    """Plans a line and a speed several times a second, and turns the latest plan into a control on each tick."""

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
        self._standing_s = 0.0
        """How long the ego has been waiting, including short moves in between."""
        self._under_way_s = 0.0
        """How long the ego has been faster than a crawl."""
        self._awaiting_gap_s = 0.0
        """How long a manoeuvre has been waiting for a gap in traffic."""
        self._halted_s = 0.0
        """How long the ego has been at a complete standstill."""
        self._backing: Backing | None = None
        self._stream_in_m = math.inf
        """The distance to the path of traffic that does not brake. It is infinite during a detour."""

    def step(self, observation: Observation) -> Control:
        self._logged: dict[str, Any] = {}
        control = self._back_up() or self._drive_on()
        self._ticks += 1
        return control

    def logged(self) -> Mapping[str, Any]:
        return self._logged

    def overruled(self, applied: Control) -> None:
        """Keeps the controllers and the manoeuvre true to what another driver does with the ego."""
        self._steering.overruled(applied.steer)
        self._speed_control.overruled(applied.throttle, applied.brake)
        if not applied.reverse:
            self._backing = None
        self._detours.follow_the_ego()

    def _describe_plan(self) -> dict[str, Any]:
        """Returns what is logged: the line ahead, as far as the plan takes the ego, and the next speed."""
        own = self._stage.ego.spot
        stretch = self._stretch
        metres = range(0, min(int(self._choice.covered_m), _LOGGED_M) + 1, _LOGGED_EVERY_M)
        offsets = (own.offset_of(stretch.x[metre], stretch.y[metre]) for metre in metres)
        trajectory = [(round(float(ahead), 2), round(float(right), 2), 0.0) for ahead, right in offsets]
        return {"trajectory": trajectory, "numbers": {"next speed": round(float(self._choice.next_speed_mps), 2)}}

    def _back_up(self) -> Control | None:
        """Returns the control while the ego reverses, and None when it is to drive forwards."""
        stage = self._stage
        self._halted_s = self._halted_s + STEP_S if stage.ego.speed < _STANDSTILL_MPS else 0.0
        if not self._backing:
            places = self._place_to_back_to()
            if places:
                self._backing = Backing(stage, self._line, self._steering, *places)
        if not self._backing:
            return None
        if self._ticks % _REPLAN_EVERY_TICKS == 0:
            self._watch()
        control = self._backing.step()
        if not control:
            self._backing = None
            self._halted_s = 0.0
            self._ticks = 0
            self._detours.abandon()
        return control

    def _place_to_back_to(self) -> tuple[float, float] | None:
        """Returns the `clear_at` and the `goal` of a `Backing`, or None if the ego need not reverse."""
        stage = self._stage
        progress = self._stage.progress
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
        """Returns the control that follows the plan, which is renewed first if that is due."""
        own = self._stage.ego
        if self._ticks % _REPLAN_EVERY_TICKS == 0:
            self._stretch, self._choice = self._replan(_REPLAN_EVERY_TICKS * STEP_S)
            self._plan = self._choice.plan
            self._logged = self._describe_plan()
        stretch = self._stretch
        choice = self._choice
        index, share = divmod(self._stage.progress - stretch.start + lookahead(own.speed), 1.0)
        index = max(int(index), 0)
        x, y = (part[index] + share * (part[index + 1] - part[index]) for part in (stretch.x, stretch.y))
        moves = choice.next_speed_mps > _STANDSTILL_MPS and not self._must_brake_fully()
        pedals = self._speed_control
        speed = forward_speed(own)
        throttle, brake = pedals.accelerate(speed, choice.acceleration_mps2) if moves else pedals.hold(speed)
        return Control(throttle=throttle, steer=self._steering.towards((x, y, 0.0), own.x, own.y, own.yaw), brake=brake)

    def _watch(self) -> list[ActorState]:
        """Shows the nearby solid actors to the forecaster, and returns them."""
        stage = self._stage
        solid = (t for t in stage.actor_cache.others() if t.is_solid)
        actors = [t for t in solid if t.distance(stage.ego) < _WATCH_M + t.speed * TIMES[-1] / 2]
        self._forecaster.watch(actors, stage.time)
        return actors

    def _replan(self, elapsed_s: float) -> tuple[Stretch, SpeedChoice]:
        """Plans the line and the speed anew, `elapsed_s` after the last plan. It may begin or give up a manoeuvre."""
        own = self._stage.ego
        detours = self._detours
        actors = self._watch()
        # Were the ego's patience renewed as it sets off, it would give up the gap that it has just accepted.
        self._under_way_s = 0.0 if own.speed < CRAWLING_MPS else self._under_way_s + elapsed_s
        self._standing_s = self._standing_s + elapsed_s if self._under_way_s < _WAIT_FORGOTTEN_S else 0.0
        manoeuvre = detours.step(actors, elapsed_s)
        self._awaiting_gap_s = self._awaiting_gap_s + elapsed_s if manoeuvre and manoeuvre.ready else 0.0
        if self._plan is not None:
            self._plan = self._plan.later(elapsed_s)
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
        """Returns whether the chosen speeds begin the manoeuvre now, in a gap that is good enough."""
        sets_off = choice.next_speed_mps > min(self._stage.ego.speed, FLOWING_MPS)
        gap_will_do = choice.is_roomy or self._awaiting_gap_s > _ACCEPT_TIGHT_GAP_AFTER_S or manoeuvre.urgent
        return sets_off and gap_will_do and self._gets_through(manoeuvre, choice)

    def _gets_through(self, manoeuvre: Manoeuvre, choice: SpeedChoice) -> bool:
        """Returns whether the chosen speeds take the ego as far as the manoeuvre needs, without a collision."""
        return choice.is_safe and self._stage.progress + choice.covered_m > manoeuvre.must_reach

    def _plan_speed(
        self, actors: list[ActorState], path: Manoeuvre, will_brake: Callable[[ActorState], bool]
    ) -> tuple[Stretch, SpeedChoice]:
        """Chooses the speeds along that path. The actors for which `will_brake` holds are expected to yield."""
        stage = self._stage
        own = self._stage.ego
        stretch = self._line.ahead(stage.progress, _LINE_M, path.detour, self._detours.nudge)
        expected = list(self._forecaster.expected(stage.time))
        futures = {actor: list(self._forecaster.futures(actor, None)) for actor in actors}
        others = occupancy(stretch, [*itertools.chain(*futures.values()), *expected], own)
        if others.swept.any() and (braking := list(filter(will_brake, actors))):
            # They notice the ego once it has reached their lane.
            metres = float(others.swept.argmax())
            entry_speed = math.sqrt(own.speed**2 + 2 * _PULLING_OUT_MPS2 * metres)
            noticed = _OTHERS_REACTION_S + (entry_speed - own.speed) / _PULLING_OUT_MPS2
            futures |= {actor: list(self._forecaster.futures(actor, noticed)) for actor in braking}
            yielding = occupancy(stretch, [*itertools.chain(*futures.values()), *expected], own)
            others = yielding._replace(swept=others.swept, stream=others.stream)
        self._stream_in_m = math.inf
        if stage.progress > path.detour.end and path.wait_at == math.inf:
            others = self._streams.recall(others, stage.progress, stage.time)
            self._stream_in_m = float(others.stream.argmax()) if others.stream.any() else math.inf
        # With its tail over a stop line, it would run the light merely by standing there when that turns red.
        keep_clear = [(s.distance - _OVER_LINE_M, s.distance + _PAST_STOP_M) for s in self._stops[:2] if s.light]
        if path.oncoming:
            keep_clear.append((path.detour.knots[0][0] + 2, path.must_reach))
        cruise = min(max(stage.speed_limit, _SLOWEST_CRUISE_MPS), _FASTEST_CRUISE_MPS)
        if path.oncoming:
            cruise += _OVERTAKING_EXTRA_MPS
        flowing = sorted((t for t in actors if t.speed > FLOWING_MPS), key=own.distance)
        goals = SpeedGoals(
            cruise_mps=cruise,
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
        """Returns whether the actor is behind the ego, goes the same way, and has been seen to react to traffic."""
        behind = self._stage.ego.spot.offset_of(actor.x, actor.y)[0] < -_FOLLOWER_BEHIND_M
        return behind and self._goes_our_way(actor) and self._forecaster.heeds_others(actor)

    def _must_brake_fully(self) -> bool:
        """Returns whether a light has turned red so late that there is no time to wait for the next plan."""
        stage = self._stage
        if not self._stops or (light := self._stops[0].light) is None:
            return False
        room = self._next_stop() + stage.ego.extent[0] - stage.progress
        return stage.signals.states[light] is LightState.RED and stage.ego.speed**2 > 2 * _FULL_BRAKE_FROM_MPS2 * room

    def _next_stop(self) -> float:
        """Returns where on the route a light or a sign wants the ego's centre to stop, or infinity if none does.

        It also forgets the lights and signs that the ego has passed, and a sign at which it has stopped.
        """
        stage = self._stage
        own = self._stage.ego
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
