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
_RETURN_M, _OUT_OF_ONCOMING_M, _OVERTAKING_MPS2, _ADJACENT_LANE_M = 11.0, 7, 2.8, 6
_SHORTEST_SWERVE_M, _LONGEST_SWERVE_M, _SWERVE_S = 6.0, 11, 1.5
_PARKED_ASIDE_M, _OUT_OF_BAY_M = 1.5, 8
_RETREAT_S, _LONGEST_RETREAT_M, _LOOK_AHEAD_S, _CHANGE_LANE_WITHIN_M = 0.5, 10.0, 2, 18
_NUDGE_OUT_MPS, _NUDGE_BACK_MPS = 0.8, 0.1
_SIREN_BEHIND_M, _MAKE_WAY_M, _MAKE_WAY_S = 150, 10, 1.2


class Manoeuvre(NamedTuple):
    """A detour that is under way, or is to begin as soon as it is safe."""

    detour: Detour
    wait_at: float = math.inf
    """Where on the route the ego waits until the detour is safe."""
    must_reach: float = 0.0
    """How far the ego must be sure to get before it begins."""
    oncoming: bool = False
    urgent: bool = False
    ready: bool = True


class Detours:
    def __init__(self, stage: Stage, forecaster: Forecaster) -> None:
        self._stage, self._forecaster = stage, forecaster
        self._obstacles = Obstacles(stage, forecaster.has_moved)
        self._group: list[Placed] = []
        self.current = Manoeuvre(Detour())
        self._room_to_retreat = 0.0
        self.nudge = 0.0
        """How many metres to the right of the centre the ego keeps, within its lane."""
        self._parked: bool | None = None
        self._making_way_for: ActorState | None = None

    def commit(self, manoeuvre: Manoeuvre) -> None:
        self.current, self._parked = manoeuvre, False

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
        """If the ego is too far on to pull out round an obstacle: where it is wholly behind it, and where to wait."""
        if self._parked or not self._group or self._group[0].actor.speed > MOVING_MPS:
            return None
        clear_at = self._group[0].rear - self._stage.ego.extent[0]
        return (clear_at, clear_at - _PULL_OUT_GAP_M) if clear_at - self._stage.progress < _SHORTEST_SWERVE_M else None

    def abandon(self) -> None:
        self.current = Manoeuvre(Detour())

    def step(self, actors: list[ActorState], seconds: float) -> Manoeuvre | None:
        stage = self._stage
        placed = self._obstacles.place(actors)
        if self._parked is None:
            _, aside = stage.route.locate(stage.ego.x, stage.ego.y, stage.progress)
            self._parked = abs(aside) > _PARKED_ASIDE_M
            self.current = Manoeuvre(Detour(((stage.progress, aside),))) if self._parked else self.current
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
        self.current, self._making_way_for = Manoeuvre(Detour()), None
        return self._make_way(placed) or self._pass(group)

    def _clear_of(self, group: list[Placed]) -> float:
        """Where the ego may begin to return, allowing for how far a cyclist gets meanwhile."""
        stage, front = self._stage, max(group, key=lambda p: p.front)
        gain = max(front.front + 3 - stage.progress, 0.0)
        ahead_by = max(stage.ego.speed - front.speed, 0.0)
        seconds = (math.sqrt(ahead_by**2 + 2 * _OVERTAKING_MPS2 * gain) - ahead_by) / _OVERTAKING_MPS2
        return front.front + 1.5 + max(front.speed, 0.0) * seconds

    def _pass(self, group: list[Placed]) -> Manoeuvre | None:
        stage = self._stage
        if not group or group[0].rear < stage.progress:
            return None
        leaning = sum(p.left + p.right for p in group)
        lane = self._free_lane(group[0].rear, Side.RIGHT if leaning < -0.5 else Side.LEFT)
        if lane is None:
            return None
        aside, oncoming = lane
        speed, gap = stage.ego.speed, group[0].rear - stage.progress - stage.ego.extent[0]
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
        progress, knots = self._stage.progress, self.current.detour.knots
        if len(knots) < 4 or progress > knots[2][0]:
            return
        back = knots[2][0]
        if any(p.actor is self._making_way_for and p.rear < progress + 5 for p in placed):
            back = max(back, progress + 10)
        elif group and group[0].rear < back + _RETURN_M:
            back = max(back, self._clear_of(group))
        later = back - knots[2][0]
        detour = Detour((*knots[:2], (back, knots[2][1]), (knots[3][0] + later, 0.0)))
        self.current = self.current._replace(
            detour=detour, must_reach=self.current.must_reach + later * self.current.oncoming
        )

    def _free_lane(self, along: float, preferred: Side) -> tuple[float, bool] | None:
        """The offset of the best adjacent lane, and whether its traffic is oncoming."""
        route, options = self._stage.route, []
        own = route.lane(along)
        for side in preferred, Side(-preferred):
            for lane in filter(is_drivable, lanes_beside(self._stage.road_map, own, side)):
                _, aside = route.spot(along).offset_of(*Spot.of(lane)[:2])
                if abs(aside) < _ADJACENT_LANE_M:
                    options.append((aside, not same_way(lane, own)))
                break
        return min(options, key=lambda option: option[1], default=None)
