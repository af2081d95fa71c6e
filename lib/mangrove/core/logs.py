"""Logs: one JSON object a line, in the form that Cloud Logging reads."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

from mangrove.core import tracing
from mangrove.core.correlation import correlation_id

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
# Other libraries quote URLs, bodies and exceptions, any of which may hold a secret.
_TRUSTED_LOGGERS = ("mangrove", "uvicorn.error", "__main__")
_MAX_CHAINED_EXCEPTIONS = 5
_MAX_FRAMES = 40


def _stack(error: BaseException | None) -> list[str]:
    """Types and places only: an exception's message or locals may hold a seed."""
    lines = []
    for _ in range(_MAX_CHAINED_EXCEPTIONS):
        if error is None:
            break
        lines.append(f"{type(error).__module__}.{type(error).__qualname__}")
        for frame, line in list(traceback.walk_tb(error.__traceback__))[-_MAX_FRAMES:]:
            lines.append(f"  {frame.f_code.co_filename}:{line} in {frame.f_code.co_name}")
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
    return lines


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "severity": record.levelname,
            "message": f"A library reported a problem at {record.module}:{record.lineno}",
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "logger": record.name,
        }
        if record.name.startswith(_TRUSTED_LOGGERS):
            extra = {key: each for key, each in vars(record).items() if key not in _STANDARD_FIELDS}
            entry = {**extra, **entry, "message": record.getMessage()}
        if current_id := correlation_id.get():
            entry["correlation_id"] = current_id
        entry |= tracing.log_fields()
        if record.exc_info and record.exc_info[1]:
            entry["exception"] = type(record.exc_info[1]).__name__
            entry["stack"] = _stack(record.exc_info[1])
        return json.dumps(entry, default=str)


def configure_logging(level: str) -> None:
    """Send Mangrove's logs from `level` up, and libraries' warnings, to standard error."""
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("mangrove").setLevel(level)
