"""Where the other actors will be. A vehicle in a lane is expected on every way that the lane can take it."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import carla
import numpy as np

from executor.agents.expert.line import Floats
from scenarios.stage.actor_manager import BEACONS
from scenarios.stage.actors import DOOR_REACH_M, ActorState
from scenarios.stage.lane_path import LanePath
from scenarios.stage.lanes import STEP_M, follow, turn_between, yaw_of

FORECAST_STEP_S = 0.2
"""The time steps of a forecast are this far apart."""
TIMES = np.arange(41) * FORECAST_STEP_S
"""The seconds from now of each time step. A forecast reaches 8 s ahead."""
MOVING_MPS = 0.4
"""An actor that is no faster than this is expected to stay where it is."""
NARROW_HALF_WIDTH_M = 0.5
"""Walkers and two-wheelers are narrower than this, and cars are wider."""

_TRACK_M = 170.0
"""A track follows the lanes for this distance."""
_LONGEST_LINK_M = 80.0
"""A lane through a junction is searched for a vehicle over this distance."""
_MOST_TRACKS = 6
"""A vehicle is expected on at most this many ways from one lane."""
_SAME_WAY_AFTER = 2
"""Once this many vehicles in a row have left a fork by one branch, the next is expected to as well."""
_TOWN_SPEED_MPS = 9.0
"""A vehicle that is speeding up is expected to stop doing so here, or a little above its present speed."""
_YIELDING_MPS2 = 6.0
"""A driver who yields to the ego is expected to brake this hard."""
_OFF_COURSE_DEG = 12
"""A vehicle whose course differs from a lane's by this much is not following that lane."""
_OFF_COURSE_IN_JUNCTION_DEG = 25
"""This wider tolerance holds for a track that leads through a junction."""
_SAME_SOURCE_M = 6.0
"""Vehicles that come into view within this distance along one lane belong to one stream."""
_SOURCE_DRY_S = 10.0
"""A stream is forgotten after this long without a new vehicle."""
_LATE_S = (0.0, 1.0, 2.0, 3.0)
"""The next vehicle of a stream is expected with each of these delays."""
_IMPLAUSIBLE_MPS2 = 12
"""A change of speed this sudden is not taken for an acceleration."""
_REACTING_MPS2 = 0.3
"""An actor that has changed its speed faster than this is taken to react to traffic."""
_HAS_MOVED_MPS = 1.0
"""A vehicle that has once been faster than this is traffic, and not parked."""
_STEADY_MPS2 = 0.7
"""Up to this acceleration, a vehicle is expected to keep its speed."""
_SPEEDS_UP_FOR_S = 2.5
"""A vehicle that is speeding up is expected to go on doing so for this long."""
_SLOWS_DOWN_FOR_S = 1.5
"""A vehicle that is braking is expected to go on doing so for this long."""
_OFF_TRACK_M = 1.7
"""A vehicle that is this far beside a track has left it."""
_RETRY_S = 0.5
"""A vehicle's tracks are looked up on the map at most once in this time."""


class Future(NamedTuple):
    """One way in which an actor may move: its box at each of `TIMES`."""

    actor: ActorState
    x: Floats
    y: Floats
    yaw: Floats
    """The headings, in radians."""
    half_length: float
    half_width: float
    moving: bool
    heeds_others: bool = True
    beacons: bool = False
    """Whether the vehicle shows emergency lights."""
    expected: bool = False
    """The vehicle is not there yet. It is the next of a stream, and `actor` is the one before it."""


@dataclass
class _Track:
    """One way along the lanes that a vehicle may take, and the vehicle's place on it."""

    path: LanePath
    forks: list[tuple[float, int, int]]
    """Each fork ahead: the distance to it, and the `_lane_key` of the lane before it and of the branch taken."""
    distance: float = 0.0
    right: float = 0.0

    def __post_init__(self) -> None:
        self.along = STEP_M * np.arange(len(self.path.samples))
        self.x, self.y = self.path.samples[:, :2].T.copy()
        self.yaw = np.unwrap(np.arctan2(np.gradient(self.y), np.gradient(self.x)))


@dataclass
class _History:
    """What has been seen of one actor so far."""

    speed: float
    time: float
    acceleration: float = 0.0
    has_moved: bool = False
    heeds_others: bool = False
    """The actor has been seen to change its speed. One that never has may not brake for anybody."""
    beacons: bool = False
    tracks: list[_Track] = field(default_factory=list)
    retry_at: float = 0.0


@dataclass
class _Source:
    """A place at which moving vehicles have come into view, as they do from behind a corner."""

    latest: ActorState
    """The last of those vehicles, as it was when it came into view."""
    history: _History
    tracks: list[_Track]
    time: float
    interval_s: float = math.inf
    """The shortest time seen between two of those vehicles."""


class Forecaster:
    """Watches the actors from plan to plan, and predicts their boxes over the next seconds."""

    def __init__(self, road_map: carla.Map) -> None:
        self._map = road_map
        self._histories: dict[int, _History] = {}
        self._branches_taken: dict[int, list[int]] = {}
        self._sources: list[_Source] = []

    def watch(self, actors: list[ActorState], time: float) -> None:
        """Updates the history of each of these actors, and forgets all others."""
        known = self._histories
        self._histories = {t.id: self._histories.get(t.id) or _History(t.speed, time) for t in actors}
        for actor in actors:
            history = self._histories[actor.id]
            if time > history.time:
                change = (actor.speed - history.speed) / (time - history.time)
                history.acceleration = change if abs(change) < _IMPLAUSIBLE_MPS2 else 0.0
            history.heeds_others |= abs(history.acceleration) > _REACTING_MPS2
            history.speed = actor.speed
            history.time = time
            history.has_moved |= actor.speed > _HAS_MOVED_MPS
            history.beacons = _shows_beacons(actor)
            if actor.is_vehicle and actor.speed > MOVING_MPS:
                self._follow(actor, history, time)
                if actor.id not in known and history.tracks:
                    self._note_source(actor, history, time)
        self._sources = [source for source in self._sources if time - source.time < _SOURCE_DRY_S]

    def has_moved(self, actor: ActorState) -> bool:
        return self._histories[actor.id].has_moved

    def heeds_others(self, actor: ActorState) -> bool:
        return self._histories[actor.id].heeds_others

    def shows_beacons(self, actor: ActorState) -> bool:
        return self._histories[actor.id].beacons

    def futures(self, actor: ActorState, yields_after: float | None) -> Iterator[Future]:
        """Yields the ways in which the actor may move. It brakes for the ego after `yields_after` seconds, if given."""
        history = self._histories[actor.id]
        (half_length, half_width, _) = actor.extent
        if actor.speed <= MOVING_MPS:
            spot = actor.spot.moved(right=(actor.open_door or 0) * DOOR_REACH_M / 2)
            if actor.open_door:
                half_width += DOOR_REACH_M / 2
            still = np.zeros(len(TIMES))
            x, y, yaw = spot.x + still, spot.y + still, math.radians(spot.yaw) + still
            yield Future(actor, x, y, yaw, half_length, half_width, False)
            return
        speeds = np.full(len(TIMES), actor.speed)
        if abs(history.acceleration) > _STEADY_MPS2 and actor.is_vehicle:
            lasts_s = _SPEEDS_UP_FOR_S if history.acceleration > 0 else _SLOWS_DOWN_FOR_S
            speeds += history.acceleration * np.minimum(TIMES, lasts_s)
            speeds = np.clip(speeds, 0.0, max(actor.speed + 2, _TOWN_SPEED_MPS))
        if yields_after is not None:
            speeds = np.maximum(speeds - _YIELDING_MPS2 * np.maximum(TIMES - yields_after, 0), 0.0)
        travel = np.concatenate([[0.0], np.cumsum(speeds[1:] + speeds[:-1]) * FORECAST_STEP_S / 2])
        for x, y, yaw in self._along_tracks(history.tracks, travel):
            yield Future(actor, x, y, yaw, half_length, half_width, True, history.heeds_others, history.beacons)
        if not history.tracks:
            yaw = np.full(len(TIMES), math.atan2(actor.vy, actor.vx))
            x, y = actor.x + travel * np.cos(yaw), actor.y + travel * np.sin(yaw)
            yield Future(actor, x, y, yaw, half_length, half_width, True, history.heeds_others, history.beacons)

    def expected(self, time: float) -> Iterator[Future]:
        """Yields the next vehicle of each stream that brakes for nobody, as early as any has come, or later."""
        for source in self._sources:
            if source.interval_s < math.inf and not source.history.heeds_others:
                actor = source.latest
                due_in = max(source.time + source.interval_s - time, 0.0)
                for late in _LATE_S:
                    travel = actor.speed * np.maximum(TIMES - due_in - late, 0.0)
                    for x, y, yaw in self._along_tracks(source.tracks, travel):
                        yield Future(actor, x, y, yaw, *actor.extent[:2], True, heeds_others=False, expected=True)

    def _note_source(self, actor: ActorState, history: _History, time: float) -> None:
        """Remembers where a vehicle has come into view, and how soon after the last one in that place."""
        source = _Source(copy.copy(actor), history, [copy.copy(track) for track in history.tracks], time)
        for old in self._sources:
            ahead, right = actor.spot.offset_of(old.latest.x, old.latest.y)
            if abs(ahead) < _SAME_SOURCE_M and abs(right) < 1 and old.time < time:
                source.interval_s = min(old.interval_s, time - old.time)
                self._sources.remove(old)
                break
        self._sources.append(source)

    def _along_tracks(self, tracks: list[_Track], travel: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yields the x, y and yaw after these distances, on each of the tracks that is likely to be taken."""
        for track in [track for track in tracks if self._is_likely(track)] or tracks:
            distances = track.distance + travel
            x, y, yaw = (np.interp(distances, track.along, part) for part in (track.x, track.y, track.yaw))
            yield x - track.right * np.sin(yaw), y + track.right * np.cos(yaw), yaw

    def _is_likely(self, track: _Track) -> bool:
        """Returns False if the last vehicles at one of the track's forks all took the same other branch."""
        for _, fork, branch in track.forks:
            recent = self._branches_taken.get(fork, [])[-_SAME_WAY_AFTER:]
            if len(recent) == _SAME_WAY_AFTER and len(set(recent)) == 1 and recent[0] != branch:
                return False
        return True

    def _follow(self, actor: ActorState, history: _History, time: float) -> None:
        """Drops the tracks that the vehicle has left, notes the branch that it took, and finds new tracks if needed."""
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
            history.retry_at = time + _RETRY_S
            kinds = carla.LaneType.Driving | (carla.LaneType.Biking if actor.extent[1] < NARROW_HALF_WIDTH_M else 0)
            lane = self._map.get_waypoint(carla.Location(actor.x, actor.y, actor.z), lane_type=carla.LaneType(kinds))
            if lane.is_junction and not history.tracks:
                ways = _ways_through(lane.get_junction(), actor)
                history.tracks = [track for way in ways for track in _tracks_from(way) if _still_on(track, actor)]
            elif not lane.is_junction and abs(turn_between(yaw_of(lane), _course(actor))) < _OFF_COURSE_DEG:
                history.tracks = [track for track in _tracks_from(lane) if _still_on(track, actor)]


def _shows_beacons(actor: ActorState) -> bool:
    """Returns whether the actor shows emergency lights.

    The stage knows only the lamps that our own scenarios have lit, so the server is asked about the others.
    """
    if actor.lamps or not actor.is_vehicle or actor.speed <= MOVING_MPS:
        return bool(actor.lamps & BEACONS)
    vehicle = actor.carla_actor
    return vehicle.attributes.get("special_type") == "emergency" and bool(int(vehicle.get_light_state()) & BEACONS)


def _course(actor: ActorState) -> float:
    """Returns the direction of travel in degrees. In a tight turn, a vehicle points well to the outside of it."""
    return math.degrees(math.atan2(actor.vy, actor.vx))


def _ways_through(junction: carla.Junction, actor: ActorState) -> Iterator[carla.Waypoint]:
    """Yields the actor's place on each of the junction's overlapping lanes that it may be following."""
    place = carla.Location(actor.x, actor.y, actor.z)
    for entry, _ in junction.get_waypoints(carla.LaneType.Driving):
        lane = (waypoint for waypoint in follow(entry, _LONGEST_LINK_M) if waypoint.road_id == entry.road_id)
        nearest = min(lane, key=lambda waypoint: waypoint.transform.location.distance(place))
        near = nearest.transform.location.distance(place) < STEP_M
        if near and abs(turn_between(yaw_of(nearest), _course(actor))) < _OFF_COURSE_IN_JUNCTION_DEG:
            yield nearest


def _still_on(track: _Track, actor: ActorState) -> bool:
    """Moves the track's `distance` and `right` to the actor, and returns whether the actor still follows it."""
    track.distance, track.right = track.path.locate(actor.x, actor.y, track.distance)
    off_heading = abs(turn_between(track.path.yaw(track.distance), _course(actor)))
    tolerance_deg = _OFF_COURSE_IN_JUNCTION_DEG if track.path.passages else _OFF_COURSE_DEG
    return abs(track.right) < _OFF_TRACK_M and off_heading < tolerance_deg


def _tracks_from(start: carla.Waypoint) -> list[_Track]:
    """Returns a track for each way that the lanes lead from there, up to `_MOST_TRACKS`."""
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
    """Returns one number that stands for the road and the lane."""
    return int(lane.road_id * 100 + lane.lane_id)
