"""One motion sensor: its window, its own baseline, and whether it can be believed."""

from collections import Counter
from math import inf

from pipelines.damage.detector import Detector
from pipelines.damage.reading import read
from pipelines.damage.track import Track
from pipelines.damage.window import MotionWindow
from pipelines.events import Sample
from pipelines.evidence import Attitude
from pipelines.thresholds import DamageThresholds
from pipelines.voyage import Circumstances

FILLING = "filling the window"
# A window fills in about a minute. One that has not in three is being broken up.
GAPPED_AFTER_S = 180.0


class MotionSensor:
    def __init__(self, thresholds: DamageThresholds, dropped: Counter[str]) -> None:
        self._silent_s = thresholds.silent_s
        self.window = MotionWindow(dropped)
        self.detector = Detector(thresholds)
        self.track = Track()
        self.attitude: Attitude | None = None
        self.valid = True
        self._heard_t = self._heard_s = self._judged_s = -inf

    def push(self, sample: Sample, now_s: float) -> bool:
        """Say whether the window has moved on by a block."""
        window = self.window
        moved_on = self.valid and window.push(sample)
        # A gateway that only repeats its last message is as good as silent.
        if window.t != self._heard_t or not self.valid:
            if now_s - self._heard_s > self._silent_s:
                self._judged_s, self.attitude = now_s, None
            self._heard_s, self._heard_t = now_s, window.t
        return moved_on

    def judge(self, now_s: float, doing: Circumstances, incident: bool) -> bool:
        """Say whether the latest block has led to a new attitude."""
        window, detector = self.window, self.detector
        detector.allowance.update(window.heading_deg, doing)
        if not window.is_full:
            return False
        reading = read(window.samples())
        self.track.append(reading)
        detector.note_break(window.take_break_s())
        self.attitude = detector.update(reading, doing, incident)
        self._judged_s = now_s
        return True

    def start_afresh(self) -> None:
        self.detector.start_afresh()
        if self.attitude:
            self.attitude = self.attitude._replace(
                heel_change_deg=0, trim_change_deg=0, moved_s=None
            )

    def trouble(self, now_s: float) -> str | None:
        if now_s - self._heard_s > self._silent_s:
            return "silent"
        if not self.valid:
            return "marked invalid by the sensor"
        if self.window.is_frozen:
            return "frozen"
        if now_s - self._judged_s > GAPPED_AFTER_S:
            return "too broken to use"
        if self.attitude is None or not self.window.is_full:
            return FILLING
        return None
