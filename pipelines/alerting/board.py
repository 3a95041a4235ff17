"""Holds every alert, and numbers each change to one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pipelines.alerting.catalogue import CATALOGUE
from pipelines.alerting.findings import Finding, Findings, Priority
from pipelines.alerting.lifecycle import (
    AWAITING_ACKNOWLEDGEMENT,
    CONDITION_GONE,
    NEXT_STATE,
    RESPONSES,
    State,
    Trigger,
)

SILENCE_S = 30.0
ESCALATE_AFTER_S = 60.0
# Whoever takes an alert over must be heard from this often, or it comes back.
HEARTBEAT_S = 90.0
_TIMED = AWAITING_ACKNOWLEDGEMENT | {State.TRANSFERRED}


@dataclass
class Alert:
    name: str
    state: State = State.NORMAL
    priority: Priority = Priority.CAUTION
    occurrence: int = 0
    detail: str = ""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    causes: frozenset[str] = frozenset()
    raised_s: float = 0.0
    actor: str | None = None  # whose response brought it to this state
    responded_s: float = 0.0


class AlertBoard:
    def __init__(self) -> None:
        self._alerts = {name: Alert(name) for name in CATALOGUE}
        self._changes: list[dict[str, Any]] = []
        self._seq = 0

    def take_changes(self) -> list[dict[str, Any]]:
        changes, self._changes = self._changes, []
        return changes

    def apply(self, findings: Findings, now_s: float) -> None:
        for name, finding in findings.items():
            if finding is None:
                self._move(self._alerts[name], Trigger.CLEAR)
            else:
                self._found(self._alerts[name], finding, now_s)

    def _found(self, alert: Alert, finding: Finding, now_s: float) -> None:
        """Within an occurrence the priority only rises, so a level on its limit cannot nag."""
        is_new = alert.state in CONDITION_GONE or not finding.causes <= alert.causes
        rises = finding.priority.rank > alert.priority.rank
        if not (is_new or rises or finding.detail != alert.detail):
            return
        if alert.state in CONDITION_GONE:
            # A warning that nobody has seen yet must not be replaced by a mere caution.
            unseen = alert.state is State.RECTIFIED and finding.priority is Priority.CAUTION
            alert.priority = Priority.WARNING if unseen else finding.priority
            alert.causes = frozenset()
        elif rises:
            alert.priority = finding.priority
        alert.detail, alert.evidence = finding.detail, finding.evidence
        alert.causes |= finding.causes
        alert.occurrence += is_new
        if is_new or rises:
            if alert.state not in AWAITING_ACKNOWLEDGEMENT:
                alert.raised_s = now_s
            is_caution = alert.priority is Priority.CAUTION
            self._move(alert, Trigger.CAUTION if is_caution else Trigger.RAISE)
        else:
            self._record(alert)

    def tick(self, now_s: float) -> None:
        for alert in [each for each in self._alerts.values() if each.state in _TIMED]:
            if alert.state is State.TRANSFERRED and now_s - alert.responded_s >= HEARTBEAT_S:
                alert.raised_s = now_s
                self._move(alert, Trigger.TRANSFER_ENDS)
            if alert.state not in AWAITING_ACKNOWLEDGEMENT:
                continue
            escalates = CATALOGUE[alert.name].escalates and alert.priority is Priority.WARNING
            if escalates and now_s - alert.raised_s >= ESCALATE_AFTER_S:
                alert.priority = Priority.ALARM
                self._move(alert, Trigger.RAISE)
            elif now_s - alert.responded_s >= SILENCE_S:
                self._move(alert, Trigger.SILENCE_ENDS)

    def staleness(self, name: str | None, occurrence: int | None) -> str | None:
        """Say why this is not an alert as it stands now, if it is not."""
        if (alert := self._alerts.get(name or "")) is None:
            return f"alert must be one of {', '.join(CATALOGUE)}"
        if occurrence != alert.occurrence:
            return f"the current occurrence of {name} is {alert.occurrence}"
        return None

    def respond(self, name: str, trigger: Trigger, actor: str, now_s: float) -> str | None:
        """Acknowledge, silence or transfer an alert, or say why not."""
        alert = self._alerts[name]
        if (alert.state, trigger) not in NEXT_STATE:
            return f"{name} is {alert.state}"
        alert.actor, alert.responded_s = actor, now_s
        self._move(alert, trigger)
        return None

    def hear_from(self, actor: str, now_s: float) -> None:
        for alert in self._alerts.values():
            if alert.state is State.TRANSFERRED and alert.actor == actor:
                alert.responded_s = now_s

    def is_raised(self, name: str) -> bool:
        return self._alerts[name].state not in CONDITION_GONE

    def _move(self, alert: Alert, trigger: Trigger) -> None:
        if (state := NEXT_STATE.get((alert.state, trigger))) is not None:
            alert.state = state
            if trigger not in RESPONSES.values():
                alert.actor = None
            self._record(alert)

    def _record(self, alert: Alert) -> None:
        self._seq += 1
        entry = CATALOGUE[alert.name]
        self._changes.append(
            {
                "name": alert.name,
                "state": alert.state,
                "priority": alert.priority,
                "occurrence": alert.occurrence,
                "seq": self._seq,
                "title": entry.title,
                "text": entry.text.format(detail=alert.detail),
                "detail": alert.detail,
                "evidence": alert.evidence,
                "actor": alert.actor,
            }
        )

    def snapshot(self) -> dict[str, Any]:
        alerts = {
            name: vars(alert) | {"causes": sorted(alert.causes)}
            for name, alert in self._alerts.items()
            if alert.occurrence
        }
        return {"seq": self._seq, "alerts": alerts}

    def restore(self, snapshot: dict[str, Any], now_s: float) -> None:
        """The monotonic clock does not outlive a boot, so the timers start again."""
        self._seq = snapshot["seq"]
        for name, saved in snapshot["alerts"].items():
            self._alerts[name] = Alert(
                name,
                State(saved["state"]),
                Priority(saved["priority"]),
                saved["occurrence"],
                saved["detail"],
                saved["evidence"],
                frozenset(saved["causes"]),
                raised_s=now_s,
                actor=saved.get("actor"),
                responded_s=now_s,
            )
