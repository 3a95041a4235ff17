"""A draught gauge, which alone can show her sinking level."""

from collections import deque
from statistics import median

from pipelines.voyage import Circumstances

# A median over this long, and over this many readings at least, takes out the waves.
SMOOTHING_S = 60.0
FEWEST_READINGS = 3
SPACING_S = 1.0
LASTING_S = 30.0
# Fuel burn lightens her, so the baseline follows a fall. Fresh water sinks her, but slowly.
RISE_M_AN_HOUR = 0.1
FALL_MEMORY_S = 1800.0
# Across a longer break she may have been loaded.
LONGEST_BREAK_S = 3600.0


class DraughtGauge:
    def __init__(self, limit_m: float) -> None:
        self._limit_m = limit_m
        self._readings: deque[tuple[float, float]] = deque()
        self._over_s = 0.0
        self.own_m: float | None = None
        self.own_t = 0.0
        self.rise_m: float | None = None

    @property
    def has_risen(self) -> bool:
        return self._over_s >= LASTING_S

    def push(self, t: float, draught_m: float, doing: Circumstances, incident: bool) -> None:
        readings, step_s = self._readings, t - self.own_t
        if readings and abs(step_s) < SPACING_S:
            return
        self.own_t = t
        if abs(step_s) > LONGEST_BREAK_S and not incident:
            self.own_m = self.rise_m = None
        if not 0 < step_s <= LONGEST_BREAK_S:
            readings.clear()
        readings.append((t, draught_m))
        while len(readings) > FEWEST_READINGS and t - readings[0][0] > SMOOTHING_S:
            readings.popleft()
        if len(readings) < FEWEST_READINGS or t - readings[0][0] < SMOOTHING_S / 2:
            return
        now_m = median(each for _, each in readings)
        if self.own_m is None or ((doing.in_port or doing.ballasting) and not incident):
            self.own_m = now_m
        self.rise_m = now_m - self.own_m
        self._over_s = self._over_s + step_s if self.rise_m > self._limit_m else 0.0
        if not (incident or self._over_s):
            fall_m = self.rise_m * min(step_s / FALL_MEMORY_S, 1)
            self.own_m += fall_m if fall_m < 0 else min(self.rise_m, RISE_M_AN_HOUR * step_s / 3600)
