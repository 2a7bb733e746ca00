"""Ways to fail on purpose, as real servers do by accident."""

import math
import os
import re
import signal

from simulator.errors import Refusal
from simulator.world.actors import Vehicle
from simulator.world.episode import LoadedWorld
from simulator.world.motion import STEP_UP_M

_FORM = re.compile(r"(exit|freeze)@(boot|load[1-9]\d*)|(exit|freeze|fall|nan)@[1-9]\d*")
_SEGFAULT_STATUS = 139


class Fault:
    """`HOW@WHEN`. It strikes once: at boot, in the nth map load, or on the nth frame that has a hero."""

    def __init__(self, text: str) -> None:
        if not _FORM.fullmatch(text):
            raise Refusal(f"--fail {text}: expected exit or freeze, then @boot, @loadN or @N; or fall@N or nan@N")
        self._how, self._when = text.split("@")
        self._loads = self._frames = 0

    def on_load(self) -> None:
        if self._when == (f"load{self._loads}" if self._loads else "boot"):
            self._halt()
        self._loads += 1

    def step(self, episode: LoadedWorld) -> None:
        for hero in episode.actors.values():
            if isinstance(hero, Vehicle) and hero.attributes.get("role_name") == "hero":
                self._frames += 1
                if self._when == str(self._frames):
                    self._strike(hero)

    def _strike(self, hero: Vehicle) -> None:
        if self._how == "fall":
            hero.pose, hero.grounded = hero.pose._replace(z=hero.pose.z - STEP_UP_M - 0.1), False
        elif self._how == "nan":
            hero.pose, hero.physics, hero.collides = hero.pose._replace(z=math.nan), False, False
        else:
            self._halt()

    def _halt(self) -> None:
        print(f"Failing on purpose: {self._how}@{self._when}", flush=True)
        if self._how == "exit":
            os._exit(_SEGFAULT_STATUS)
        os.kill(os.getpid(), signal.SIGSTOP)
