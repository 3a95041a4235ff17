"""Feeds the black box. A disk that fails it raises an alert, and stops none."""

import time
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import Any

import structlog

from adapters.black_box import BlackBox
from adapters.payloads import MOST_PAYLOAD_BYTES
from agent.service import Publication, Service
from pipelines.events import Fault

RETRY_S = 30.0
KEPT_ALERTS = frozenset({"hull-damage", "unexplained-list", "survival-risk", "person-down"})

log = structlog.get_logger()


class Recorder:
    def __init__(self, service: Service, state_dir: Path) -> None:
        self._service, self._settings = service, service.settings.recorder
        self._box = BlackBox(state_dir, self._settings.most_mb * 1e6, self._opening)
        self._failed_s, self._now_s = -inf, 0.0

    def _opening(self) -> dict[str, Any]:
        return self._service.in_force(time.time()) | {"memory": self._service.memory()}

    def heard(self, t: float, topic: str, payload: bytes, retained: bool) -> None:
        """A replay cannot tell that a message was retained, so one refused for it is left out."""
        stream = self._service.inlet.stream_of(topic)
        is_private = stream == "skeleton" and not self._settings.skeletons
        refused = len(payload) > MOST_PAYLOAD_BYTES or (retained and stream != "flood")
        if stream and not (is_private or refused):
            self._safely(self._box.write, t, topic, payload)

    def published(self, publication: Publication, payload: bytes) -> None:
        topic, fields, _ = publication
        if topic.endswith("state/lookout") and not self._settings.skeletons:
            return
        # Each reply has a topic of its own, and a file has room for few.
        topic = topic.rpartition("/")[0] if publication.kind == "reply" else topic
        self._safely(self._box.write, fields["t"], topic, payload)
        if publication.is_alert and fields["name"] in KEPT_ALERTS:
            self._safely(self._box.keep, self._now_s)

    def tick(self, now_s: float) -> Fault | None:
        self._now_s = now_s
        if self._settings.enabled and now_s - self._failed_s >= RETRY_S:
            self._safely(self._box.tick, now_s, not self._service.engine.awaits_motion)
        is_failing = now_s - self._failed_s < RETRY_S
        return Fault("recorder", "cannot write its black box") if is_failing else None

    def _safely(self, job: Callable[..., None], *arguments: Any) -> None:
        try:
            job(*arguments)
        except OSError as error:
            log.error("black box not written", cause=str(error))
            self._box.close()
            self._failed_s = self._now_s

    def close(self) -> None:
        self._box.close()
