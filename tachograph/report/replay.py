"""What the page needs to replay one attempt."""

import base64
import contextlib
import gzip
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recorder import Control, InputError, Log, read_attempt, read_records
from recorder.attempt import ACTORS_FILE
from recorder.files import read_model
from recorder.lanes import LANES_FILE, Lanes
from recorder.reader import read_actors
from recorder.ticks import NearbyActor
from scoring.rule_sets import RuleSet, judge_log
from tachograph.report.privacy import without_folders
from tachograph.score_text import arithmetic, ending, scenario_lives, triggers


@dataclass(frozen=True)
class Replay:
    packed: str
    """JSON, gzipped, in base 64. The page unpacks only the one that is being watched."""
    timings_us: Counter[str]


def replay(attempt: Path, rule_sets: Sequence[RuleSet]) -> Replay:
    log, timings, controls = read_attempt(attempt), Counter[str](), []
    meta, ticks = log.meta, log.ticks
    assert meta is not None
    for tick in read_records(log.tick_file):
        assert tick.detail is not None
        control = tick.detail.applied_control or Control()
        controls.append((control.throttle, control.steer, control.brake))
        for phase, spent in vars(tick.detail.timings_us).items() if tick.detail.timings_us else ():
            timings[phase] += spent
    throttle, steer, brake = np.reshape(controls[: len(ticks)], (-1, 3)).T
    notes = [*scenario_lives(log), *([log.end.cause] if log.end and log.end.cause else [])]
    lanes, actors = Lanes(), []
    with _doing_without(LANES_FILE, notes):
        lanes = read_model(attempt / LANES_FILE, Lanes) if (attempt / LANES_FILE).exists() else lanes
    with _doing_without(ACTORS_FILE, notes):
        actors = list(_tracks(attempt))
    data = {
        "step": meta.step,
        "ego": {
            "extent": meta.ego.extent,
            "first": 1,
            "series": _series(x=ticks["location"][:, 0], y=ticks["location"][:, 1], yaw=ticks["rotation"][:, 1])
            | _series(speed=ticks["speed"], throttle=throttle, steer=steer, brake=brake),
        },
        "actors": actors,
        "plan": [(round(point.location[0], 2), round(point.location[1], 2)) for point in meta.plan.points],
        "lanes": lanes.model_dump()["lanes"],
        "lights": [light.model_dump() for light in meta.lights],
        "lightChanges": [(row + 1, light, state.value) for row, light, state in ticks.events.light_changes],
        "signs": [sign.model_dump() for sign in meta.stop_signs],
        "notes": list(map(without_folders, notes)),
        "log": f"{attempt.parent.name}/{attempt.name}/{log.tick_file.name}",
        "verdicts": {rules.name: _verdict(log, rules) for rules in rule_sets},
    }
    return Replay(base64.b64encode(gzip.compress(json.dumps(data).encode(), 6, mtime=0)).decode(), timings)


@contextlib.contextmanager
def _doing_without(name: str, notes: list[str]) -> Iterator[None]:
    """Turns the damage of a file that no score depends on into a note."""
    try:
        yield
    except InputError:
        notes.append(f"{name} is damaged, so the replay does without it.")


def _series(**columns: ArrayLike) -> dict[str, list[int]]:
    """Each column as steps from the value before, in hundredths, which compress to a fraction."""
    return {
        name: np.diff(np.rint(np.multiply(values, 100)), prepend=0).astype(int).tolist()
        for name, values in columns.items()
    }


def _tracks(attempt: Path) -> Iterator[dict[str, Any]]:
    """The track of each nearby actor. One that leaves the ego's range and comes back has two."""
    tracks: list[tuple[int, NearbyActor, list[tuple[float, float, float]]]] = []
    present: dict[int, list[tuple[float, float, float]]] = {}
    for record in read_actors(attempt):
        before, present = present, {}
        for actor in record.actors:
            poses = present[actor.id] = before.get(actor.id, [])
            if not poses:
                tracks.append((record.tick, actor, poses))
            poses.append((*actor.location[:2], actor.yaw))
    for first, actor, poses in tracks:
        x, y, yaw = np.transpose(poses)
        described = actor.model_dump(include={"id", "type_id", "role", "extent"})
        yield described | {"first": first, "series": _series(x=x, y=y, yaw=yaw)}


def _verdict(log: Log, rules: RuleSet) -> dict[str, Any]:
    score = judge_log(log, rules)
    lines = log.tick_file.read_bytes().split(b"\n") if score.faults else []
    infractions = [
        {
            **{name: getattr(each, name) for name in ("kind", "tick", "line", "factor", "weight", "message")},
            "values": triggers(each),
            "raw": without_folders(lines[each.line - 1].decode("utf-8-sig").strip()) if each.line else "",
        }
        for each in score.faults
    ]
    return {
        "score": score.score_composed,
        "status": score.status,
        "ending": ending(log, score),
        "arithmetic": arithmetic(score),
        "infractions": infractions,
    }
