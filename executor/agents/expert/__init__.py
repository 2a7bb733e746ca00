"""A privileged, careful driver. It sees the map, the lights and every actor's pose and speed, but nobody's intentions.

`line` is where it wants to drive, `forecast` where the others will be, `occupancy` where the two meet, and
`speed_planner` picks a speed. `obstacles` finds what blocks the lane, and `detours` decides when to leave it.
"""

from executor.agents.expert.agent import Expert

__all__ = ["Expert"]
