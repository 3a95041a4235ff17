"""A depth camera somewhere on the bridge of a rolling ship."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from pipelines.arrays import Floats
from pipelines.lookout.joints import (
    ANKLES,
    FEET,
    HAND_TIPS,
    HANDS,
    HEAD,
    HIPS,
    JOINTS,
    KNEES,
    THUMBS,
    WRISTS,
)

# Trackers are least sure of the ends of the limbs.
_ENDS = [*WRISTS, *HANDS, *HAND_TIPS, *THUMBS, *KNEES, *ANKLES, *FEET]
_ERROR_SHARES = np.ones((JOINTS, 1))
_ERROR_SHARES[_ENDS] = 2.0
FRAME_S = 0.1


class Footage(NamedTuple):
    joints: Floats
    floor: tuple[float, ...]


def _on_a_rolling_deck(joints: Floats, t_s: Floats, rng: np.random.Generator) -> Floats:
    """Whoever stands keeps partly upright, and so sways against the camera."""
    if np.median(joints[:, HIPS, 1]) < 0.75:
        return joints
    roll = np.radians(rng.exponential(1.5)) * np.sin(t_s / rng.uniform(1.3, 3) + rng.uniform(0, 7))
    way = rng.uniform(0, 7)
    sways_m = (roll[:, None] * joints[:, :, 1])[..., None] * [np.cos(way), 0, np.sin(way)]
    return np.asarray(joints + sways_m)


def _as_tracked(joints: Floats, is_lying: bool, rng: np.random.Generator) -> Floats:
    """Each joint is misplaced, wanders and jitters; now and then an end is guessed, or lost."""
    poorness = rng.uniform(0, 2.2 if is_lying else 1.1)
    error_m = rng.normal(0, 0.006 + 0.012 * poorness, (JOINTS, 3))
    error_m = error_m + rng.normal(0, 0.012 * rng.random(), joints.shape)
    error_m += gaussian_filter1d(rng.normal(0, 0.04 * poorness**2, joints.shape), 4, axis=0)
    joints = joints + error_m * _ERROR_SHARES
    for _ in range(rng.poisson(poorness**2 * len(joints) / 12)):
        first = rng.integers(len(joints))
        slip_m = rng.normal(0, 0.1, 3) if rng.random() < 0.6 else np.nan
        joints[first : first + rng.integers(1, 8), rng.choice(_ENDS)] += slip_m
    return joints


def film(joints: Floats, rng: np.random.Generator, frame_s: float = FRAME_S) -> Footage:
    """See a figure from a place drawn at random."""
    height_m = rng.uniform(0.8, 2.4)
    facing = Rotation.from_euler("y", rng.uniform(0, 360), degrees=True).as_matrix()
    place_m = [rng.uniform(-1, 1), -height_m, rng.uniform(2, 4)]
    # A high camera looks down at the room.
    tilt_deg = rng.uniform(-5, 5) - rng.uniform(0, 15) * (height_m - 0.8)
    tilt = Rotation.from_euler("xz", [tilt_deg, rng.normal(0, 2)], degrees=True).as_matrix()
    swaying = _on_a_rolling_deck(joints, frame_s * np.arange(len(joints)), rng)
    is_lying = bool(np.median(joints[:, HEAD, 1]) < 0.75)
    seen = _as_tracked((swaying @ facing.T + place_m) @ tilt.T, is_lying, rng)
    return Footage(seen, (*tilt[:, 1].tolist(), height_m))
