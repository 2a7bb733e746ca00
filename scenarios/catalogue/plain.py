"""These scenarios have no actors. The challenge is the route, its signals and the background traffic."""

from scenarios.script.lights import JunctionLights
from scenarios.script.play import Play
from scenarios.script.types import ScenarioType, Script, Skip
from scenarios.stage.junctions import Crossing

_PHASE_S = 5.0
"""A scripted phase of the ego's light lasts this long, unless the ego is past the junction sooner."""
_END_M = 10.0
"""A scenario ends when the ego is this far beyond the junction."""


def green_then_red(play: Play) -> Script:
    """The ego's light is green from the trigger, and then turns red."""
    junction, lights = _lit_junction(play)

    yield from play.trigger()
    for green in lights.ego, None:
        lights.green_only(green)
        yield from play.until(lambda: play.stage.progress > junction.exit + _END_M, at_most=_PHASE_S)


def red_then_green(play: Play) -> Script:
    """The ego's light is red from the trigger, and then turns green."""
    junction, lights = _lit_junction(play)

    yield from play.trigger()
    lights.green_only()
    yield from play.until(lambda: play.stage.progress > junction.exit + _END_M, at_most=_PHASE_S)
    lights.green_only(lights.ego)
    yield from play.left(junction, beyond=_END_M)


def priority_at_junction(play: Play) -> Script:
    """The ego's light is green, and all the others are red, until it has left the junction."""
    junction, lights = _lit_junction(play)

    yield from play.trigger()
    lights.green_only(lights.ego)
    yield from play.left(junction)


def plain_turn(play: Play) -> Script:
    """Nothing happens, and the scenario lasts until the ego has passed the junction."""
    junction = play.junction()

    yield from play.trigger()
    yield from play.left(junction, beyond=_END_M)


def plain_drive(play: Play) -> Script:
    """Nothing happens, and the scenario lasts for 200 m of driving."""
    yield from play.trigger()
    yield from play.driven(200)


def _lit_junction(play: Play) -> tuple[Crossing, JunctionLights]:
    """Returns the next junction and its lights, and skips the scenario if no light governs the ego there."""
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
