"""Bench2Drive's five abilities are success rates over groups of scenario types."""

from recorder.attempt import Plan

_OBSTACLES = ("Accident", "ConstructionObstacle", "HazardAtSideLane", "ParkedObstacle")
_JUNCTION_FLOWS = {
    "CrossingBicycleFlow",
    "EnterActorFlow",
    *(
        f"{signals}Junction{turn}"
        for signals in ("Signalized", "NonSignalized")
        for turn in ("LeftTurn", "RightTurn", "LeftTurnEnterFlow")
    ),
}
_JUNCTION_HAZARDS = {
    "BlockedIntersection",
    "OppositeVehicleRunningRedLight",
    "OppositeVehicleTakingPriority",
    "PedestrianCrossing",
    "VehicleTurningRoute",
    "VehicleTurningRoutePedestrian",
}

TRAFFIC_SIGNS = "Traffic_Signs"
ABILITIES = {
    "Overtaking": {*_OBSTACLES, *(f"{name}TwoWays" for name in _OBSTACLES), "VehicleOpensDoorTwoWays"},
    "Merging": _JUNCTION_FLOWS
    | {
        "HighwayCutIn",
        "HighwayExit",
        "InterurbanActorFlow",
        "InterurbanAdvancedActorFlow",
        "MergerIntoSlowTraffic",
        "MergerIntoSlowTrafficV2",
        "ParkingExit",
        "SequentialLaneChange",
    },
    "Emergency_Brake": _JUNCTION_HAZARDS
    | {
        "ControlLoss",
        "DynamicObjectCrossing",
        "HardBreakRoute",
        "ParkingCrossingPedestrian",
        "ParkingCutIn",
        "StaticCutIn",
    },
    "Give_Way": {"InvadingTurn", "YieldToEmergencyVehicle"},
    TRAFFIC_SIGNS: _JUNCTION_FLOWS
    | _JUNCTION_HAZARDS
    | {
        "T_Junction",
        "VanillaNonSignalizedTurn",
        "VanillaNonSignalizedTurnEncounterStopsign",
        "VanillaSignalizedTurnEncounterGreenLight",
        "VanillaSignalizedTurnEncounterRedLight",
    },
}
"""Each ability is tested by these scenario types. A type may test several."""

FORMULAS = ("0.0.3", "0.0.4")
"""The Bench2Drive releases that define Traffic_Signs. The published tables use the first."""

_POINTS_INTO_JUNCTION = 8
"""A junction counts as cleared this many points of the plan after its first."""


def junction_threshold(plan: Plan) -> float:
    """Returns the share of the route beyond which its first junction counts as cleared.

    A route without a junction gets a share above 1, which no drive reaches.
    """
    first = next((number for number, point in enumerate(plan.points, start=1) if point.is_junction), len(plan.points))
    return (first + _POINTS_INTO_JUNCTION) / len(plan.points)


def traffic_signs_credit(formula: str, success: bool, clears_junction: bool) -> float:
    """Returns what one route adds to the Traffic_Signs ability, from 0 to 1."""
    return (success + clears_junction) / 2 if formula == "0.0.3" else float(success or clears_junction)
