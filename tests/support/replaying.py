"""Drives a recorded attempt again from its folder alone."""

from executor.episode.episode import Episode, EpisodeListener
from executor.episode.session import Session
from recorder import read_attempt, read_records
from recorder.attempt import TICKS_FILE
from recorder.reader import read_actors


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


def recorded_drive(attempt):
    """Returns each tick's line and actors, without the clocks, frame numbers and ids, which a server counts on."""
    actors = [record.actors for record in read_actors(attempt)]
    return _comparable(read_records(attempt / TICKS_FILE), actors, read_attempt(attempt).meta.lights)


def _comparable(ticks, actors, lights):
    place = {light.id: light.location for light in lights}
    lines = []
    for tick in ticks:
        detail = tick.detail
        line = tick.model_dump(exclude={"timestamp", "detail"}) | detail.model_dump(exclude={"frame", "timings_us"})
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
