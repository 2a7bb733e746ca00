"""Tells whether the last ticks of a drive may hold a collision whose event never arrived."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace

from executor.episode.observer import Observation
from recorder.episode_spec import STEP_S
from recorder.ticks import EgoState, NearbyActor
from scenarios.stage.actors import ActorState

_NEAR_M = 0.5
"""Outlines that are this close may have touched, since a mirror or a limb stands out from its actor's box."""
_JOLT_MPS2 = 12.0
"""Tyres give a moving car less horizontal acceleration than this, so more may come from hitting the scenery."""
_AT_REST_MPS = 0.1
"""No contact begins between two actors that are both slower than this."""


class RecentContacts:
    """Remembers the last ticks, in order to look for signs of a contact in them."""

    def __init__(self, ego: ActorState, most_ticks_late: int) -> None:
        """`most_ticks_late` is the number of ticks after which a collision's event has surely arrived."""
        self._ego = ego
        self._most_ticks_late = most_ticks_late
        self._ticks: deque[tuple[int, EgoState, list[NearbyActor]]] = deque(maxlen=most_ticks_late)
        """Each tick is kept as its frame, the ego and the actors around it."""

    def add(self, observation: Observation) -> None:
        self._ticks.append((observation.detail.frame, observation.detail.ego, observation.actors))

    def unreported(self, last_frame: int, last_hits: Mapping[int, int]) -> str | None:
        """Describes a sign of a contact whose event could still have been on its way, or returns None.

        `last_frame` is the last that the server made. `last_hits` has the frame of each actor's latest event, by id.
        """
        for frame, ego, actors in self._ticks:
            if frame + self._most_ticks_late <= last_frame:
                continue
            reported = {actor for actor, hit in last_hits.items() if hit > frame - self._most_ticks_late}
            for actor in actors:
                if actor.id not in reported and self._may_touch(ego, actor):
                    return f"the ego may have touched {actor.type_id}"
            if not reported and math.hypot(*ego.acceleration[:2]) > _JOLT_MPS2:
                return "the ego was jolted"
        return None

    def _may_touch(self, ego: EgoState, actor: NearbyActor) -> bool:
        """Returns whether the two are near enough to touch on this tick or the next, which the tick cap hides."""
        ego_speed = math.hypot(*ego.velocity[:2])
        if max(ego_speed, actor.speed) < _AT_REST_MPS:
            return False
        own = replace(self._ego, x=ego.location[0], y=ego.location[1], yaw=ego.rotation[1])
        other = replace(self._ego, x=actor.location[0], y=actor.location[1], yaw=actor.yaw, extent=actor.extent)
        if own.clearance(other) < _NEAR_M:
            return True
        own.x += ego.velocity[0] * STEP_S
        own.y += ego.velocity[1] * STEP_S
        other.x, other.y = other.spot.moved(actor.speed * STEP_S)[:2]
        return own.clearance(other) < _NEAR_M
