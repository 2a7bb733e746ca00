"""A vehicle's physics control, as far as our model has one. The other fields hold CARLA's defaults."""

import math

from simulator.protocol.structs import Wire
from simulator.world.actors import Vehicle
from simulator.world.motion import WHEELBASE_SHARE, Handling

_WHEEL_RADIUS_CM = 35.0
_FLAT_CURVE = [[0.0, 1.0], [120.0, 1.0]]


def encode_physics(vehicle: Vehicle, handling: Handling) -> Wire:
    lock = math.degrees(handling.full_lock_rad * handling.steering_gain)
    wheels = []
    for end, side in (1, -1), (1, 1), (-1, -1), (-1, 1):
        hub = end * WHEELBASE_SHARE * vehicle.extent[0], side * 0.85 * vehicle.extent[1], _WHEEL_RADIUS_CM / 100
        place_cm = [100 * part for part in vehicle.pose.to_world(hub)]
        wheels.append([2.0, 0.25, lock * (end > 0), _WHEEL_RADIUS_CM, 1500.0, 3000.0, 2.0, 17.0, 1000.0, place_cm])
    engine = [[[0.0, 500.0], [5000.0, 500.0]], 5000.0, 1.0, 0.15, 2.0, 0.35]
    gearbox = [True, 0.5, 10.0, 4.0, [[1.0, 0.5, 0.65]]]
    return [*engine, *gearbox, vehicle.mass, 0.3, [0.0, 0.0, 0.0], _FLAT_CURVE, wheels, False]
