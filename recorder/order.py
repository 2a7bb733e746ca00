"""The order in which a run's routes are driven, so that any beginning of it is a fair sample."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from recorder.attempt import RouteInfo

_ROUND_OF_ONE_TYPE = 20


def rounds(routes: Sequence[RouteInfo], seed: int) -> list[list[RouteInfo]]:
    """Each round has its share of every scenario type, and goes town by town, with the towns in a drawn order."""

    def draw(*about: object) -> float:
        return int.from_bytes(hashlib.sha256(repr((seed, *about)).encode()).digest()[:6], "big") / 2**48

    by_type = defaultdict(list)
    for route in routes:
        by_type[route.scenario_types[:1]].append(route)
    count = max(len(routes) // (len(by_type) if len(by_type) > 1 else _ROUND_OF_ONE_TYPE), 1)
    number = {
        route.id: int((rank + draw(kind)) * count / len(alike))
        for kind, alike in by_type.items()
        for rank, route in enumerate(sorted(alike, key=lambda route: draw(route.id)))
    }
    found: list[list[RouteInfo]] = [[] for _ in range(count)]
    for route in routes:
        found[number[route.id]].append(route)
    return [sorted(each, key=lambda route: draw(n, route.town.casefold())) for n, each in enumerate(found) if each]


def driving_order(routes: Sequence[RouteInfo], seed: int, repetitions: int = 1) -> list[tuple[str, int]]:
    """Route ids and repetitions. Every route is driven once before any is driven again."""
    ids = [route.id for each in rounds(routes, seed) for route in each]
    return [(route, repetition) for repetition in range(repetitions) for route in ids]
