"""Tells weights from notes, and finds the files that a folder holds or a configuration file names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from recorder import InputError
from recorder.run import RUN_FILE

NATIVE_WEIGHTS = {".safetensors", ".onnx", ".h5", ".hdf5", ".engine", ".plan", ".trt", ".pb", ".tflite", ".gguf"}
"""Native code opens these formats, which the agent's journal does not see."""
WEIGHTS = NATIVE_WEIGHTS | {".pth", ".pt", ".ckpt", ".bin", ".npy", ".npz", ".pkl", ".joblib", ".msgpack", ".keras"}
"""The suffixes of files that hold a model's weights."""
CONFIGURATIONS = {".json", ".yaml", ".yml", ".toml", ".py", ".ini", ".cfg", ".conf", ".gin", ".txt", ""}
"""Files with these suffixes are searched for the paths of further files."""
WORD = re.compile(r"""[^\s,;:="'(){}\[\]]+""")
"""Matches a run of characters that may be a path."""

_NOTES = {".json", ".jsonl", ".txt", ".md", ".csv", ".log", ".out", ".err", ".html", ".pdf", ".png", ".jpg", ".mp4"}
"""The suffixes of logs, notes and pictures."""
_QUOTED = re.compile(r"""(["'])(.+?)\1""")
"""Matches a string in single or double quotes."""
_YAML_VALUE = re.compile(r"[:-] +([^:\n]*[^:\s])$", re.MULTILINE)
"""Matches an unquoted YAML value or list item, which may hold spaces."""
_STRING_OR_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|(?:^|\s)#.*""")
"""Matches a comment, or a string as its first group, so that a `#` in a string is not taken for one."""
_LONGEST_TEXT_BYTES = 2**20
"""A longer file is data, and is not searched for names."""
_MOST_ENTRIES = 10_000
"""A folder with more entries is a data set or a whole disk. It would be walked before every route."""
_MOST_GIB = 200
"""A larger folder is refused. A network file system takes half an hour to deliver that much."""


def absolute(directory: Path, path: str | Path) -> Path:
    """Returns the path as seen from that directory. Links are not followed, so `latest.pth` is always one file."""
    return Path(os.path.normpath(directory / os.path.expanduser(path)))  # noqa: PTH111 - which never raises


def is_file(path: Path) -> bool:
    """Returns whether it is a file. Unlike `Path.is_file`, this does not raise for a text that cannot be a path."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: Path) -> bool:
    """Returns whether it is a folder, and likewise never raises."""
    return os.path.isdir(path)  # noqa: PTH112 - as above


def folder_of(pattern: Path) -> Path:
    """Returns the folder of a file, or the one in which a pattern such as `/runs/*/*.pth` begins."""
    return next(parent for parent in pattern.parents if parent.name != "*")


def has_changed_since(file: Path, time_ns: int) -> bool:
    """Returns whether the file has changed since that time, or can no longer be looked at."""
    try:
        return file.stat().st_ctime_ns > time_ns
    except OSError:
        return True


def is_note(file: Path) -> bool:
    """Returns whether the file is a log, a note or a picture.

    People and training jobs leave such files beside weights, so one counts only if the agent opens it.
    """
    return file.suffix in _NOTES or ".tfevents." in file.name


def files_under(folder: Path, out: Path) -> list[Path]:
    """Returns the files at any depth, without hidden ones, compiled Python, `out` and the folders of other runs."""
    files = []
    visited = {os.path.realpath(folder), os.path.realpath(out)}
    waiting = [folder]
    count = 0
    while waiting:
        for path in sorted(_entries(waiting.pop())):
            count += 1
            if count > _MOST_ENTRIES:
                raise _too_large(folder, f"{_MOST_ENTRIES:,} files")
            if path.name.startswith((".", "__pycache__", "RouteScenario_")):
                continue
            if is_file(path):
                files.append(path)
            elif is_folder(path) and not _is_run(path) and os.path.realpath(path) not in visited:
                visited.add(os.path.realpath(path))
                waiting.append(path)
    if sum(file.stat().st_size for file in files) > _MOST_GIB * 2**30:
        raise _too_large(folder, f"{_MOST_GIB} GiB")
    return files


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    """Returns the files with those suffixes that lie directly in the folder."""
    return [path for path in _entries(folder) if path.suffix in suffixes and is_file(path)]


def text_of(file: Path) -> str:
    """Returns code or configuration without its comments, and nothing for a file that is too long to be either."""
    try:
        if file.stat().st_size > _LONGEST_TEXT_BYTES:
            return ""
        return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", file.read_text(errors="replace"))
    except OSError:
        return ""


def words_in(text: str) -> set[str]:
    """Returns the words, values and strings. That serves for YAML, JSON and Python alike, and runs nothing."""
    words = {*WORD.findall(text), *_YAML_VALUE.findall(text), *(quoted for _, quoted in _QUOTED.findall(text))}
    return {word for word in words if word.strip("./~ ") and "\0" not in word}


def native_weights_in(code: str) -> set[str]:
    """Returns the words of the code that end like a file of native weights."""
    suffixes = tuple(suffix for suffix in NATIVE_WEIGHTS if suffix in code)
    return {word for word in words_in(code) if word.endswith(suffixes)} if suffixes else set()


def _entries(folder: Path) -> Iterator[Path]:
    """Yields a folder's entries. It stops just past the limit, so an enormous one costs no more than a large one."""
    try:
        with os.scandir(folder) as entries:
            for entry, _ in zip(entries, range(_MOST_ENTRIES + 1), strict=False):
                yield Path(entry.path)
    except OSError:
        return


def _is_run(folder: Path) -> bool:
    return is_file(folder / RUN_FILE) and any(folder.glob("RouteScenario_*"))


def _too_large(folder: Path, limit: str) -> InputError:
    return InputError(
        f"{folder}: holds more than {limit}, which is too much to bind a run to; "
        "name the files that the agent needs, or a folder with links to just those"
    )
