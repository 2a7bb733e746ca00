"""What the command itself names as part of the agent, and so is known without starting it."""

from collections.abc import Callable
from pathlib import Path

from executor.config import RunConfig
from executor.identity import files
from executor.identity.digests import file_digest, joint_digest
from executor.identity.locations import Locations
from executor.identity.variables import variable_entry
from recorder.inputs import Input


def named_inputs(config: RunConfig, while_reading: Callable[[], None] = lambda: None) -> dict[str, Input]:
    """Returns the agent's file, and the files that `--agent-config` names or that its folders hold, without notes."""
    locations = Locations(config)
    inputs = {}
    for named in locations.named.values():
        found = [named]
        if files.is_folder(named):
            found = [file for file in files.files_under(named, config.out) if not files.is_note(file)]
        for file in found:
            if digest := file_digest(file, while_reading):
                name, entry = locations.entry("file", file, digest)
                inputs[name] = entry
    return inputs


def bound_inputs(config: RunConfig) -> dict[str, Input]:
    """Returns an entry for each `--bind`."""
    locations = Locations(config)
    inputs = dict(variable_entry(name, locations) for name in config.bound_variables)
    for variable in config.bound_variables:
        file = locations.path_in(variable)
        digest = file_digest(file)
        if digest:
            name, entry = locations.entry("file", file, digest, [variable])
            inputs[name] = entry
    for path in config.bound_paths:
        name, entry = locations.entry("bound path", path, bound_digest(path, config.out))
        inputs[name] = entry
    return inputs


def bound_digest(path: Path, out: Path) -> str:
    """Hashes a file, or the names and the content of all the files in a folder."""
    if not files.is_folder(path):
        return file_digest(path)
    return joint_digest((str(file.relative_to(path)), file_digest(file)) for file in files.files_under(path, out))
