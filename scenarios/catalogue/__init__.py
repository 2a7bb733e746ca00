"""Bench2Drive's 44 scenario types, and the two more that Leaderboard 2.0's routes use."""

from scenarios.catalogue import crossings, ego, junction_flows, obstructions, plain, point_flows, vehicles

TYPES = {
    name: scenario_type
    for family in (obstructions, crossings, junction_flows, point_flows, vehicles, ego, plain)
    for name, scenario_type in family.TYPES.items()
}
