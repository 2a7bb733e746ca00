"""These scenarios act on the ego itself, or on the background traffic."""

import carla

from scenarios.catalogue.vehicles import park, parking_spot
from scenarios.script.play import LIT, Play
from scenarios.script.types import Direction, Metres, ScenarioType, Script, Spacing
from scenarios.stage.lanes import Side, Spot
from scenarios.stage.models import ANY_CAR, Model

PATCH = Model("static.prop.dirtdebris01")


def parking_exit(
    play: Play,
    direction: Direction = Side.RIGHT,
    front_vehicle_distance: Metres = 20,
    behind_vehicle_distance: Metres = 10,
    flow_distance: Spacing = 25,
) -> Script:
    """The ego starts between two parked cars, and must pull out into the traffic."""
    park(play, ANY_CAR, front_vehicle_distance, direction)
    park(play, ANY_CAR, -behind_vehicle_distance, direction)
    play.stage.actor_manager.teleport(play.ego, parking_spot(play, 0, direction))
    passer = play.place(ANY_CAR, play.spot(0), LIT)
    play.traffic.road_spacing = flow_distance

    def drive_off() -> Script:
        play.drive(passer, play.route.stretch(play.start, play.start + 100), play.stage.speed_limit, lawful=True)
        yield from play.driven(50, passer)
        play.remove(passer)

    yield from play.trigger()
    play.meanwhile(drive_off())
    yield from play.driven(front_vehicle_distance + 15)


def control_loss(play: Play) -> Script:
    """The ego skids on patches of debris. This disturbs the agent's control, and leaves the road's friction alone."""
    places = [play.short_of_junction(ahead) for ahead in (14, 48, 74)]
    play.hazard_at(places[0])
    patches = [play.place(PATCH, _on_the_surface(play, play.spot(ahead))) for ahead in dict.fromkeys(places)]

    def disturb() -> Script:
        for patch in patches:
            throttle = play.rng.choice((-0.03, 0.03))
            steer = play.rng.choice((-0.055, 0.055))
            yield from play.near(patch, 2)
            while play.ego.distance(patch) < 2:
                cues = play.cues()
                noisy = {
                    "throttle": cues.control.throttle + play.rng.gauss(throttle, 0.01),
                    "steer": cues.control.steer + play.rng.gauss(steer, 0.015),
                }
                cues.control = cues.control.model_copy(update=noisy)
                yield

    yield from play.trigger()
    play.meanwhile(disturb())
    yield from play.passed(min(110, places[-1] + 36))


def hard_brake(play: Play) -> Script:
    """The background cars ahead of the ego stop for ten seconds."""
    yield from play.trigger()
    play.traffic.stop_ahead = True
    yield from play.wait(10)
    play.traffic.stop_ahead = False
    yield from play.driven(15)


def _on_the_surface(play: Play, spot: Spot) -> Spot:
    """Returns the spot at the height of the road's surface, which can lie above OpenDRIVE's and hide a flat prop."""
    hit = play.stage.world.ground_projection(carla.Location(spot.x, spot.y, spot.z + 1), 2)
    return spot if hit is None else spot._replace(z=hit.location.z)


TYPES = {
    "ParkingExit": ScenarioType(parking_exit, timer=True, models=(ANY_CAR,)),
    "ControlLoss": ScenarioType(control_loss, models=(PATCH,)),
    "HardBreakRoute": ScenarioType(hard_brake),
}
