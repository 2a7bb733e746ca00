"""Makes the embedded server fail on purpose, as real servers do by accident."""

import math
import os
import re
import signal

from simulator.errors import Refusal
from simulator.world.actors import Vehicle
from simulator.world.episode import LoadedWorld
from simulator.world.motion import STEP_UP_M

_FORM = re.compile(r"(exit|freeze)@(boot|load[1-9]\d*)|(exit|freeze|fall|nan|lag)@[1-9]\d*")
"""The text that describes a fault must match this pattern."""
_SEGFAULT_STATUS = 139
"""A shell reports this exit status for a process that a segmentation fault has ended."""


class Fault:
    """A fault is written `HOW@WHEN`, and strikes once: at boot, in the nth map load, or on the nth frame with a hero.

    `exit` ends the server and `freeze` stops it. `fall` drops the hero through the road, and `nan` makes its height
    NaN. After `lag`, every image shows the frame before the one whose number it bears.
    """

    def __init__(self, text: str) -> None:
        if not _FORM.fullmatch(text):
            raise Refusal(
                f"--fail {text}: expected exit or freeze, then @boot, @loadN or @N; or fall@N, nan@N or lag@N"
            )
        self._how, self._when = text.split("@")
        self._loads = self._frames = 0
        self.images_lag = False

    def on_load(self) -> None:
        """Counts a map load, of which the first is the boot, and strikes if its time has come."""
        if self._when == (f"load{self._loads}" if self._loads else "boot"):
            self._halt()
        self._loads += 1

    def step(self, episode: LoadedWorld) -> None:
        """Counts a frame for each hero in the world, and strikes if its time has come."""
        for hero in episode.actors.values():
            if isinstance(hero, Vehicle) and hero.attributes.get("role_name") == "hero":
                self._frames += 1
                if self._when == str(self._frames):
                    self._strike(hero)

    def _strike(self, hero: Vehicle) -> None:
        if self._how == "fall":
            hero.pose = hero.pose._replace(z=hero.pose.z - STEP_UP_M - 0.1)
            hero.grounded = False
        elif self._how == "nan":
            hero.pose = hero.pose._replace(z=math.nan)
            hero.physics = False
            hero.collides = False
        elif self._how == "lag":
            self.images_lag = True
        else:
            self._halt()

    def _halt(self) -> None:
        """Ends or freezes the server's own process."""
        print(f"Failing on purpose: {self._how}@{self._when}", flush=True)
        if self._how == "exit":
            os._exit(_SEGFAULT_STATUS)
        os.kill(os.getpid(), signal.SIGSTOP)
