"""The bundles that have been pushed to this ship, and which is in use."""

import hashlib
import os
from pathlib import Path

from pydantic import BaseModel

from adapters.errors import InputError
from adapters.updates import UpdateRequest
from agent.models import Loaded, load_models
from agent.settings import Settings

FOLDER = "bundles"


def pushed_file(settings: Settings, name: str) -> Path:
    return settings.required_state_dir() / FOLDER / f"{name}.bundle"


class Choice(BaseModel):
    """Each is a bundle's name. None in `active` or `previous` is the one in the settings."""

    format: int = 1
    installed: str | None  # an installer who changes that has the last word
    active: str | None = None
    previous: str | None = None
    staged: str | None = None
    # What `active` and `previous` become once no incident is open.
    waiting: tuple[str | None, str | None] | None = None


class Shelf:
    """Its methods raise InputError for what must be refused, and OSError."""

    def __init__(self, settings: Settings, installed: str | None) -> None:
        self._settings, self._folder = settings, settings.required_state_dir() / FOLDER
        self.choice = Choice(installed=installed)

    def recall(self) -> None:
        if (path := self._folder / "choice.json").exists():
            choice = Choice.model_validate_json(path.read_bytes())
            self.choice = choice if choice.installed == self.choice.installed else self.choice

    def choose(self, **changes: object) -> None:
        choice = self.choice.model_copy(update=changes)
        self._folder.mkdir(parents=True, exist_ok=True)
        _append(partial := self._folder / "choice.partial", choice.model_dump_json().encode(), 0)
        partial.replace(self._folder / "choice.json")
        self.choice = choice
        needed = {choice.active, choice.previous, choice.staged, *(choice.waiting or ())}
        for path in self._folder.glob("*.bundle"):
            if path.stem not in needed:
                path.unlink()

    def load(self, name: str | None) -> Loaded:
        if name is None:
            return load_models(self._settings.bundle)
        return self._checked(pushed_file(self._settings, name))

    def _checked(self, path: Path) -> Loaded:
        from adapters.signing import check_trusted  # most ships never need it in memory

        check_trusted(path, self._settings.trusted_keys)
        loaded = load_models(str(path))
        if loaded.vessel != self._settings.vessel:
            raise InputError(f"the bundle is for {loaded.vessel!r}, not {self._settings.vessel!r}")
        return loaded

    def take(self, chunk: UpdateRequest) -> int:
        """Give how much has come. Once that is all, the bundle is checked and staged."""
        path = self._folder / f"{chunk.sha256}.part"
        self._folder.mkdir(parents=True, exist_ok=True)
        for other in set(self._folder.glob("*.part")) - {path}:
            other.unlink()
        held = path.stat().st_size if path.exists() else 0
        if chunk.offset == held and held + len(chunk.data) <= chunk.size:
            _append(path, chunk.data, held)
            held += len(chunk.data)
        if held < chunk.size:
            return held
        try:
            if hashlib.sha256(path.read_bytes()).hexdigest() != chunk.sha256:
                raise InputError("the bundle was damaged on the way; push it again")
            name = str(self._checked(path).name)
            path.replace(pushed_file(self._settings, name))
        finally:
            path.unlink(missing_ok=True)
        self.choose(staged=name)
        return held


def _append(path: Path, data: bytes, at: int) -> None:
    with path.open("ab") as file:
        file.truncate(at)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
