"""What an attempt keeps of its agent besides the controls: its videos, and the data that it logs."""

import contextlib
from pathlib import Path

from pydantic import ValidationError

from executor.agents.interface import Agent
from executor.attempt.filming import CHASE, Filming
from executor.episode.observer import Observation
from recorder.agent_data import AGENT_DATA_FILE, MAX_AGENT_DATA_MIB, AgentData


class SideFiles:
    def __init__(self, attempt: Path, agent: Agent, has_chase_camera: bool, at_end: contextlib.ExitStack) -> None:
        self._agent, self._has_chase_camera = agent, has_chase_camera
        self._data_file, self._room = attempt / AGENT_DATA_FILE, MAX_AGENT_DATA_MIB * 2**20
        cameras = [*agent.cameras, *[CHASE] * has_chase_camera]
        self._filming = Filming(attempt, cameras) if cameras else None
        if self._filming:
            at_end.callback(self._filming.close)

    def film(self, observation: Observation) -> None:
        """Call it once the agent has its sensors' data."""
        if self._filming:
            chase = [observation.sensors.get(str(CHASE["id"]))] * self._has_chase_camera
            self._filming.add(observation.tick.tick, [*self._agent.thumbnails().values(), *chase])

    def keep_data(self, tick: int) -> None:
        """Call it once the agent has taken its step. What is beyond the file's limit is dropped."""
        if self._room < 0 or not (logged := self._agent.logged()):
            return
        with contextlib.suppress(ValidationError, OSError):
            line = AgentData(tick=tick, **logged).model_dump_json(exclude_defaults=True).encode() + b"\n"
            self._room -= len(line)
            if self._room < 0:
                print(f"{AGENT_DATA_FILE} ends at tick {tick}, at its limit of {MAX_AGENT_DATA_MIB} MiB.")
                return
            with self._data_file.open("ab") as file:
                file.write(line)
