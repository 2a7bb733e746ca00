"""Where each scenario type fits, and with which parameters."""

import functools
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scenarios.generator.site import TRIGGER_M, Site
from scenarios.stage.junctions import Arm
from scenarios.stage.lanes import Side

Parameters = dict[str, float | str | tuple[float, float]]


class Fit(NamedTuple):
    length: float
    """The least length of the route beyond the trigger, in metres."""
    parameters: Parameters


Recipe = Callable[[Site, random.Random], Fit | None]

_ANY_TURN = (Arm.LEFT, Arm.OPPOSITE, Arm.RIGHT)
_ROADSIDE = ("parking", "shoulder")
_OUTERMOST = (*_ROADSIDE, "kerb")


def _obstacle(site: Site, rng: random.Random, length: float, passing: str, right: tuple[str, ...]) -> Fit | None:
    distance = rng.randint(25, 45)
    end = distance + length + 15
    if site.is_open(-TRIGGER_M, end) and site.beside(Side.LEFT, 0, end) == passing:
        gaps: Parameters = {"frequency": (rng.randint(60, 80), rng.randint(110, 140))} if passing == "oncoming" else {}
        return Fit(end + 15, {"distance": distance} | gaps) if site.beside(Side.RIGHT, 0, end) in right else None
    return None


def _cyclists(site: Site, rng: random.Random, passing: str) -> Fit | None:
    fit = _obstacle(site, rng, 45, passing, _OUTERMOST)
    return fit and Fit(fit.length, {"distance": fit.parameters["distance"], "bicycle_drive_distance": 30})


def _crossing(site: Site, rng: random.Random, right: tuple[str, ...]) -> Fit | None:
    distance = rng.randint(25, 45)
    if site.is_open(-TRIGGER_M, distance + 10) and site.beside(Side.RIGHT, distance - 5, distance + 5) in right:
        parameters: Parameters = {"distance": distance, "crossing_angle": rng.choice((-10, 0, 10))}
        return Fit(distance + 30, parameters) if site.has_sidewalk(distance) else None
    return None


def _road(
    site: Site,
    _: random.Random,
    span: tuple[float, float],
    beside: tuple[Side, Sequence[str]] | None = None,
    **given: float,
) -> Fit | None:
    fits = site.is_open(min(span[0], -TRIGGER_M), span[1]) and (
        not beside or site.beside(beside[0], *span) in beside[1]
    )
    return Fit(span[1] + 30, dict(given)) if fits else None


def _junction(
    site: Site, _: random.Random, signals: tuple[str | None, ...], turns: tuple[Arm, ...], arm: Arm | None = None
) -> Fit | None:
    """`arm` is one from which other traffic must be able to come."""
    junction = site.junction
    if junction and site.turn in turns and site.signal in signals and (arm is None or junction.links_from(arm)):
        return Fit(junction.exit - site.start + 30, {})
    return None


def _flow(site: Site, rng: random.Random, signals: tuple[str | None, ...], turn: Arm) -> Fit | None:
    fit = _junction(site, rng, signals, (turn,), Arm.OPPOSITE if turn is Arm.LEFT else Arm.LEFT)
    flow: Parameters = {"flow_speed": rng.randint(8, 12), "source_dist_interval": (rng.randint(25, 35), 55)}
    return fit and Fit(fit.length, flow)


def _priority_taker(site: Site, rng: random.Random, signals: tuple[str | None, ...]) -> Fit | None:
    arm = rng.choice((Arm.LEFT, Arm.RIGHT))
    fit = _junction(site, rng, signals, (Arm.OPPOSITE,), arm)
    return fit and Fit(fit.length, {"direction": arm.value})


def _zebra(site: Site, rng: random.Random) -> Fit | None:
    fit = _junction(site, rng, _LIT + _UNLIT, _ANY_TURN)
    return fit if fit and site.junction and site.has_sidewalk(site.junction.entry - site.start - 1) else None


def _t_junction(site: Site, rng: random.Random) -> Fit | None:
    fit = _junction(site, rng, _LIT + _UNLIT, _TURNS)
    return fit if site.junction and not site.junction.links_from(Arm.OPPOSITE) else None


_LIT, _UNLIT, _TURNS = ("light",), (None, "stop"), (Arm.LEFT, Arm.RIGHT)
_WAYS = {"": "same", "TwoWays": "oncoming"}
_SIGNALS = {"Signalized": _LIT, "NonSignalized": _UNLIT}
_with = functools.partial

RECIPES: dict[str, Recipe] = {
    **{
        name + suffix: _with(_obstacle, length=length, passing=passing, right=_OUTERMOST)
        for name, length in (("Accident", 19), ("ConstructionObstacle", 10), ("ParkedObstacle", 3))
        for suffix, passing in _WAYS.items()
    },
    **{f"HazardAtSideLane{suffix}": _with(_cyclists, passing=passing) for suffix, passing in _WAYS.items()},
    "VehicleOpensDoorTwoWays": _with(_obstacle, length=3, passing="oncoming", right=_ROADSIDE),
    "DynamicObjectCrossing": _with(_crossing, right=_OUTERMOST),
    "ParkingCrossingPedestrian": _with(_crossing, right=_ROADSIDE),
    "ParkingCutIn": _with(_road, span=(22, 50), beside=(Side.RIGHT, _ROADSIDE)),
    # To start on a shoulder would count as driving outside the lanes.
    "ParkingExit": _with(
        _road, span=(-12, 25), beside=(Side.RIGHT, ["parking"]), front_vehicle_distance=10, behind_vehicle_distance=9
    ),
    "StaticCutIn": _with(_road, span=(20, 90), beside=(Side.RIGHT, ["same"]), distance=25),
    "YieldToEmergencyVehicle": _with(_road, span=(-35, 60), beside=(Side.RIGHT, ["same"]), distance=30),
    "InvadingTurn": _with(_road, span=(0, 75), beside=(Side.LEFT, ["oncoming"]), distance=45),
    "ControlLoss": _with(_road, span=(0, 55)),
    "HardBreakRoute": _with(_road, span=(0, 60)),
    **{
        f"{name}Junction{turn}": _with(_flow, signals=signals, turn=Arm.RIGHT if turn == "RightTurn" else Arm.LEFT)
        for name, signals in _SIGNALS.items()
        for turn in ("LeftTurn", "LeftTurnEnterFlow", "RightTurn")
    },
    "OppositeVehicleRunningRedLight": _with(_priority_taker, signals=_LIT),
    "OppositeVehicleTakingPriority": _with(_priority_taker, signals=_UNLIT),
    "PedestrianCrossing": _zebra,
    "T_Junction": _t_junction,
    **dict.fromkeys(
        ("BlockedIntersection", "VehicleTurningRoute", "VehicleTurningRoutePedestrian"),
        _with(_junction, signals=_LIT + _UNLIT, turns=_TURNS),
    ),
    **dict.fromkeys(
        ("VanillaSignalizedTurnEncounterGreenLight", "VanillaSignalizedTurnEncounterRedLight"),
        _with(_junction, signals=_LIT, turns=_TURNS),
    ),
    "PriorityAtJunction": _with(_junction, signals=_LIT, turns=_ANY_TURN),
    "VanillaNonSignalizedTurn": _with(_junction, signals=(None,), turns=_TURNS),
    "VanillaNonSignalizedTurnEncounterStopsign": _with(_junction, signals=("stop",), turns=_TURNS),
}
"""Scenario types that need a ramp, a cycle lane or a highway's streams have no recipe."""
