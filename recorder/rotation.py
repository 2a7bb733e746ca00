"""Converts between CARLA's angles and rotation matrices, in its left-handed frame: x forward, y right and z up."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray


def rotation_matrix(pitch_yaw_roll_deg: ArrayLike) -> NDArray[np.float64]:
    """Returns the matrix whose columns point forward, right and up. Rows of angles give a stack of matrices."""
    from scipy.spatial.transform import Rotation  # slow to import

    pitch, yaw, roll = np.asarray(pitch_yaw_roll_deg, np.float64).T
    angles = np.stack([yaw, -pitch, -roll], axis=-1)
    if not angles.size:
        return np.empty((0, 3, 3))
    return np.asarray(Rotation.from_euler("ZYX", angles, degrees=True).as_matrix(), np.float64)


def angles_of(matrix: ArrayLike) -> tuple[float, float, float]:
    """Returns a matrix's pitch, yaw and roll in degrees. Looking straight up or down, the roll is 0."""
    from scipy.spatial.transform import Rotation  # slow to import

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")
        yaw, minus_pitch, minus_roll = Rotation.from_matrix(matrix).as_euler("ZYX", degrees=True).tolist()
    return -minus_pitch, yaw, -minus_roll
