"""`lanes.json` holds the road around the route, so that a replay needs no map. No rule reads it."""

from pydantic import Field

from recorder.base import LogModel

LANES_FILE = "lanes.json"


class LaneOutline(LogModel):
    """An outline gives a stretch of one lane by its two edges."""

    type: str
    """The type is CARLA's, such as `Driving` or `Sidewalk`."""
    is_junction: bool
    left: tuple[tuple[float, float], ...] = Field(min_length=2)
    """Each point of an edge has an x and a y in metres, to the centimetre."""
    right: tuple[tuple[float, float], ...] = Field(min_length=2)


class Lanes(LogModel):
    """This is the content of `lanes.json`."""

    lanes: tuple[LaneOutline, ...] = ()
