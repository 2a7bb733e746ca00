"""What scenarios ask of the background."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from scenarios.stage.lane_path import LanePath


@dataclass
class Orders:
    """Each scenario has its own, which lapse when it ends. Distances are in metres."""

    free_until: float = -math.inf
    """The route's lane is kept empty from the ego to this point of the route. Its cars are moved beyond it."""
    extra_space: float = 0.0
    """The cars ahead go this much further before they wait for the ego."""
    road_spacing: float | None = None
    oncoming_spacing: float | None = None
    speed_cap: float = math.inf
    """The highest speed of a background car, in m/s."""
    stop_ahead: bool = False
    stop_behind: bool = False
    no_oncoming: bool = False
    """No more oncoming cars appear."""
    no_road_sources: bool = False
    """No more cars appear behind the ego."""
    closed: list[LanePath] = field(default_factory=list)
    """Lanes that are emptied and kept empty."""
    clear_junction: bool = False
    """Cars in the next junction vanish, and so do those that enter it later."""
    clear_approach: bool = False
    """Cars between the ego and the next junction vanish."""
    hold_entries: bool = False
    """Cars on the next junction's other arms stand still."""

    @classmethod
    def merged(cls, all_orders: Iterable["Orders"]) -> "Orders":
        total = cls()
        for orders in all_orders:
            for name, value in vars(orders).items():
                known = getattr(total, name)
                if name == "closed":
                    total.closed += value
                elif value is not None:
                    strictest = min if name == "speed_cap" else max
                    setattr(total, name, value if known is None else strictest(known, value))
        return total
