"""How bodies move when nothing is in their way."""

import math

from simulator.world.actors import Body, Walker
from simulator.world.geometry import Pose, wrap_degrees
from simulator.world.town import Town

GRAVITY = 9.81
STEP_UP_M = 1.5
"""A body this far under the road climbs onto it. Scenarios park actors much deeper, and those stay there."""
STEP_DOWN_M = 0.5


def walk(walker: Walker) -> None:
    (dx, dy, _), speed, _ = walker.control
    scale = speed / max(math.hypot(dx, dy), 1.0)
    walker.velocity = (dx * scale, dy * scale, walker.velocity[2])
    if speed and (dx or dy):
        walker.pose = walker.pose._replace(yaw=math.degrees(math.atan2(dy, dx)))


def move(body: Body, town: Town, dt: float) -> None:
    """Carries the body along its velocity, and keeps it on the ground or lets it fall."""
    x, y, z, pitch, yaw, roll = body.pose
    vx, vy, vz = body.velocity
    if body.grounded and not (vx or vy):
        body.velocity = (0.0, 0.0, 0.0)
        return
    x, y, yaw = x + vx * dt, y + vy * dt, wrap_degrees(yaw + body.yaw_rate * dt)
    if body.gravity:
        sole = body.centre[2] - body.extent[2]
        ground, slope = town.ground(x, y, z + sole, yaw)
        height = z + sole - ground
        vz -= GRAVITY * dt
        if -STEP_UP_M < height <= (STEP_DOWN_M if body.grounded else -vz * dt):
            body.grounded = True
            vz = math.hypot(vx, vy) * math.tan(math.radians(slope))
            z, pitch = ground - sole, 0.0 if isinstance(body, Walker) else slope
        else:
            body.grounded = False
            z += vz * dt
    body.pose = Pose(x, y, z, pitch, yaw, roll)
    body.velocity = (vx, vy, vz)
