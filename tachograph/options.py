"""Groups of options that several commands, or one long one, take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_SECONDS = click.FloatRange(0.1, 1e6)


def _group(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


maps = click.option("--maps", type=FOLDER, help="Folder with .xodr or .xodr.gz towns, or a CARLA installation.")
routes = click.option("--routes", type=PATH, help="The full route list. Routes without a result score 0.")
rules = click.option(
    "--rules", multiple=True, metavar="NAME", help="core, bench2drive or a TOML rule file. May be repeated."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, keyed by rule set.")

hosting = _group(
    click.option("--carla-root", type=FOLDER, help="Start servers from this CARLA installation."),
    click.option("--expose-server", is_flag=True, help="Let anyone on the network command the --carla-root servers."),
    click.option("--image", metavar="NAME", help="Start servers from this Docker image."),
    click.option("--server", metavar="HOST:PORT", multiple=True, help="Use a running server. May be repeated."),
    click.option("--embedded", is_flag=True, help="Use Tachograph's own server, which is not Unreal."),
    maps,
    click.option("--server-arg", metavar="FLAG", multiple=True, help="For CARLA's script. May be repeated."),
    click.option("--reuse-server", is_flag=True, help="Keep a launched server from one route to the next."),
    click.option("--gpus", metavar="LIST", help="As nvidia-smi numbers them, such as 0,1."),
    click.option("--workers", type=click.IntRange(1, 256), help="Routes to drive at once.  [default: one per GPU]"),
    click.option("--timeout", type=_SECONDS, help="Seconds for each of the next four that is not given."),
    click.option("--boot-timeout", type=_SECONDS, help="For a server to answer.  [default: 180]"),
    click.option("--load-timeout", type=_SECONDS, help="For a town to load.  [default: 300]"),
    click.option("--tick-timeout", type=_SECONDS, help="For a tick and its sensor data.  [default: 120]"),
    click.option("--agent-timeout", type=_SECONDS, help="For any one call of the agent.  [default: 600]"),
)

agent = _group(
    click.option("--agent", required=True, help="A leaderboard agent's .py file, or built in: expert or blind."),
    click.option("--agent-config", metavar="TEXT", help="Passed to the agent's setup()."),
    click.option("--agent-python", metavar="PROGRAM", help="The agent's interpreter.  [default: ours]"),
    click.option("--agent-dir", type=FOLDER, help="The agent's working directory.  [default: this one]"),
    click.option("--agent-path", type=FOLDER, multiple=True, help="For the agent's import path. May be repeated."),
    click.option(
        "--track",
        type=click.Choice(["SENSORS", "MAP", "SENSORS_QUALIFIER", "MAP_QUALIFIER"], case_sensitive=False),
        metavar="NAME",
        help="SENSORS (the default) or MAP, or either with _QUALIFIER.",
    ),
    click.option("--no-save-path", is_flag=True, help="Leave SAVE_PATH unset, which stops many agents' image dumps."),
)

slurm = _group(
    click.option("--slurm", is_flag=True, help="Submit a job array, and return."),
    click.option("--slurm-jobs", type=click.IntRange(1, 1000), help="Tasks in the array.  [default: 8]"),
    click.option("--slurm-partition", metavar="NAME"),
    click.option("--slurm-gpus", metavar="[TYPE:]N", help="For each task.  [default: 1; with --embedded, 0]"),
    click.option("--slurm-time", metavar="TIME", help="For each task, which is then requeued.  [default: 12:00:00]"),
    click.option("--slurm-option", metavar="NAME=VALUE", multiple=True, help="Any other for sbatch. May be repeated."),
)
