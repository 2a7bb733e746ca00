"""Encodes a vehicle's physics control, as far as our model has one. The other fields hold CARLA's defaults."""

from simulator.protocol.structs import Wire
from simulator.world.actors import Vehicle
from simulator.world.drivetrain import SHIFT_S
from simulator.world.response import FULL_LOCK_DEG, STEERING_CURVE, WHEELBASE_SHARE, Handling

_WHEEL_RADIUS_CM = 35.5
"""Every wheel is reported with this radius."""
_GEAR_RATIOS = [4.0, 2.5, 1.912, 1.612, 1.0, 0.746]
"""The Lincoln reports these gear ratios on 0.10.0."""
_FINAL_RATIO = 3.21
"""The Lincoln reports this final drive ratio on 0.10.0."""
_ZERO = [0.0, 0.0, 0.0]
_TORQUE_CURVE = [[0.0, 500.0], [5000.0, 500.0]]
_STEERING_CURVE = [list(point) for point in zip(*STEERING_CURVE, strict=True)]


def physx_physics(vehicle: Vehicle, handling: Handling) -> Wire:
    """Returns a vehicle's physics control as a UE4 server sends it."""
    lock = _lock_deg(handling)
    wheels = []
    for end, side in (1, -1), (1, 1), (-1, -1), (-1, 1):
        hub = end * WHEELBASE_SHARE * vehicle.extent[0], side * 0.85 * vehicle.extent[1], _WHEEL_RADIUS_CM / 100
        place_cm = [100 * part for part in vehicle.pose.to_world(hub)]
        wheel_lock = lock if end > 0 else 0.0
        wheels.append([3.5, 0.25, wheel_lock, _WHEEL_RADIUS_CM, 1500.0, 3000.0, 2.0, 17.0, 1000.0, place_cm])
    engine = [_TORQUE_CURVE, 5000.0, 1.0, 0.15, 2.0, 0.35]
    gearbox = [True, SHIFT_S, 10.0, _FINAL_RATIO, [[ratio, 0.5, 0.65] for ratio in _GEAR_RATIOS]]
    return [*engine, *gearbox, vehicle.mass, 0.3, _ZERO, _STEERING_CURVE, wheels, False]


def chaos_physics(vehicle: Vehicle, handling: Handling) -> Wire:
    """Returns a vehicle's physics control as a UE5 server sends it.

    As on a real 0.10.0 server, the wheels' positions read zero, and they claim more lock than they have.
    """
    wheels: Wire = []
    for front in True, True, False, False:
        wheel_lock = _lock_deg(handling) if front else 0.0
        tyre = [0, _ZERO, _WHEEL_RADIUS_CM, 30.0, 30.0, 1000.0, 3.0, 1.0, 20.0, 20.0, wheel_lock]
        drive: Wire = [front, True, not front, True, False, False, 30.0, 0, []]
        suspension = [[0.0, 0.0, -1.0], _ZERO, 10.0, 10.0, 0.5, 0.5, 250.0, 50.0, 0, 0.15]
        wheels.append([*tyre, *drive, *suspension, 0, 0, 1500.0, 3000.0, len(wheels), _ZERO, _ZERO, _ZERO])
    engine = [_TORQUE_CURVE, 500.0, 5000.0, 1.0, 1.0, 1.0, 600.0, 0, 0.5]
    gearbox = [True, SHIFT_S, _FINAL_RATIO, _GEAR_RATIOS, [1.0], 4500.0, 2000.0, 0.9]
    body = [vehicle.mass, 0.3, _ZERO, 180.0, 140.0, 0.3, 0.0, [1.0, 1.0, 1.0], 10.0, 0.866]
    return [*engine, *gearbox, *body, _STEERING_CURVE, wheels, False]


def _lock_deg(handling: Handling) -> float:
    """Returns the largest steering angle that the front wheels report."""
    return FULL_LOCK_DEG * handling.steering_gain
