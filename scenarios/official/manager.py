"""Takes the place of `ScenarioManager`. The official code keeps state in its modules, so a process plays one route."""

import contextlib
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from recorder import Control
from scenarios.official.checkout import import_checkout
from scenarios.official.traffic_manager import PAUSE_S, start_traffic_manager
from scenarios.route_file import Route
from scenarios.script.play import Cues
from scenarios.stage.stage import Stage


class OfficialScenarioManager:
    def __init__(self, stage: Stage, route: Route, checkout: Path, port: int, seed: int, criteria: bool) -> None:
        """`port` and `seed` are the Traffic Manager's. With `criteria`, the official ones run too."""
        import_checkout(checkout)
        self._stage, self._route = stage, route
        self._port, self._seed, self._criteria = port, seed, criteria
        self._undo = contextlib.ExitStack()

    def set_up(self) -> None:
        from scenarios.official.play import OfficialPlay

        stage = self._stage
        # Some scripts draw from the global generators, which the official evaluator leaves unseeded.
        seed = stage.random("official").getrandbits(32)
        random.seed(seed)
        np.random.seed(seed)
        stage.pause_s = PAUSE_S
        self._undo.callback(start_traffic_manager(stage.client, self._port, self._seed).shut_down)
        with self._ticking_unseen():
            self._play = OfficialPlay(stage, self._route, self._port, self._criteria)
        self._undo.callback(self._play.close)
        stage.actor_manager.flush()

    def step(self, control: Control) -> Cues:
        with self._ticking_unseen():
            return self._play.step(control)

    def record(self, failure: str) -> dict[str, Any]:
        return self._play.record(failure)

    def close(self) -> None:
        self._undo.close()

    @contextlib.contextmanager
    def _ticking_unseen(self) -> Iterator[None]:
        """The official code also makes frames when it spawns a batch of actors. Those are not foreign."""
        stage = self._stage
        foreign = stage.foreign_ticks + max(stage.world.get_snapshot().frame - stage.ticked_to, 0)
        yield
        stage.foreign_ticks, stage.ticked_to = foreign, max(stage.world.get_snapshot().frame, stage.ticked_to)
