"""A run's routes are driven in an order that makes any beginning of it a fair sample."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from recorder.episode_spec import RouteInfo
from recorder.run import Run


def order_of(run: Run) -> list[tuple[str, int]]:
    """Returns the route id and repetition of each of a run's planned drives, in the order of driving."""
    planned = run.planned()
    order = driving_order(run.routes, run.setup.seed, max(planned.values(), default=0))
    return [(route, repetition) for route, repetition in order if repetition < planned.get(route, 0)]


def driving_order(routes: Sequence[RouteInfo], seed: int, repetitions: int = 1) -> list[tuple[str, int]]:
    """Returns the route id and repetition of each drive. Every route is driven once before any is driven again.

    The routes of each scenario type are shuffled, and then spread evenly over the whole order. The order in which
    they are given plays no part.
    """
    ids_by_type = defaultdict(list)
    for route in routes:
        ids_by_type[route.scenario_types[:1]].append(route.id)
    position = {}
    for ids in ids_by_type.values():
        shuffled = sorted(ids, key=lambda route: _draw(seed, "rank", route))
        for rank, name in enumerate(shuffled):
            position[name] = (rank + _draw(seed, "offset", name)) / len(ids)
    ordered = sorted(position, key=position.__getitem__)
    return [(route, repetition) for repetition in range(repetitions) for route in ordered]


def _draw(*about: object) -> float:
    """Returns a random number from 0 to 1, which depends on the arguments alone, in every release of Python."""
    return int.from_bytes(hashlib.sha256(repr(about).encode()).digest()[:6], "big") / 2**48
