"""Options that several commands take, and those that are made from the fields of a configuration."""

import dataclasses
import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

import click

from executor.config import Folder, ServerConfig, flag

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

maps = click.option("--maps", type=FOLDER, help="Folder with .xodr or .xodr.gz towns, or a CARLA installation.")
routes = click.option("--routes", type=PATH, help="The full route list. Routes without a result score 0.")
only = click.option("--only", type=PATH, help="Score just the routes of this file, such as Dev10.")
rules = click.option(
    "--rules",
    multiple=True,
    metavar="NAME",
    help="A rule set, such as leaderboard-2.0, or a TOML file. May be repeated.",
)
as_repetitions = click.option(
    "--as-repetitions", is_flag=True, help="Take each path, or each folder in a single path, as one repetition."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, keyed by rule set.")


def selection(command: F) -> F:
    """The options that all scoring commands share."""
    return rules(routes(maps(only(as_repetitions(command)))))


def of(config: type[ServerConfig]) -> Callable[[F], F]:
    """An option for each of its fields, but for `routes`, which is an argument. A subclass's own come first."""

    def decorate(command: F) -> F:
        for each in sorted(dataclasses.fields(config), key=lambda each: each.name in vars(ServerConfig))[::-1]:
            if each.name != "routes" and each.init:
                command = click.option(*map(flag, (each.name, *each.metadata.get("aliases", ()))), **_settings(each))(
                    command
                )
        return command

    return decorate


def _settings(option: "dataclasses.Field[Any]") -> dict[str, Any]:
    kind: Any = option.type
    multiple = typing.get_origin(kind) is tuple
    if typing.get_origin(kind) in (tuple, typing.Union, types.UnionType):
        kind = typing.get_args(kind)[0]
    if typing.get_origin(kind) is Literal:
        kind = click.Choice(typing.get_args(kind), case_sensitive=False)
    required = option.default is dataclasses.MISSING
    return {
        **({"is_flag": True} if kind is bool else {"type": {Folder: FOLDER, Path: PATH}.get(kind, kind)}),
        **(
            {"required": True}
            if required
            else {"default": option.default, "show_default": option.default not in ("", ())}
        ),
        "multiple": multiple,
        "metavar": option.metadata["metavar"],
        "help": option.metadata["help"] + " May be repeated." * multiple,
    }
