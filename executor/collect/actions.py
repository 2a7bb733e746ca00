"""The 39 discrete actions by which the data set gives the expert's controls."""

from recorder import Control

_COMMON_STEERS = -0.5, -0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3, 0.5
"""The data set pairs these steering values with each of its partial throttles."""
_BRAKE = 0
"""The index of the action that brakes."""
_ACTIONS = (
    (0.0, 0.0),
    *((0.7, steer) for steer in _COMMON_STEERS),
    *((0.3, steer) for steer in (-0.7, *_COMMON_STEERS, 0.7)),
    *((0.0, steer) for steer in (-1.0, -0.6, -0.3, -0.1)),
    (1.0, 0.0),
    *((0.0, steer) for steer in (0.1, 0.3, 0.6, 1.0)),
    *((-0.5, steer) for steer in _COMMON_STEERS),
)
"""Each action's throttle, which is negative in reverse, and its steering."""
_STEER_WEIGHT = 4.0
"""No action coasts straight on. With this weight, a little throttle stands in for that, and not a turn."""
_LIGHTEST_BRAKE = 0.1
"""A brake that is pressed no further than this does not count as braking."""


def is_braking(control: Control) -> bool:
    return control.hand_brake or control.brake > max(control.throttle, _LIGHTEST_BRAKE)


def nearest_action(control: Control) -> int:
    """Returns the index of the action that is most like the control."""
    if is_braking(control):
        return _BRAKE

    def distance(index: int) -> float:
        throttle, steer = _ACTIONS[index]
        return (abs(throttle) - control.throttle) ** 2 + (_STEER_WEIGHT * (steer - control.steer)) ** 2

    return min((n for n in range(1, len(_ACTIONS)) if (_ACTIONS[n][0] < 0) == control.reverse), key=distance)
