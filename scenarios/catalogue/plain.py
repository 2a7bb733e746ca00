"""Scenarios without actors. The challenge is the route, its signals and the background."""

from scenarios.script.lights import JunctionLights
from scenarios.script.play import Play
from scenarios.script.types import ScenarioType, Script, Skip
from scenarios.stage.junctions import Crossing

_PHASE_S = 5.0
_END_M = 10.0


def green_then_red(play: Play) -> Script:
    junction, lights = _lit_junction(play)

    yield from play.trigger()
    for green in lights.ego, None:
        lights.green_only(green)
        yield from play.until(lambda: play.stage.progress > junction.exit + _END_M, at_most=_PHASE_S)


def red_then_green(play: Play) -> Script:
    junction, lights = _lit_junction(play)

    yield from play.trigger()
    lights.green_only()
    yield from play.until(lambda: play.stage.progress > junction.exit + _END_M, at_most=_PHASE_S)
    lights.green_only(lights.ego)
    yield from play.left(junction, beyond=_END_M)


def priority_at_junction(play: Play) -> Script:
    junction, lights = _lit_junction(play)

    yield from play.trigger()
    lights.green_only(lights.ego)
    yield from play.left(junction)


def plain_turn(play: Play) -> Script:
    junction = play.junction()

    yield from play.trigger()
    yield from play.left(junction, beyond=_END_M)


def plain_drive(play: Play) -> Script:
    yield from play.trigger()
    yield from play.driven(200)


def _lit_junction(play: Play) -> tuple[Crossing, JunctionLights]:
    junction = play.junction()
    lights = JunctionLights(play, junction)
    if lights.ego is None:
        raise Skip("the junction has no traffic light for the ego")
    return junction, lights


TYPES = {
    "VanillaSignalizedTurnEncounterGreenLight": ScenarioType(green_then_red),
    "VanillaSignalizedTurnEncounterRedLight": ScenarioType(red_then_green),
    "PriorityAtJunction": ScenarioType(priority_at_junction),
    "VanillaNonSignalizedTurn": ScenarioType(plain_turn),
    "VanillaNonSignalizedTurnEncounterStopsign": ScenarioType(plain_turn),
    "T_Junction": ScenarioType(plain_drive, timer=True),
    "SequentialLaneChange": ScenarioType(plain_drive, timer=True),
}
