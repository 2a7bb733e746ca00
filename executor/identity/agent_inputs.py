"""Turns the journal of an agent's process into the inputs of its attempt."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from executor.config import RunConfig
from executor.identity.digests import file_digest, listing_digest
from executor.identity.places import absolute, place_of
from recorder.attempt import AGENT_JOURNAL
from recorder.files import write_atomically
from recorder.inputs import Input

SWITCHES = (
    "PLANNER_TYPE",
    "LEAD_CLOSED_LOOP_CONFIG",
    "LEAD_OPEN_LOOP_CONFIG",
    "LEAD_TRAINING_CONFIG",
    "LEAD_EXPERT_CONFIG",
    "SAMPLE_TYPE",
    "HIGH_FREQ_INFERENCE",
    "DIRECT",
    "UNCERTAINTY_WEIGHT",
    "UNCERTAINTY_THRESHOLD",
    "STOP_CONTROL",
    "SLOWER",
    "TUNED_AIM_DISTANCE",
    "STOP_AFTER_METER",
    "DATAGEN",
)
"""Environment variables that change how published agents drive."""

_WEIGHTS = {".pth", ".pt", ".ckpt", ".bin", ".safetensors", ".onnx", ".engine", ".plan", ".trt", ".h5", ".pb", ".gguf"}
_OF_THE_HOST = re.compile(r"^/(etc|usr/share)/|/(\.git|\.config|\.netrc|__pycache__|[^/]*\.(dist|egg)-info)(/|$)")
_LIBRARY = re.compile(r"/(site|dist)-packages/")
_LONGEST_SOURCE_BYTES = 2**20
_NOT_THE_AGENTS = {"PATH", "PYTHONPATH", "PWD", "OLDPWD", "CARLA_ROOT", "CUDA_VISIBLE_DEVICES"}


class AgentInputs:
    def __init__(
        self, config: RunConfig, folder: Path, ours: dict[str, str], while_reading: Callable[[], None]
    ) -> None:
        """`ours` holds the environment variables that Tachograph sets for the attempt in that folder."""
        self._config, self._ours, self._while_reading = config, ours, while_reading
        self._directory = config.working_directory
        self._journal, self._read_to = folder / AGENT_JOURNAL, 0
        self._began_ns = time.time_ns()
        self._digests: dict[Path, str] = {}
        self._modules: dict[Path, str] = {}
        self._listed: set[Path] = set()
        self._listings: dict[Path, str] = {}
        self._written: set[Path] = set()
        self._doubtful: set[Path] = set()
        self._sources = [config.agent_config]
        self.is_driving = False

    def catch_up(self) -> None:
        """Hashes what the agent has opened since the last call, before anybody can overwrite it."""
        if not self._journal.exists() or self._journal.stat().st_size == self._read_to:
            return
        with self._journal.open("rb") as file:
            file.seek(self._read_to)
            lines = file.read().rpartition(b"\n")[0]
        self._read_to += len(lines) + bool(lines)
        for event, path, module in _events(lines):
            if event == "wrote":
                self._written.add(path)
            elif event == "listed":
                self._listed |= set() if _LIBRARY.search(f"{path}/") else {path}
            elif self._add(path) and module:
                self._modules[path] = module

    def inputs(self) -> tuple[dict[str, Input], dict[str, Input]]:
        """What the agent loaded, by name; and apart, what it read while driving and may have made itself."""
        self.catch_up()
        words = set(re.findall(r"\w+", " ".join(self._sources))) - _NOT_THE_AGENTS - self._ours.keys()
        variables = [name for name in words if os.environ.get(name)]
        if not self.is_driving:
            self._add_named([os.environ[name] for name in variables])
        sure: dict[str, Input] = {}
        doubtful: dict[str, Input] = {}
        for path in self._digests.keys() - self._written:
            name, found = self._input(path, variables)
            (doubtful if path in self._doubtful else sure)[name] = found
        for pattern in self._patterns():
            place = place_of(pattern, self._directory, variables)
            with contextlib.suppress(OSError):
                digest = self._listings.setdefault(pattern, listing_digest(pattern))
                sure[f"files {place}"] = Input(kind="listing", path=place, digest=digest)
        return sure, doubtful

    def mentions(self, word: str) -> bool:
        """Whether the agent's own code does."""
        return any(word in source for source in self._sources)

    def close(self) -> None:
        """Leaves only the writes in the journal, which is all that later attempts need of it."""
        with contextlib.suppress(OSError):
            writes = [
                [event, str(path), ""] for event, path, _ in _events(self._journal.read_bytes()) if event == "wrote"
            ]
            write_atomically(self._journal, "".join(f"{json.dumps(each)}\n" for each in writes).encode(), durable=False)

    def _add(self, path: Path) -> bool:
        """Whether it is a file that can be part of an agent."""
        if path in self._digests:
            return True
        if path in self._written or str(path) == self._ours["ROUTES"] or _OF_THE_HOST.search(str(path)):
            return False
        with contextlib.suppress(OSError):
            if path.is_file():
                self._digests[path], state = file_digest([path], self._while_reading), path.stat()
                # Native code and child processes write unseen, as when OpenCV saves a frame for a model to read.
                if self.is_driving and state.st_ctime_ns > self._began_ns:
                    self._doubtful.add(path)
                is_own = not (_LIBRARY.search(str(path)) or {"srunner", "scenario_runner"} & set(path.parts))
                if is_own and state.st_size < _LONGEST_SOURCE_BYTES and path.suffix not in _WEIGHTS:
                    self._sources.append(path.read_text(errors="replace"))
        return path in self._digests

    def _add_named(self, values: Iterable[str]) -> None:
        """Native code reads unseen too, so weights count where the configuration or a variable points to them."""
        for path in self._config.named_files():
            self._add(absolute(self._directory, path))
        for value in filter(None, (*self._config.agent_config.split("+"), *values)):
            path = absolute(self._directory, value)
            if path.suffix in _WEIGHTS:
                self._add(path)
            elif not any(seen.suffix in _WEIGHTS and seen.is_relative_to(path) for seen in self._digests):
                with contextlib.suppress(OSError):
                    if [file for file in path.iterdir() if file.suffix in _WEIGHTS and self._add(file)]:
                        self._listed.add(path)

    def _input(self, path: Path, variables: list[str]) -> tuple[str, Input]:
        digest, is_library = self._digests[path], bool(_LIBRARY.search(str(path)))
        place = place_of(path, self._directory, () if is_library else variables)
        if path in self._modules and not self._is_for_this_route(path):
            kind = "library" if is_library else "module"
            return f"module {self._modules[path]}", Input.model_validate(
                {"kind": kind, "path": place, "digest": digest}
            )
        return f"file {place}", Input(kind="library" if is_library else "file", path=place, digest=digest)

    def _patterns(self) -> Iterator[Path]:
        """For each folder in which the agent chose what to load, the names among which it chose."""
        loaded = self._digests.keys() - self._modules.keys() - self._doubtful
        for folder in self._listed:
            inside = [path for path in loaded | self._written if path.is_relative_to(folder) and path != folder]
            kinds: dict[str, list[Path]] = {}
            for path in inside:
                kinds.setdefault(path.suffix if path.parent == folder else "", []).append(path)
            for suffix, paths in kinds.items():
                if not any(path in self._written or self._is_for_this_route(path) for path in paths):
                    yield folder / f"*{suffix}"

    def _is_for_this_route(self, path: Path) -> bool:
        """Another town's file, or another route's, may be added to its folder later."""
        has_the_routes_name = path.stem == self._ours["BENCHMARK_ROUTE_ID"] and path.suffix not in _WEIGHTS
        return has_the_routes_name or self._ours["TOWN"].casefold() in "/".join(path.parts[-2:]).casefold()


def written_by_agents(run: Path) -> set[Path]:
    """Every file outside its attempt's folder that the agent has written in any attempt of the run."""
    written: set[Path] = set()
    for journal in run.glob(f"*/*/{AGENT_JOURNAL}"):
        with contextlib.suppress(OSError):
            written |= {path for event, path, _ in _events(journal.read_bytes()) if event == "wrote"}
    return written


def _events(lines: bytes) -> Iterator[tuple[str, Path, str]]:
    for line in lines.splitlines():
        with contextlib.suppress(ValueError, TypeError):  # torn by a kill or a full disk
            event, path, module = json.loads(line)
            yield event, Path(path), module
