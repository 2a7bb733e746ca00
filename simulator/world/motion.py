"""Moves bodies as if nothing were in their way."""

import math

from simulator.world.actors import Body, Vehicle, Walker
from simulator.world.geometry import Pose, wrap_degrees
from simulator.world.town import Town

GRAVITY_MPS2 = 9.81
STEP_UP_M = 1.5
"""A body this far under the road climbs onto it. Scenarios park actors much deeper, and those stay there."""
STEP_DOWN_M = 0.5
"""A body on the ground follows it down a step of up to this height, without falling."""
_TYRE_REACH_M = 0.1
"""A vehicle with a constant velocity lands from this height."""
_FRAME_FALL_SHARE = 0.6
"""A body falls this share of what its final speed would give, over the five substeps of a frame."""
_SPAWN_DEPTH_M = 0.1
"""A new body's box may reach this far into the ground, since its real shape is smaller than its box."""


def walk(walker: Walker) -> None:
    """Sets a walker's velocity and heading from its control."""
    (dx, dy, _), speed, _ = walker.control
    scale = speed / max(math.hypot(dx, dy), 1.0)
    walker.velocity = (dx * scale, dy * scale, walker.velocity[2])
    if speed and (dx or dy):
        walker.pose = walker.pose._replace(yaw=math.degrees(math.atan2(dy, dx)))


def cuts_ground(body: Body, town: Town) -> bool:
    """Returns whether the ground passes through a body's box, so that it cannot be spawned there."""
    x, y, z, pitch, yaw, _ = body.pose
    sole = z + body.centre[2] - body.extent[2]
    ground = town.ground(x, y, sole, yaw)
    dip = body.extent[0] * abs(math.sin(math.radians(pitch - ground.slope)))
    return sole - dip + _SPAWN_DEPTH_M < ground.height < sole + 2 * body.extent[2]


def move(body: Body, town: Town, dt: float) -> None:
    """Carries the body along its velocity, and keeps it on the ground or lets it fall."""
    x, y, z, pitch, yaw, roll = body.pose
    vx, vy, vz = body.velocity
    if body.grounded and not (vx or vy):
        body.velocity = (0.0, 0.0, 0.0)
        return
    if not body.grounded and isinstance(body, Vehicle) and body.constant_velocity is not None:
        # All three components are set anew on each frame, so it falls no faster with time. Nor can it steer.
        vx, vy, vz = Pose(pitch=pitch, yaw=yaw).to_world(body.constant_velocity)
        body.yaw_rate = 0.0
        reach = _TYRE_REACH_M
        fall = _FRAME_FALL_SHARE * GRAVITY_MPS2 * dt
    else:
        reach = STEP_DOWN_M if body.grounded else 0.0
        fall = GRAVITY_MPS2 * dt
    x, y, yaw = x + vx * dt, y + vy * dt, wrap_degrees(yaw + body.yaw_rate * dt)
    if body.gravity:
        sole = body.centre[2] - body.extent[2]
        ground, slope, is_sidewalk = town.ground(x, y, z + sole, yaw)
        body.on_sidewalk = is_sidewalk
        height = z + sole - ground
        vz -= fall
        if -STEP_UP_M < height <= reach - vz * dt:
            body.grounded = True
            ahead = vx * math.cos(math.radians(yaw)) + vy * math.sin(math.radians(yaw))
            vz = ahead * math.tan(math.radians(slope))
            z = ground - sole
            pitch = 0.0 if isinstance(body, Walker) else slope
        else:
            body.grounded = False
            z += vz * dt
    body.pose = Pose(x, y, z, pitch, yaw, roll)
    body.velocity = (vx, vy, vz)
