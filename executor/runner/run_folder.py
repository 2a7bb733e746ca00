"""Begins a run's folder, and makes sure that a resumed run is the same run."""

from collections.abc import Iterator
from pathlib import Path

import filelock

from executor.errors import RunChanged
from executor.identity.agent_inputs import written_by_agents
from executor.identity.ledger import Ledger
from executor.identity.places import absolute
from executor.runner.request import Request
from executor.task import working_directory
from recorder import EndReason, InputError
from recorder.attempt import AGENT_VERSION, SET_ASIDE_FILE, Setup, differences
from recorder.files import read_model, write_atomically
from recorder.history import Attempt, glance_at
from recorder.inputs import INPUTS_FILE
from recorder.run import LOCK_FILE, RUN_FILE, Run, attempts


def recorded_run(folder: Path) -> Run | None:
    if (folder / RUN_FILE).exists():
        return read_model(folder / RUN_FILE, Run)
    # Another run may have begun just now.
    if any(folder.glob("RouteScenario_*")) and not (folder / RUN_FILE).exists():
        raise InputError(f"{folder}: holds routes but no {RUN_FILE}; choose another --out")
    return None


def check_resumable(request: Request, run: Run, without_crashes: bool = False) -> None:
    """Until the folder holds a result, its agent may be repaired or replaced."""
    if recorded := recorded_run(request.out):
        if any(not (without_crashes and _crashed(attempt)) for attempt in _results(request.out)):
            _check_same(request, recorded, run, without_crashes)
        else:
            _check_choices(request.out, recorded, run, excused={*recorded.setup.agent_traits()})


def check_unchanged(request: Request, run: Run) -> None:
    """Before each attempt: the agent's files and the checkout may have been overwritten since the last."""
    spacing = run.setup.agent_file.plan_spacing_m if run.setup.agent_file else None
    _check_same(request, run, request.describe(run.setup.server, spacing))


def begin(request: Request, run: Run) -> Run:
    """Returns the run that the folder then holds."""
    folder = request.out
    folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder / LOCK_FILE):
        check_resumable(request, run)
        recorded = recorded_run(folder)
        if recorded and (any(_results(folder)) or not _other_agent(request, recorded.setup, run.setup)):
            return recorded
        (folder / INPUTS_FILE).unlink(missing_ok=True)
        write_atomically(folder / RUN_FILE, run.model_dump_json(indent=2).encode())
        return run


def set_crashes_aside(request: Request) -> int:
    """Opens the routes on which the agent crashed while driving, and returns their number."""
    if (recorded := recorded_run(request.out)) is None:
        return 0
    with filelock.FileLock(request.out / LOCK_FILE):
        check_resumable(request, request.describe(recorded.setup.server), without_crashes=True)
        crashes = list(filter(_crashed, _results(request.out)))
        for attempt in crashes:
            write_atomically(attempt.folder / SET_ASIDE_FILE, b"--redrive crashed\n")
        Ledger(request.out, working_directory(request.agent)).forget_crashes()
    return len(crashes)


def _results(folder: Path) -> Iterator[Attempt]:
    found = (glance_at(attempt) for route in folder.glob("RouteScenario_*") for attempt in attempts(route))
    return (attempt for attempt in found if attempt.gap is None)


def _crashed(attempt: Attempt) -> bool:
    return attempt.end is not None and attempt.end.reason is EndReason.AGENT_CRASHED


def _check_same(request: Request, recorded: Run, run: Run, without_crashes: bool = False) -> None:
    _check_choices(request.out, recorded, run, excused={AGENT_VERSION})
    Ledger(request.out, working_directory(request.agent), without_crashes).check_disk()
    if _other_agent(request, recorded.setup, run.setup):
        raise RunChanged(f"{request.out}: holds a run with a different {AGENT_VERSION}; choose another --out")


def _other_agent(request: Request, recorded: Setup, setup: Setup) -> bool:
    changed = set(differences(recorded.agent_traits(), setup.agent_traits()))
    if changed == {AGENT_VERSION} and not isinstance(request.agent, str):
        # Where the configuration names a file that the agent writes, `inputs.json` alone can tell.
        named = {absolute(request.agent.directory, path) for path in request.agent.named_files()}
        return named.isdisjoint(written_by_agents(request.out))
    return bool(changed)


def _check_choices(folder: Path, recorded: Run, run: Run, excused: set[str]) -> None:
    for name, (earlier, value) in differences(_choices(recorded), _choices(run)).items():
        if name not in excused:
            detail = "" if isinstance(value, tuple) else f" ({earlier}, not {value})"
            raise RunChanged(f"{folder}: holds a run with a different {name}{detail}; choose another --out")


def _choices(run: Run) -> dict[str, object]:
    return {
        **run.setup.traits(),
        "number of repetitions": run.repetitions,
        "route file": (run.setup.route_set,),
        "selection of routes": tuple(sorted(route.id for route in run.routes)),
    }
