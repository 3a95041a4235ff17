"""What the damage pipeline hands to the survival pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pipelines.arrays import Floats


class Attitude(NamedTuple):
    """Her lean with the waves averaged out. Changes are since before the damage."""

    heel_deg: float
    trim_deg: float
    heel_change_deg: float
    trim_change_deg: float
    heel_rate_deg_min: float
    trim_rate_deg_min: float
    # The changes again, over the last 24 s.
    quick_heel_change_deg: float
    quick_trim_change_deg: float
    roll_deviation_deg: float
    # Her roll and pitch while she seemed intact, which stand for the sea state.
    sea_roll_deg: float
    sea_pitch_deg: float
    roll_period_s: float
    # How long the change has been beyond what an intact ship does; None while it is not.
    moved_s: float | None


@dataclass(frozen=True)
class Evidence:
    """Everything known of an incident, or of a list that may be one. The unknown is None."""

    reported: Mapping[str, float]  # on the scales of Louvros et al., Table 1
    rooms: frozenset[str]
    locations: Floats | None  # a probability for each of the layout's locations
    attitude: Attitude | None
    is_incident: bool = True
    likely_rooms: tuple[str, ...] = ()  # that the likeliest location would open
    elapsed_s: float = 0.0  # that she is known to have lasted
    draught_m: float | None = None  # before the damage
    draught_rise_m: float | None = None
    gm_m: float | None = None
