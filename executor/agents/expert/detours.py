"""When and how the expert leaves its lane: round an obstacle, out of a parking bay, or for an emergency vehicle."""

import math
from typing import NamedTuple

import numpy as np

from executor.agents.expert.forecast import MOVING_MPS, Forecaster
from executor.agents.expert.line import Detour
from executor.agents.expert.obstacles import ROOM_TO_STEER_M, Obstacles, Placed
from scenarios.stage.actors import ActorState
from scenarios.stage.lanes import Side, Spot, is_drivable, lanes_beside, same_way
from scenarios.stage.stage import Stage

_PULL_OUT_GAP_M = 8.5
"""The ego waits this far behind an obstacle, to have room to pull out."""
_RETURN_M = 11.0
"""After an obstacle, the ego returns to its lane over this distance."""
_OUT_OF_ONCOMING_M = 7
"""This far before the end of a detour, the ego counts as out of the oncoming lane."""
_OVERTAKING_MPS2 = 2.8
"""This acceleration is assumed in working out how long an overtaking takes."""
_ADJACENT_LANE_M = 6
"""A lane whose centre is further to the side than this is not used for a detour."""
_SHORTEST_SWERVE_M = 6.0
"""The ego needs at least this distance to move over by one lane."""
_LONGEST_SWERVE_M = 11
"""An ego that starts from a standstill moves over within this distance."""
_SWERVE_S = 1.5
"""At speed, a swerve may be longer by the distance covered in this time."""
_PARKED_ASIDE_M = 1.5
"""An ego that starts further than this beside the route is in a parking bay."""
_OUT_OF_BAY_M = 8
"""The ego leaves a parking bay only if it is sure to get this far."""
_RETREAT_S = 0.5
"""To give up an overtaking, the ego needs room for a swerve and for this much travel."""
_LONGEST_RETREAT_M = 10.0
"""An ego that gives up an overtaking is back in its lane within this distance."""
_LOOK_AHEAD_S = 2
"""The distances to an obstacle allow for this much travel, of the obstacle or of the ego."""
_CHANGE_LANE_WITHIN_M = 18
"""A slow ego changes to a lane of its own direction once the obstacle is this close."""
_NUDGE_OUT_MPS = 0.8
"""The ego moves aside within its lane at this speed."""
_NUDGE_BACK_MPS = 0.1
"""The ego drifts back to the centre of its lane at this speed."""
_OFF_LINE_M = 1.0
"""Another driver has left the expert's line once the ego is this far beside it."""
_SIREN_BEHIND_M = 150
"""The ego makes way for an emergency vehicle that is within this distance behind it."""
_MAKE_WAY_M = 10
"""An ego that starts from a standstill leaves its lane to an emergency vehicle over this distance."""
_MAKE_WAY_S = 1.2
"""At speed, making way is longer by the distance covered in this time."""


class Manoeuvre(NamedTuple):
    """A detour that is under way, or is to begin as soon as it is safe."""

    detour: Detour
    wait_at: float = math.inf
    """Where on the route the ego waits until the detour is safe."""
    must_reach: float = 0.0
    """How far the ego must be sure to get before it begins."""
    oncoming: bool = False
    """Whether the detour uses a lane of oncoming traffic."""
    urgent: bool = False
    """Whether a tight gap in traffic will do."""
    ready: bool = True
    """Whether the ego is placed to begin, so that only a gap in traffic is missing."""


class Detours:
    """Proposes manoeuvres, and keeps the one that is under way."""

    def __init__(self, stage: Stage, forecaster: Forecaster) -> None:
        self._stage = stage
        self._forecaster = forecaster
        self._obstacles = Obstacles(stage, forecaster.has_moved)
        self._group: list[Placed] = []
        """The obstacles that block the lane next, nearest first."""
        self.current = Manoeuvre(Detour())
        self._room_to_retreat = 0.0
        self.nudge = 0.0
        """How many metres to the right of the centre the ego keeps, within its lane."""
        self._parked: bool | None = None
        """Whether the ego is still in a parking bay. It is None before the first step."""
        self._making_way_for: ActorState | None = None

    def commit(self, manoeuvre: Manoeuvre) -> None:
        """Begins a manoeuvre that `step` has proposed."""
        self.current = manoeuvre
        self._parked = False

    def retreat(self) -> bool:
        """Gives up an overtaking that has not yet drawn level with its obstacle. Returns whether it could."""
        progress = self._stage.progress
        if self._room_to_retreat < _SHORTEST_SWERVE_M + _RETREAT_S * self._stage.ego.speed:
            return False
        (aside,) = self.current.detour.offsets(np.array([progress]))
        back = progress + min(self._room_to_retreat, _LONGEST_RETREAT_M)
        self.current = Manoeuvre(Detour(((progress, aside), (back, 0.0))))
        return True

    def place_to_back_to(self) -> tuple[float, float] | None:
        """Returns where the ego would be wholly behind the next obstacle, and where it should wait.

        The answer is None unless the ego is too far on to pull out round a standing obstacle.
        """
        if self._parked or not self._group or self._group[0].actor.speed > MOVING_MPS:
            return None
        clear_at = self._group[0].rear - self._stage.ego.extent[0]
        return (clear_at, clear_at - _PULL_OUT_GAP_M) if clear_at - self._stage.progress < _SHORTEST_SWERVE_M else None

    def abandon(self) -> None:
        """Drops the current detour, so that the ego follows the route."""
        self.current = Manoeuvre(Detour())

    def follow_the_ego(self) -> None:
        """Fits the detour to where another driver has taken the ego, since plans assume that it is on their line."""
        stage = self._stage
        progress = stage.progress
        _, aside = stage.route.locate(stage.ego.x, stage.ego.y, progress)
        if abs(aside - self.nudge) < _OFF_LINE_M and not self._parked:
            # A gap in traffic was accepted for the expert's own speeds, so it has to be judged again.
            self.abandon()
            return
        (planned,) = self.current.detour.offsets(np.array([progress]))
        if abs(aside - planned - self.nudge) < _OFF_LINE_M:
            return
        if self._parked:
            self._parked = None
        swerve = _SHORTEST_SWERVE_M + _SWERVE_S * stage.ego.speed
        is_at_obstacle = self._group and self._group[0].rear < progress + swerve + _PULL_OUT_GAP_M
        lane = self._free_lane(progress, Side.RIGHT if aside > 0 else Side.LEFT) if is_at_obstacle else None
        if lane and lane[0] * aside > 0:
            # The other driver has begun to pass the obstacle, and turning back would lead into it.
            out = progress + _SHORTEST_SWERVE_M
            back = max(self._clear_of(self._group), out)
            detour = Detour(((progress, aside), (out, lane[0]), (back, lane[0]), (back + _RETURN_M, 0.0)))
            self.current = Manoeuvre(detour, must_reach=detour.end - _OUT_OF_ONCOMING_M, oncoming=lane[1])
        else:
            self.current = Manoeuvre(Detour(((progress, aside), (progress + swerve, 0.0))))

    def step(self, actors: list[ActorState], seconds: float) -> Manoeuvre | None:
        """Updates the nudge and the current detour, and returns a manoeuvre that the ego should begin, if any."""
        stage = self._stage
        placed = self._obstacles.place(actors)
        if self._parked is None:
            _, aside = stage.route.locate(stage.ego.x, stage.ego.y, stage.progress)
            self._parked = abs(aside) > _PARKED_ASIDE_M
            if self._parked:
                self.current = Manoeuvre(Detour(((stage.progress, aside),)))
        if self._parked:
            aside = self.current.detour.knots[0][1]
            out = Detour(((stage.progress - 0.5, aside), (stage.progress + _SHORTEST_SWERVE_M, 0.0)))
            return Manoeuvre(out, wait_at=stage.progress - 1, must_reach=stage.progress + _OUT_OF_BAY_M)
        detouring = stage.progress < self.current.detour.end
        wanted = 0.0 if detouring else self._obstacles.nudge(placed)
        # The ego is slow to return to the centre, since the next obstacle is often not far behind.
        most = seconds * (_NUDGE_BACK_MPS if not detouring and abs(wanted) < abs(self.nudge) else _NUDGE_OUT_MPS)
        self.nudge += min(max(wanted - self.nudge, -most), most)
        self._group = group = self._obstacles.blocking(placed)
        self._room_to_retreat = (
            group[0].rear + _LOOK_AHEAD_S * group[0].speed - stage.progress - stage.ego.extent[0] if group else 0.0
        )
        if detouring:
            self._prolong(placed, group)
            return None
        self.current = Manoeuvre(Detour())
        self._making_way_for = None
        return self._make_way(placed) or self._pass(group)

    def _clear_of(self, group: list[Placed]) -> float:
        """Returns where the ego may begin to return to its lane, allowing for how far a cyclist gets meanwhile."""
        stage = self._stage
        front = max(group, key=lambda p: p.front)
        gain = max(front.front + 3 - stage.progress, 0.0)
        ahead_by = max(stage.ego.speed - front.speed, 0.0)
        seconds = (math.sqrt(ahead_by**2 + 2 * _OVERTAKING_MPS2 * gain) - ahead_by) / _OVERTAKING_MPS2
        return front.front + 1.5 + max(front.speed, 0.0) * seconds

    def _pass(self, group: list[Placed]) -> Manoeuvre | None:
        """Returns the manoeuvre round those obstacles, or None if there is none ahead or no lane to use."""
        stage = self._stage
        if not group or group[0].rear < stage.progress:
            return None
        leaning = sum(p.left + p.right for p in group)
        lane = self._free_lane(group[0].rear, Side.RIGHT if leaning < -0.5 else Side.LEFT)
        if lane is None:
            return None
        aside, oncoming = lane
        speed = stage.ego.speed
        gap = group[0].rear - stage.progress - stage.ego.extent[0]
        swerve = min(max(gap + 1.5 + group[0].speed, _SHORTEST_SWERVE_M), _LONGEST_SWERVE_M + _SWERVE_S * speed)
        out = stage.progress + swerve
        back = max(self._clear_of(group), out)
        detour = Detour(((stage.progress, 0.0), (out, aside), (back, aside), (back + _RETURN_M, 0.0)))
        wait_at = group[0].rear - stage.ego.extent[0] - _PULL_OUT_GAP_M
        if gap + _LOOK_AHEAD_S * group[0].speed < ROOM_TO_STEER_M:
            return Manoeuvre(detour, wait_at, ready=False)
        if not oncoming:
            return Manoeuvre(detour, wait_at, out, ready=gap < _CHANGE_LANE_WITHIN_M + _LOOK_AHEAD_S * speed)
        # The ego takes to the oncoming lane only from close behind the obstacle, and at about its speed.
        ready = gap < _PULL_OUT_GAP_M + 3 + _LOOK_AHEAD_S * group[0].speed and speed < group[0].speed + 1.5
        return Manoeuvre(detour, wait_at, detour.end - _OUT_OF_ONCOMING_M, oncoming=True, ready=ready)

    def _make_way(self, placed: list[Placed]) -> Manoeuvre | None:
        """Returns a change of lane for an emergency vehicle behind the ego, or None. It never uses an oncoming lane."""
        stage = self._stage
        for each in placed:
            behind = -_SIREN_BEHIND_M < each.front - stage.progress < 0 and abs(each.left + each.right) < 3.5
            if behind and self._forecaster.shows_beacons(each.actor):
                lane = self._free_lane(stage.progress + 15, Side.RIGHT)
                if lane is None or lane[1]:
                    return None
                out = stage.progress + _MAKE_WAY_M + _MAKE_WAY_S * stage.ego.speed
                self._making_way_for = each.actor
                detour = Detour(((stage.progress, 0.0), (out, lane[0]), (out + 10, lane[0]), (out + 30, 0.0)))
                return Manoeuvre(detour, must_reach=out, urgent=True)
        return None

    def _prolong(self, placed: list[Placed], group: list[Placed]) -> None:
        """Keeps the ego in the other lane until the obstacles or the emergency vehicle are past."""
        progress = self._stage.progress
        knots = self.current.detour.knots
        if len(knots) < 4 or progress > knots[2][0]:
            return
        back = knots[2][0]
        if any(p.actor is self._making_way_for and p.rear < progress + 5 for p in placed):
            back = max(back, progress + 10)
        elif group and group[0].rear < back + _RETURN_M:
            back = max(back, self._clear_of(group))
        later = back - knots[2][0]
        detour = Detour((*knots[:2], (back, knots[2][1]), (knots[3][0] + later, 0.0)))
        must_reach = self.current.must_reach
        if self.current.oncoming:
            must_reach += later
        self.current = self.current._replace(detour=detour, must_reach=must_reach)

    def _free_lane(self, along: float, preferred: Side) -> tuple[float, bool] | None:
        """Returns the offset of the best adjacent lane and whether its traffic is oncoming, or None without one."""
        route = self._stage.route
        options = []
        own = route.lane(along)
        for side in preferred, Side(-preferred):
            for lane in filter(is_drivable, lanes_beside(self._stage.road_map, own, side)):
                _, aside = route.spot(along).offset_of(*Spot.of(lane)[:2])
                if abs(aside) < _ADJACENT_LANE_M:
                    options.append((aside, not same_way(lane, own)))
                break
        return min(options, key=lambda option: option[1], default=None)
