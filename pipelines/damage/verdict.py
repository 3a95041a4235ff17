"""What the damage pipeline has to say: `state/damage`, and its two alerts."""

from typing import Any

from pipelines.alerting.findings import Finding, Findings, Priority, lean_in_words
from pipelines.damage.detector import Detector
from pipelines.damage.locator import FEWEST_CANDIDATES
from pipelines.damage.pipeline import REPORT, DamagePipeline
from pipelines.evidence import Attitude, Evidence
from pipelines.thresholds import DamageThresholds

_LEANS = ("heel_deg", "trim_deg", "heel_change_deg", "trim_change_deg")
# A heel past this share of the dangerous one is a warning, whatever may explain it.
LARGE_SHARE = 0.8
# The inflow is the floodwater over the time known, which lags the breach by about this.
UNSEEN_S = 30.0


def damage_state(damage: DamagePipeline, evidence: Evidence | None, now_s: float) -> dict[str, Any]:
    lead, locator = damage.sensors.working(now_s), damage.locator
    state: dict[str, Any] = {"status": "unavailable", "reason": None}
    if lead is None:
        state["reason"] = f"motion feed: {damage.sensors.trouble(now_s)}"
    elif (listing := _is_listing(lead.detector)) is None:
        state["reason"] = "waiting to see whether her lean lasts"
    else:
        state["status"] = "suspect" if listing else "intact"
    if damage.is_open():
        state["status"] = "damaged"
    for name in _LEANS:
        state[name] = round(getattr(lead.attitude, name), 2) if lead else None
    state |= {"location": None, "candidates": [], "rooms": []}
    if locator is None:
        state["location"] = "unavailable: not commissioned"
    if evidence is None:
        return state
    state["rooms"] = sorted(evidence.rooms)
    if evidence.draught_rise_m is not None:
        state["draught_rise_m"] = round(evidence.draught_rise_m, 2)
    if locator and evidence.locations is not None:
        state["location"] = locator.in_words(evidence.locations)
        state["candidates"] = locator.candidates(evidence.locations)
        state["unlike_training"] = locator.unlike_training
        if tonnes := locator.floodwater_t:
            minutes = (evidence.elapsed_s + UNSEEN_S) / 60
            state["floodwater_t"] = tonnes
            state["inflow_t_min"] = [round(each / minutes) for each in tonnes]
    return state


def damage_findings(
    damage: DamagePipeline, state: dict[str, Any], limits: DamageThresholds, now_s: float
) -> Findings:
    lead = damage.sensors.working(now_s)
    findings: Findings = {"hull-damage": _damage(damage, state) if damage.is_open() else None}
    if lead and lead.detector.holed:
        # One situation makes one alert.
        findings["unexplained-list"] = None
    elif lead and lead.attitude and (listing := _is_listing(lead.detector)) is not None:
        findings["unexplained-list"] = (
            _list(lead.attitude, lead.detector, limits, state) if listing else None
        )
    return findings


def _is_listing(detector: Detector) -> bool | None:
    verdicts = detector.changed.verdict, detector.listing.verdict
    return True if any(verdicts) else None if None in verdicts else False


def _shown(state: dict[str, Any]) -> dict[str, Any]:
    shown = {name: value for name, value in state.items() if name not in {"status", "reason"}}
    return shown | {"candidates": state["candidates"][:FEWEST_CANDIDATES]}


def _damage(damage: DamagePipeline, state: dict[str, Any]) -> Finding:
    places = [state["location"]] if state["candidates"] else []
    if rooms := state["rooms"]:
        places.append(f"in {', '.join(rooms[:3])}" + (" and more" if rooms[3:] else ""))
    confirmed = REPORT in damage.causes or len(damage.causes) + bool(damage.wet) > 1
    causes = frozenset(damage.causes | {f"wet {room}" for room in damage.wet})
    return Finding(
        Priority.ALARM if confirmed else Priority.WARNING,
        "; water ".join(places) or "at an unknown place",
        _shown(state) | {"causes": sorted(causes)},
        causes,
    )


def _list(
    attitude: Attitude, detector: Detector, limits: DamageThresholds, state: dict[str, Any]
) -> Finding:
    trimmed = abs(attitude.trim_change_deg) / limits.list_trim_deg
    if detector.listing.verdict:
        lean = lean_in_words(attitude.heel_deg)
    elif abs(attitude.heel_change_deg) / limits.list_heel_deg > trimmed:
        lean = lean_in_words(attitude.heel_change_deg)
    else:
        lean = f"trimming by the {'stern' if attitude.trim_change_deg > 0 else 'head'}"
    large = detector.changed_much.verdict or (
        detector.listing.verdict and abs(attitude.heel_deg) > LARGE_SHARE * limits.danger_deg
    )
    return Finding(Priority.WARNING if large else Priority.CAUTION, lean, _shown(state))
