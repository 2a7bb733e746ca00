"""Reads all that there is to show of one attempt, in the report or in a film."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recorder import Control, InputError, read_attempt, read_records
from recorder.agent_data import AGENT_DATA_FILE, AgentData, read_agent_data
from recorder.attempt import ACTORS_FILE
from recorder.files import read_model
from recorder.lanes import LANES_FILE, Lanes
from recorder.reader import read_actors
from recorder.ticks import NearbyActor
from recorder.video import VIDEOS_FILE, Camera, has_frames, read_cameras
from scoring import Infraction

_RING_MARGIN_M = 1.2
"""A ring is this much wider than what it encloses."""


class Ring(NamedTuple):
    """A ring on the map points out an infraction. Its centre and radius are in metres."""

    x: float
    y: float
    radius: float


class Playback:
    """A playback holds an attempt's log, controls, lanes, actors, cameras and the agent's own data."""

    def __init__(self, attempt: Path) -> None:
        self.log = read_attempt(attempt)
        assert self.log.meta is not None
        self.meta = self.log.meta
        self.timings_us = Counter[str]()
        controls = []
        for tick in read_records(self.log.tick_file):
            assert tick.detail is not None
            control = tick.detail.applied_control or Control()
            controls.append((control.throttle, control.steer, control.brake))
            if tick.detail.timings_us:
                self.timings_us.update(vars(tick.detail.timings_us))
        self.throttle, self.steer, self.brake = np.reshape(controls[: len(self.log.ticks)], (-1, 3)).T
        self.notes: list[str] = []
        """Each note names a file that is damaged, and that the playback does without."""
        self.lanes = Lanes()
        self.actors: dict[int, tuple[NearbyActor, ...]] = {}
        self.agent_data: list[AgentData] = []
        self.cameras: list[Camera] = []
        with self._doing_without(LANES_FILE):
            if (attempt / LANES_FILE).exists():
                self.lanes = read_model(attempt / LANES_FILE, Lanes)
        with self._doing_without(ACTORS_FILE):
            self.actors = {record.tick: record.actors for record in read_actors(attempt)}
        with self._doing_without(AGENT_DATA_FILE):
            self.agent_data = list(read_agent_data(attempt))
        with self._doing_without(VIDEOS_FILE):
            for camera in read_cameras(attempt):
                with self._doing_without(camera.file):
                    if has_frames(attempt / camera.file):
                        self.cameras.append(camera)

    def rings(self, infraction: Infraction) -> list[Ring]:
        """Returns rings around what was hit, or the light or sign that was run, if the log says where that was."""
        if infraction.tick is None or infraction.actor_id is None:
            return []
        wanted = infraction.actor_id
        ego = self.log.ticks["location"][infraction.tick - 1, :2]
        rings = [
            Ring(*sign.centre[:2], max(sign.extent) + _RING_MARGIN_M)
            for sign in self.meta.stop_signs
            if sign.id == wanted
        ]
        for light in (each for each in self.meta.lights if each.id == wanted):
            lines = sorted(light.stop_lines, key=lambda line: math.dist(line.location[:2], ego))
            rings += [Ring(*line.location[:2], line.width / 2 + _RING_MARGIN_M) for line in lines[:1]]
            rings.append(Ring(*light.location[:2], _RING_MARGIN_M))
        hit = (actor for actor in self.actors.get(infraction.tick, ()) if actor.id == wanted)
        return rings + [Ring(*actor.location[:2], max(actor.extent[:2]) + _RING_MARGIN_M) for actor in hit]

    @contextlib.contextmanager
    def _doing_without(self, name: str) -> Iterator[None]:
        """Turns the damage of a file that no score depends on into a note."""
        try:
            yield
        except InputError:
            self.notes.append(f"{name} is damaged, so the replay does without it.")
