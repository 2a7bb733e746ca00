"""Claims a run folder, and makes sure that a resumed run is the same run."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from recorder import InputError
from recorder.files import read_model, write_atomically
from recorder.run import RUN_FILE, Run, counted_attempt, is_final, route_folder

_LOCK_FILE = ".lock"


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK_FILE).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another run is recording there now") from None
    with lock:
        yield


def check_resumable(folder: Path, run: Run) -> None:
    if not (folder / RUN_FILE).exists():
        if any(folder.glob("RouteScenario_*")):
            raise InputError(f"{folder}: holds routes but no {RUN_FILE}; choose another --out")
        return
    recorded = _choices(read_model(folder / RUN_FILE, Run))
    for name, value in _choices(run).items():
        if recorded[name] != value:
            detail = "" if isinstance(value, tuple) else f" ({recorded[name]}, not {value})"
            raise InputError(f"{folder}: holds a run with a different {name}{detail}; choose another --out")


def begin(folder: Path, run: Run) -> None:
    check_resumable(folder, run)
    if not (folder / RUN_FILE).exists():
        write_atomically(folder / RUN_FILE, run.model_dump_json(indent=2).encode())


def is_done(folder: Path, route_id: str, repetition: int) -> bool:
    attempt = counted_attempt(route_folder(folder, route_id, repetition))
    return attempt is not None and is_final(attempt)


def _choices(run: Run) -> dict[str, object]:
    return {
        "agent": run.setup.agent,
        "seed": run.setup.seed,
        "tick cap": run.setup.tick_cap,
        "number of repetitions": run.repetitions,
        "server": f"{run.setup.server.engine} {run.setup.server.server_version}",
        "route file": (run.setup.route_set,),
        "selection of routes": tuple(sorted(route.id for route in run.routes)),
    }
