"""Finds what there is to score under the paths that a user names."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from recorder import InputError, Log, read_attempt, read_tick_file
from recorder.attempt import ACTORS_FILE, END_FILE, META_FILE, TICKS_FILE
from recorder.files import read_ahead, read_model
from recorder.run import RUN_FILE, Run, counted_attempt, route_folder
from scoring.records import METRIC_FILE, is_result_file

_READ_AHEAD = 2


@dataclass
class Sources:
    runs: dict[Path, Run] = field(default_factory=dict)
    attempts: list[Path] = field(default_factory=list)
    """Only those that count, where they were found through their run or route."""
    loose_attempts: bool = False
    """Whether some attempt was found outside any of `runs`."""
    tick_files: list[Path] = field(default_factory=list)
    result_files: list[Path] = field(default_factory=list)
    metric_files: dict[str, Path] = field(default_factory=dict)
    """By the name of their folder, which is a record's `save_name`."""

    def __len__(self) -> int:
        return len(self.runs) + len(self.attempts) + len(self.tick_files) + len(self.result_files)

    def logs(self) -> Iterable[Log]:
        """One at a time, so that memory does not grow with their number."""
        for index, attempt in enumerate(self.attempts):
            if index + _READ_AHEAD < len(self.attempts):
                read_ahead(self.attempts[index + _READ_AHEAD] / TICKS_FILE)
            yield read_attempt(attempt)
        yield from map(read_tick_file, self.tick_files)


def find_sources(paths: Iterable[Path]) -> Sources:
    search = _Search()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        before = len(search.found), search.revisits
        search.visit(path, named=True)
        if (len(search.found), search.revisits) == before:
            raise InputError(f"{path}: holds no run, attempt, .jsonl tick file or leaderboard result file")
    found = search.found
    if found.result_files and (found.runs or found.attempts or found.tick_files):
        other = [*found.runs, *found.attempts, *found.tick_files][0]
        raise InputError(f"{found.result_files[0]} is a result file and {other} is a log; score them separately")
    if found.tick_files and (found.runs or found.attempts):
        other = [*found.runs, *found.attempts][0]
        raise InputError(f"{found.tick_files[0]} is a bare tick file and {other} is not; score them separately")
    return found


class _Search:
    def __init__(self) -> None:
        self.found = Sources()
        self.revisits = 0
        self._seen: set[Path] = set()

    def visit(self, path: Path, named: bool) -> None:
        if path.name == RUN_FILE or (path.name in (TICKS_FILE, META_FILE, END_FILE) and _is_attempt(path.parent)):
            path = path.parent
        if not self._is_new(path):
            return
        if path.is_dir():
            self._folder(path)
        elif path.suffix.lower() == ".jsonl":
            self.found.tick_files.append(path)
        elif path.name == METRIC_FILE:
            self.found.metric_files[path.parent.name] = path
        elif path.suffix.lower() == ".json" and (named or is_result_file(path)):
            self.found.result_files.append(path)

    def _folder(self, folder: Path) -> None:
        if (folder / RUN_FILE).exists():
            run = self.found.runs[folder] = read_model(folder / RUN_FILE, Run)
            routes = [route_folder(folder, route.id, n) for route in run.routes for n in range(run.repetitions)]
            attempts = filter(None, map(counted_attempt, filter(self._is_new, routes)))
            self.found.attempts += filter(self._is_new, attempts)
        elif attempt := folder if _is_attempt(folder) else counted_attempt(folder):
            if attempt == folder or self._is_new(attempt):
                self.found.attempts.append(attempt)
                self.found.loose_attempts = True
        else:
            for child in sorted(folder.iterdir()):
                if not child.name.startswith("."):
                    self.visit(child, named=False)

    def _is_new(self, path: Path) -> bool:
        resolved = path.resolve()
        new = resolved not in self._seen
        self._seen.add(resolved)
        self.revisits += not new
        return new


def _is_attempt(folder: Path) -> bool:
    """Two of its files are enough, so that one that has lost another is an error and not passed over."""
    return sum((folder / name).exists() for name in (META_FILE, TICKS_FILE, ACTORS_FILE, END_FILE)) >= 2
