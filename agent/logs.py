"""Logs go to stderr: for people on a terminal, and as JSON lines anywhere else."""

import logging
import sys
from contextlib import suppress

import structlog

LINES_A_MINUTE = 60

log = structlog.get_logger()


class _Stderr:
    """A log on a full disk must not stop an alert."""

    def msg(self, line: str) -> None:
        with suppress(OSError):
            print(line, file=sys.stderr, flush=True)

    debug = info = warning = error = msg


def configure_logs(level: int = logging.INFO) -> None:
    render: list[structlog.typing.Processor] = (
        [structlog.dev.ConsoleRenderer(repr_native_str=True)]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            *render,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
    )


class BoundedLog:
    """Warnings about input, which can come thousands a second."""

    def __init__(self, now_s: float) -> None:
        self._minute_s, self._lines = now_s, 0

    def warn(self, event: str, **details: object) -> None:
        self._lines += 1
        if self._lines <= LINES_A_MINUTE:
            log.warning(event, **details)

    def tick(self, now_s: float) -> None:
        if now_s - self._minute_s >= 60:
            if self._lines > LINES_A_MINUTE:
                log.warning("further warnings not logged", count=self._lines - LINES_A_MINUTE)
            self._minute_s, self._lines = now_s, 0
