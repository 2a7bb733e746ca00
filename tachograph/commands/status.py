"""`tachograph status` shows how far a run has got."""

import dataclasses
import datetime
import json
import time
from collections.abc import Iterator
from pathlib import Path

from rich.console import Group
from rich.live import Live
from rich.table import Table

from recorder.errors import some
from recorder.live import REFRESH_S
from scoring.statistics.status import Status, read_status
from tachograph.display.scores import estimate_note
from tachograph.display.terminal import plain, show, table
from tachograph.display.throughput import throughput_facts


def status(run: Path, watch: bool, as_json: bool) -> None:
    """Prints a run's status. With `watch`, it refreshes that for as long as a command is working on the run."""
    found = read_status(run)
    if as_json:
        print(json.dumps(dataclasses.asdict(found), indent=2))
    elif not watch:
        show(*_parts(found))
    else:
        with Live(auto_refresh=False) as screen:
            while True:
                screen.update(Group(*(plain(p) if isinstance(p, str) else p for p in _parts(found))), refresh=True)
                if not found.is_running:
                    return
                time.sleep(REFRESH_S)
                found = read_status(run)


def _parts(found: Status) -> Iterator[Table | str]:
    """Yields the lines and the table that show a status."""
    counts = {
        "being driven": len(found.driving),
        "waiting": found.waiting,
        "lost": len(found.lost),
        "begun without a result": sum(map(len, found.without_result.values())),
    }
    others = "".join(f", {count} {name}" for name, count in counts.items() if count)
    yield f"{found.agent}: {found.done} of {found.total} done{others}"
    if found.driving_score is not None:
        figures = f"{found.rules} score {found.driving_score:.2f}, success rate {found.success_rate:.1f} %"
        yield f"Over the routes done or lost: {figures}"
    if found.marks:
        yield f"Marks: {', '.join(found.marks)}"
    if found.estimate:
        yield estimate_note(found.rules, found.estimate)
    if found.throughput:
        yield from (f"{label}: {text}" for label, text in throughput_facts(found.throughput).items())
    if whole := sum(found.wall_seconds.values()):
        shares = ", ".join(f"{100 * spent / whole:.0f} % {phase}" for phase, spent in found.wall_seconds.items())
        yield f"The workers' {_duration(whole)} went to: {shares}"
    if found.seconds_left:
        left = _duration(found.seconds_left)
        yield f"About {left} left" if found.driving else f"Nothing is being driven. One worker would need about {left}"
    if found.driving:
        rows = [
            (d.name, d.host, d.gpu or "", d.tick or "starting", f"{d.completion:.0f} %", _duration(d.seconds))
            for d in found.driving
        ]
        yield from ("", table(["Being driven", "Host", "GPU", "Tick", "Route", "For"], rows, (3, 4, 5)))
    troubles = {f"the agent crashed: {error}": names for error, names in found.crashed.items()} | found.without_result
    for trouble, names in ({"lost to the simulator or the host": found.lost} | troubles).items():
        if names:
            yield from ("", f"{len(names)} x {trouble}", f"  {some(names)}")


def _duration(seconds: float) -> str:
    """Returns a time in hours, minutes and seconds, such as `1:02:03`."""
    return str(datetime.timedelta(seconds=round(seconds)))
