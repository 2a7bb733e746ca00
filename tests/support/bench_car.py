"""One of the embedded server's vehicles on an endless plane, stepped without a server."""

import math

from simulator.world.actors import Vehicle
from simulator.world.editions import UE4
from simulator.world.geometry import Pose
from simulator.world.response import Handling, drive


class BenchCar:
    def __init__(self, edition=UE4, name="lincoln", handling=None, speed=0.0, slope_deg=0.0):
        """A car that is given a speed here is in gear."""
        blueprint = next(each for each in edition.blueprints.values() if each.id.startswith(f"vehicle.{name}"))
        self.vehicle = Vehicle(1, blueprint, Pose(), extent=blueprint.extent)
        self._conditions = handling or Handling(), edition, slope_deg
        if speed:
            self.set_speed(speed)
            self.vehicle.drivetrain.gear = 6

    @property
    def speed(self):
        return self.vehicle.speed

    def set_speed(self, speed):
        way = math.radians(self.vehicle.pose.yaw) + self.vehicle.slip_angle
        self.vehicle.velocity, self.vehicle.parked = (speed * math.cos(way), speed * math.sin(way), 0.0), False

    def run(self, control, seconds):
        vehicle = self.vehicle
        vehicle.control = control
        for _ in range(round(seconds / 0.05)):
            drive(vehicle, *self._conditions, 0.05)
            (x, y, *_, yaw, _), (vx, vy, _) = vehicle.pose, vehicle.velocity
            vehicle.pose = Pose(x + vx * 0.05, y + vy * 0.05, yaw=yaw + vehicle.yaw_rate * 0.05)
        return self
