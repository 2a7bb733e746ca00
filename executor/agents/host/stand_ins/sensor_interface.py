"""`SensorInterface`: where the rig leaves a frame's data for the agent."""

from __future__ import annotations

from typing import Any


class SensorInterface:
    """Holds the newest data of each sensor, with its frame."""

    def __init__(self) -> None:
        self._sensors_objects: dict[str, Any] = {}
        self._latest: dict[str, tuple[int, Any]] = {}

    def register_sensor(self, tag: str, sensor_type: str, sensor: Any) -> None:
        self._sensors_objects[tag] = sensor

    def update_sensor(self, tag: str, data: Any, frame: int) -> None:
        self._latest[tag] = frame, data

    def get_data(self, frame: int) -> dict[str, tuple[int, Any]]:
        return {tag: pair for tag, pair in self._latest.items() if pair[0] == frame}
