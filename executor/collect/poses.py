"""Poses as the data set writes them: in CARLA's left-handed frame, with rotations as pitch, roll and yaw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import carla
import numpy as np
from numpy.typing import NDArray

from scenarios.stage.convert import vector

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Pose:
    """CARLA's own matrices have single precision, which on a large map is too little for an inverse."""

    location: Sequence[float]
    rotation: Sequence[float]
    """Pitch, roll and yaw, in degrees."""

    @classmethod
    def of(cls, placed: carla.Transform | carla.BoundingBox) -> "Pose":
        rotation = placed.rotation
        return cls(vector(placed.location), (rotation.pitch, rotation.roll, rotation.yaw))

    @classmethod
    def from_matrix(cls, matrix: Floats) -> "Pose":
        (x, _, _, _), (y, _, _, _), (z, right_z, up_z, _), _ = matrix.tolist()
        angles = math.atan2(z, math.hypot(x, y)), math.atan2(-right_z, up_z), math.atan2(y, x)
        if math.hypot(x, y) < 1e-9:  # it looks straight up or down, where roll and yaw are one
            angles = angles[0], 0.0, math.atan2(-matrix[0, 1], matrix[1, 1])
        return cls(matrix[:3, 3].tolist(), [*map(math.degrees, angles)])

    def matrix(self) -> Floats:
        """It takes points from this pose's frame to its parent's."""
        matrix = np.eye(4)
        angles = [*map(math.radians, self.rotation)]
        (cp, cr, cy), (sp, sr, sy) = map(math.cos, angles), map(math.sin, angles)
        matrix[:3, 0] = cp * cy, cp * sy, sp
        matrix[:3, 1] = cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, -cp * sr
        matrix[:3, 2] = -cy * sp * cr - sy * sr, cy * sr - sy * sp * cr, cp * cr
        matrix[:3, 3] = self.location
        return matrix


def inverse(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrix), np.float64)


def moved(matrix: Floats, points: Floats | Sequence[float]) -> Floats:
    result: Floats = np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]
    return result
