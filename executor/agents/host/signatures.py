"""Calls an agent's methods with the arguments of the evaluator that it was written for.

Bench2Drive's evaluator calls `Agent(host, port, debug)`, `setup(config)` and `destroy()`. carla_garage's calls
`Agent(config, route_name)`, `setup(config, route_name, traffic_manager)` and `destroy(results)`. Leaderboard
1.0's calls `Agent(config)`, whose base class calls `setup` itself.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator
from typing import Any

_POSITIONAL = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD


def bring_up(
    agent_class: type,
    address: tuple[str, int],
    config: str,
    route_name: str,
    logbook: object,
    prepare: Callable[[Any], None],
) -> Any:
    """Constructs an agent, gives it the logbook, and has it set up once. `prepare` gets it before its `setup`."""
    with noting_set_ups(agent_class) as already_set_up:
        agent = construct(agent_class, address, config, route_name)
    if not hasattr(agent, "tachograph"):
        agent.tachograph = logbook
    prepare(agent)
    if not already_set_up:
        set_up(agent, config, route_name)
    return agent


def construct(agent_class: type, address: tuple[str, int], config: str, route_name: str) -> Any:
    """Constructs the agent as carla_garage does if its constructor fits that, and otherwise as Bench2Drive does."""
    if _has_garage_constructor(agent_class):
        return agent_class(config, *_accepted(_constructor_parameters(agent_class)[1:], route_name))
    return agent_class(*address, 0)


@contextlib.contextmanager
def noting_set_ups(agent_class: Any) -> Iterator[list[object]]:
    """Yields a list of the agents whose constructor has set them up in the block, so that nobody else must.

    A constructor that is not given the configuration does not count, since Bench2Drive calls `setup` after it too.
    """
    already_set_up: list[object] = []
    if not _has_garage_constructor(agent_class):
        yield already_set_up
        return
    setup = agent_class.setup

    @functools.wraps(setup)
    def note_and_set_up(agent: object, *arguments: Any, **keywords: Any) -> Any:
        already_set_up.append(agent)
        return setup(agent, *arguments, **keywords)

    agent_class.setup = note_and_set_up
    try:
        yield already_set_up
    finally:
        agent_class.setup = setup


def needs_waypoint_plan(agent: Any) -> bool:
    """Says whether the agent's `set_global_plan` requires a third plan, as DriveAdapter's does."""
    required = [each for each in _positional(agent.set_global_plan) if each.default is each.empty]
    return len(required) > 2


def set_up(agent: Any, config: str, route_name: str) -> None:
    """Calls the agent's `setup` with as many arguments as it takes.

    The Traffic Manager is passed as None. The agent's client has none, because one would listen on every interface.
    """
    further = _positional(agent.setup)[1:]
    if len(further) == 1 and further[0].default is None and not _has_garage_constructor(type(agent)):
        # Only Bench2Drive's call fits this agent. SimLingo is one, and crashes when it is given a route name.
        further = []
    agent.setup(config, *_accepted(further, route_name, None))


def stepper(agent: Any, sensors: list[list[Any]]) -> Callable[[], Any]:
    """Returns a function that has the agent take one step.

    carla_garage's agents are also given the id and the actor of each sensor, and its collector moves them.
    """
    takes_sensors = [each.name for each in _positional(agent.__call__)] == ["sensors"]
    return lambda: agent(sensors) if takes_sensors else agent()


def destroy(agent: Any) -> None:
    """Calls the agent's `destroy`. Any results that it takes are None, since a route is scored after its drive."""
    agent.destroy(*_accepted(_positional(agent.destroy), None))


def _has_garage_constructor(agent_class: type) -> bool:
    return len(_constructor_parameters(agent_class)) in (1, 2)


def _constructor_parameters(agent_class: type) -> list[inspect.Parameter]:
    """Returns the constructor's positional parameters, without `self`.

    A constructor that takes `*args` says nothing about them, so the one that it passes them to decides.
    """
    constructors = (vars(each)["__init__"] for each in agent_class.__mro__ if "__init__" in vars(each))
    return next((_positional(each)[1:] for each in constructors if not _takes_any_number(each)), [])


def _accepted(parameters: list[inspect.Parameter], *offered: object) -> tuple[object, ...]:
    """Returns as many of the offered arguments as those parameters take.

    A parameter with a default other than None is an option of the agent's own, and keeps that default.
    """
    unset = itertools.takewhile(lambda each: each.default is None or each.default is each.empty, parameters)
    return offered[: len(list(unset))]


def _positional(function: Callable[..., object]) -> list[inspect.Parameter]:
    return [each for each in inspect.signature(function).parameters.values() if each.kind in _POSITIONAL]


def _takes_any_number(function: Callable[..., object]) -> bool:
    return any(each.kind is each.VAR_POSITIONAL for each in inspect.signature(function).parameters.values())
