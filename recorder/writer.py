"""Writes one attempt."""

import os
from pathlib import Path
from typing import BinaryIO

from recorder.attempt import ACTORS_FILE, END_FILE, META_FILE, TICKS_FILE, End, EndReason, Meta
from recorder.base import Model
from recorder.files import write_atomically
from recorder.ticks import ActorsRecord, TickRecord


class AttemptWriter:
    """Creates the folder, which must be new. Every line is handed to the kernel before its call returns."""

    def __init__(self, folder: Path, meta: Meta) -> None:
        folder.mkdir(parents=True)
        self._folder = folder
        self._ticks = (folder / TICKS_FILE).open("xb")
        self._actors = (folder / ACTORS_FILE).open("xb")
        self._count = 0
        write_atomically(folder / META_FILE, meta.model_dump_json().encode())

    def __enter__(self) -> "AttemptWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self._ticks.close()
        self._actors.close()

    def write_tick(self, tick: TickRecord) -> None:
        _append(self._ticks, tick)
        self._count += 1

    def write_actors(self, actors: ActorsRecord) -> None:
        _append(self._actors, actors)

    def finish(self, reason: EndReason, sim_time: float, wall_time: float, message: str | None = None) -> End:
        # After a power cut, `end.json` must not promise lines that never reached the disk.
        os.fsync(self._ticks.fileno())
        os.fsync(self._actors.fileno())
        end = End(reason=reason, message=message, ticks=self._count, sim_time=sim_time, wall_time=wall_time)
        write_atomically(self._folder / END_FILE, end.model_dump_json(indent=2).encode())
        return end


def _append(file: BinaryIO, record: Model) -> None:
    file.write(record.__pydantic_serializer__.to_json(record) + b"\n")
    file.flush()
