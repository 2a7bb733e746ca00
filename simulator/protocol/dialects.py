"""Lists what differs on the wire between client versions. A client never says which it is."""

from dataclasses import dataclass

from simulator.world.editions import UE4, UE5, Edition


@dataclass(frozen=True)
class Dialect:
    """A dialect holds the numbers and quirks that one version of CARLA's client expects of its server."""

    version: str
    episode_state_type: int
    """The episode's own stream has this sensor type id."""
    first_attribute_code: int
    """The codes for the types of blueprint attributes begin with this number."""
    gnss_stretch: tuple[float, float] = (1.0, 1.0)
    """A sensor's x and y are multiplied by these factors on their way into a GNSS reading."""
    edition: Edition = UE4
    instance_id_factor: int = 40503
    """An instance image shows an actor's id times this. Only 0.9.16 shows the id itself, and not Unreal's own."""
    numbers_images_late: bool = False
    """An image gets the number of the frame on which it is finished, and not of the frame that it shows."""


DIALECTS = {
    dialect.version: dialect
    for dialect in (
        Dialect("0.9.15", episode_state_type=16, first_attribute_code=0, numbers_images_late=True),
        Dialect(
            "0.9.16",
            episode_state_type=17,
            first_attribute_code=1,
            gnss_stretch=(1.0004, -1.0004),
            instance_id_factor=1,
        ),
        Dialect("0.10.0", episode_state_type=16, first_attribute_code=0, edition=UE5),
    )
}
