"""Stores what ships send, and tells each what has been stored."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from adapters import topics
from adapters.errors import InputError, explain
from adapters.fleet_store import FleetStore
from adapters.journal import NUMBERED_BY
from adapters.mqtt import Message
from agent.fleet import messages
from agent.fleet.ships import Ship

SUBTOPICS = ("alert/+", topics.SUMMARY, "shore/+", topics.LINK, "status")
MOST_SHIPS = 20_000
MOST_BYTES = 2_000_000
# Unless it asks for the next batch, a receipt waits this long, so that one serves many causes.
RECEIPT_DELAY_S = 1.0
_OBJECT, _NAME = TypeAdapter(dict[str, Any]), TypeAdapter(topics.Name)
_CHANGES: dict[str, Any] = {"alert": messages.AlertChange, "summary": messages.WatchSummary}


class Intake:
    def __init__(self, store: FleetStore) -> None:
        self._store = store
        self.ships: dict[str, Ship] = {}
        self.counts: Counter[str] = Counter()
        self._receipts_s: dict[str, float] = {}
        self._last_seq: dict[str, tuple[str, int]] = {}
        self._beating: set[str] = set()
        for vessel, name, payload in store.latest():
            self.ships.setdefault(vessel, Ship()).latest[name] = payload

    def hear(self, topic: str, payload: bytes, retained: bool, now_s: float, t: float) -> None:
        """Raises InputError for a message that cannot be used."""
        vessel, subtopic = topics.split(topic) or ("", "")
        if len(payload) > MOST_BYTES:
            raise InputError(f"{len(payload):,} bytes is over the limit of {MOST_BYTES:,}")
        if vessel not in self.ships and len(self.ships) >= MOST_SHIPS:
            raise InputError(f"there are {MOST_SHIPS:,} ships already")
        try:
            if subtopic == topics.LINK:
                self._set(_NAME.validate_python(vessel), "link", payload == b"1")
            else:
                self._take(vessel, subtopic, _OBJECT.validate_json(payload), retained, now_s, t)
        except ValidationError as error:
            raise InputError(explain(error)) from error
        self.counts["taken"] += 1

    def _take(
        self,
        vessel: str,
        subtopic: str,
        payload: dict[str, Any],
        retained: bool,
        now_s: float,
        t: float,
    ) -> None:
        match subtopic:
            case topics.HEARTBEAT | "status":
                if subtopic == topics.HEARTBEAT:
                    self._beating.add(vessel)
                    self._receipts_s.setdefault(vessel, now_s + RECEIPT_DELAY_S)
                elif vessel in self._beating:
                    return
                beat = _checked(messages.Heartbeat, vessel, payload)
                self._set(
                    vessel, "heartbeat", beat | {"heard_t": min(beat["t"], t) if retained else t}
                )
            case topics.SHORE_STATE:
                self._set(vessel, "state", _checked(messages.ShoreState, vessel, payload))
            case topics.HISTORY:
                history = _checked(messages.History, vessel, payload)
                for entry in history["entries"]:
                    self._change(vessel, entry["kind"], entry["payload"], is_live=False)
                if history["more"]:
                    self._receipts_s[vessel] = now_s
            case topics.SUMMARY:
                self._change(vessel, "summary", payload, is_live=True)
            case _:
                alert = self._change(vessel, "alert", payload, is_live=True)
                epoch, seq = self._last_seq.get(vessel, ("", 0))
                if alert["seq"] > (seq if epoch == alert["epoch"] else 0) + 1:
                    self._receipts_s.setdefault(vessel, now_s + RECEIPT_DELAY_S)
                if epoch != alert["epoch"] or alert["seq"] > seq:
                    self._last_seq[vessel] = alert["epoch"], alert["seq"]

    def _change(self, vessel: str, kind: str, payload: dict[str, Any], is_live: bool) -> Any:
        change = _checked(_CHANGES[kind], vessel, payload)
        name, number = f"alert/{change['name']}" if kind == "alert" else kind, NUMBERED_BY[kind]
        self._store.add(vessel, kind, payload | {number: change[number]})
        held = self.ships[vessel].latest.get(name) if vessel in self.ships else None
        if held and held["epoch"] == change["epoch"]:
            is_newer = change[number] > held[number]
        else:
            is_newer = not held or is_live or change["t"] > held["t"]
        if is_newer:
            self._set(vessel, name, change)
        return change

    def _set(self, vessel: str, name: str, payload: Any) -> None:
        self.ships.setdefault(vessel, Ship()).latest[name] = payload
        self._store.set_latest(vessel, name, payload)

    def commit(self, now_s: float) -> Iterator[Message]:
        """Give the receipts that are due, which speak only of what is on the disk."""
        self._store.commit()
        for vessel in [each for each, due_s in self._receipts_s.items() if due_s <= now_s]:
            del self._receipts_s[vessel]
            if vessel in self.ships:
                receipt = self._store.receipt(vessel).model_dump_json().encode()
                yield Message(topics.topic(vessel, topics.RECEIPT), receipt, 1)


def _checked(model: Any, vessel: str, payload: dict[str, Any]) -> dict[str, Any]:
    """The broker vouches for the topic, so no ship can speak for another."""
    checked = model.model_validate(payload).model_dump(mode="json")
    if checked["vessel"] != vessel:
        raise InputError(f"it speaks of {checked['vessel']!r} on another ship's topic")
    return dict(checked)
