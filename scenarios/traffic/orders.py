"""Scenarios direct the background traffic through the orders defined here."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from scenarios.stage.lane_path import LanePath


@dataclass
class Orders:
    """Orders say what one scenario asks of the background traffic, and lapse when it ends. Distances are in metres."""

    free_until: float = -math.inf
    """The route's lane is kept empty from the ego to this point of the route. Its cars are moved beyond it."""
    extra_space: float = 0.0
    """The cars ahead go this much further before they wait for the ego."""
    road_spacing: float | None = None
    """The cars on the ego's road appear this far apart. None leaves the default."""
    oncoming_spacing: float | None = None
    """The oncoming cars appear this far apart. None leaves the default."""
    speed_cap: float = math.inf
    """No background car drives faster than this, in m/s."""
    stop_ahead: bool = False
    """The cars ahead of the ego on its road stand still."""
    stop_behind: bool = False
    """The cars behind the ego on its road stand still."""
    no_oncoming: bool = False
    """No more oncoming cars appear."""
    no_road_sources: bool = False
    """No more cars appear behind the ego."""
    closed: list[LanePath] = field(default_factory=list)
    """These lanes are emptied and kept empty."""
    clear_junction: bool = False
    """Cars in the next junction vanish, and so do those that enter it later."""
    clear_approach: bool = False
    """Cars between the ego and the next junction vanish."""
    hold_entries: bool = False
    """Cars on the next junction's other arms stand still."""

    @classmethod
    def merged(cls, all_orders: Iterable["Orders"]) -> "Orders":
        """Combines several scenarios' orders: all closed lanes, the lowest speed cap, and the highest of the rest."""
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
