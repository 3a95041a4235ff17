"""Each activity, acted in a style drawn anew each time."""

import numpy as np
from scipy.spatial.transform import Rotation

from commissioning.bodies.figure import OUTWARD, Build, Figure
from pipelines.arrays import Floats
from pipelines.lookout.joints import HEAD, HIPS, SHOULDERS
from pipelines.thresholds import Activity

# Where a wrist rests, as (outward, up, ahead) from its shoulder, in arm's lengths.
HANGING = (0.12, -0.97, 0.08)
AT_EASE = (
    HANGING,
    HANGING,
    HANGING,
    (0.05, -0.85, 0.15),  # in a pocket
    (-0.2, -0.8, -0.3),  # behind the back
    (-0.45, -0.4, 0.35),  # folded
    (0.05, -0.7, 0.0),  # on the hip
    (-0.25, -0.8, 0.3),  # clasped
    (0.0, -0.45, 0.45),  # holding a mug
)
SEATED = (
    (-0.1, -0.75, 0.5),  # on the thigh
    (0.15, -0.6, 0.5),  # on the chair's arm
    (-0.45, -0.4, 0.35),
    (0.15, -0.9, 0.2),
    (-0.2, -0.7, 0.3),  # in the lap
    (-0.15, -0.35, 0.5),  # holding something up
    (0.5, -0.6, 0.2),
)
AT_THE_FACE = ((-0.25, 0.1, 0.3), (-0.05, 0.15, 0.15))  # a mug, and a handset
ON_A_CONSOLE = (0.1, -0.65, 0.6)
ON_ELBOWS = (-0.2, -0.45, 0.55)
ON_A_DESK = (-0.15, -0.55, 0.5)
BRIDGE_M = 6.0


class Actor:
    def __init__(self, build: Build, t_s: Floats, rng: np.random.Generator) -> None:
        self._figure, self._t_s, self._rng = Figure(build, len(t_s)), t_s, rng
        self._restless = float(np.exp(rng.uniform(np.log(0.2), np.log(2.5))))
        self._working_hand = int(rng.random() < 0.9)

    def act(self, activity: Activity) -> Floats:
        """Give [frame, joint, 3] about the origin of the deck."""
        getattr(self, f"_{activity}")()
        return self._figure.joints

    def _sway(self, size: float, period_s: float = 6.0) -> Floats:
        periods_s = period_s * self._rng.uniform(0.5, 2, (3, 1))
        waves = np.sin(2 * np.pi * self._t_s / periods_s + self._rng.uniform(0, 7, (3, 1)))
        return np.asarray(size * waves.sum(axis=0) / np.sqrt(1.5))

    def _held(self, least: float, most: float, sway: float) -> Floats:
        return self._rng.uniform(least, most) + self._sway(sway * self._restless)

    def _stand(self) -> None:
        thighs = [self._held(-8, 12, 2) for _ in OUTWARD]
        knees = [np.abs(self._held(0, 22, 3)) for _ in OUTWARD]
        self._figure.legs(thighs, knees, self._rng.uniform(-4, 12, 2))
        for axis in (0, 2):
            shifting = self._sway(0.02 * self._restless) + self._sway(0.025, 30)
            self._figure.joints[:, :, axis] += shifting[:, None]

    def _sit(self, stretched: bool = False) -> None:
        """From a high stool to a low settee, with the legs tucked, stretched or crossed."""
        thigh, knee = self._rng.uniform(50, 115), self._rng.uniform(25, 115)
        if stretched:
            thigh, knee = self._rng.uniform(35, 70), self._rng.uniform(15, 50)
        thighs = [self._held(thigh - 10, thigh + 10, 1) for _ in OUTWARD]
        knees = [self._held(knee - 20, knee + 20, 2) for _ in OUTWARD]
        self._figure.legs(thighs, knees, self._rng.uniform(-15, 30, 2))
        self._figure.joints[:, :, 1] += self._rng.exponential(0.08)

    def _lean(self, least: float, most: float, nod: float = 0, tilt: float = 4) -> None:
        self._figure.trunk(
            self._held(least, most, 1.5) + self._sway(min(self._restless * 8, 2.5) - 0.8, 30),
            self._held(-tilt, tilt, 1),
            self._held(-8, 8, 5),
            self._held(nod - 15, nod + 25, 4),
        )

    def _hand(self, side: int, offset: Floats, busy: float = 0, period_s: float = 4) -> None:
        size = 0.015 * self._restless + busy
        moving = np.column_stack([self._sway(size, period_s) for _ in range(3)])
        target = self._figure.from_shoulder(side, offset + self._rng.normal(0, 0.05, 3) + moving)
        self._figure.reach(side, target, self._rng.uniform(0.1, 1))

    def _rest_hands(self, places: tuple[tuple[float, float, float], ...], busy: float = 0) -> None:
        place = self._rng.choice(places)
        for side in (0, 1):
            other = self._rng.choice(places) if self._rng.random() < 0.2 else place
            self._hand(side, other, busy * self._rng.random())

    def _fidget(self, share: float) -> None:
        """Now and then one hand goes to the face, and may come back."""
        if self._rng.random() < share:
            raised = (self._sway(1, 10) + self._rng.uniform(0, 1.5)).clip(0, 1)[:, None]
            target = self._rng.choice(AT_THE_FACE) * raised + np.array(AT_EASE[-1]) * (1 - raised)
            self._hand(self._working_hand, target)

    def _standing(self) -> None:
        self._stand()
        self._lean(-8, 9)
        self._rest_hands(AT_EASE, busy=0.2 * (self._rng.random() < 0.3))
        self._fidget(0.15)

    def _leaning(self) -> None:
        self._stand()
        self._lean(18, 45, nod=-25, tilt=12)
        self._rest_hands((ON_A_CONSOLE, ON_ELBOWS))

    def _binocular(self) -> None:
        self._stand()
        self._lean(-8, 10, nod=-5)
        flare = self._rng.uniform(0.2, 2)
        for side, outward in enumerate(OUTWARD):
            grip = self._rng.normal([0.09 * outward, -0.05, 0.14], 0.025)
            self._figure.reach(side, self._figure.joints[:, HEAD] + grip, flare)

    def _radar(self) -> None:
        self._stand()
        self._lean(4, 20, nod=15)
        busy = self._rng.uniform(0.05, 0.14)
        self._hand(self._working_hand, np.array([0, -0.45, 0.75]), busy, period_s=2.5)
        self._hand(1 - self._working_hand, self._rng.choice([ON_A_CONSOLE, HANGING]))

    def _writing(self) -> None:
        if self._rng.random() < 0.5:
            self._sit()
            self._lean(12, 32, nod=30)
        else:
            self._stand()
            self._lean(24, 48, nod=30)
        self._hand(self._working_hand, np.array(ON_A_DESK), self._rng.uniform(0.02, 0.05), 1.5)
        self._hand(1 - self._working_hand, np.array(ON_A_DESK))

    def _sitting(self) -> None:
        stretched = self._rng.random() < 0.3
        self._sit(stretched)
        self._lean(-42, -8 if stretched else 14, tilt=12)
        self._rest_hands(SEATED, busy=0.3 * (self._rng.random() < 0.4))
        self._fidget(0.25)
        if self._rng.random() < 0.2:  # eating, stretching or typing
            place = self._rng.choice([AT_THE_FACE[0], (0.3, 0.5, 0.2), ON_A_CONSOLE])
            for side in (0, 1):
                self._hand(side, place, busy=0.15)

    def _slumped(self) -> None:
        self._restless = 0.1
        self._sit()
        self._lean(45, 75, nod=35, tilt=20)
        self._rest_hands((HANGING, (-0.2, -0.15, 0.55)))

    def _down(self) -> None:
        rng, figure = self._rng, self._figure
        self._restless *= 0.5
        curl = rng.uniform(0, 70) * (rng.random() < 0.5)
        thighs = [self._held(0, curl + 5, 2) for _ in OUTWARD]
        figure.legs(thighs, [each * rng.uniform(1, 2) for each in thighs], rng.uniform(-5, 20, 2))
        self._lean(-5, 5 + curl / 3, tilt=10)
        self._rest_hands((*AT_EASE, (0.8, -0.4, 0.0), (0.4, 0.6, 0.1)))
        # On the back, front or side; only somebody lying straight can be face down.
        roll_deg = rng.uniform(-100, 100) if curl else rng.uniform(-180, 180)
        fall = Rotation.from_euler("yx", [roll_deg, rng.uniform(-98, -60)], degrees=True)
        figure.joints = figure.joints @ fall.as_matrix().T
        heights_m = figure.joints[:, :, 1]
        heights_m += 0.1 - heights_m[:, [*SHOULDERS, *HIPS]].min()
        heights_m.clip(0.03, out=heights_m)
        heights_m += rng.choice([0, 0, 0, 0.4])  # on a settee

    def _walking(self) -> None:
        rng, figure = self._rng, self._figure
        speed_m_s = 0.25 * 6 ** rng.random()
        # People pause, and turn at the end of the bridge.
        pace = (1 + self._sway(rng.uniform(0, 0.5), 8)).clip(0, 1.5)
        step_s = np.gradient(self._t_s)
        phase = 2 * np.pi * self._t_s * (0.55 + 0.3 * speed_m_s) + rng.uniform(0, 7)
        # Side on, a tracker hardly tells the legs apart.
        swing = (7 + 12 * speed_m_s) * pace * min(rng.uniform(0.1, 2), 1)
        phases = [phase, phase + np.pi]
        thighs = [self._held(-5, 15, 2) + swing * np.sin(each) for each in phases]
        knees = [8 + 2.4 * swing * np.cos(each + 0.3).clip(0) ** 2 for each in phases]
        guessed = rng.random() < 0.2  # as they are at the edge of the picture
        thighs = [each + guessed * (rng.uniform(-20, 45) + self._sway(15)) for each in thighs]
        figure.legs(thighs, knees, rng.uniform(-2, 4, 2) + guessed * rng.uniform(-30, 30, 2))
        self._lean(-5, 12)
        if rng.random() < 0.5:
            reach = swing / 60 * rng.uniform(0.3, 1.2)
            for side in (0, 1):
                self._hand(side, np.outer(-reach * np.sin(phases[side]), [0, 0.15, 1]) + HANGING)
        else:
            self._rest_hands(AT_EASE, busy=0.15)
        # Round and round, or to and fro, so that the path stays on the bridge.
        facing = self._sway(rng.uniform(0, 1.5), 12)
        facing += self._t_s * speed_m_s / rng.uniform(0.5, 2.5) * rng.choice([-1, 1])
        turning = Rotation.from_euler("y", facing[:, None]).as_matrix()
        path = np.cumsum(turning[:, :, 2] * (speed_m_s * pace * step_s)[:, None], axis=0)
        path = BRIDGE_M * np.tanh((path - path.mean(0)) / BRIDGE_M)
        # A tracker takes a back for a front, and so may never see the body turn.
        turned = figure.joints @ turning.transpose(0, 2, 1) if rng.random() < 0.8 else figure.joints
        figure.joints = turned + path[:, None]
