"""What differs on the wire between client versions. A client never says which it is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    version: str
    episode_state_type: int
    """The sensor type id of the episode's own stream."""
    first_attribute_code: int


DIALECTS = {
    dialect.version: dialect
    for dialect in (
        Dialect("0.9.15", episode_state_type=16, first_attribute_code=0),
        Dialect("0.9.16", episode_state_type=17, first_attribute_code=1),
    )
}
