"""Changes the running service's models: for a pushed bundle, and for an enrolled bridge."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import msgpack
import structlog

from adapters import enrolment
from adapters.errors import InputError
from adapters.updates import UpdateRequest
from agent.models import Loaded
from agent.service import Service
from agent.shelf import Shelf
from pipelines.events import Fault

log = structlog.get_logger()


class Updater:
    def __init__(self, service: Service, on_change: Callable[[], None]) -> None:
        self._service, self._on_change = service, on_change
        self._shelf = Shelf(service.settings, service.loaded.name)
        self._enrolled_file = service.settings.required_state_dir() / enrolment.MODEL
        self._enrolled_ns = 0
        self._faults: dict[str, Fault] = {}

    def recall(self) -> None:
        try:
            self._shelf.recall()
            if self._shelf.choice.active:
                self._service.use(self._shelf.load(self._shelf.choice.active))
        except (InputError, OSError, ValueError) as error:
            self._fail("bundle", "cannot load its pushed bundle, and runs the installed one", error)

    def tick(self) -> list[Fault]:
        self._take_up_enrolment()
        if (waiting := self._shelf.choice.waiting) and not self._service.engine.in_incident:
            try:
                self._switch(*waiting)
            except (InputError, OSError) as error:
                self._shelf.choice.waiting = None
                self._fail("bundle", "could not switch bundles, and runs the old one", error)
        return list(self._faults.values())

    def _fail(self, part: str, detail: str, error: Exception) -> None:
        log.error(f"{part} not loaded", cause=str(error)[:300])
        self._faults[part] = Fault(part, detail)

    def _take_up_enrolment(self) -> None:
        try:
            changed_ns = self._enrolled_file.stat().st_mtime_ns
        except OSError:
            return
        if changed_ns == self._enrolled_ns:
            return
        self._enrolled_ns, loaded = changed_ns, self._service.loaded
        try:
            if lookout := enrolment.load_enrolment(self._enrolled_file.parent):
                self._service.use(loaded._replace(models=replace(loaded.models, lookout=lookout)))
                self._faults.pop("enrolment", None)
        except InputError as error:
            self._fail("enrolment", "cannot load this bridge's enrolment", error)

    def _switch(self, name: str | None, previous: str | None) -> None:
        """The choice is on disk before the swap, and the swap is between two messages."""
        loaded: Loaded = self._shelf.load(name)
        if self._service.engine.in_incident:
            self._shelf.choose(waiting=(name, previous))
            return
        self._shelf.choose(active=name, previous=previous, waiting=None)
        self._service.use(loaded)
        self._enrolled_ns = 0
        self._take_up_enrolment()
        self._faults.pop("bundle", None)
        log.info("bundle switched", bundle=loaded.name)
        self._on_change()

    def answer(self, payload: bytes, retained: bool, t: float) -> dict[str, Any]:
        """Raises ValueError if it is not a request at all."""
        request, reply = UpdateRequest.model_validate(msgpack.unpackb(payload)), {}
        try:
            if retained or request.expires_t < t:
                raise InputError("the request was retained, or has expired")
            if not self._service.settings.trusted_keys:
                raise InputError("remote updates are off: the ship has no trusted_keys")
            reply = self._do(request)
            problems = []
        except (InputError, OSError) as error:
            problems = [str(error)]
        choice = self._shelf.choice
        return reply | {
            "id": request.id,
            "verb": request.verb,
            "ok": not problems,
            "problems": problems,
            "running": self._service.loaded.name,
            "staged": choice.staged,
            "waiting": choice.waiting and (choice.waiting[0] or choice.installed or "no bundle"),
        }

    def _do(self, request: UpdateRequest) -> dict[str, Any]:
        choice = self._shelf.choice
        match request.verb:
            case "chunk":
                return {"offset": self._shelf.take(request)}
            case "activate":
                if choice.staged is None or request.name not in {None, choice.staged}:
                    raise InputError(f"the bundle that is whole and staged is {choice.staged}")
                if choice.staged != choice.active or self._faults.get("bundle"):
                    self._switch(choice.staged, choice.active)
            # One step back, so that a repeated request goes no further.
            case "rollback" if choice.waiting and choice.waiting[0] != choice.waiting[1]:
                self._shelf.choose(waiting=None)
            case "rollback":
                if choice.active == choice.previous:
                    raise InputError("there is no earlier bundle to go back to")
                self._switch(choice.previous, choice.previous)
        return {}
