"""A jointed figure in Kinect v2 order. Its x is to its side, y is up from the deck, z is ahead."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pipelines.arrays import Floats
from pipelines.lookout.joints import (
    ANKLES,
    ELBOWS,
    FEET,
    HAND_TIPS,
    HANDS,
    HEAD,
    HIPS,
    JOINTS,
    KNEES,
    NECK,
    SHOULDERS,
    SPINE_BASE,
    SPINE_MID,
    SPINE_SHOULDER,
    THUMBS,
    WRISTS,
)

OUTWARD = (-1.0, 1.0)
ANKLE_HEIGHT_M = 0.07


@dataclass(frozen=True)
class Build:
    """Lengths in metres."""

    trunk: float
    head: float
    half_shoulders: float
    shoulder_drop: float
    half_hips: float
    upper_arm: float
    forearm: float
    thigh: float
    shin: float


def draw_build(rng: np.random.Generator) -> Build:
    """Shares of stature vary more than people do, since trackers differ on where a joint is."""
    least = [0.24, 0.07, 0.08, 0.0, 0.035, 0.14, 0.13, 0.20, 0.20]
    most = [0.33, 0.15, 0.125, 0.035, 0.07, 0.19, 0.16, 0.26, 0.26]
    return Build(*(rng.normal(1.72, 0.09) * rng.uniform(least, most)))


def _pointing(forward_deg: Floats, sideways_deg: Floats | float, up: float = 1.0) -> Floats:
    forward, sideways = np.radians(forward_deg), np.radians(sideways_deg) + 0 * forward_deg
    level = np.cos(sideways)
    return np.column_stack(
        [np.sin(sideways), up * level * np.cos(forward), level * np.sin(forward)]
    )


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


class Figure:
    """Pose the legs, then the trunk, then the arms. Angles are degrees, one for each frame."""

    def __init__(self, build: Build, frames: int) -> None:
        self.build = build
        self.joints = np.zeros((frames, JOINTS, 3))

    def legs(self, thighs: list[Floats], knees: list[Floats], spreads: Floats) -> None:
        """Swing each thigh forward and bend each knee, then stand the lower foot on the deck."""
        joints, build = self.joints, self.build
        for side, outward in enumerate(OUTWARD):
            shin = thighs[side] - knees[side]
            hip = np.array([outward * build.half_hips, 0, 0])
            knee = hip + build.thigh * _pointing(thighs[side], outward * spreads[side], up=-1)
            ankle = knee + build.shin * _pointing(shin, outward * spreads[side] / 2, up=-1)
            joints[:, HIPS[side]], joints[:, KNEES[side]], joints[:, ANKLES[side]] = (
                hip,
                knee,
                ankle,
            )
            joints[:, FEET[side]] = ankle + 0.12 * _pointing(shin / 2 + 70, 0.0, up=-1)
        joints[:, :, 1] += ANKLE_HEIGHT_M - joints[:, ANKLES, 1].min(axis=1, keepdims=True)

    def trunk(self, lean: Floats, tilt: Floats, twist: Floats, nod: Floats) -> None:
        joints, build = self.joints, self.build
        # The back curves: the upper half leans further than the lower.
        lower, upper = _pointing(0.75 * lean, tilt), _pointing(1.25 * lean, tilt)
        joints[:, SPINE_MID] = joints[:, SPINE_BASE] + build.trunk / 2 * lower
        top = joints[:, SPINE_MID] + (build.trunk / 2 + build.shoulder_drop) * upper
        joints[:, SPINE_SHOULDER] = top
        joints[:, NECK] = top + build.head / 3 * upper
        joints[:, HEAD] = joints[:, NECK] + build.head * 2 / 3 * _pointing(lean + nod, tilt)
        turn = np.radians(twist)
        across = _unit(np.column_stack([np.cos(turn), -np.sin(np.radians(tilt)), np.sin(turn)]))
        for side, outward in enumerate(OUTWARD):
            joints[:, SHOULDERS[side]] = top + outward * build.half_shoulders * across
            joints[:, SHOULDERS[side]] -= build.shoulder_drop * upper

    def from_shoulder(self, side: int, offset: ArrayLike) -> Floats:
        """The point at (outward, up, ahead) from a shoulder, in arm's lengths."""
        arm_m = self.build.upper_arm + self.build.forearm
        offset_m = arm_m * np.multiply(offset, [OUTWARD[side], 1, 1])
        return np.asarray(self.joints[:, SHOULDERS[side]] + offset_m)

    def reach(self, side: int, target: Floats, flare: float) -> None:
        """Put a wrist as near a point as it goes. `flare` turns the elbow from down to outward."""
        joints, upper, fore = self.joints, self.build.upper_arm, self.build.forearm
        shoulder = joints[:, SHOULDERS[side]]
        along = _unit(target - shoulder)
        span = np.linalg.norm(target - shoulder, axis=1, keepdims=True)
        span = span.clip(abs(upper - fore) + 0.02, upper + fore - 1e-3)
        to_elbow = (span**2 + upper**2 - fore**2) / (2 * span)
        pole = np.array([OUTWARD[side] * flare, -1.0, -0.5])
        bend = _unit(pole - (along @ pole)[:, None] * along)
        elbow = shoulder + to_elbow * along + np.sqrt(upper**2 - to_elbow**2) * bend
        wrist = shoulder + span * along
        onward = _unit(wrist - elbow)
        joints[:, ELBOWS[side]], joints[:, WRISTS[side]] = elbow, wrist
        joints[:, HANDS[side]] = wrist + 0.07 * onward
        joints[:, HAND_TIPS[side]] = wrist + 0.15 * onward
        joints[:, THUMBS[side]] = wrist + 0.08 * onward - 0.04 * bend
