"""What became of the attempts at one repetition of a route, and which of them counts."""

from dataclasses import dataclass, replace
from pathlib import Path

from recorder.attempt import SET_ASIDE_FILE, End, Gap
from recorder.errors import InputError
from recorder.live import read_live
from recorder.reader import Log, read_attempt, read_end
from recorder.run import attempts


@dataclass(frozen=True)
class Attempt:
    folder: Path
    end: End | None
    gap: Gap | None
    """Why the attempt gives its route no result. None if it gives one."""
    damage: str | None = None
    """Which file of the attempt is damaged, and how."""


@dataclass(frozen=True)
class History:
    attempts: tuple[Attempt, ...]
    counted: Attempt | None
    """The first attempt that is a result and can be read."""
    log: Log | None
    """What the counted attempt recorded."""

    @property
    def gap(self) -> Gap | None:
        """Why the route has no result. None also if it was never begun."""
        return None if self.counted or not self.attempts else self.attempts[-1].gap

    @property
    def losses(self) -> int:
        """How many retries have been spent. They begin anew when a result is set aside."""
        count = 0
        for attempt in self.attempts:
            count = 0 if attempt.gap is Gap.SET_ASIDE else count + (attempt.gap is Gap.LOST)
        return count


def read_history(route: Path) -> History:
    """Reads the attempts in a route's folder. A damaged file costs its attempt, and raises nothing."""
    found, counted, log = [], None, None
    for attempt in map(glance_at, attempts(route)):
        if attempt.gap is None and counted is None:
            try:
                log, counted = read_attempt(attempt.folder), attempt
            except InputError as error:
                attempt = replace(attempt, gap=Gap.DAMAGED, damage=str(error))
        found.append(attempt)
    return History(tuple(found), counted, log)


def glance_at_history(route: Path) -> History:
    """As `read_history`, but without the log, so that damage to its ticks goes unnoticed."""
    found = tuple(map(glance_at, attempts(route)))
    return History(found, next((attempt for attempt in found if attempt.gap is None), None), None)


def glance_at(folder: Path) -> Attempt:
    """What shows of an attempt without reading its ticks."""
    try:
        end = read_end(folder)
    except InputError as error:
        return Attempt(folder, None, Gap.DAMAGED, str(error))
    if end is None:
        live = read_live(folder.parent)
        return Attempt(folder, None, Gap.DRIVING if live and live.attempt == folder.name else Gap.UNFINISHED)
    return Attempt(folder, end, Gap.SET_ASIDE if (folder / SET_ASIDE_FILE).exists() else end.gap)
