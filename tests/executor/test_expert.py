"""The expert, among background traffic, must get through without an infraction."""

import pytest

from executor.agents.expert import Expert
from tests.support.commands import embedded_server
from tests.support.driving import counts, drive_route
from tests.support.stories import SETTINGS, route_with


def check_passes(port, folder, name):
    result = drive_route(port, folder, route_with(name), Expert, background=True)
    assert (result.bench2drive.status, counts(result.bench2drive)) == ("Completed", {})
    assert "triggered" in [event.event for _, event in result.log.ticks.events.scenario_events]


@pytest.mark.parametrize("name", SETTINGS)
def test_it_passes(port, tmp_path, name):
    check_passes(port, tmp_path, name)


@pytest.mark.parametrize("gains", [(0.7, 0.7, 0.7), (1.3, 1.3, 1.3)], ids=str)
def test_it_passes_with_other_physics_and_a_tick_of_lag(tmp_path, gains):
    with embedded_server("--gains", *gains, "--control-delay", 1) as server:
        for name in "ParkedObstacleTwoWays", "ParkingCrossingPedestrian", "VanillaNonSignalizedTurnEncounterStopsign":
            check_passes(server.port, tmp_path / name, name)
