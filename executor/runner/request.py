"""What a user asks of a run."""

from dataclasses import dataclass, field
from pathlib import Path

from executor.agents.spec import AgentFile
from executor.servers.gpus import Gpu, choose_gpus
from executor.servers.launched import Image, Unreal
from executor.servers.source import ServerSource
from executor.task import Deadlines, Task
from recorder.attempt import OWN_SCENARIOS, ServerInfo, Setup
from recorder.run import Run
from scenarios.official.checkout import source_name
from scenarios.route_file import Route, RouteFile
from scoring.bench2drive.endings import TICK_CAP


@dataclass(frozen=True)
class Hosting:
    """Where routes are driven."""

    sources: tuple[ServerSource, ...]
    """One for each worker."""
    gpus: str | None = None
    deadlines: Deadlines = field(default_factory=Deadlines)

    def places(self) -> list[tuple[ServerSource, Gpu | None]]:
        """The workers take the GPUs in turn."""
        kind = self.sources[0]
        gpus = choose_gpus(self.gpus, renders=isinstance(kind, Unreal), in_container=isinstance(kind, Image))
        return [(source, gpus[n % len(gpus)] if gpus else None) for n, source in enumerate(self.sources)]


@dataclass(frozen=True)
class Request:
    route_file: RouteFile
    agent: str | AgentFile
    out: Path
    hosting: Hosting
    subset: str | None = None
    repetitions: int = 1
    seed: int = 0
    tick_cap: int | None = TICK_CAP
    stop_on: str | None = None
    retries: int = 3
    checkout: Path | None = None
    official_criteria: bool = False

    def routes(self) -> tuple[Route, ...]:
        return self.route_file.subset(self.subset)

    def describe(self, server: ServerInfo, plan_spacing_m: float | None = None) -> Run:
        source = self.hosting.sources[0]
        setup = Setup(
            route_file=self.route_file.path.name,
            route_set=self.route_file.fingerprint(),
            agent=self.agent if isinstance(self.agent, str) else self.agent.file.name,
            agent_file=None if isinstance(self.agent, str) else self.agent.info(plan_spacing_m),
            scenario_source=source_name(self.checkout) if self.checkout else OWN_SCENARIOS,
            seed=self.seed,
            tick_cap=self.tick_cap,
            stop_on=self.stop_on,
            server=server,
            fresh_server=source.is_fresh,
            server_arguments=source.arguments if isinstance(source, Unreal) else (),
            official_criteria=self.official_criteria,
        )
        return Run(setup=setup, repetitions=self.repetitions, routes=tuple(route.info() for route in self.routes()))

    def task(self, route: Route, repetition: int, setup: Setup, folder: Path) -> Task:
        return Task(
            route,
            repetition,
            setup,
            folder,
            route_file=self.route_file.path.absolute(),
            agent=None if isinstance(self.agent, str) else self.agent,
            checkout=self.checkout,
            run=self.out,
            official_criteria=self.official_criteria,
        )
