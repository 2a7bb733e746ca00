"""The state of the actors in a world."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simulator.world.catalogue import ActorKind, Blueprint
from simulator.world.drivetrain import Drivetrain
from simulator.world.geometry import Box, Pose, Vector

ZERO = (0.0, 0.0, 0.0)
DEFAULT_SPEED_LIMIT_KMH = 30.0
DOOR_M = 1.1


class VehicleControl(NamedTuple):
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    hand_brake: bool = False
    reverse: bool = False
    manual_gear_shift: bool = False
    gear: int = 0


class WalkerControl(NamedTuple):
    direction: Vector = (1.0, 0.0, 0.0)
    speed: float = 0.0
    jump: bool = False


@dataclass(eq=False)
class Actor:
    id: int
    blueprint: Blueprint
    pose: Pose
    attributes: dict[str, str] = field(default_factory=dict)
    centre: Vector = ZERO
    """The centre of the bounding box, in the actor's frame."""
    extent: Vector = ZERO
    parent: "Actor | None" = None
    mount: Pose = field(default_factory=Pose)
    """The pose relative to the parent."""
    velocity: Vector = ZERO
    acceleration: Vector = ZERO
    yaw_rate: float = 0.0
    """Degrees per second."""


@dataclass(eq=False)
class Sensor(Actor):
    angle: float = 0.0
    """How far round a lidar has turned, in radians."""

    def __post_init__(self) -> None:
        self.numbers = self.blueprint.numbers(self.attributes)
        self.rng = np.random.default_rng(int(self.numbers.get("noise_seed", 0)))

    def noise(self, deviation: str) -> float:
        """Draws noise, whose standard deviation is the attribute of that name."""
        return self.rng.normal(0.0, self.numbers[deviation])


@dataclass(eq=False)
class Body(Actor):
    """Something solid: a prop, unless it is one of the subclasses."""

    physics: bool = False
    gravity: bool = True
    collides: bool = True
    grounded: bool = False
    on_sidewalk: bool = False

    def __post_init__(self) -> None:
        self._first_yaw = self.pose.yaw

    @property
    def reported_extent(self) -> Vector:
        """CARLA gives a prop the box between two opposite corners, along the world's axes, as it stood at first."""
        if self.blueprint.kind is not ActorKind.PROP:
            return self.extent
        x, y, z = Pose(yaw=self._first_yaw).to_world(self.extent)
        return abs(x), abs(y), z

    def box(self) -> Box:
        x, y, z, _, yaw, _ = self.pose
        return Box.at((x, y, z + self.centre[2]), yaw, self.extent)

    @property
    def speed(self) -> float:
        return math.hypot(self.velocity[0], self.velocity[1])


@dataclass(eq=False)
class Vehicle(Body):
    control: VehicleControl = field(default_factory=VehicleControl)
    pending: deque[VehicleControl] = field(default_factory=deque)
    """Controls that have not taken effect yet."""
    constant_velocity: Vector | None = None
    """The velocity that a client has imposed, in the actor's frame."""
    doors: dict[int, "Door"] = field(default_factory=dict)
    """The open doors, by CARLA's number."""
    parked: bool = True
    """From its spawn until something first sets it moving, its brakes are on."""
    resting_s: float = 0.0
    wheel_angle: float = 0.0
    """The steering angle of the front wheels, in radians."""
    slip_angle: float = 0.0
    """The angle between the heading and the direction of travel, in radians."""
    drivetrain: Drivetrain = field(default_factory=Drivetrain)
    lamps: int = 0
    speed_limit: float = DEFAULT_SPEED_LIMIT_KMH
    light: int | None = None
    """Index of the traffic light whose trigger box the vehicle is in."""
    stop_wait: float = 0.0
    """Seconds for which a stop sign still shows it red."""
    triggers: frozenset[int] = frozenset()
    """The trigger boxes that it touched on the last frame."""

    @property
    def mass(self) -> float:
        """The mass in kg, estimated from the size unless it is a Lincoln."""
        return 1696.0 if "lincoln" in self.blueprint.id else 1016.0 * self.extent[0] * self.extent[1] * self.extent[2]


@dataclass(eq=False)
class Door(Body):
    """Stands out from the side of its parent. To touch it is to touch the parent."""

    @classmethod
    def of(cls, vehicle: Vehicle, number: int) -> "Door":
        """CARLA numbers the doors front left, front right, rear left, rear right."""
        length, width, height = vehicle.extent
        mount = Pose(length * (-0.2 if number > 1 else 0.2), (width + DOOR_M / 2 + 0.02) * (1 if number % 2 else -1))
        extent = (0.15, DOOR_M / 2, height)
        return cls(vehicle.id, vehicle.blueprint, vehicle.pose, {}, vehicle.centre, extent, vehicle, mount)


@dataclass(eq=False)
class Walker(Body):
    control: WalkerControl = field(default_factory=WalkerControl)
