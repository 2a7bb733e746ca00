"""Tells from the durations in result files under which tick cap they were driven. Some forks lift or halve it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from recorder import EndReason
from recorder.episode_spec import STEP_S
from recorder.errors import some
from scoring.reading.records import Record
from scoring.rules.score import FAILURES

_ROUND_TICKS = 500
"""Caps are multiples of this. The evaluator also writes `TickRuntime` for a few other failures, at any tick."""


@dataclass(frozen=True)
class ProvenCaps:
    """This holds the tick caps that some result files prove, and notices on those that are not the official one."""

    by_file: dict[Path, str]
    """The cap of each file that proves one, such as `2000` or `over 4000`."""
    notices: list[str]


def proven_caps(files: Mapping[Path, Sequence[Record]], official: int) -> ProvenCaps:
    """Returns the tick cap that each file's records prove, if they prove one.

    A record proves a cap by having been stopped at it, or rules the official one out by being longer.
    """
    records = [record for own in files.values() for record in own]
    stops = Counter(ticks for _, ticks in {(each.route_id, _ticks(each)) for each in records if _was_capped(each)})
    longest = max(map(_ticks, records), default=0)
    caps = {ticks for ticks, count in stops.items() if ticks > 0 and ticks % _ROUND_TICKS == 0}
    if stops[longest] > 1:
        caps.add(longest)
    lifted = str(longest) if longest in caps else f"over {official}"
    by_file = {}
    stopped: dict[int, set[str]] = {cap: set() for cap in caps}
    too_long = set()
    for path, own in files.items():
        proven = set()
        for record in own:
            ticks = _ticks(record)
            if _was_capped(record) and ticks in caps:
                proven.add(str(ticks))
                stopped[ticks].add(record.route_id)
            elif ticks > official:
                proven.add(lifted)
                too_long.add(record.route_id)
        if proven:
            by_file[path] = " and ".join(sorted(proven))
    notices = [
        f"Stopped at {cap} ticks, though the official cap is {official} ({len(names)}): {some(sorted(names))}"
        for cap, names in sorted(stopped.items())
        if cap != official
    ]
    if too_long:
        notices.append(
            f"Longer than the official cap of {official} ticks allows ({len(too_long)}): {some(sorted(too_long))}"
        )
    return ProvenCaps(by_file, notices)


def _was_capped(record: Record) -> bool:
    return FAILURES[EndReason.TICK_CAP] in record.status


def _ticks(record: Record) -> int:
    """Returns how many ticks a record's drive had.

    The official clock includes the step on which the cap strikes, which is no tick of the drive.
    """
    return round(min(record.meta.duration_game, 1e9) / STEP_S) - 1
