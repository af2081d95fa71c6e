"""What a deployed worker function does on each request, and when it is asked to stop."""

import asyncio
import logging
import os
import signal
from collections.abc import Callable
from types import FrameType

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from mangrove.bootstrap import build_services
from mangrove.core import tracing
from mangrove.registry import Services
from mangrove.server.readiness import settings_or_exit
from mangrove.server.stopping import STOPPING, StoppedError
from mangrove.server.worker import Handler

_log = logging.getLogger(__name__)


def from_environment(**targets: Callable[[Services], Handler]) -> Handler:
    """The handler of the target that the framework was started with.

    Reads the settings now, so that bad ones stop the start.
    """
    component = os.environ.get("FUNCTION_TARGET", "")
    if component not in targets:
        raise SystemExit(f"FUNCTION_TARGET must be one of: {', '.join(targets)}.")
    # With this on, the framework would go on to replace the log handler and mute every logger.
    os.environ.pop("LOG_EXECUTION_ID", None)
    # The framework would make this its server's heartbeat limit. An idle instance is frozen, so
    # its worker would be killed on waking. Cloud Run limits each request by itself.
    os.environ.pop("CLOUD_RUN_TIMEOUT_SECONDS", None)
    settings = settings_or_exit(component)
    opening = asyncio.Lock()
    handler: Handler | None = None

    async def handle(request: Request) -> Response:
        nonlocal handler
        async with opening:
            if handler is None:
                # Not at import: the framework forks afterwards, and connections survive no fork.
                _on_sigterm(STOPPING.begin)
                await asyncio.to_thread(tracing.start, settings, component)
                handler = targets[component](build_services(settings))
        response = await _answer(handler, request)
        response.background = BackgroundTask(tracing.flush)
        return response

    return handle


async def _answer(handler: Handler, request: Request) -> Response:
    try:
        return await STOPPING.allow(handler(request))
    except StoppedError:
        _log.warning("work put off", extra={"cause": "the instance is stopping"})
        return JSONResponse({"error": "This instance is stopping."}, 503)
    except Exception:
        # The framework would log the traceback as text, which the formatter has to withhold.
        _log.exception("work failed")
        return JSONResponse({"error": "The work failed."}, 500)


def _on_sigterm(callback: Callable[[], None]) -> None:
    """The framework has no hook for a stop, and its server would wait for work without limit."""
    loop, stop_server = asyncio.get_running_loop(), signal.getsignal(signal.SIGTERM)
    assert callable(stop_server), "the server handles SIGTERM while it serves"

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(callback)
        stop_server(number, frame)

    signal.signal(signal.SIGTERM, handle)
