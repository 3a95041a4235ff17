"""Every motion sensor. One leads, and the others stand by with baselines of their own."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from pipelines.damage.sensor import FILLING, MotionSensor
from pipelines.events import Motion, MotionQuality
from pipelines.evidence import Attitude
from pipelines.feeds import Sources
from pipelines.thresholds import DamageThresholds
from pipelines.voyage import Circumstances

MOST_SENSORS = 4


class MotionSensors:
    def __init__(self, thresholds: DamageThresholds, dropped: Counter[str]) -> None:
        self._sensors = Sources(
            lambda: MotionSensor(thresholds, dropped), MOST_SENSORS, thresholds.silent_s, dropped
        )
        self._lead: MotionSensor | None = None
        self._last_word: Attitude | None = None

    def push(
        self, motion: Motion, now_s: float, doing: Circumstances, incident: Callable[[], bool]
    ) -> Iterator[MotionSensor]:
        """Yield the lead each time that it has a new attitude; a batch may hold many."""
        if (sensor := self._sensors.get(motion.source, now_s)) is None:
            return
        for sample in motion.samples:
            if not sensor.push(sample, now_s):
                continue
            sensor.detector.carry_on_from(self._last_word)
            if not sensor.judge(now_s, doing, incident()):
                continue
            if self._lead is None or self._lead.trouble(now_s):
                self._lead = sensor
            if sensor is self._lead:
                self._last_word = sensor.attitude
                yield sensor
            else:
                # A knock to a spare must not be sprung on the bridge when it takes over.
                sensor.detector.holed = self._lead.detector.holed

    def on_quality(self, quality: MotionQuality, now_s: float) -> None:
        if sensor := self._sensors.get(quality.source, now_s):
            sensor.valid = quality.valid

    @property
    def is_on_edge(self) -> bool:
        return any(each.detector.is_on_edge for each in self._sensors.by_name.values())

    def working(self, now_s: float) -> MotionSensor | None:
        return None if self._lead is None or self._lead.trouble(now_s) else self._lead

    def trouble(self, now_s: float) -> str | None:
        """Why there is no attitude, if there is none."""
        if self.working(now_s):
            return None
        troubles = [each.trouble(now_s) or FILLING for each in self._sensors.by_name.values()]
        if FILLING in troubles:
            return FILLING
        return next((each for each in troubles if each != "silent"), "silent")

    def start_afresh(self) -> None:
        self._last_word = None
        for sensor in self._sensors.by_name.values():
            sensor.start_afresh()

    def snapshot(self) -> dict[str, Any]:
        return {name: each.detector.snapshot() for name, each in self._sensors.by_name.items()}

    def restore(self, snapshot: dict[str, Any], now_s: float) -> None:
        for name, detector in snapshot.items():
            if sensor := self._sensors.get(name, now_s):
                sensor.detector.restore(detector)
