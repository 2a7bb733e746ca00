"""Watches a branch's log as it grows, and says when its source's failure is settled."""

from pathlib import Path

from executor.errors import Drifted
from recorder import Log, Meta, TickRecord
from recorder.table import tabulate
from scoring.failures import first_failure, verdict_of

_SHORTEST_PAUSE_TICKS = 5
"""The log is judged at most this often."""
_PAUSE_SHARE = 0.1
"""Each judgement reads the whole log, so the pause is this share of the ticks since the takeover, if that is longer."""


class Referee:
    """Applies the rules to the ticks so far, as they will be applied to the finished log."""

    def __init__(self, meta: Meta) -> None:
        assert meta.branch is not None
        self._meta = meta
        self._point = meta.branch
        self._ticks: list[TickRecord] = []
        self._due = max(self._point.tick - 1, 1)
        """The log is next judged when it has this many ticks."""
        self._has_seen_the_beginning = False

    def add(self, tick: TickRecord) -> None:
        self._ticks.append(tick)

    def is_settled(self) -> bool:
        """Returns whether the branch may stop. It raises `Drifted` if the beginning had a new infraction."""
        point = self._point
        count = len(self._ticks)
        if (
            point.failure is None
            or count < self._due
            or (self._has_seen_the_beginning and not point.stops_when_settled)
        ):
            return False
        self._due = count + max(_SHORTEST_PAUSE_TICKS, int(_PAUSE_SHARE * (count - point.tick)))
        log = Log(Path(), tabulate(enumerate(self._ticks, start=1)), self._meta)
        if not self._has_seen_the_beginning:
            self._has_seen_the_beginning = True
            failure = first_failure(log, patient_until=count)
            if failure and failure.tick < point.tick:
                raise Drifted(f"the recording had an infraction that its source has not: {failure.kind}")
        verdict = verdict_of(log)
        return point.stops_when_settled and verdict is not None and verdict.outcome != "undecided"
