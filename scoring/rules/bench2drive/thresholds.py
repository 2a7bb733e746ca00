"""A rule file may change these numbers of the `bench2drive` and `leaderboard` rules."""

from pydantic import NonNegativeFloat, PositiveInt

from scoring.rules.score import Percent, StrictModel


class Bench2DriveThresholds(StrictModel):
    """These are the thresholds of Bench2Drive's criteria. `docs/rules.md` explains each."""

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
    """A drive is scored up to this many ticks. Without a value, the cap with which it was driven applies."""


class LeaderboardThresholds(Bench2DriveThresholds):
    """The Leaderboard has Bench2Drive's thresholds, but lets the ego stand still for longer."""

    blocked_s: NonNegativeFloat = 180.0
