"""The one coefficient table. Every rule set reads it, so that two runs are always measured by one ruler."""

PENALTY_VALUE_DICT = {
    "collision_pedestrian": 0.5,
    "collision_vehicle": 0.6,
    "collision_static": 0.65,
    "red_light": 0.7,
    "stop_infraction": 0.8,
    "scenario_timeout": 0.7,
    "yield_emergency": 0.7,
}

PENALTY_PERC_DICT = {"outside_route_lanes": (0.0, "increases"), "min_speed": (0.7, "unused")}
"""The factor at 100 % of the infraction, and whether it applies. Only `bench2drive` uses the first."""

COEFFICIENT_OF = {
    "collisions_layout": "collision_static",
    "collisions_pedestrian": "collision_pedestrian",
    "collisions_vehicle": "collision_vehicle",
    "red_light": "red_light",
    "stop_infraction": "stop_infraction",
    "outside_route_lanes": "outside_route_lanes",
    "min_speed_infractions": None,
    "yield_emergency_vehicle_infractions": "yield_emergency",
    "scenario_timeouts": "scenario_timeout",
    "route_dev": None,
    "vehicle_blocked": None,
    "route_timeout": None,
}
"""Every kind of infraction, in the order of the leaderboard's files, with the coefficient that it costs."""
