"""Measures how well a server repeats a drive from its controls, on which `branch` depends."""

from typing import NamedTuple

from executor.agents.branching.correction import Motion, corrected
from executor.conformance.ground import ProvingGround
from recorder import Control
from scenarios.controllers import SpeedController, SteeringController, lookahead
from scenarios.stage.convert import vehicle_control
from scenarios.stage.driver import forward_speed

TICKS = 400
"""The drive is this long. Others have measured real servers after as many ticks, and after `EARLY_TICKS`."""
EARLY_TICKS = 110
_SPEED_MPS = 5.0
"""At this speed, the ego is through the proving ground's turn after those ticks, and not yet at its route's end."""


class RecordedTick(NamedTuple):
    """The ego had this motion on a tick, and was then given this control."""

    motion: Motion
    control: Control


def record(ground: ProvingGround) -> list[RecordedTick]:
    """Drives along the ground's route, and returns each tick."""
    stage = ground.stage
    ego = ground.ego
    pedals = SpeedController()
    steering = SteeringController(ego.extent[0])
    ticks = []
    for _ in range(TICKS):
        throttle, brake = pedals.step(ego.speed, _SPEED_MPS)
        steer = steering.towards(stage.route.at(stage.progress + lookahead(ego.speed)), ego.x, ego.y, ego.yaw)
        ticks.append(RecordedTick(_motion(ground), Control(throttle=throttle, steer=steer, brake=brake)))
        _apply(ground, ticks[-1].control)
    return ticks


def replay(ground: ProvingGround, ticks: list[RecordedTick], is_corrected: bool) -> list[float]:
    """Applies the recorded controls on a fresh ground, and returns the ego's distance from each recorded tick."""
    distances_m = []
    for recorded, control in ticks:
        now = _motion(ground)
        distances_m.append(now.distance(recorded))
        _apply(ground, corrected(control, recorded, now) if is_corrected else control)
    return distances_m


def _motion(ground: ProvingGround) -> Motion:
    ego = ground.ego
    return Motion(ego.x, ego.y, ego.yaw, forward_speed(ego))


def _apply(ground: ProvingGround, control: Control) -> None:
    ground.stage.actor_manager.control(ground.ego, vehicle_control(control))
    ground.tick()
