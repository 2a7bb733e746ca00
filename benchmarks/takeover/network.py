"""A small driving model: features of an annotation, and a few two-layer networks whose outputs are averaged."""

import math

import numpy as np

MEMBERS = 3
"""So many networks are averaged, so that a score depends less on the luck of one training."""
HIDDEN = 48
WEIGHT_DECAY = 2e-4
ITERATIONS = 250
STEER_SCALE = 4.0
"""Steering is learnt at this scale, since its errors are small numbers and matter more than the pedal's."""
SIGHT_M = 30.0
LANE_M = 3.5


def features(annotation):
    """Returns the speed, the route points, the light, the stop sign and the nearest boxes, as the ego sees them."""
    ego, *boxes = annotation["bounding_boxes"]
    yaw = math.radians(ego["rotation"][2])
    speed = annotation["speed"]

    def seen(x, y):
        dx, dy = x - ego["location"][0], y - ego["location"][1]
        return dx * math.cos(yaw) + dy * math.sin(yaw), dy * math.cos(yaw) - dx * math.sin(yaw)

    def closeness(metres):
        return max(1 - abs(metres) / SIGHT_M, 0.0)

    near = seen(annotation["x_command_near"], annotation["y_command_near"])
    far = seen(annotation["x_command_far"], annotation["y_command_far"])
    bearing = math.atan2(near[1], near[0] + 1.4)
    found = [speed / 8, min(abs(speed), 1.0), 3 * bearing, math.atan2(far[1], far[0]), closeness(math.hypot(*far))]
    found += [annotation[key] == option for key in ("command_near", "command_far") for option in (1, 2, 5, 6)]

    light = sign = 0.0
    lanes = dict.fromkeys((-1, 0, 1), (0.0, 0.0, 0.0))
    threat = (0.0, 0.0, 0.0)
    for box in boxes:
        if "trigger_volume_location" in box:
            reach = closeness(seen(*box["trigger_volume_location"][:2])[0]) * box["affects_ego"]
            light = max(light, reach * (box.get("state") in (0, 1)))
            sign = max(sign, reach * (box["type_id"] == "traffic.stop"))
            continue
        ahead, right = seen(*box["location"][:2])
        heading = math.radians(box["rotation"][2]) - yaw
        along, across = (box.get("speed", 0.0) * part(heading) for part in (math.cos, math.sin))
        side = round((right - bearing * min(ahead, 10.0)) / LANE_M)
        if ahead > 0 and side in lanes:
            near_by = closeness(ahead)
            lanes[side] = max(lanes[side], (near_by, near_by**3, near_by * along / 8))
        if abs(across) > 0.5 and ahead > 0 and -0.5 < -right / across < 4:  # It is about to cross the ego's way.
            near_by = closeness(ahead - along * right / across)
            threat = max(threat, (near_by, near_by * -right / across / 4, near_by * abs(across) / 8))
    found += [light, light**3, sign, sign**3, *lanes[-1], *lanes[0], *lanes[1], *threat]
    return np.array(found, np.float32)


def act(weights, inputs):
    """Returns the steering and the pedal, which brakes below zero."""
    steer, pedal = np.mean([_forward(member, inputs[None])[1][0] for member in weights], axis=0)
    return float(steer / STEER_SCALE), float(pedal)


def train(inputs, actions):
    """Returns the weights that fit the steering and the pedal of those frames best."""
    from scipy.optimize import minimize  # It is slow to import, and the agent does without it.

    targets = (actions * (STEER_SCALE, 1.0)).astype(np.float32)

    def loss(member):
        member = member.astype(np.float32)
        hidden, outputs = _forward(member, inputs)
        errors = (outputs - targets) / len(inputs)
        back = errors @ _layers(member)[2].T * (1 - hidden**2)
        parts = inputs.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
        gradient = np.concatenate([part.ravel() for part in parts]) + WEIGHT_DECAY * member
        return float(len(inputs) * (errors**2).sum() + WEIGHT_DECAY * member @ member) / 2, gradient.astype(float)

    starts = np.random.default_rng(0).normal(0, 0.2, (MEMBERS, (inputs.shape[1] + 3) * HIDDEN + 2))
    options = {"maxiter": ITERATIONS}
    return np.array([minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x for start in starts])


def _layers(member):
    first, first_bias, second, second_bias = np.split(member, [-3 * HIDDEN - 2, -2 * HIDDEN - 2, -2])
    return first.reshape(-1, HIDDEN), first_bias, second.reshape(HIDDEN, 2), second_bias


def _forward(member, inputs):
    first, first_bias, second, second_bias = _layers(member)
    hidden = np.tanh(inputs @ first + first_bias)
    return hidden, hidden @ second + second_bias
