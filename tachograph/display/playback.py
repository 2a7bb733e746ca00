"""Reads all that there is to show of one attempt, in the report or in a film."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recorder import InputError, read_attempt
from recorder.actor_table import NO_ACTORS
from recorder.agent_data import AGENT_DATA_FILE, AgentData, read_agent_data
from recorder.attempt import ACTORS_FILE
from recorder.files import read_model
from recorder.lanes import LANES_FILE, Lanes
from recorder.reader import read_actor_table
from recorder.table import CONTROL_FIELDS, PHASES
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
        spent_us = np.nansum(self.log.ticks["timings_us"], axis=0)
        self.timings_us = Counter(dict(zip(PHASES, map(int, spent_us), strict=True)))
        controls = dict(zip(CONTROL_FIELDS, np.nan_to_num(self.log.ticks["applied_control"]).T, strict=True))
        self.throttle = controls["throttle"]
        self.steer = controls["steer"]
        self.brake = controls["brake"]
        self.notes: list[str] = []
        """Each note names a file that is damaged, and that the playback does without."""
        self.lanes = Lanes()
        self.actors = NO_ACTORS
        self.agent_data: list[AgentData] = []
        self.cameras: list[Camera] = []
        with self._doing_without(LANES_FILE):
            if (attempt / LANES_FILE).exists():
                self.lanes = read_model(attempt / LANES_FILE, Lanes)
        with self._doing_without(ACTORS_FILE):
            self.actors = read_actor_table(attempt)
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
        hit = self.actors.on_tick(infraction.tick).with_id(wanted).as_models()
        return rings + [Ring(*actor.location[:2], max(actor.extent[:2]) + _RING_MARGIN_M) for actor in hit]

    @contextlib.contextmanager
    def _doing_without(self, name: str) -> Iterator[None]:
        """Turns the damage of a file that no score depends on into a note."""
        try:
            yield
        except InputError:
            self.notes.append(f"{name} is damaged, so the replay does without it.")
