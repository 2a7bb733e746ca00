"""A run's folder: what is left to drive in it, and whether a configuration resumes the run that it holds."""

import contextlib
import os
from collections.abc import Iterator

import filelock

from executor.config import RunConfig
from executor.errors import RunChanged
from executor.identity.agent_inputs import SWITCHES, written_by_agents
from executor.identity.digests import file_digest
from executor.identity.ledger import Ledger
from executor.identity.places import absolute
from executor.runner.queue import RouteJob
from executor.runner.selection import selected
from executor.version import tachograph_version
from recorder import EndReason, InputError
from recorder.attempt import AGENT_VERSION, OWN_SCENARIOS, SET_ASIDE_FILE, AgentFileInfo, ServerInfo, Setup, differences
from recorder.files import read_model, write_atomically
from recorder.history import Attempt, read_ending
from recorder.inputs import INPUTS_FILE
from recorder.live import LIVE_FILE
from recorder.order import driving_order
from recorder.run import LOCK_FILE, RUN_FILE, Run, attempts, route_folder
from scenarios.official.checkout import source_name
from scenarios.route_file import read_route_file
from scoring.conditions import Conditions, of_setup


class RunFolder:
    def __init__(self, config: RunConfig) -> None:
        self.config, self.path = config, config.run_folder
        if config.bench2drive:
            source_name(config.bench2drive)  # refuses what is no checkout
        self._route_file = read_route_file(config.routes)
        self.routes = selected(self._route_file, config)
        """Those that the configuration asks for. The run may hold more."""
        self._route_set = self._route_file.fingerprint()

    def describe(self, server: ServerInfo, plan_spacing_m: float | None = None) -> Run:
        """The run that the configuration asks for, with the files as they are now."""
        config, agent_file = self.config, None
        if config.agent_file:
            agent_file = AgentFileInfo(
                config=config.agent_config,
                track=config.track,
                fingerprint=file_digest(config.named_files()),
                switches={name: os.environ[name] for name in SWITCHES if name in os.environ},
                save_path=not config.no_save_path,
                plan_spacing_m=plan_spacing_m,
            )
        setup = Setup(
            route_file=config.routes.name,
            route_set=self._route_set,
            agent=config.agent_file.name if config.agent_file else str(config.agent),
            agent_file=agent_file,
            scenario_source=source_name(config.bench2drive) if config.bench2drive else OWN_SCENARIOS,
            seed=config.seed,
            benchmark=config.benchmark,
            tick_cap=config.most_ticks,
            stop_on=config.stop_on,
            server=server,
            fresh_server=config.fresh_server,
            server_arguments=config.server_arg,
            official_criteria=config.official_criteria,
        )
        return Run(setup=setup, repetitions=config.repetitions, routes=tuple(route.info() for route in self.routes))

    def conditions(self, server: ServerInfo) -> Conditions:
        """Returns the conditions under which this command drives on that server."""
        return of_setup(self.describe(server).setup, [tachograph_version()])

    def recorded(self) -> Run | None:
        # In this order, since another command may begin the run at any moment.
        has_routes = any(self.path.glob("RouteScenario_*"))
        if (self.path / RUN_FILE).exists():
            return read_model(self.path / RUN_FILE, Run)
        if has_routes:
            raise InputError(f"{self.path}: holds routes but no {RUN_FILE}; choose another --out")
        return None

    def jobs(self) -> list[RouteJob]:
        """Returns the drives that the configuration asks for, in the order of the whole run, which may hold more."""
        run, asked = self.recorded(), {route.id: route for route in self.routes}
        everything = {route.id: route for route in (run.routes if run else ())}
        everything |= {name: route.info() for name, route in asked.items() if name not in everything}
        return [
            RouteJob(asked[name], n, route_folder(self.path, name, n), self.config.retries)
            for name, n in driving_order(list(everything.values()), self.config.seed, self.config.repetitions)
            if name in asked and not (run and name in run.unsupported)
        ]

    def open_jobs(self) -> list[RouteJob]:
        """Also does what a command that was killed has left undone.

        Refuses a folder that holds another run, as far as that shows without a server.
        """
        if recorded := self.recorded():
            self.check_resumable(self.describe(recorded.setup.server))
        for job in filter(self.has_leftovers, jobs := self.jobs()):
            with contextlib.suppress(filelock.Timeout), filelock.FileLock(job.folder / LOCK_FILE, blocking=False):
                job.list_attempts()
                self.tidy(job)
                (job.folder / LIVE_FILE).unlink(missing_ok=True)
        return [job for job in jobs if job.is_open()]

    def has_leftovers(self, job: RouteJob) -> bool:
        """Whether a command is driving it, or was killed while it did."""
        return (job.folder / LIVE_FILE).exists()

    def tidy(self, job: RouteJob) -> None:
        """Called with the job's lock held, before its first attempt and after each."""

    def follow_up(self, job: RouteJob) -> RouteJob | None:
        """A further job that this one's result calls for."""
        return None

    def check_resumable(self, run: Run, without_crashes: bool = False) -> None:
        """Until the folder holds a result, its agent may be repaired or replaced."""
        if recorded := self.recorded():
            if any(not (without_crashes and _crashed(attempt)) for attempt in self._results()):
                self._check_same(recorded, run, without_crashes)
            else:
                self._check_choices(recorded, run, excused={*recorded.setup.agent_traits()})

    def check_unchanged(self, run: Run) -> None:
        """Before each attempt: the agent's files and the checkout may have been overwritten since the last."""
        self._check_same(run, self.describe(run.setup.server))

    def begin(self, run: Run) -> Run:
        """Returns the run that the folder then holds, which may have grown by this one's routes and repetitions."""
        self.path.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.path / LOCK_FILE):
            self.check_resumable(run)
            recorded = self.recorded()
            if recorded and (any(self._results()) or not self._is_another_agent(recorded.setup, run.setup)):
                run = recorded.grown_by(run)
            else:
                (self.path / INPUTS_FILE).unlink(missing_ok=True)
            if run != recorded:
                write_atomically(self.path / RUN_FILE, run.model_dump_json(indent=2).encode())
            return run

    def set_crashes_aside(self) -> int:
        """Opens the routes on which the agent crashed while driving, and returns their number."""
        if (recorded := self.recorded()) is None:
            return 0
        with filelock.FileLock(self.path / LOCK_FILE):
            self.check_resumable(self.describe(recorded.setup.server), without_crashes=True)
            chosen = {job.folder for job in self.jobs()}
            crashes = [each for each in self._results() if _crashed(each) and each.folder.parent in chosen]
            for attempt in crashes:
                write_atomically(attempt.folder / SET_ASIDE_FILE, b"--redrive crashed\n")
            if not any(map(_crashed, self._results())):
                Ledger(self.config).forget_crashes()
        return len(crashes)

    def _results(self) -> Iterator[Attempt]:
        found = (read_ending(attempt) for route in self.path.glob("RouteScenario_*") for attempt in attempts(route))
        return (attempt for attempt in found if attempt.gap is None)

    def _check_same(self, recorded: Run, run: Run, without_crashes: bool = False) -> None:
        self._check_choices(recorded, run, excused={AGENT_VERSION})
        Ledger(self.config, without_crashes).check_disk()
        if self._is_another_agent(recorded.setup, run.setup):
            raise RunChanged(f"{self.path}: holds a run with a different {AGENT_VERSION}; choose another --out")

    def _is_another_agent(self, recorded: Setup, setup: Setup) -> bool:
        changed = set(differences(recorded.agent_traits(), setup.agent_traits()))
        if changed == {AGENT_VERSION}:
            # Where the configuration names a file that the agent writes, `inputs.json` alone can tell.
            named = {absolute(self.config.working_directory, path) for path in self.config.named_files()}
            return named.isdisjoint(written_by_agents(self.path))
        return bool(changed)

    def _check_choices(self, recorded: Run, run: Run, excused: set[str]) -> None:
        for name, (earlier, value) in differences(_choices(recorded), _choices(run)).items():
            if name not in excused:
                detail = "" if isinstance(value, tuple) else f" ({earlier}, not {value})"
                raise RunChanged(f"{self.path}: holds a run with a different {name}{detail}; choose another --out")


def _crashed(attempt: Attempt) -> bool:
    return attempt.end is not None and attempt.end.reason is EndReason.AGENT_CRASHED


def _choices(run: Run) -> dict[str, object]:
    return {**run.setup.traits(), "route file": (run.setup.route_set,)}
