"""Begins a run's folder, and makes sure that a resumed run is the same run."""

from pathlib import Path

import filelock

from recorder import InputError
from recorder.files import read_model, write_atomically
from recorder.run import RUN_FILE, Run

LOCK_FILE = ".lock"


def recorded_run(folder: Path) -> Run | None:
    if (folder / RUN_FILE).exists():
        return read_model(folder / RUN_FILE, Run)
    # Another run may have begun just now.
    if any(folder.glob("RouteScenario_*")) and not (folder / RUN_FILE).exists():
        raise InputError(f"{folder}: holds routes but no {RUN_FILE}; choose another --out")
    return None


def check_resumable(folder: Path, run: Run) -> None:
    if recorded := recorded_run(folder):
        for (name, value), earlier in zip(_choices(run).items(), _choices(recorded).values(), strict=True):
            if earlier != value:
                detail = "" if isinstance(value, tuple) else f" ({earlier}, not {value})"
                raise InputError(f"{folder}: holds a run with a different {name}{detail}; choose another --out")


def begin(folder: Path, run: Run) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / LOCK_FILE):
        check_resumable(folder, run)
        if not (folder / RUN_FILE).exists():
            write_atomically(folder / RUN_FILE, run.model_dump_json(indent=2).encode())


def _choices(run: Run) -> dict[str, object]:
    return {
        **run.setup.traits(),
        "number of repetitions": run.repetitions,
        "route file": (run.setup.route_set,),
        "selection of routes": tuple(sorted(route.id for route in run.routes)),
    }
