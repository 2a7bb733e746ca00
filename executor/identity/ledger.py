"""Holds what an attempt loads against what the run's results came from."""

from collections.abc import Mapping
from pathlib import Path

import filelock

from executor.config import RunConfig
from executor.errors import RunChanged
from executor.identity.agent_inputs import written_by_agents
from executor.identity.digests import file_digest, listing_digest
from executor.identity.places import path_at
from recorder.attempt import AGENT_VERSION, Setup, differences
from recorder.files import read_model, write_atomically
from recorder.inputs import INPUTS_FILE, Input, Inputs, read_inputs
from recorder.run import LOCK_FILE, RUN_FILE, Run


class Ledger:
    def __init__(self, config: RunConfig, without_crashes: bool = False) -> None:
        """`without_crashes` passes over what only attempts that crashed have used."""
        self._run, self._directory = config.run_folder, config.working_directory
        self._without_crashes = without_crashes

    def check_disk(self) -> None:
        """Refuses if the next attempt would load something else. Code that has moved is checked as it is loaded."""
        recorded, found = self._recorded(), {}
        for name, used in recorded.items():
            if used.kind != "map":
                path = path_at(used.path, self._directory)
                try:
                    found[name] = listing_digest(path) if used.kind == "listing" else file_digest([path])
                except OSError:
                    found[name] = used.digest if used.kind in ("module", "library") else ""
        self._check(recorded, found)

    def check(self, inputs: Mapping[str, Input]) -> None:
        self._check(self._recorded(), {name: used.digest for name, used in inputs.items()})

    def enter(self, setup: Setup, inputs: Mapping[str, Input], crashed: bool) -> None:
        """Call it just before an attempt with those inputs becomes a result. It raises if that would mix two agents."""
        with filelock.FileLock(self._run / LOCK_FILE):
            for name in differences(read_model(self._run / RUN_FILE, Run).setup.traits(), setup.traits()):
                raise RunChanged(f"{self._run}: another command has begun this run anew, with a different {name}")
            self.check(inputs)
            recorded = self._recorded()
            added = {
                name: used.model_copy(update={"only_in_crashes": crashed})
                for name, used in inputs.items()
                if name not in recorded or (recorded[name].only_in_crashes and not crashed)
            }
            if added:
                self._write(recorded | added)

    def forget_crashes(self) -> None:
        """Call it with the run's lock held, when the attempts that crashed have been set aside."""
        self._write({name: used for name, used in self._recorded().items() if not used.only_in_crashes})

    def _recorded(self) -> dict[str, Input]:
        inputs = read_inputs(self._run)
        return {name: used for name, used in inputs.items() if not (self._without_crashes and used.only_in_crashes)}

    def _write(self, inputs: dict[str, Input]) -> None:
        text = Inputs(inputs=dict(sorted(inputs.items()))).model_dump_json(indent=1, exclude_defaults=True)
        write_atomically(self._run / INPUTS_FILE, text.encode())

    def _check(self, recorded: Mapping[str, Input], digests: Mapping[str, str]) -> None:
        changed = [name for name, digest in digests.items() if name in recorded and recorded[name].digest != digest]
        written = written_by_agents(self._run) if changed else set()
        for name in changed:
            used = recorded[name]
            path = path_at(used.path, self._directory)
            if any(each == path or (used.kind == "listing" and _is_listed(each, path)) for each in written):
                continue
            is_ours = used.kind == "map" or name.startswith("scenario ")
            what = name if is_ours else f"{AGENT_VERSION} ({name} {'has changed' if digests[name] else 'is gone'})"
            raise RunChanged(
                f"{self._run}: holds a run with a different {what}; put that back, or choose another --out"
            )


def _is_listed(file: Path, pattern: Path) -> bool:
    return file.is_relative_to(pattern.parent) and pattern.suffix in ("", file.suffix)
