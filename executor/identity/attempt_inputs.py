"""Everything that one attempt has loaded: its town, its plug-in scenarios, and its agent's code and weights."""

import functools
import sys
from pathlib import Path

from executor.identity.agent_inputs import AgentInputs
from executor.identity.digests import file_digest
from executor.identity.ledger import Ledger
from executor.identity.places import place_of
from executor.messages import Task
from recorder.inputs import Input
from scenarios.catalogue import PLUG_IN_MODULES
from scenarios.route_file import Route


def plug_in_files(route: Route) -> dict[str, tuple[Path, str]]:
    """By module, its file and what that held when first asked. A worker imports each once, however it changes."""
    modules = (name for scenario in route.scenarios for name in PLUG_IN_MODULES.get(scenario.type, ()))
    return {name: found for name in modules if (found := _module_file(name))}


@functools.cache
def _module_file(name: str) -> tuple[Path, str] | None:
    package, file = name.partition(".")[0], getattr(sys.modules.get(name), "__file__", None)
    if file is None or package in sys.stdlib_module_names or package in ("scenarios", "recorder"):
        return None
    return Path(file).absolute(), file_digest([Path(file)])


class AttemptInputs:
    def __init__(self, task: Task, agent: AgentInputs | None = None) -> None:
        self._task, self._agent = task, agent
        self._ledger = Ledger(task.config)
        self._inputs: dict[str, Input] = {}

    def check(self, map_sha256: str) -> None:
        """Call it once the agent is set up. It raises if the run's results came from something else."""
        self._inputs[f"map of {self._task.route.town}"] = Input(kind="map", digest=map_sha256)
        self._update()
        if self._agent:
            self._agent.is_driving = True

    def enter(self, crashed: bool) -> None:
        """Call it just before the attempt becomes a result."""
        self._update()
        self._ledger.enter(self._task.setup, self._inputs, crashed)

    def _update(self) -> None:
        sure, doubtful = self._agent.inputs() if self._agent else ({}, {})
        self._inputs = {name: used for name, used in self._inputs.items() if used.kind == "map"} | sure
        for module, (path, digest) in plug_in_files(self._task.route).items():
            place = place_of(path, self._task.config.working_directory)
            self._inputs[f"scenario module {module}"] = Input(kind="module", path=place, digest=digest)
        self._ledger.check(self._inputs | doubtful)
