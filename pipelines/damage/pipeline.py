"""From motion, flood sensors, draught and reports to the evidence of an incident."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from pipelines.damage.draught import DraughtGauge
from pipelines.damage.locator import Locator, LocatorModel
from pipelines.damage.reports import Reports
from pipelines.damage.sensors import MotionSensors
from pipelines.events import Flood, Motion, Report
from pipelines.evidence import Evidence
from pipelines.thresholds import DamageThresholds
from pipelines.voyage import Circumstances
from pipelines.windowing.resampler import BLOCK_S

MOST_WET_ROOMS = 256
MOTION, DRAUGHT, REPORT = "motion", "draught", "report"


class DamagePipeline:
    """An incident is open while it has a cause. Only the bridge closes it.

    A list at sea that has no cause yet is suspect, and is located and assessed all the same.
    """

    def __init__(
        self, thresholds: DamageThresholds, model: LocatorModel | None, dropped: Counter[str]
    ) -> None:
        self._thresholds, self._model, self._dropped = thresholds, model, dropped
        self.sensors = MotionSensors(thresholds, dropped)
        self._ticked_s: float | None = None
        self._begin()

    def _begin(self) -> None:
        self.causes: set[str] = set()
        self.wet: set[str] = set()
        self.gauge = DraughtGauge(self._thresholds.draught_rise_m)
        self._reports = Reports()
        self._forget_the_suspicion()

    def _forget_the_suspicion(self) -> None:
        self._suspect, self._elapsed_s = False, 0.0
        self.locator = Locator(self._model) if self._model else None

    def use(self, model: LocatorModel | None) -> None:
        if model is not self._model:
            self._model = model
            self._forget_the_suspicion()

    def is_open(self) -> bool:
        return bool(self.causes or self.wet)

    def on_motion(self, motion: Motion, now_s: float, doing: Circumstances) -> Iterator[None]:
        """Yield each time that there is something new to say."""
        for lead in self.sensors.push(motion, now_s, doing, self.is_open):
            detector = lead.detector
            self._elapsed_s += BLOCK_S * (self._suspect or self.is_open())
            if detector.holed:
                self.causes.add(MOTION)
            detector.is_sinking = DRAUGHT in self.causes
            was_suspect = self._suspect
            self._suspect = detector.has_moved and (self.is_open() or not doing.in_port)
            if self._suspect and self.locator and detector.baseline:
                rise_m = self.draught_rise_m(doing)
                self.locator.observe(lead.track.network_input(detector.baseline, rise_m))
            elif was_suspect and not (self._suspect or self.is_open()):
                self._forget_the_suspicion()
            yield

    def tick(self, now_s: float) -> None:
        """Without motion, the time that she has lasted is counted on the agent's clock."""
        if self._ticked_s is not None and self.is_open() and self.sensors.trouble(now_s):
            self._elapsed_s += now_s - self._ticked_s
        self._ticked_s = now_s

    def on_draught(self, t: float, draught_m: float, doing: Circumstances) -> bool:
        """Say whether this shows flooding for the first time."""
        self.gauge.push(t, draught_m, doing, self._suspect or self.is_open())
        if is_news := self.gauge.has_risen and DRAUGHT not in self.causes:
            self.causes.add(DRAUGHT)
        return is_news

    def draught_rise_m(self, doing: Circumstances) -> float | None:
        return None if doing.draught_m is None else self.gauge.rise_m

    def on_flood(self, flood: Flood) -> bool:
        """Say whether this is news. A sensor that dries has perhaps only drowned."""
        room = self._spelt(flood.room) or flood.room
        if not flood.wet or room in self.wet:
            return False
        if len(self.wet) >= MOST_WET_ROOMS:
            self._dropped["too many rooms"] += 1
            return False
        self.wet.add(room)
        return True

    def on_report(self, report: Report) -> list[str]:
        """Give what could not be used. Even that shows that somebody has seen damage."""
        if report.withdraw:
            self._reports.withdraw(report.source)
            return []
        fields, problems = dict(report.fields), list(report.problems)
        if fields:
            self.causes.add(REPORT)
        if self._model:
            rooms = fields.get("rooms", [])
            problems += [
                f"rooms: no room is named {each!r}" for each in rooms if not self._spelt(each)
            ]
            if fields.get("x_m", 0) > (length_m := self._model.layout.length_m):
                problems.append(f"x_m: {fields.pop('x_m'):g} is beyond the bow, at {length_m:g}")
        self._reports.add(report.source, fields)
        return problems

    def close_incident(self) -> None:
        self._begin()
        self.sensors.start_afresh()

    def dangerous_heel_deg(self, now_s: float) -> float | None:
        """Her heel if it is lastingly dangerous, 0 if it is not, and None if that is not known."""
        lead = self.sensors.working(now_s)
        if lead is None or lead.attitude is None or lead.detector.in_danger.verdict is None:
            return None
        return lead.attitude.heel_deg if lead.detector.in_danger.verdict else 0.0

    def evidence(self, now_s: float, doing: Circumstances) -> Evidence | None:
        if not (self._suspect or self.is_open()):
            return None
        reported_rooms = self._reports.merged().get("rooms", [])
        rooms = frozenset(self.wet | {self._spelt(each) or each for each in reported_rooms})
        lead, reported, locations, likely = self.sensors.working(now_s), {}, None, []
        if self.locator:
            length_m = self.locator.model.layout.length_m
            reported = self._reports.scaled(length_m)
            locations = self.locator.fuse(rooms, *self._reports.place(length_m))
            if locations is not None and not rooms:
                likely = self.locator.model.places[int(locations.argmax())]["rooms"]
        return Evidence(
            reported=reported,
            rooms=rooms,
            locations=locations,
            attitude=lead.attitude if lead else None,
            is_incident=self.is_open(),
            likely_rooms=tuple(likely),
            elapsed_s=self._elapsed_s,
            draught_m=None if doing.draught_m is None else self.gauge.own_m or doing.draught_m,
            draught_rise_m=self.draught_rise_m(doing),
            gm_m=doing.gm_m,
        )

    def _spelt(self, room: str) -> str | None:
        """The room as the vessel file has it."""
        if self._model is None or (number := self._model.layout.room_number(room)) is None:
            return None
        return self._model.layout.rooms[number]

    def snapshot(self) -> dict[str, Any]:
        locator = self.locator
        return {
            "sensors": self.sensors.snapshot(),
            "causes": sorted(self.causes),
            "wet": sorted(self.wet),
            "reports": self._reports.entries,
            "elapsed_s": self._elapsed_s,
            "draught": [self.gauge.own_m, self.gauge.own_t],
            "windows": locator.windows if locator else 0,
            "locations": locator.from_motion.tolist() if locator and locator.windows else [],
        }

    def restore(self, snapshot: dict[str, Any], now_s: float) -> None:
        self.sensors.restore(snapshot["sensors"], now_s)
        self.causes, self.wet = set(snapshot["causes"]), set(snapshot["wet"])
        self._reports.entries = [tuple(entry) for entry in snapshot["reports"]]
        self.gauge.own_m, self.gauge.own_t = snapshot.get("draught", (None, 0.0))
        if not self.is_open():
            return
        self._elapsed_s = snapshot.get("elapsed_s", 0.0)
        # Another bundle may number the locations differently.
        if self.locator and len(snapshot["locations"]) == len(self.locator.from_motion):
            self.locator.from_motion = np.array(snapshot["locations"])
            self.locator.windows = snapshot["windows"]
