"""Tells a change in her lean from what an intact ship does.

The baseline is her own list and trim. It moves too slowly to swallow a leak, and a lasting
departure from it is a list. A departure that is also sudden is flooding. In both, the helm, the
wind and declared work are allowed for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot
from typing import Any

from pipelines.damage.allowance import Allowance
from pipelines.damage.axis import Axis, Habits
from pipelines.damage.reading import Reading
from pipelines.evidence import Attitude
from pipelines.thresholds import DamageThresholds
from pipelines.voyage import Circumstances
from pipelines.windowing.resampler import BLOCK_S

# After a break this long, the lean from before it is no longer the recent past.
LONGEST_BREAK_S = 600.0
LOADING_MEMORY_S = 600.0
BALLASTING_MEMORY_S = 120.0

SUDDEN_S = 8.0
LASTING_S = 60.0
DANGER_S = 20.0
# Shares of the floor for a list: a caution, and one that is a warning without lasting.
SLIGHT_SHARE, CLEAR_SHARE = 0.85, 1.3
# With no word of her heading, heel alone must outlast an ordinary turn.
UNSEEN_TURN_S = 60.0
# Allowances smaller than this leave the block fit to learn from.
SMALL_DEG = 0.5
# A condition ends at this share of the level at which it began.
RELEASE_SHARE = 0.8


@dataclass(slots=True)
class Lasting:
    """Whether a level has been over its limit for long enough; None until that is known."""

    held_s: float = 0.0
    verdict: bool | None = None

    def update(self, share_of_limit: float, needed_s: float) -> None:
        self.held_s = self.held_s + BLOCK_S if share_of_limit > 1 else 0.0
        if self.held_s >= needed_s:
            self.verdict = True
        elif share_of_limit < RELEASE_SHARE:
            self.verdict = False


class Detector:
    def __init__(self, thresholds: DamageThresholds) -> None:
        self._thresholds = thresholds
        self._habits = (
            Habits(thresholds.list_heel_deg, thresholds.heel_change_deg, 0.16, 0.25),
            Habits(thresholds.list_trim_deg, thresholds.trim_change_deg, 0.6, 0.06),
        )
        self.allowance = Allowance(thresholds.turn_allowance_deg)
        self._axes: tuple[Axis, Axis] | None = None
        self._remembered: Sequence[float | None] = None, None
        self._wanders: Sequence[float] = ()
        self._sudden_s = 0.0
        self._moved_s: float | None = None
        self._other: Attitude | None = None
        self.holed = False
        self.is_sinking = False  # by the draught gauge
        self.changed, self.changed_much = Lasting(), Lasting()
        self.listing, self.in_danger = Lasting(), Lasting()

    @property
    def baseline(self) -> tuple[float, float] | None:
        """Once she is holed this is her lean just before, and it stays so."""
        return (self._axes[0].own, self._axes[1].own) if self._axes else None

    @property
    def has_moved(self) -> bool:
        return bool(self.holed or self.is_sinking or self.changed.verdict)

    @property
    def is_on_edge(self) -> bool:
        """Every verdict needs two blocks, so a block that follows a calm one decides nothing."""
        levels = self.changed, self.changed_much, self.listing, self.in_danger
        return bool(self._sudden_s or any(each.held_s and not each.verdict for each in levels))

    def update(self, reading: Reading, doing: Circumstances, incident: bool) -> Attitude:
        """Judge a reading that is one block on from the last."""
        heel, trim = self._axes = self._axes or self._begin(reading)
        heel.see(reading.heel)
        trim.see(reading.trim)
        for_heel = self.allowance.heel_deg
        for_trim = self._thresholds.trim_change_deg * (doing.ballasting or doing.cargo_work)
        if not (self.holed or doing.in_port):
            self._look_for_flooding(heel, trim, for_heel, for_trim)

        listed = max(heel.listed(for_heel), trim.listed(for_trim))
        lasting_s = LASTING_S + UNSEEN_TURN_S * self.allowance.is_blind
        clear = listed > CLEAR_SHARE and not (self.allowance.is_blind or doing.in_port)
        self.changed_much.update(listed, SUDDEN_S if clear else lasting_s)
        self.changed.update(listed / SLIGHT_SHARE, SUDDEN_S if clear else lasting_s)
        self.listing.update(abs(reading.heel.steady) / self._thresholds.list_deg, LASTING_S)
        self.in_danger.update(abs(reading.heel.steady) / self._thresholds.danger_deg, DANGER_S)
        if self.has_moved:
            self._moved_s = 0.0 if self._moved_s is None else self._moved_s + BLOCK_S
        else:
            self._moved_s = None
        if not (incident or self.holed):
            self._learn(heel, trim, doing)
        return Attitude(
            reading.heel.steady,
            reading.trim.steady,
            heel.change,
            trim.change,
            heel.rate_a_minute,
            trim.rate_a_minute,
            reading.heel.quick - heel.own,
            reading.trim.quick - trim.own,
            reading.heel.deviation,
            heel.sea,
            trim.sea,
            reading.roll_period_s,
            self._moved_s,
        )

    def carry_on_from(self, other: Attitude | None) -> None:
        """A sensor that is first heard with her already leaning must not take that as her own."""
        self._other = other

    def _begin(self, reading: Reading) -> tuple[Axis, Axis]:
        own = self._remembered
        if own[0] is None:
            self.allowance.doubt_the_baseline()
            if (other := self._other) and other.moved_s is not None:
                own = (
                    reading.heel.steady - other.heel_change_deg,
                    reading.trim.steady - other.trim_change_deg,
                )
                self._moved_s = other.moved_s
        axes = (
            Axis(self._habits[0], reading.heel, own[0]),
            Axis(self._habits[1], reading.trim, own[1]),
        )
        for axis, wander in zip(axes, self._wanders, strict=False):
            axis.wander_squared = wander
        return axes

    def _look_for_flooding(self, heel: Axis, trim: Axis, for_heel: float, for_trim: float) -> None:
        heeled, trimmed = heel.jolted(for_heel), trim.jolted(for_trim)
        sudden = hypot(heeled, trimmed) > 1 or heel.is_thrown
        self._sudden_s = self._sudden_s + BLOCK_S if sudden else 0.0
        might_be_turning = (
            self.allowance.is_blind
            and trimmed < 0.5
            and not heel.is_thrown
            and heel.jolted(self._thresholds.turn_allowance_deg) < 1
        )
        if self._sudden_s >= (UNSEEN_TURN_S if might_be_turning else SUDDEN_S):
            self.holed = True

    def _learn(self, heel: Axis, trim: Axis, doing: Circumstances) -> None:
        if doing.in_port or doing.ballasting:
            memory_s = LOADING_MEMORY_S if doing.in_port else BALLASTING_MEMORY_S
            for axis in (heel, trim):
                axis.drift(abs(axis.change) * BLOCK_S / memory_s)
        elif self.changed.verdict:
            return
        else:
            heel.drift(self.allowance.drift_deg)
            trim.drift(0.0)
        busy = doing.in_port or doing.ballasting
        heel.learn(explained=busy or self.allowance.heel_deg > SMALL_DEG)
        trim.learn(explained=busy)

    def note_break(self, break_s: float) -> None:
        if break_s > LONGEST_BREAK_S:
            for axis in self._axes or ():
                axis.forget_the_past()

    def start_afresh(self) -> None:
        """Take her lean from now on as her own."""
        self._axes, self._remembered = None, (None, None)
        self.holed, self.is_sinking, self._sudden_s, self._moved_s = False, False, 0.0, None
        self.changed, self.changed_much = Lasting(verdict=False), Lasting(verdict=False)

    def snapshot(self) -> dict[str, Any]:
        baseline = self.baseline or (None if self._remembered[0] is None else self._remembered)
        wanders = [each.wander_squared for each in self._axes] if self._axes else self._wanders
        return {
            "baseline": baseline,
            "wanders": wanders,
            "holed": self.holed,
            "moved_s": self._moved_s,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._remembered = snapshot["baseline"] or (None, None)
        self._wanders = snapshot.get("wanders", ())
        self.holed, self._moved_s = snapshot["holed"], snapshot["moved_s"]
