"""`lanes.json`: the road around the route, so that a replay needs no map. No rule reads it."""

from pydantic import Field

from recorder.base import LogModel

LANES_FILE = "lanes.json"


class LaneOutline(LogModel):
    type: str
    """CARLA's name for it, such as `Driving` or `Sidewalk`."""
    is_junction: bool
    left: tuple[tuple[float, float], ...] = Field(min_length=2)
    """x and y along one edge, to the centimetre."""
    right: tuple[tuple[float, float], ...] = Field(min_length=2)


class Lanes(LogModel):
    lanes: tuple[LaneOutline, ...] = ()
