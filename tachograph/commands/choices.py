"""Turns the options of `run` and `doctor` into what the executor takes."""

import sys
from pathlib import Path
from typing import Any

import click

from executor.agents.spec import BUILT_IN, AgentFile, find_agent_file, find_python
from executor.runner.request import Hosting
from executor.servers.borrowed import Borrowed
from executor.servers.launched import Embedded, Image, Installed
from executor.servers.source import ServerSource
from executor.task import Deadlines
from simulator.maps import MapLibrary

Options = dict[str, Any]


def only_with(options: Options, names: list[str], condition: object, partner: str) -> None:
    """An option that would have no effect is refused."""
    for name in names:
        if not condition and options[name] not in (None, False, ()):
            raise click.UsageError(f"--{name.replace('_', '-')} goes with {partner}")


def hosting_of(options: Options) -> Hosting:
    if sum(bool(options[name]) for name in ("carla_root", "image", "server", "embedded")) != 1:
        raise click.UsageError("give one of --carla-root DIR, --image NAME, --server HOST:PORT or --embedded")
    only_with(options, ["maps"], options["embedded"], "--embedded; another server has its own towns")
    only_with(
        options, ["server_arg", "reuse_server"], options["carla_root"] or options["image"], "--carla-root or --image"
    )
    only_with(options, ["expose_server"], options["carla_root"], "--carla-root")
    given = {
        f"{name}_s": options[f"{name}_timeout"] or options["timeout"] for name in ("boot", "load", "tick", "agent")
    }
    deadlines = Deadlines(**{name: seconds for name, seconds in given.items() if seconds})
    return Hosting(_sources(options), options["gpus"], deadlines)


def agent_of(options: Options) -> str | AgentFile:
    name = options["agent"]
    for_files = ["agent_config", "agent_python", "agent_dir", "agent_path", "track", "no_save_path"]
    only_with(options, for_files, name not in BUILT_IN, "an agent's .py file")
    if name in BUILT_IN:
        return str(name)
    return AgentFile(
        find_agent_file(name),
        options["agent_config"] or "",
        options["track"] or "SENSORS",
        find_python(options["agent_python"] or sys.executable),
        (options["agent_dir"] or Path()).absolute(),
        tuple(path.absolute() for path in options["agent_path"]),
        not options["no_save_path"],
    )


def _sources(options: Options) -> tuple[ServerSource, ...]:
    if borrowed := tuple(dict.fromkeys(map(Borrowed.parse, options["server"]))):
        if (options["workers"] or 0) > len(borrowed):
            raise click.UsageError("each of the --workers needs a --server of its own")
        return borrowed[: options["workers"]]
    unreal = {"reuse": options["reuse_server"], "arguments": options["server_arg"]}
    source: ServerSource
    if options["embedded"]:
        MapLibrary(options["maps"])  # refuses a folder without maps
        source = Embedded(options["maps"] and options["maps"].absolute())
    elif options["image"]:
        source = Image(options["image"], **unreal)
    else:
        source = Installed(options["carla_root"].absolute(), options["expose_server"], **unreal)
    return (source,) * int(options["workers"] or (options["gpus"] or "").count(",") + 1)
