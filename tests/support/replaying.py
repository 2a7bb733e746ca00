"""Drives a recorded attempt again from its folder alone.

Run as a program, this does so with a checkout's scenarios. `drive_again_with_checkout` starts it.
"""

import functools
import os
import pickle
import sys
import tempfile
from pathlib import Path

from executor.episode.episode import Episode, EpisodeListener
from executor.episode.session import Session
from executor.episode.traffic_manager import start_traffic_manager
from recorder import read_attempt, read_records
from recorder.attempt import TICKS_FILE
from recorder.reader import read_actors
from scenarios.official.manager import OfficialScenarios
from tests.support.commands import embedded_server
from tests.support.hosts import on_loopback_only

_TRAFFIC_MANAGER_PORT = 8000
"""Any port is free in a network of our own."""
_NOT_OF_THE_DRIVE = {"frame", "timings_us", "driver"}


class _Lines(EpisodeListener):
    def __init__(self):
        self.ticks = []

    def tick_finished(self, tick):
        self.ticks.append(tick)


def drive_again(port, attempt, source=None):
    """Gives the attempt's controls to an episode of its spec, and returns what `recorded_drive` would of that."""
    controls = [tick.detail.requested_control for tick in read_records(attempt / TICKS_FILE)]
    spec, lines = read_attempt(attempt).meta.episode, _Lines()
    with Session("127.0.0.1", port) as session, Episode(session, spec, source, lines) as episode:
        observation, actors = episode.reset(), []
        lights = [light.record for light in episode.stage.signals.lights]
        for control in controls:
            actors.append(observation.actors)
            observation = episode.step(control).observation
    return _comparable(lines.ticks, actors, lights)


def drive_again_with_checkout(attempt, checkout, *server_options):
    """Does as `drive_again` on a new server, and in a new process, since a checkout keeps state in its modules."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "drive.pickle")
        on_loopback_only(sys.executable, "-m", __name__, result, attempt, checkout, *server_options)
        return pickle.loads(result.read_bytes())


def first_difference(recorded, repeated):
    """Says where two drives part, and returns None if they are equal. A diff of whole drives would take minutes."""
    for part, before, after in zip(("line", "actors"), recorded, repeated, strict=True):
        for tick, (old, new) in enumerate(zip(before, after, strict=False), start=1):
            if old != new:
                return f"the {part} of tick {tick}:\nrecorded {old}\nrepeated {new}"
        if len(before) != len(after):
            return f"{len(before)} ticks were recorded, and {len(after)} repeated"
    return None


def recorded_drive(attempt):
    """Returns each tick's line and actors, without the clocks, frame numbers and ids, which a server counts on."""
    actors = [record.actors for record in read_actors(attempt)]
    return _comparable(read_records(attempt / TICKS_FILE), actors, read_attempt(attempt).meta.lights)


def _comparable(ticks, actors, lights):
    place = {light.id: light.location for light in lights}
    lines = []
    for tick in ticks:
        detail = tick.detail
        line = tick.model_dump(exclude={"timestamp", "detail"}) | detail.model_dump(exclude=_NOT_OF_THE_DRIVE)
        line["governing_light"] = place.get(detail.governing_light)
        line["light_changes"] = [(place[light], state) for light, state in detail.light_changes]
        lines.append(line)
        # A late event stands in a later line, so each is put with the tick of its own frame.
        del line["collision_impulse"], line["collision_actor"]
        line["collisions"] = []
        for event in detail.collisions:
            own = lines[max(tick.tick - 1 - max(detail.frame - event.frame, 0), 0)]
            own["collisions"].append((event.actor_type, event.impulse))
    return lines, [[actor.model_dump(exclude={"id"}) for actor in around] for around in actors]


def _main(result, attempt, checkout, *server_options):
    source = OfficialScenarios(Path(checkout), functools.partial(start_traffic_manager, port=_TRAFFIC_MANAGER_PORT))
    with embedded_server(*server_options) as server:
        Path(result).write_bytes(pickle.dumps(drive_again(server.port, Path(attempt), source)))
    # An interpreter that has listened to a sensor sometimes aborts while shutting down.
    os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
