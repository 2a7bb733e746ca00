"""The folder of a run that collects data. A drive that is kept moves its clip from its attempt into the data set."""

import dataclasses
import functools
import json
import shutil

import filelock

from executor.collect import layout
from executor.config import CollectConfig
from executor.runner.outlook import Outlook
from executor.runner.queue import RouteJob
from executor.runner.run_folder import RunFolder
from recorder import InputError
from recorder.attempt import CollectionInfo, ServerInfo
from recorder.files import read_model, write_atomically
from recorder.history import History
from recorder.run import LOCK_FILE, Run, route_folder
from scenarios.route_file import Route
from scoring.rule_sets import judge_log


class CollectionFolder(RunFolder):
    config: CollectConfig

    @functools.cached_property
    def outlook(self) -> Outlook:
        """A collection's scores are no benchmark result, so nothing is estimated."""
        return Outlook(self.config, list)

    def describe(self, server: ServerInfo, plan_spacing_m: float | None = None) -> Run:
        run = super().describe(server, plan_spacing_m)
        collection = CollectionInfo(sensors=self.config.sensor_kinds, keep=self.config.keep)
        return run.model_copy(update={"setup": run.setup.model_copy(update={"collection": collection})})

    def jobs(self) -> list[RouteJob]:
        """Each route's first drive, and those that have followed from it so far."""
        found = []
        for job in super().jobs():
            found.append(job)
            while another := self.follow_up(found[-1]):
                found.append(another)
        return found

    def open_jobs(self) -> list[RouteJob]:
        waiting = super().open_jobs()
        if self.recorded() is None and any((self.config.out / layout.CLIPS).glob("*")):
            raise InputError(f"{self.config.out}: holds clips but not their run; choose another --out")
        if self.recorded():
            self._write_split()
        return waiting

    def has_leftovers(self, job: RouteJob) -> bool:
        return super().has_leftovers(job) or any(job.folder.glob(f"*/{layout.PENDING_CLIP}"))

    def tidy(self, job: RouteJob) -> None:
        history = job.history()
        for attempt in history.attempts:
            if not (pending := attempt.folder / layout.PENDING_CLIP).exists():
                continue
            clip = self.config.out / layout.CLIPS / layout.clip_name(job.route)
            if attempt is history.counted and self._is_kept(history) and not clip.exists():
                clip.parent.mkdir(exist_ok=True)
                pending.rename(clip)
                self._write_split()
            else:
                shutil.rmtree(pending)

    def follow_up(self, job: RouteJob) -> RouteJob | None:
        """The route again, with other traffic, after a drive that is not kept."""
        history, n = job.history(), job.repetition + 1
        if history.counted is None or self._is_kept(history):
            return None
        another = dataclasses.replace(job, repetition=n, folder=route_folder(self.path, job.route.id, n))
        return another if n < self.config.tries or another.history().counted else None

    def clips(self) -> list[tuple[Route, int | None]]:
        """Each route, with the number of frames in its clip, or None if it has none."""
        found: dict[str, tuple[Route, int | None]] = {}
        for job in self.jobs():
            frames = None
            if (history := job.history()).counted and self._is_kept(history):
                frames = read_model(history.counted.folder / layout.CLIP_FILE, layout.ClipInfo).frames
            found[job.route.id] = job.route, frames
        return list(found.values())

    def _is_kept(self, history: History) -> bool:
        if history.log is None:
            return False
        rules = self.config.rules
        return self.config.keep == "all" or rules.is_success(judge_log(history.log, rules))

    def _write_split(self) -> None:
        out, held_out = self.config.out, {*map(layout.clip_name, layout.validation_routes(self._route_file.routes))}
        (out / layout.SPLIT_FILE).parent.mkdir(exist_ok=True)
        with filelock.FileLock(self.path / LOCK_FILE):
            split: dict[str, list[str]] = {"train": [], "val": []}
            for clip in sorted((out / layout.CLIPS).glob("*_Route*")):
                split["val" if clip.name in held_out else "train"].append(f"{layout.CLIPS}/{clip.name}")
            write_atomically(out / layout.SPLIT_FILE, json.dumps(split, indent=2).encode())
