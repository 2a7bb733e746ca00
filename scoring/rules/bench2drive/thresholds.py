"""The numbers of the `bench2drive` and `leaderboard` rules that a rule file may change."""

from pydantic import NonNegativeFloat, PositiveInt

from scoring.rules.score import Percent, StrictModel


class Bench2DriveThresholds(StrictModel):
    goal_percent: Percent = 99.0
    goal_distance_m: NonNegativeFloat = 10.0
    collision_speed_mps: NonNegativeFloat = 0.1
    collision_distance_m: NonNegativeFloat = 5.0
    collision_s: NonNegativeFloat = 5.0
    red_light_distance_m: NonNegativeFloat = 15.0
    stop_speed_mps: NonNegativeFloat = 0.1
    lane_margin_m: NonNegativeFloat = 0.5
    deviation_m: NonNegativeFloat = 30.0
    blocked_speed_mps: NonNegativeFloat = 0.1
    blocked_s: NonNegativeFloat = 60.0
    tick_cap: PositiveInt | None = None
    """None leaves the cap with which the route was driven."""


class LeaderboardThresholds(Bench2DriveThresholds):
    blocked_s: NonNegativeFloat = 180.0
