"""Calls an agent's methods with the arguments of the evaluator that it was written for.

Bench2Drive's evaluator calls `Agent(host, port, debug)`, `setup(config)` and `destroy()`. carla_garage's calls
`Agent(config, route_name)`, `setup(config, route_name, traffic_manager)` and `destroy(results)`.
"""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable
from typing import Any

_POSITIONAL = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD


def construct(agent_class: type, address: tuple[str, int], config: str) -> Any:
    # A constructor that takes `*args` says nothing about them, so the one that it passes them to decides.
    constructors = (vars(each)["__init__"] for each in agent_class.__mro__[:-1] if "__init__" in vars(each))
    deciding = next((each for each in constructors if not _takes_any_number(each)), None)
    if deciding is None or len(_positional(deciding)[1:]) >= 3:
        return agent_class(*address, 0)
    return agent_class(config, *_accepted(_positional(deciding)[2:], _route_name(config)))


def set_up(agent: Any, config: str) -> None:
    """The agent's client has no Traffic Manager, because one would listen on every interface."""
    agent.setup(config, *_accepted(_positional(agent.setup)[1:], _route_name(config), None))


def destroy(agent: Any) -> None:
    """There are no results yet: a route is scored after its drive."""
    agent.destroy(*_accepted(_positional(agent.destroy), None))


def _route_name(config: str) -> str:
    """The save name, with which every configuration ends."""
    return config.rpartition("+")[2]


def _accepted(parameters: list[inspect.Parameter], *offered: object) -> tuple[object, ...]:
    """A parameter with a default other than None is an option of the agent's own, and keeps that default."""
    unset = itertools.takewhile(lambda each: each.default is None or each.default is each.empty, parameters)
    return offered[: len(list(unset))]


def _positional(function: Callable[..., object]) -> list[inspect.Parameter]:
    return [each for each in inspect.signature(function).parameters.values() if each.kind in _POSITIONAL]


def _takes_any_number(function: Callable[..., object]) -> bool:
    return any(each.kind is each.VAR_POSITIONAL for each in inspect.signature(function).parameters.values())
