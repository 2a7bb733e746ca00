"""A server that fails after the last tick costs the drive only if a collision may have gone unreported."""

import contextlib

import carla
import pytest

from executor.errors import ServerError
from recorder.reader import read_end
from tests.support.commands import embedded_server, scores, succeeds
from tests.support.driving import MID_BLOCK, drive, spawn
from tests.support.hosts import installation
from tests.support.runs import SHORT, ends, reasons, route_file, run

pytestmark = pytest.mark.slow

CAP = 30
FRAMES_OF_THE_DRIVE = 1 + 10 + CAP + 1
"""The ego has one frame after its spawn, the warm-up's, the ticks, and the step on which the cap strikes."""


@pytest.mark.parametrize(("how", "frames_later"), [("exit", 1), ("exit", 11), ("freeze", 4)])
def test_the_drive_counts_and_the_next_route_gets_another_server(tmp_path, how, frames_later):
    """The first ten frames after the drive are those of the settling. The next belongs to the removal."""
    out = tmp_path / "run"
    routes = route_file(tmp_path, (1, SHORT), (2, SHORT))
    with installation(tmp_path / "CARLA") as carla_root:
        carla_root.faults.append(f"{how}@{FRAMES_OF_THE_DRIVE + frames_later}")
        succeeds(*run(routes, out, "--reuse-server", "--tick-cap", CAP, "--tick-timeout", 5, server=carla_root.option))
    assert (reasons(out, 1), reasons(out, 2)) == (["tick_cap"], ["tick_cap"])
    assert (ends(out, 1)[0].ticks, ends(out, 2)[0].ticks, len(carla_root.launches)) == (CAP, CAP, 2)
    assert scores(out)["core"]["summary"]["routes_missing"] == []


def hit_on_the_last_tick(context):
    prop = spawn(context.stage.world, "static.prop.foodcart", 0, 0)

    def each_tick(ego, time, control):
        if round(time * 20) == CAP - 1:
            prop.set_location(carla.Location(ego.location[0] + 3.58, 5.25))

    return each_tick


@pytest.mark.parametrize(("delay", "reason", "collisions"), [(0, "tick_cap", 1), (6, "simulation_crashed", 0)])
def test_a_last_collision_either_counts_or_leaves_no_result(tmp_path, delay, reason, collisions):
    fault = f"exit@{FRAMES_OF_THE_DRIVE + 3}"
    with embedded_server("--collision-delay", delay, "--fail", fault) as server, contextlib.suppress(ServerError):
        drive(server.port, tmp_path, MID_BLOCK, hit_on_the_last_tick, tick_cap=CAP)
    end = read_end(tmp_path / "attempt")
    assert (end.reason, end.ticks) == (reason, CAP)
    assert (tmp_path / "attempt/ticks.jsonl").read_text().count(
        '"collision_actor":"static.prop.foodcart"'
    ) == collisions
