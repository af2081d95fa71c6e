"""The production endpoint, configured by the environment."""

import asyncio
import gc
import os
import socket
from types import FrameType

import uvicorn
import uvloop

from mangrove.core import tracing
from mangrove.core.settings import Settings
from mangrove.server.connections import ImpatientProtocol
from mangrove.server.readiness import settings_or_exit
from mangrove.server.stopping import GRACE_SECONDS, STOPPING

# Calls end at GRACE_SECONDS. This drops what else is open, such as a body that never arrives.
_DRAIN_SECONDS = GRACE_SECONDS + 1
_CLOSE_SECONDS = 1.5
GC_THRESHOLD = 20_000
"""At Python's own 700, the collector would run during almost every call."""
# Longer than the front end keeps an idle connection, so that it never reuses one we have closed.
_KEEP_ALIVE_SECONDS = 620


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn's own raises the signal again once it has stopped, which would skip the closing.
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        STOPPING.begin()
        await super().shutdown(sockets)


async def _serve(settings: Settings) -> None:
    # Loading makes many lasting objects and little garbage, so the collector waits until it ends.
    gc.disable()
    from mangrove.bootstrap import build_services
    from mangrove.server.app import create_app

    services = build_services(settings)
    config = uvicorn.Config(
        create_app(services),
        host=os.environ.get("HOST", "0.0.0.0"),
        port=int(os.environ.get("PORT", "8080")),
        http=ImpatientProtocol,
        lifespan="on",
        log_config=None,
        access_log=False,
        # The pipeline reads X-Forwarded-For itself, as far as `trusted_proxies` allows.
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    gc.freeze()
    gc.set_threshold(GC_THRESHOLD)
    gc.enable()
    try:
        await _Server(config).serve()
    finally:
        closing = [asyncio.create_task(each) for each in (services.close(), tracing.flush())]
        await asyncio.wait(closing, timeout=_CLOSE_SECONDS)


def main() -> None:
    settings = settings_or_exit("mcp_entry")
    tracing.start(settings, "mcp_entry")
    uvloop.run(_serve(settings))
