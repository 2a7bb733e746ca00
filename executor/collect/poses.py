"""Poses as the data set writes them: in CARLA's left-handed frame, with rotations as pitch, roll and yaw."""

from collections.abc import Sequence
from dataclasses import dataclass

import carla
import numpy as np
from numpy.typing import NDArray

from recorder.rotation import angles_of, rotation_matrix
from scenarios.stage.convert import vector

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Pose:
    """A location and a rotation, whose matrix has double precision.

    CARLA's own matrices have single precision, which on a large map is too little for an inverse.
    """

    location: Sequence[float]
    rotation: Sequence[float]
    """Pitch, roll and yaw, in degrees."""

    @classmethod
    def of(cls, placed: carla.Transform | carla.BoundingBox) -> "Pose":
        rotation = placed.rotation
        return cls(vector(placed.location), (rotation.pitch, rotation.roll, rotation.yaw))

    @classmethod
    def from_matrix(cls, matrix: Floats) -> "Pose":
        pitch, yaw, roll = angles_of(matrix[:3, :3])
        return cls(matrix[:3, 3].tolist(), [pitch, roll, yaw])

    def matrix(self) -> Floats:
        """Returns the matrix that takes points from this pose's frame to its parent's."""
        pitch, roll, yaw = self.rotation
        matrix = np.eye(4)
        matrix[:3, :3] = rotation_matrix((pitch, yaw, roll))
        matrix[:3, 3] = self.location
        return matrix


def inverse(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrix), np.float64)


def moved(matrix: Floats, points: Floats | Sequence[float]) -> Floats:
    """Returns the points, transformed by that 4 x 4 matrix."""
    result: Floats = np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]
    return result
