"""The ego's speed against the traffic's: the checks along the route, and the efficiency that is their mean."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from recorder.table import TickTable
from scoring.rules.bench2drive.route import RouteLine
from scoring.rules.score import Infraction, RouteScore

_CLOSING_SHARE = 0.95
_IMPLAUSIBLE_PERCENT = 1000


def speed_checkpoints(
    ticks: TickTable, line: RouteLine, indices: Sequence[int], ended_by_rule: bool, intervals: int
) -> Iterator[Infraction]:
    """`indices` holds, per tick, the route point that `Completion` had reached."""
    start, mark = 0, 0.0
    for row in np.flatnonzero(np.diff(indices, prepend=0)).tolist():
        if line.along[indices[row]] - mark > line.length / intervals:
            yield _speed_check(ticks, start, row)
            start, mark = row, line.along[indices[row]]
    if len(ticks) and line.along[indices[-1]] / line.length > _CLOSING_SHARE:
        # The official clean-up runs twice when a criterion ends the route, and efficiency counts both.
        yield from [_speed_check(ticks, start, len(ticks))] * (2 if ended_by_rule else 1)


def efficiency(score: RouteScore) -> float | None:
    """The mean of one route's speed checks, in percent. None if none of them is plausible."""
    percentages = (check.amount for check in score.infractions["min_speed_infractions"])
    plausible = [percent for percent in percentages if percent is not None and percent <= _IMPLAUSIBLE_PERCENT]
    return statistics.fmean(plausible) if plausible else None


def _speed_check(ticks: TickTable, start: int, stop: int) -> Infraction:
    """Ticks without background traffic are left out. With nothing to compare, the value is a bare 100."""
    traffic = ticks["background_speed"][start:stop]
    present = ~np.isnan(traffic)
    ego_sum, traffic_sum = float(ticks["speed"][start:stop][present].sum()), float(traffic[present].sum())
    value = round(ego_sum / traffic_sum * 100, 2) if traffic_sum else 100
    message = f"Average speed is {value}% of the surrounding traffic's one"
    row = min(stop, len(ticks) - 1)
    check = Infraction.at(ticks, row, "min_speed_infractions", message, percent_of_traffic=value)
    # From 1e+16 on the message has an exponent, which is all that a reader of result files takes from it.
    amount = math.floor(math.log10(value)) if 1e16 <= value < math.inf else value
    return replace(check, amount=amount, percent=max(100 - value, 0.0))
