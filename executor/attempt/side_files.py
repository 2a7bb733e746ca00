"""What an attempt keeps of its agent besides the controls: its videos, and the data that it logs."""

import contextlib
from pathlib import Path

from pydantic import ValidationError

from executor.agents.interface import Agent
from executor.attempt.filming import CHASE, Filming
from executor.episode.observer import Observation
from recorder.agent_data import AGENT_DATA_FILE, MAX_AGENT_DATA_MIB, AgentData
from recorder.video import Image


class SideFiles:
    """Films the agent's cameras and the chase camera, and appends what the agent logs to its own file."""

    def __init__(self, attempt: Path, agent: Agent, has_chase_camera: bool, at_end: contextlib.ExitStack) -> None:
        self._agent = agent
        self._has_chase_camera = has_chase_camera
        self._data_file = attempt / AGENT_DATA_FILE
        self._room_bytes = MAX_AGENT_DATA_MIB * 2**20
        self._attempt = attempt
        self._at_end = at_end
        self._filming: Filming | None = None

    def film(self, observation: Observation) -> None:
        """Adds this tick's images to the videos. The agent's images exist only once its `sense` has returned.

        The videos of an agent that joins midway begin when it has joined, since its cameras are unknown until then.
        """
        if self._agent.is_waiting or not (self._agent.cameras or self._has_chase_camera):
            return
        images: list[Image | None] = list(self._agent.thumbnails().values())
        cameras = list(self._agent.cameras)
        if self._has_chase_camera:
            images.append(observation.sensors.get(str(CHASE["id"])))
            cameras.append(CHASE)
        if self._filming is None:
            self._filming = Filming(self._attempt, cameras)
            self._at_end.callback(self._filming.close)
        self._filming.add(observation.tick.tick, images)

    def keep_data(self, tick: int) -> None:
        """Appends what the agent has logged in its last step. What is beyond the file's limit is dropped."""
        if self._room_bytes < 0:
            return
        logged = self._agent.logged()
        if not logged:
            return
        with contextlib.suppress(ValidationError, OSError):
            line = AgentData(tick=tick, **logged).model_dump_json(exclude_defaults=True).encode() + b"\n"
            self._room_bytes -= len(line)
            if self._room_bytes < 0:
                print(f"{AGENT_DATA_FILE} ends at tick {tick}, at its limit of {MAX_AGENT_DATA_MIB} MiB.")
                return
            with self._data_file.open("ab") as file:
                file.write(line)
