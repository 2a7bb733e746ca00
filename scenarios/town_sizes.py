"""Says which of CARLA's towns take the most memory. Nothing here imports `carla`, so the supervisor can use it."""

_BY_SIZE = "town15", "town11", "town12", "town13"
"""The towns that are larger than all others, the largest last."""


def size_rank(town: str) -> int:
    """Returns a number that is higher for a larger town, and 0 for a small or unknown one."""
    name = town.casefold()
    return _BY_SIZE.index(name) + 1 if name in _BY_SIZE else 0
