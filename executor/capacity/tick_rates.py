"""Learns from the drives themselves whether more of them at once would make more ticks per second."""

import math
import statistics
from collections import Counter, deque
from dataclasses import dataclass, field

_REMEMBERED_DRIVES = 64
"""Only so many of the latest drives count."""
_LEAST_S = 1.0
"""A drive's rate at some number of drives counts once it has been watched for this long."""
_LEAST_TICKS = 5
"""It must also have made this many ticks meanwhile."""


@dataclass
class DriveRates:
    """The ticks that one drive has made, and the seconds that they took, by how many drives were ticking on its GPU."""

    ticks: Counter[int] = field(default_factory=Counter)
    seconds: dict[int, float] = field(default_factory=dict)

    def add(self, ticking: int, ticks: int, seconds: float) -> None:
        self.ticks[ticking] += ticks
        self.seconds[ticking] = self.seconds.get(ticking, 0.0) + seconds

    def rates(self) -> dict[int, float]:
        """Returns the drive's ticks per second at each number of drives at which it was watched for long enough."""
        return {
            ticking: self.ticks[ticking] / seconds
            for ticking, seconds in self.seconds.items()
            if seconds >= _LEAST_S and self.ticks[ticking] >= _LEAST_TICKS
        }


class TickRates:
    """Compares each drive with itself, as others begin and end beside it.

    The total rate would mislead, since one town ticks twice as fast as another, and workers pause to load.
    """

    def __init__(self) -> None:
        self._drives: deque[DriveRates] = deque(maxlen=_REMEMBERED_DRIVES)

    def new_drive(self) -> DriveRates:
        """Returns the rates of a drive that is beginning, for the caller to fill."""
        drive = DriveRates()
        self._drives.append(drive)
        return drive

    def gain_of_doubling(self) -> float | None:
        """Returns the factor by which twice the drives have raised the total rate, or None if that is not known yet.

        It is 2 if the drives do not slow each other down, and 1 if they only share what one would make alone. It is
        fitted between the most drives that have ticked together and half as many.
        """
        drives = [drive.rates() for drive in self._drives]
        most = max((ticking for rates in drives for ticking in rates), default=0)
        doublings = []
        slowing = []
        for rates in drives:
            logs = [(math.log2(ticking), math.log2(rate)) for ticking, rate in rates.items() if ticking >= most // 2]
            if len(logs) > 1:
                mean_ticking, mean_rate = map(statistics.fmean, zip(*logs, strict=True))
                doublings += [ticking - mean_ticking for ticking, _ in logs]
                slowing += [rate - mean_rate for _, rate in logs]
        if not doublings:
            return None
        return math.pow(2, 1 + statistics.linear_regression(doublings, slowing).slope)
