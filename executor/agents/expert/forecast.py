"""Where the other actors will be. A vehicle in a lane is expected on every way that the lane can take it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import carla
import numpy as np

from executor.agents.expert.line import Floats
from scenarios.stage.actors import DOOR_REACH_M, ActorState
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import STEP_M, turn_between, yaw_of

FORECAST_STEP_S = 0.2
TIMES = np.arange(41) * FORECAST_STEP_S
MOVING_MPS = 0.4
NARROW_HALF_WIDTH_M = 0.5
"""Walkers and two-wheelers are narrower than this, and cars are wider."""

_TRACK_M = 170.0
_MOST_TRACKS = 6
_SAME_WAY_AFTER = 2
"""Once this many vehicles in a row have left a fork by one branch, the next is expected to as well."""
_TOWN_SPEED_MPS = 9.0
_YIELDING_MPS2 = 6.0


class Future(NamedTuple):
    """One way in which an actor may move: its box at each of `TIMES`."""

    actor: ActorState
    x: Floats
    y: Floats
    yaw: Floats
    """In radians."""
    half_length: float
    half_width: float
    moving: bool
    heeds_others: bool = True


@dataclass
class _Track:
    path: LanePath
    forks: list[tuple[float, int, int]]
    """Per fork: the distance to it, and the `_lane_key` of the lane before it and of the branch taken."""
    distance: float = 0.0
    right: float = 0.0

    def __post_init__(self) -> None:
        self.along = STEP_M * np.arange(len(self.path.samples))
        self.x, self.y = self.path.samples[:, 0], self.path.samples[:, 1]
        self.yaw = np.unwrap(np.arctan2(np.gradient(self.y), np.gradient(self.x)))


@dataclass
class _History:
    speed: float
    time: float
    acceleration: float = 0.0
    has_moved: bool = False
    heeds_others: bool = False
    """The actor has been seen to change its speed. One that never has may not brake for anybody."""
    tracks: list[_Track] = field(default_factory=list)
    retry_at: float = 0.0


class Forecaster:
    def __init__(self, road_map: carla.Map) -> None:
        self._map = road_map
        self._histories: dict[int, _History] = {}
        self._branches_taken: dict[int, list[int]] = {}

    def watch(self, actors: list[ActorState], time: float) -> None:
        self._histories = {t.id: self._histories.get(t.id) or _History(t.speed, time) for t in actors}
        for actor in actors:
            history = self._histories[actor.id]
            if time > history.time:
                change = (actor.speed - history.speed) / (time - history.time)
                history.acceleration = change if abs(change) < 12 else 0.0
            history.heeds_others |= abs(history.acceleration) > 0.3
            history.speed, history.time = actor.speed, time
            history.has_moved |= actor.speed > 1.0
            if actor.is_vehicle and actor.speed > MOVING_MPS:
                self._follow(actor, history, time)

    def has_moved(self, actor: ActorState) -> bool:
        return self._histories[actor.id].has_moved

    def heeds_others(self, actor: ActorState) -> bool:
        return self._histories[actor.id].heeds_others

    def futures(self, actor: ActorState, yields_after: float | None) -> Iterator[Future]:
        """The ways in which the actor may move. It brakes for the ego from `yields_after` seconds, if that is given."""
        history, (half_length, half_width, _) = self._histories[actor.id], actor.extent
        if actor.speed <= MOVING_MPS:
            spot = actor.spot.moved(right=(actor.open_door or 0) * DOOR_REACH_M / 2)
            half_width += DOOR_REACH_M / 2 if actor.open_door else 0.0
            still = np.zeros(len(TIMES))
            x, y, yaw = spot.x + still, spot.y + still, math.radians(spot.yaw) + still
            yield Future(actor, x, y, yaw, half_length, half_width, False)
            return
        speeds = np.full(len(TIMES), actor.speed)
        if abs(history.acceleration) > 0.7 and actor.is_vehicle:
            speeds += history.acceleration * np.minimum(TIMES, 2.5 if history.acceleration > 0 else 1.5)
            speeds = np.clip(speeds, 0.0, max(actor.speed + 2, _TOWN_SPEED_MPS))
        if yields_after is not None:
            speeds = np.maximum(speeds - _YIELDING_MPS2 * np.maximum(TIMES - yields_after, 0), 0.0)
        travel = np.concatenate([[0.0], np.cumsum(speeds[1:] + speeds[:-1]) * FORECAST_STEP_S / 2])
        tracks = [track for track in history.tracks if self._is_likely(track)] or history.tracks
        for track in tracks:
            x, y, yaw = (
                np.interp(track.distance + travel, track.along, part) for part in (track.x, track.y, track.yaw)
            )
            x, y = x - track.right * np.sin(yaw), y + track.right * np.cos(yaw)
            yield Future(actor, x, y, yaw, half_length, half_width, True, history.heeds_others)
        if not tracks:
            yaw = np.full(len(TIMES), math.atan2(actor.vy, actor.vx))
            x, y = actor.x + travel * np.cos(yaw), actor.y + travel * np.sin(yaw)
            yield Future(actor, x, y, yaw, half_length, half_width, True, history.heeds_others)

    def _is_likely(self, track: _Track) -> bool:
        for _, fork, branch in track.forks:
            recent = self._branches_taken.get(fork, [])[-_SAME_WAY_AFTER:]
            if len(recent) == _SAME_WAY_AFTER and len(set(recent)) == 1 and recent[0] != branch:
                return False
        return True

    def _follow(self, actor: ActorState, history: _History, time: float) -> None:
        history.tracks = [track for track in history.tracks if _still_on(track, actor)]
        forks = history.tracks[0].forks if history.tracks else []
        if (
            forks
            and forks[0][0] + 3 < history.tracks[0].distance
            and all(t.forks[:1] == forks[:1] for t in history.tracks)
        ):
            self._branches_taken.setdefault(forks[0][1], []).append(forks[0][2])
            for track in history.tracks:
                track.forks = track.forks[1:]
        running_out = any(_TRACK_M - track.distance < 6 * actor.speed + 10 for track in history.tracks)
        if (running_out or not history.tracks) and time >= history.retry_at:
            history.retry_at = time + 0.5
            kinds = carla.LaneType.Driving | (carla.LaneType.Biking if actor.extent[1] < NARROW_HALF_WIDTH_M else 0)
            lane = self._map.get_waypoint(carla.Location(actor.x, actor.y, actor.z), lane_type=carla.LaneType(kinds))
            if abs(turn_between(yaw_of(lane), actor.yaw)) < 12 and not (lane.is_junction and history.tracks):
                history.tracks = [track for track in _tracks_from(lane) if _still_on(track, actor)]


def _still_on(track: _Track, actor: ActorState) -> bool:
    track.distance, track.right = track.path.locate(actor.x, actor.y, track.distance)
    off_heading = abs(turn_between(track.path.yaw(track.distance), actor.yaw))
    return abs(track.right) < 1.7 and off_heading < (25 if track.path.passages else 12)


def _tracks_from(start: carla.Waypoint) -> list[_Track]:
    done: list[_Track] = []
    unfinished: list[tuple[list[carla.Waypoint], list[tuple[float, int, int]]]] = [([start], [])]
    while unfinished:
        lane, forks = unfinished.pop()
        while len(lane) * STEP_M < _TRACK_M and (ahead := lane[-1].next(STEP_M)):
            room = _MOST_TRACKS - len(done) - len(unfinished) - 1
            if len(ahead) > 1:
                branches = [[*forks, (len(lane) * STEP_M, _lane_key(lane[-1]), _lane_key(way))] for way in ahead]
                unfinished += [([*lane, way], taken) for way, taken in zip(ahead[1:], branches[1:], strict=True)][:room]
                forks = branches[0]
            lane.append(ahead[0])
        done.append(_Track(LanePath.along_lane(lane), forks))
    return done


def _lane_key(lane: carla.Waypoint) -> int:
    return int(lane.road_id * 100 + lane.lane_id)
