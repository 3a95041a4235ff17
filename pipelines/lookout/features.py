"""Describes a few seconds of one body, whatever its place, facing, size or handedness.

Each bone is a direction in the body's own axes: outward, up and ahead. The busier or higher arm,
and leg, come first. Ahead is where the hands and knees are, since a tracker takes a back for a
front. A feature that cannot be had is NaN.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pipelines.arrays import Flags, Floats
from pipelines.lookout.joints import (
    ANKLES,
    ELBOWS,
    FEET,
    HANDS,
    HEAD,
    HIPS,
    KNEES,
    SHOULDERS,
    WRISTS,
)

FRAMES = 40
# A joint must be seen in this share of a window's frames to count.
LEAST_SEEN = 0.6
SHORTEST_TRUNK_M = 0.15
# Movement is compared on a log scale, above a depth camera's jitter.
JITTER = 0.04

_USED = [HEAD, *SHOULDERS, *HIPS, *ELBOWS, *WRISTS, *KNEES, *ANKLES]
# Skeletons of 15 joints end in hands and feet.
_STAND_INS = [HEAD, *SHOULDERS, *HIPS, *ELBOWS, *HANDS, *KNEES, *FEET]
_POINT = dict(zip(_USED, np.eye(len(_USED), dtype=np.float32), strict=True))
_CHEST, _PELVIS = ((_POINT[left] + _POINT[right]) / 2 for left, right in (SHOULDERS, HIPS))


def _bones(*chain: tuple[int, int]) -> list[Floats]:
    return [_POINT[b[side]] - _POINT[a[side]] for side in (0, 1) for a, b in pairwise(chain)]


_LINKS = np.array(
    [
        _CHEST - _PELVIS,
        _POINT[HEAD] - _CHEST,
        *_bones(SHOULDERS, ELBOWS, WRISTS),
        *_bones(HIPS, KNEES, ANKLES),
        sum(_POINT[right] - _POINT[left] for left, right in (SHOULDERS, HIPS)),
        *(_POINT[wrist] - _POINT[HEAD] for wrist in WRISTS),
        _POINT[WRISTS[0]] - _POINT[WRISTS[1]],
        _POINT[ANKLES[0]] - _POINT[ANKLES[1]],
        _PELVIS,
        _POINT[HEAD],
    ]
)
_ARMS, _LEGS, _ACROSS, _REACHES, _BETWEEN, _PLACES = 2, 6, 10, 11, 13, 15
_OUTWARD = np.array([[-1, 1, 1], [1, 1, 1]], np.float32)[:, None, :, None]

_TIME = np.linspace(-1, 1, FRAMES)
# The mean, and the first two shapes in time.
_SHAPES = np.polynomial.legendre.legvander(_TIME, 2).astype(np.float32) / FRAMES
_SMOOTH = np.exp(-(((_TIME - _TIME[:, None]) * FRAMES / 2 / 0.9) ** 2) / 2)
_SMOOTH = (_SMOOTH / _SMOOTH.sum(axis=1, keepdims=True)).astype(np.float32)


def _even(t_s: Floats, joints: Floats) -> tuple[Floats, Flags]:
    """Give [point, axis, frame] at even times, with gaps bridged, and which points are missing."""
    points = joints[:, _USED]
    missing = np.zeros(len(_USED), bool)
    if np.isnan(points).any():
        points = np.where(np.isnan(points), joints[:, _STAND_INS], points)
        seen = ~np.isnan(points).any(axis=2)
        missing = seen.mean(axis=0) < LEAST_SEEN
        frames = np.where(seen, np.arange(len(points))[:, None], seen.argmax(axis=0))
        points = points[np.maximum.accumulate(frames), np.arange(len(_USED))]
        points[:, missing] = 0
    at = np.interp(t_s[0] + (_TIME + 1) / 2 * (t_s[-1] - t_s[0]), t_s, np.arange(len(t_s)))
    weights = np.maximum(1 - np.abs(at[:, None] - np.arange(len(t_s))), 0).astype(np.float32)
    even = points.reshape(len(t_s), -1).T.astype(np.float32) @ (_SMOOTH @ weights).T
    return even.reshape(len(_USED), -1), missing


def _sizes(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...af,...af->...f", vectors, vectors)) + 1e-6)


def _busier_first(pair: Floats) -> Floats:
    """From [side, signal, frame]. A side that is missing is taken to be like the other."""
    bones = pair[:, :6]
    movement = np.abs(bones - bones.sum(axis=2, keepdims=True) / FRAMES).sum(axis=(1, 2))
    left, right = (movement + bones[:, 1::3].sum(axis=(1, 2))).tolist()
    if np.isnan(left) or np.isnan(right):
        return pair[[1, 1] if np.isnan(left) else [0, 0]]
    return pair if left > right else pair[::-1]


def features(t_s: Floats, joints: Floats, floor: Sequence[float]) -> Floats:
    """`joints` is [frame, 25, 3]. `floor` is a unit normal, and a distance that may be NaN."""
    points, missing = _even(t_s, joints)
    links = (_LINKS @ points).reshape(len(_LINKS), 3, FRAMES)
    if missing.any():
        links[np.abs(_LINKS) @ missing > 0] = np.nan
    # Level axes, the second of them up.
    x, y, z = floor[:3]
    level = np.array([[y, -x, 0], [x, y, z], [-x * z, -y * z, x * x + y * y]], np.float32)
    links = level / (np.sqrt((level * level).sum(axis=1, keepdims=True)) + 1e-9) @ links
    lengths = _sizes(links)
    trunk_m = float(lengths[0].mean())
    trunk_m = trunk_m if trunk_m > SHORTEST_TRUNK_M else np.nan

    facing = links[_ACROSS, 0] + 1j * links[_ACROSS, 2]
    facing *= 1 / (np.abs(facing) + 1e-6)  # numpy warns of dividing a complex NaN
    bones = links[:_ACROSS] / lengths[:_ACROSS, None]
    flat = (bones[:, 0] + 1j * bones[:, 2]) * facing.conj()
    limbs_ahead = np.nansum(flat[[2, 3, 4, 5, 6, 8]].imag) + 2 * flat[0].imag.sum()
    ahead = 1 if limbs_ahead > 0 else -1
    bones[:, 0], bones[:, 2] = flat.real, flat.imag * ahead

    arms, legs = (bones[at : at + 4].reshape(2, 2, 3, FRAMES) * _OUTWARD for at in (_ARMS, _LEGS))
    spine = bones[0] * _OUTWARD[:, 0]
    reaches = links[_REACHES:_BETWEEN, 1], lengths[_REACHES:_BETWEEN]

    def signals(limbs: Floats, *more: Floats) -> Floats:
        bends = (limbs[:, 0] * limbs[:, 1]).sum(axis=1), (limbs[:, 0] * spine).sum(axis=1)
        rows = [limbs.reshape(2, 6, FRAMES), *(each[:, None] for each in (*bends, *more))]
        return _busier_first(np.concatenate(rows, axis=1)).reshape(-1, FRAMES)

    pelvis = links[_PLACES] / trunk_m
    pelvis -= pelvis.mean(axis=1, keepdims=True)
    series = np.concatenate(
        [
            bones[:2, 1:].reshape(4, FRAMES),
            np.abs(bones[:2, 0]),
            [pelvis[1], np.hypot(pelvis[0], pelvis[2]), np.abs(facing - facing.mean())],
            [np.abs(links[_ACROSS, 1]) / lengths[_ACROSS]],
            lengths[_BETWEEN:_PLACES] / trunk_m,
            signals(arms, *(each / trunk_m for each in reaches)),
            signals(legs),
        ]
    )
    shapes = series @ _SHAPES
    steps = np.abs(series[:, 1:] - series[:, :-1]).sum(axis=1) / (t_s[-1] - t_s[0])
    waves = series - shapes[:, :1]
    spread = np.sqrt((waves * waves).mean(axis=1))
    heights = (links[_PLACES:, 1].mean(axis=1) + floor[3]) / trunk_m
    return np.concatenate(
        [
            shapes.ravel(),
            series.min(axis=1),
            series.max(axis=1),
            np.log(spread + JITTER),
            np.log(steps + 3 * JITTER),
            heights,
        ]
    )
