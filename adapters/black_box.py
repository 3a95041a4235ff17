"""Messages in and out, in rolling MCAP files. The time around an alert is kept longest."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

from mcap.writer import IndexType, Writer
from pydantic_core import to_json

FOLDER = "black-box"
FORMAT = 1
# The metadata record that opens each file, with the settings and the engine's memory.
OPENING = "keelwatch"
FILE_S = 3600.0
FILES = 16  # that the cap holds, at least
FLUSH_S = 10.0
AROUND_ALERT_S = 1800.0
# Files that hold an alert make way only when they fill this share of the cap.
KEPT_SHARE = 0.6
KEPT_MARK = "-alert"
# The journal needs the disk more.
LEAST_FREE_BYTES = 20_000_000
MOST_TOPICS = 500
CHUNK_BYTES = 128_000


class BlackBox:
    """Its methods raise OSError when the disk fails them; `close` it, and it begins again."""

    def __init__(self, state_dir: Path, most_bytes: float, opening: Callable[[], Any]) -> None:
        self._folder, self._most_bytes, self._opening = state_dir / FOLDER, most_bytes, opening
        self._open: tuple[Path, BinaryIO, Writer] | None = None
        self._channels: dict[str, int] = {}
        self._opened_s = self._flushed_s = 0.0
        self._alert_s = -inf

    def write(self, t: float, topic: str, payload: bytes) -> None:
        if self._open is None:
            return
        writer, at_ns = self._open[2], max(int(t * 1e9), 0)
        if (channel := self._channels.get(topic)) is None:
            if len(self._channels) >= MOST_TOPICS:
                self._roll(self._flushed_s)
                self.write(t, topic, payload)
                return
            encoding = topic.rpartition("/")[2] if topic.endswith(("nmea", "msgpack")) else "json"
            channel = self._channels[topic] = writer.register_channel(topic, encoding, 0)
        writer.add_message(channel, at_ns, payload, at_ns)

    def keep(self, now_s: float) -> None:
        """An alert has been raised."""
        self._alert_s = now_s
        if self._open:
            self._open[2].flush()
            files = self._files()
            for path in files[-2 if now_s - self._opened_s < AROUND_ALERT_S else -1 :]:
                self._mark(path)

    def tick(self, now_s: float, may_roll: bool) -> None:
        """A new file starts with empty windows, so it waits while something is happening."""
        if self._open is None:
            self._roll(now_s)
            return
        _, file, writer = self._open
        is_full = file.tell() > self._most_bytes / FILES
        if is_full or (may_roll and now_s - self._opened_s > FILE_S):
            self._roll(now_s)
        elif now_s - self._flushed_s >= FLUSH_S:
            self._flushed_s = now_s
            writer.flush()
            self._check_room()

    def close(self) -> None:
        if opened := self._open:
            self._open, self._channels = None, {}
            with suppress(OSError), opened[1]:
                opened[2].finish()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9]" * 8 + "*.mcap"))

    def _mark(self, path: Path) -> None:
        if not path.stem.endswith(KEPT_MARK):
            path.rename(path.with_stem(path.stem + KEPT_MARK))

    def _check_room(self) -> None:
        if shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES:
            raise OSError("the disk is nearly full")

    def _roll(self, now_s: float) -> None:
        self.close()
        self._folder.mkdir(parents=True, exist_ok=True)
        files = self._files()
        self._make_room({path: path.stat().st_size for path in files})
        self._check_room()
        # Numbered, since a box's clock may be anywhere.
        path = self._folder / f"{int(files[-1].name[:8]) + 1 if files else 1:08d}.mcap"
        file = path.open("wb")
        writer = Writer(file, CHUNK_BYTES, index_types=IndexType.CHUNK | IndexType.METADATA)
        self._open, self._opened_s, self._flushed_s = (path, file, writer), now_s, now_s
        writer.start()
        writer.add_metadata(
            OPENING, {"format": str(FORMAT), "json": to_json(self._opening()).decode()}
        )
        writer.flush()
        if now_s - self._alert_s < AROUND_ALERT_S:
            self._mark(path)

    def _make_room(self, sizes: dict[Path, int]) -> None:
        while sum(sizes.values()) > self._most_bytes * (1 - 2 / FILES):
            kept = [path for path in sizes if path.stem.endswith(KEPT_MARK)]
            plain = [path for path in sizes if path not in kept]
            too_many = sum(sizes[path] for path in kept) > KEPT_SHARE * self._most_bytes
            oldest = kept[0] if too_many or not plain else plain[0]
            oldest.unlink()
            del sizes[oldest]
