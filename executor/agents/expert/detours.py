"""When and how the expert leaves its lane: round an obstacle, out of a parking bay, or for an emergency vehicle."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from executor.agents.expert.line import Detour
from executor.agents.expert.obstacles import Obstacles, Placed
from scenarios.stage.actor_manager import BEACONS
from scenarios.stage.actors import ActorState
from scenarios.stage.lanes import Side, Spot, is_drivable, lanes_beside, same_way
from scenarios.stage.stage import Stage

PULL_OUT_GAP_M = 8.5
"""It waits this far behind an obstacle, to have room to pull out."""

_RETURN_M = 11.0
_OVERTAKING_MPS2 = 2.8


class Manoeuvre(NamedTuple):
    """A detour that is under way, or is to begin as soon as it is safe."""

    detour: Detour
    wait_at: float = math.inf
    """Where on the route to wait until then."""
    must_reach: float = 0.0
    """How far the ego must be sure to get before it begins."""
    oncoming: bool = False
    urgent: bool = False
    ready: bool = True


class Detours:
    def __init__(self, stage: Stage, has_moved: Callable[[ActorState], bool]) -> None:
        self._stage = stage
        self._obstacles = Obstacles(stage, has_moved)
        self.current = Manoeuvre(Detour())
        self._room_to_retreat = 0.0
        self.nudge = 0.0
        """Metres to the right, within the lane."""
        self._parked: bool | None = None
        self._making_way_for: ActorState | None = None

    def commit(self, manoeuvre: Manoeuvre) -> None:
        self.current, self._parked = manoeuvre, False

    def retreat(self) -> bool:
        """Gives up an overtaking that has not yet drawn level with its obstacle. Returns whether it could."""
        progress = self._stage.progress
        if self._room_to_retreat < 6 + 0.5 * self._stage.ego.speed:
            return False
        (aside,) = self.current.detour.offsets(np.array([progress]))
        self.current = Manoeuvre(Detour(((progress, aside), (progress + min(self._room_to_retreat, 10.0), 0.0))))
        return True

    def step(self, actors: list[ActorState], seconds: float) -> Manoeuvre | None:
        stage = self._stage
        placed = self._obstacles.place(actors)
        if self._parked is None:
            _, aside = stage.route.locate(stage.ego.x, stage.ego.y, stage.progress)
            self._parked = abs(aside) > 1.5
            self.current = Manoeuvre(Detour(((stage.progress, aside),))) if self._parked else self.current
        if self._parked:
            aside = self.current.detour.knots[0][1]
            out = Detour(((stage.progress - 0.5, aside), (stage.progress + 6.0, 0.0)))
            return Manoeuvre(out, wait_at=stage.progress - 1, must_reach=stage.progress + 8)
        detouring = stage.progress < self.current.detour.end
        wanted = 0.0 if detouring else self._obstacles.nudge(placed)
        # It is slow to give room up again, since the next one is often not far behind.
        most = seconds * (0.1 if not detouring and abs(wanted) < abs(self.nudge) else 0.8)
        self.nudge += min(max(wanted - self.nudge, -most), most)
        group = self._obstacles.blocking(placed)
        self._room_to_retreat = (
            group[0].rear + 2 * group[0].speed - stage.progress - stage.ego.extent[0] if group else 0.0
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
        out, back = stage.progress + min(max(gap + 1.5 + group[0].speed, 6.0), 11 + 1.5 * speed), self._clear_of(group)
        detour = Detour(
            ((stage.progress, 0.0), (out, aside), (max(back, out), aside), (max(back, out) + _RETURN_M, 0.0))
        )
        wait_at = group[0].rear - stage.ego.extent[0] - PULL_OUT_GAP_M
        # It takes to the oncoming lane only from close behind, and after a good look.
        ready = (
            gap < PULL_OUT_GAP_M + 3 + 2 * group[0].speed and speed < group[0].speed + 1.5
            if oncoming
            else gap < 18 + 2 * speed
        )
        return Manoeuvre(detour, wait_at, detour.end - 7 if oncoming else out, oncoming, ready=ready)

    def _make_way(self, placed: list[Placed]) -> Manoeuvre | None:
        stage = self._stage
        for each in placed:
            behind = -60 < each.front - stage.progress < 0 and abs(each.left + each.right) < 3.5
            if behind and each.actor.lamps & BEACONS and each.speed > 0.5:
                lane = self._free_lane(stage.progress + 15, Side.RIGHT)
                if lane is None or lane[1]:
                    return None
                out = stage.progress + 10 + 1.2 * stage.ego.speed
                self._making_way_for = each.actor
                detour = Detour(((stage.progress, 0.0), (out, lane[0]), (out + 10, lane[0]), (out + 30, 0.0)))
                return Manoeuvre(detour, must_reach=out, urgent=True)
        return None

    def _prolong(self, placed: list[Placed], group: list[Placed]) -> None:
        """Stays out for as long as the reason lasts."""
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
                if abs(aside) < 6:
                    options.append((aside, not same_way(lane, own)))
                break
        return min(options, key=lambda option: option[1], default=None)
