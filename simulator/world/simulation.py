"""Holds what outlives a loaded world: the frame counter, the actor ids, the settings and the maps."""

import itertools
from typing import NamedTuple

from simulator.errors import Refusal
from simulator.maps import BUNDLED_TOWN, MapLibrary
from simulator.world.contacts import BodyContact
from simulator.world.editions import Edition
from simulator.world.episode import LoadedWorld
from simulator.world.faults import Fault
from simulator.world.response import Handling
from simulator.world.town import load_town

FREE_RUNNING_STEP_S = 0.05
"""A frame lasts this long unless a client fixes the step. A free-running server also waits this long for each."""


class Settings(NamedTuple):
    """Holds CARLA's episode settings. Only the mode, the step and the tile distance have an effect."""

    synchronous_mode: bool = False
    no_rendering_mode: bool = False
    fixed_delta_seconds: float | None = None
    substepping: bool = True
    max_substep_delta_time: float = 0.01
    max_substeps: int = 10
    max_culling_distance: float = 0.0
    deterministic_ragdolls: bool = True
    tile_stream_distance: float = 3000.0
    actor_active_distance: float = 2000.0
    spectator_as_ego: bool = True


class Simulation:
    """The simulation loads one town after another, and steps the one that is loaded, which is its `episode`."""

    def __init__(self, maps: MapLibrary, edition: Edition, handling: Handling, fault: Fault | None = None) -> None:
        self._maps = maps
        self.edition = edition
        self.towns = [name for name in maps.names() if edition.has_town(name)]
        self.frame = 0
        self.episode_id = 0
        self.settings = Settings()
        self.handling = handling
        self.fault = fault
        # Clients remember what an id was, even across a map load, so none is ever used twice.
        self._ids = itertools.count(1)
        self.load(BUNDLED_TOWN)

    @property
    def dt(self) -> float:
        """Returns the length of a frame in seconds."""
        return self.settings.fixed_delta_seconds or FREE_RUNNING_STEP_S

    def load(self, name: str) -> None:
        """Replaces the loaded world by a fresh one of the town with that name or asset path."""
        if self.fault:
            self.fault.on_load()
        if not self.edition.has_town(name.rpartition("/")[2]):
            raise Refusal(f"map not found: {name}")
        self.episode = LoadedWorld(load_town(self._maps.find(name)), self.edition, self._ids, self.handling)
        self.episode_id += 1
        self.map_name = name.rpartition("/")[2]
        self.weather: tuple[float, ...] = self.edition.first_weather

    def step(self) -> list[BodyContact]:
        """Makes one frame, and returns the contacts that occurred in it."""
        self.frame += 1
        contacts = self.episode.step(self.dt, self.settings.tile_stream_distance)
        if self.fault:
            self.fault.step(self.episode)
        return contacts
