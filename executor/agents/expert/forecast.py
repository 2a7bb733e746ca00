"""Where the other actors will be. A vehicle in a lane is expected on every way that the lane can take it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import carla
import numpy as np

from executor.agents.expert.line import Floats
from scenarios.stage.course import Course
from scenarios.stage.lanes import STEP_M, turn_between, yaw_of
from scenarios.stage.scene import DOOR_REACH_M, Thing

STEP_S = 0.2
TIMES = np.arange(41) * STEP_S
MOVING_MPS = 0.4

_TRACK_M = 170.0
_MOST_TRACKS = 6
_SAME_WAY_AFTER = 2
"""Once this many vehicles in a row have left a fork by one branch, the next is expected to as well."""
_TOWN_SPEED_MPS = 9.0
_YIELDING_MPS2 = 6.0


class Future(NamedTuple):
    """One way in which a thing may move: its box at each of `TIMES`."""

    thing: Thing
    x: Floats
    y: Floats
    yaw: Floats
    """Radians."""
    half_length: float
    half_width: float
    moving: bool
    heeds_others: bool = True


@dataclass
class _Track:
    course: Course
    forks: list[tuple[float, int, int]]
    """Where it leaves a road, that road and lane as one number, and the next."""
    distance: float = 0.0
    right: float = 0.0

    def __post_init__(self) -> None:
        self.along = STEP_M * np.arange(len(self.course.samples))
        self.x, self.y = self.course.samples[:, 0], self.course.samples[:, 1]
        self.yaw = np.unwrap(np.arctan2(np.gradient(self.y), np.gradient(self.x)))


@dataclass
class _Memory:
    speed: float
    time: float
    acceleration: float = 0.0
    has_moved: bool = False
    heeds_others: bool = False
    """It has been seen to change its speed. One that never has may not brake for anybody."""
    tracks: list[_Track] = field(default_factory=list)
    retry_at: float = 0.0


class Forecaster:
    def __init__(self, road_map: carla.Map) -> None:
        self._map = road_map
        self._memories: dict[int, _Memory] = {}
        self._taken: dict[int, list[int]] = {}

    def watch(self, things: list[Thing], time: float) -> None:
        self._memories = {t.id: self._memories.get(t.id) or _Memory(t.speed, time) for t in things}
        for thing in things:
            memory = self._memories[thing.id]
            if time > memory.time:
                change = (thing.speed - memory.speed) / (time - memory.time)
                memory.acceleration = change if abs(change) < 12 else 0.0
            memory.heeds_others |= abs(memory.acceleration) > 0.3
            memory.speed, memory.time = thing.speed, time
            memory.has_moved |= thing.speed > 1.0
            if thing.is_vehicle and thing.speed > MOVING_MPS:
                self._follow(thing, memory, time)

    def has_moved(self, thing: Thing) -> bool:
        return self._memories[thing.id].has_moved

    def heeds_others(self, thing: Thing) -> bool:
        return self._memories[thing.id].heeds_others

    def futures(self, thing: Thing, yields_after: float | None) -> Iterator[Future]:
        """`yields_after` is when it will find the ego in its way and begin to brake, if it is counted on to."""
        memory, (half_length, half_width, _) = self._memories[thing.id], thing.extent
        if thing.speed <= MOVING_MPS:
            spot = thing.spot.moved(right=(thing.open_door or 0) * DOOR_REACH_M / 2)
            half_width += DOOR_REACH_M / 2 if thing.open_door else 0.0
            still = np.zeros(len(TIMES))
            yield Future(
                thing, spot.x + still, spot.y + still, math.radians(spot.yaw) + still, half_length, half_width, False
            )
            return
        speeds = np.full(len(TIMES), thing.speed)
        if abs(memory.acceleration) > 0.7 and thing.is_vehicle:
            speeds += memory.acceleration * np.minimum(TIMES, 2.5 if memory.acceleration > 0 else 1.5)
            speeds = np.clip(speeds, 0.0, max(thing.speed + 2, _TOWN_SPEED_MPS))
        if yields_after is not None:
            speeds = np.maximum(speeds - _YIELDING_MPS2 * np.maximum(TIMES - yields_after, 0), 0.0)
        travel = np.concatenate([[0.0], np.cumsum(speeds[1:] + speeds[:-1]) * STEP_S / 2])
        tracks = [track for track in memory.tracks if self._is_likely(track)] or memory.tracks
        for track in tracks:
            x, y, yaw = (
                np.interp(track.distance + travel, track.along, part) for part in (track.x, track.y, track.yaw)
            )
            yield Future(
                thing,
                x - track.right * np.sin(yaw),
                y + track.right * np.cos(yaw),
                yaw,
                half_length,
                half_width,
                True,
                memory.heeds_others,
            )
        if not tracks:
            yaw = np.full(len(TIMES), math.atan2(thing.vy, thing.vx))
            x, y = thing.x + travel * np.cos(yaw), thing.y + travel * np.sin(yaw)
            yield Future(thing, x, y, yaw, half_length, half_width, True, memory.heeds_others)

    def _is_likely(self, track: _Track) -> bool:
        for _, fork, branch in track.forks:
            recent = self._taken.get(fork, [])[-_SAME_WAY_AFTER:]
            if len(recent) == _SAME_WAY_AFTER and len(set(recent)) == 1 and recent[0] != branch:
                return False
        return True

    def _follow(self, thing: Thing, memory: _Memory, time: float) -> None:
        memory.tracks = [track for track in memory.tracks if _still_on(track, thing)]
        forks = memory.tracks[0].forks if memory.tracks else []
        if (
            forks
            and forks[0][0] + 3 < memory.tracks[0].distance
            and all(t.forks[:1] == forks[:1] for t in memory.tracks)
        ):
            self._taken.setdefault(forks[0][1], []).append(forks[0][2])
            for track in memory.tracks:
                track.forks = track.forks[1:]
        running_out = any(_TRACK_M - track.distance < 6 * thing.speed + 10 for track in memory.tracks)
        if (running_out or not memory.tracks) and time >= memory.retry_at:
            memory.retry_at = time + 0.5
            kinds = carla.LaneType.Driving | carla.LaneType.Biking if thing.extent[1] < 0.5 else carla.LaneType.Driving
            lane = self._map.get_waypoint(carla.Location(thing.x, thing.y, thing.z), lane_type=carla.LaneType(kinds))
            if abs(turn_between(yaw_of(lane), thing.yaw)) < 12 and not (lane.is_junction and memory.tracks):
                memory.tracks = [track for track in _tracks_from(lane) if _still_on(track, thing)]


def _still_on(track: _Track, thing: Thing) -> bool:
    track.distance, track.right = track.course.locate(thing.x, thing.y, track.distance)
    off_heading = abs(turn_between(track.course.yaw(track.distance), thing.yaw))
    return abs(track.right) < 1.7 and off_heading < (25 if track.course.passages else 12)


def _tracks_from(start: carla.Waypoint) -> list[_Track]:
    done: list[_Track] = []
    unfinished: list[tuple[list[carla.Waypoint], list[tuple[float, int, int]]]] = [([start], [])]
    while unfinished:
        lane, forks = unfinished.pop()
        while len(lane) * STEP_M < _TRACK_M and (ahead := lane[-1].next(STEP_M)):
            room = _MOST_TRACKS - len(done) - len(unfinished) - 1
            if len(ahead) > 1:
                branches = [[*forks, (len(lane) * STEP_M, _number(lane[-1]), _number(way))] for way in ahead]
                unfinished += [([*lane, way], taken) for way, taken in zip(ahead[1:], branches[1:], strict=True)][:room]
                forks = branches[0]
            lane.append(ahead[0])
        done.append(_Track(Course.along_lane(lane), forks))
    return done


def _number(lane: carla.Waypoint) -> int:
    return int(lane.road_id * 100 + lane.lane_id)
