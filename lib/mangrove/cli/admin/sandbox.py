"""Services that share a running sandbox's store, stand-ins and time."""

import os

from mangrove.bootstrap import build_services
from mangrove.core.clock import SystemClock
from mangrove.core.errors import invalid
from mangrove.core.http import HttpError, fetch, new_http_client
from mangrove.core.settings import Settings
from mangrove.registry import Services
from mangrove.sandbox.identity import OperatorSecrets
from mangrove.sandbox.loopback import stay_on_this_machine
from mangrove.secrets.secret_manager import SecretManager

_TIMEOUT_SECONDS = 10
_MAX_BYTES = 256 * 1024


class _ShiftedClock:
    def __init__(self, now: int) -> None:
        self._wall = SystemClock()
        self._offset_ms = now - self._wall.now()

    def now(self) -> int:
        return self._wall.now() + self._offset_ms


async def sandbox_services(port: int) -> Services:
    stay_on_this_machine()
    url = f"http://127.0.0.1:{port}/sandbox/admin"
    try:
        async with new_http_client() as http:
            reply = await fetch(
                http, "GET", url, timeout_seconds=_TIMEOUT_SECONDS, max_bytes=_MAX_BYTES
            )
        worker = reply.json()
        settings = Settings(**worker["settings"])
    except (HttpError, KeyError, TypeError):
        raise invalid(
            f"No sandbox answers on port {port}.", "Start one with `mangrove dev`."
        ) from None
    if settings.store == "firestore":
        os.environ["FIRESTORE_EMULATOR_HOST"] = worker["firestore_emulator_host"]
    return build_services(
        settings,
        clock=_ShiftedClock(worker["now_ms"]),
        secrets=OperatorSecrets(lambda: worker["test_keys"], SecretManager(settings)),
    )
