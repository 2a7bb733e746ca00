"""Scores a small student before and after a round of takeover data, and after as many frames of plain data.

python benchmarks/takeover/measure.py BENCH2DRIVE220.xml --maps MAPS --out FOLDER

The student learns from generated routes, and is scored on the real routes of the small towns, on the embedded server.
The same command goes on where it was stopped.
"""

import argparse
import gzip
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import network
import numpy as np

import tachograph
from recorder import read_records
from scenarios.route_file import read_route_file

STUDENT = Path(__file__).with_name("student_agent.py")
TRAINING_TOWNS = "Town01", "Town02", "Town03", "Town04", "Town05", "Town10HD"
SMALL_TOWNS = *TRAINING_TOWNS, "Town06", "Town07"


def command(*arguments):
    subprocess.run([sys.executable, "-m", "tachograph", *map(str, arguments)], check=True)


def annotations(folder):
    return [json.loads(gzip.decompress(path.read_bytes())) for path in sorted(folder.glob("anno/*"))]


def sample(annotation, control):
    """Returns a frame's features, followed by its steering and its pedal. The student cannot reverse, and brakes."""
    pedal = -1.0 if control["reverse"] else control["throttle"] - control["brake"]
    return [*network.features(annotation), control["steer"], pedal]


def plain_samples(collection):
    """Labels each frame with the expert's control from the log, which is as exact as a takeover's label."""
    found = []
    for clip in (clip for clip in collection.clips if clip.folder):
        log = max(collection.folder.glob(f"RouteScenario_{clip.route}_rep0/*/ticks.jsonl"))
        controls = [dict(tick.detail.requested_control.clamped()) for tick in read_records(log)][::2]
        found += [sample(*pair) for pair in zip(annotations(clip.folder), controls, strict=True)]
    return np.array(found, np.float32)


def takeover_samples(collection):
    """Takes the student's frames too, since this network learns actions and no future path."""
    folders = [clip.folder / part for clip in collection.clips if clip.folder for part in ("before", ".")]
    frames = [frame for folder in folders for frame in annotations(folder)]
    return np.array([sample(frame, frame["teacher_control"]) for frame in frames], np.float32)


def trained(file, *samples):
    if not file.exists():
        frames = np.concatenate(samples)
        np.save(file, network.train(frames[:, :-2], frames[:, -2:]))
    return file


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", type=Path)
    parser.add_argument("--maps", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--count", type=int, default=8, help="Training routes in each town.")
    parser.add_argument("--scored", type=int, default=55, help="Score only so many routes, chosen at random.")
    parser.add_argument("--tick-cap", type=int, default=800)
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    out = given.out
    out.mkdir(parents=True, exist_ok=True)
    training = out / "train.xml"
    if not training.exists():
        choice = "--count", given.count, "--avoid", given.routes
        command("routes", "generate", *TRAINING_TOWNS, "--maps", given.maps, *choice, "--out", training)
    server = {"embedded": True, "maps": given.maps, "tick_cap": given.tick_cap, "workers": given.workers}

    def collect(name, **options):
        return tachograph.collect(
            training, out=out / name, sensors="none", tries=1, reuse_server=True, **server, **options
        )

    every_second = ",".join(route.id for route in read_route_file(training).routes[::2])
    second_round = {"seed": 1, "routes_subset": every_second}
    first = plain_samples(collect("first"))
    weights = {"before": trained(out / "before.npy", first)}
    rescues = collect(
        "takeovers", **second_round, student=STUDENT, student_config=weights["before"], student_track="MAP"
    )
    takeovers = takeover_samples(rescues)
    # The plain data comes from the same routes in the same traffic. If it has fewer frames, both are cut to those.
    plain = plain_samples(collect("plain", **second_round))
    count = min(len(takeovers), len(plain))
    for name, samples in ("takeovers", takeovers), ("plain", plain):
        weights[name] = trained(out / f"{name}.npy", first, np.random.default_rng(0).permutation(samples)[:count])
    reasons = Counter(clip.takeover_reason for clip in rescues.clips if clip.folder)
    print(f"{len(first)} frames at first, and {count} more, of {len(takeovers)} from takeovers and {len(plain)} plain")
    print(f"Takeovers: {dict(reasons)}", flush=True)

    real = [route.id for route in read_route_file(given.routes).routes if route.town in SMALL_TOWNS]
    scored = ",".join(np.random.default_rng(0).permutation(real)[: given.scored])
    for name, file in weights.items():
        agent = {"agent": STUDENT, "agent_config": file, "track": "MAP"}
        tachograph.run(given.routes, routes_subset=scored, out=out / f"score-{name}", **agent, **server)
    for a, b in ("before", "takeovers"), ("before", "plain"), ("plain", "takeovers"):
        command("compare", out / f"score-{a}", out / f"score-{b}", "--rules", "bench2drive")


if __name__ == "__main__":
    main()
