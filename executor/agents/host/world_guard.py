"""Stands between the agent and the calls that change the world, so that its score counts driving only.

The guard wraps the methods of the `carla` module in the agent's process. It never judges by how an actor moves, so no
crash or slope can set it off.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import carla

from .pending_error import PendingError
from .world_calls import (
    ACTOR_CHANGES,
    ACTOR_CLASSES,
    CHANGED_THE_WEATHER,
    CONTROL,
    DESTROY,
    LAMPS,
    WORLD_CHANGES,
    Change,
)

_NO_SIZE_M = 0.001
"""PDM-Lite and LEAD's expert remove a vehicle with a half-extent below this, as CARLA's two-wheelers once had."""
_REMOVED_SIZELESS = "removed vehicles that have no size"
_ANOTHER_VEHICLE = "another vehicle"
_PUBLISHED_DEEDS = {_REMOVED_SIZELESS, CHANGED_THE_WEATHER, LAMPS.deed.format(_ANOTHER_VEHICLE)}
"""Published agents do these under the official evaluator."""
_ACTOR_NAMES = {
    "vehicle.": _ANOTHER_VEHICLE,
    "walker.": "a pedestrian",
    "traffic.traffic_light": "a traffic light",
    "sensor.other.collision": "the collision sensor",
    "sensor.": "a sensor that is not its own",
}
"""What an actor is called, by the first of these with which its type begins."""
_COMMAND_CHANGES = {command: change for change in ACTOR_CHANGES for command in change.commands}
"""The kind of change that each class of `carla.command` makes."""


class ForbiddenCall(Exception):
    """The agent tried to change the world. The message says how, in words that follow "the agent"."""


class WorldGuard:
    """Lets the agent's harmless calls through, notes the tolerated ones, and blocks the rest."""

    def __init__(self, world: carla.World, ego_id: int, collects_data: bool, pending: PendingError) -> None:
        """Prepares the guard. An agent that collects data may change anything, since its drives are no results."""
        self._world = world
        self._ego_id = ego_id
        self._collects_data = collects_data
        self._pending = pending
        self._free_ids = {world.get_spectator().id}
        """The agent may do as it likes with the spectator, and with the sensors that its process has spawned."""
        self.interventions: list[str] = []
        """What the agent has changed and was allowed to, each kind once."""

    def install(self) -> None:
        """Wraps the client's methods. From now on, a forbidden call only leaves a `ForbiddenCall` pending."""
        for change in ACTOR_CHANGES:
            for class_name in ACTOR_CLASSES:
                _wrap(class_name, change.methods, functools.partial(self._change_actor, change))
        for deed, class_name, methods in WORLD_CHANGES:
            _wrap(class_name, methods, functools.partial(self._change_world, deed))
        _wrap("World", ("spawn_actor", "try_spawn_actor"), self._spawn)
        self._apply_batch_sync = carla.Client.apply_batch_sync
        _wrap("Client", ("apply_batch", "apply_batch_sync"), self._apply_batch)

    def _change_actor(
        self, change: Change, method: Callable[..., Any], actor: carla.Actor, *arguments: Any, **keywords: Any
    ) -> Any:
        setting = next(iter([*arguments, *keywords.values()]), True)  # a switch without an argument is switched on
        if self._permits(self._deed(change, actor, setting)):
            return method(actor, *arguments, **keywords)
        return None

    def _change_world(self, deed: str, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        if self._permits(deed):
            return method(*arguments, **keywords)
        return None

    def _spawn(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> carla.Actor | None:
        actor = method(*arguments, **keywords)
        self._judge_spawned(actor)
        return actor

    def _apply_batch(
        self, method: Callable[..., Any], client: carla.Client, commands: Iterable[Any], *others: Any, **keywords: Any
    ) -> Any:
        """Sends the batch without its forbidden commands, and judges whatever it has spawned."""
        permitted = [command for command in commands if self._permits(self._command_deed(command))]
        if not any(isinstance(command, carla.command.SpawnActor) for command in permitted):
            return method(client, permitted, *others, **keywords)
        # A command does not tell what it will spawn, so the server's answer is needed.
        responses = self._apply_batch_sync(client, permitted, *others, **keywords)
        for command, response in zip(permitted, responses):
            if isinstance(command, carla.command.SpawnActor) and not response.has_error():
                self._judge_spawned(self._world.get_actor(response.actor_id))
        return responses

    def _judge_spawned(self, actor: carla.Actor | None) -> None:
        """Allows a new sensor, and treats any other new actor as a change to the world.

        A forbidden actor is already there, but the drive ends before it can have an effect.
        """
        if actor is None:
            return
        if actor.type_id.startswith("sensor."):
            self._free_ids.add(actor.id)
        else:
            self._permits(f"spawned {self._name(actor)}")

    def _command_deed(self, command: Any) -> str | None:
        """Says what a command of a batch would do to the world. None stands for a harmless one."""
        change = _COMMAND_CHANGES.get(type(command).__name__)
        if change is None:
            return None
        actor = self._world.get_actor(command.actor_id)
        if actor is None:
            return None
        return self._deed(change, actor, getattr(command, "enabled", None))

    def _deed(self, change: Change, actor: carla.Actor, setting: object) -> str | None:
        """Says what the call would do to the world. None stands for a harmless call."""
        if actor.id in self._free_ids:
            return None
        if actor.id == self._ego_id:
            changes_nothing = change.ego_setting is not None and bool(setting) == change.ego_setting
            if changes_nothing or change in (CONTROL, LAMPS):
                return None
        elif change is DESTROY and _is_sizeless_vehicle(actor):
            return _REMOVED_SIZELESS
        return change.deed.format(self._name(actor))

    def _permits(self, deed: str | None) -> bool:
        """Decides whether the call is made, and notes the deed as an intervention or as an error."""
        if deed is None:
            return True
        if self._collects_data or deed in _PUBLISHED_DEEDS:
            if deed not in self.interventions:
                self.interventions.append(deed)
            return True
        caller = sys._getframe()
        while caller.f_globals is globals() and caller.f_back is not None:
            caller = caller.f_back
        self._pending.note(ForbiddenCall(deed), caller)
        return False

    def _name(self, actor: carla.Actor) -> str:
        """Returns what a message calls that actor."""
        if actor.id == self._ego_id:
            return "the ego"
        return next((name for start, name in _ACTOR_NAMES.items() if actor.type_id.startswith(start)), "an object")


def _is_sizeless_vehicle(actor: carla.Actor) -> bool:
    if not actor.type_id.startswith("vehicle."):
        return False
    extent = actor.bounding_box.extent
    return bool(min(extent.x, extent.y, extent.z) < _NO_SIZE_M)


def _wrap(class_name: str, methods: Iterable[str], guard: Callable[..., Any]) -> None:
    """Sends calls of those methods to `guard`, with the original method as its first argument."""
    owner = getattr(carla, class_name, None)
    for name in methods:
        if owner is not None and name in vars(owner):
            setattr(owner, name, _guarded(getattr(owner, name), guard))


def _guarded(method: Callable[..., Any], guard: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        return guard(method, *arguments, **keywords)

    return guarded
