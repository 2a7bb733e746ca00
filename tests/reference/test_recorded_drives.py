"""The embedded Lincoln against drives recorded on Unreal servers, in open loop and through the real client."""

import itertools
import math

import carla
import numpy as np

from tests.reference.data import need, table
from tests.support.clients import client_of
from tests.support.commands import embedded_server
from tests.support.driving import hold_still, spawn

STEP_S, WINDOW_TICKS, STANDING_MPS = 0.05, 40, 0.1
PLAIN = """<OpenDRIVE><header revMajor="1" revMinor="4"/><road length="4000" id="1" junction="-1">
<planView><geometry s="0" x="-2000" y="2000" hdg="0" length="4000"><line/></geometry></planView>
<lanes><laneSection s="0"><center><lane id="0" type="none"/></center>
<right><lane id="-1" type="driving"><width sOffset="0" a="4000" b="0" c="0" d="0"/></lane></right>
</laneSection></lanes></road></OpenDRIVE>"""


def set_speed(car, speed):
    velocity = car.get_velocity()
    moves = velocity.length() > STANDING_MPS
    car.set_target_velocity(
        (velocity / velocity.length() if moves else car.get_transform().get_forward_vector()) * speed
    )


def replay(world, rows):
    """The errors in speed and yaw rate at the end of each window, at whose start the speed was the true one."""
    car = spawn(world, "vehicle.lincoln.mkz_2020", 0, 0)
    if rows[0]["speed_mps"] > STANDING_MPS:  # the recording begins under way
        car.apply_control(carla.VehicleControl(manual_gear_shift=True, gear=1))
    world.tick()
    steps = list(itertools.pairwise(rows))
    for start in range(0, len(steps) - WINDOW_TICKS + 1, WINDOW_TICKS):
        window, speed = steps[start : start + WINDOW_TICKS], rows[start]["speed_mps"]
        for row, _ in window:
            # The ground here is level, so the recorded slope's pull is added by hand.
            set_speed(car, max(speed - 9.81 * math.sin(math.radians(row["pitch_deg"])) * STEP_S, 0) if speed else 0)
            car.apply_control(carla.VehicleControl(row["throttle"], row["steer"], row["brake"]))
            world.tick()
            speed = car.get_velocity().length()
        if any(row["throttle"] or row["speed_mps"] > STANDING_MPS for row, _ in window):
            before, last = window[-1]
            yaw_rate = math.remainder(last["yaw_deg"] - before["yaw_deg"], 360) / STEP_S
            yield speed - last["speed_mps"], car.get_angular_velocity().z - yaw_rate
    car.destroy()


def test_the_lincoln_follows_the_recorded_drives(tmp_path):
    drives = [table(f"unreal/drives/{path.name}") for path in sorted(need("unreal/drives").glob("mkz2020_*"))]
    (tmp_path / "Plain.xodr").write_text(PLAIN)
    with embedded_server("--maps", tmp_path) as server:
        client = client_of(server.port)
        hold_still(client)
        world = client.load_world("Plain", reset_settings=False)
        numbers = ([{name: float(text or 0) for name, text in row.items()} for row in rows] for rows in drives)
        errors = np.array([error for rows in numbers for error in replay(world, rows)])
    speed_mps, yaw_rate_deg_s = np.sqrt((errors**2).mean(axis=0))
    print(f"{len(errors)} windows: {speed_mps:.2f} m/s, {yaw_rate_deg_s:.2f} deg/s")
    assert len(errors) == 194
    assert speed_mps <= 0.7
    assert yaw_rate_deg_s <= 1.8
