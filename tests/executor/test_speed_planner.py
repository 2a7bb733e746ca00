"""The expert's speed planner works a single plan out on plain numbers, and several on arrays."""

import math

import numpy as np
import pytest

from executor.agents.expert.occupancy import Occupancy
from executor.agents.expert.speed_planner import BRISK, CALM, URGENT, Motion, SpeedGoals, _roll_out


@pytest.mark.parametrize("stop_within_m", [math.inf, 30.0])
@pytest.mark.parametrize("leader", [None, (9.0, 3.0)])
def test_a_plan_rolls_out_alone_exactly_as_among_others(stop_within_m, leader):
    plans = np.array([(12.0, 0.0, 12.0, CALM), (0.0, 1.2, 14.0, BRISK), (18.0, 2.6, 0.0, URGENT)])
    bend_limits = np.random.default_rng(0).uniform(4, 20, (3, 150))
    others = Occupancy(*[None] * 5, leader=leader)
    given = Motion(7.0, -1.0), bend_limits, others, SpeedGoals(12.0, stop_within_m, (), (), 0.0, 0.0)
    together = _roll_out(plans, *given)
    for index in range(len(plans)):
        alone = _roll_out(plans[[index]], *given)
        for own, among_others in zip(alone, together, strict=True):
            assert np.array_equal(own, among_others[..., [index]])
