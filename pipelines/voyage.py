"""What the ship's other systems say she is doing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# Whatever quiets an alert must be repeated, so that a forgotten switch cannot do so for good.
LAPSES_AFTER_S = 600.0


@dataclass(frozen=True, slots=True)
class Circumstances:
    moored: bool = False
    cargo_work: bool = False
    ballasting: bool = False
    rate_of_turn_deg_min: float | None = None
    speed_kn: float | None = None
    wind_speed_kn: float | None = None
    wind_angle_deg: float | None = None
    draught_m: float | None = None
    gm_m: float | None = None

    @property
    def in_port(self) -> bool:
        return self.moored or self.cargo_work


class VoyageState:
    def __init__(self) -> None:
        self._heard: dict[str, tuple[Any, float]] = {}
        self.circumstances = Circumstances()

    def update(self, fields: Mapping[str, Any], now_s: float) -> None:
        """Take in new fields, if any, and forget the ones that have lapsed."""
        if not (fields or self._heard):
            return
        self._heard |= {name: (value, now_s) for name, value in fields.items()}
        current = {
            name: value
            for name, (value, heard_s) in self._heard.items()
            if now_s - heard_s <= LAPSES_AFTER_S
        }
        self.circumstances = Circumstances(current.pop("mode", None) == "moored", **current)

    def quieting(self) -> list[str]:
        flags = ("moored", "cargo_work", "ballasting")
        return [name for name in flags if getattr(self.circumstances, name)]
