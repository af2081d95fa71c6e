"""`GET /sandbox/admin`: what `mangrove admin --sandbox` needs to stand where the worker does."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mangrove.registry import Services


async def describe(
    worker: Services, test_keys: Callable[[], Mapping[str, str]], _: bytes
) -> dict[str, Any]:
    settings = worker.settings
    paths = {name: value for name, value in settings if isinstance(value, Path)}
    return {
        "now_ms": worker.clock.now(),
        "settings": {
            **settings.model_dump(mode="json"),
            **{name: str(path.absolute()) for name, path in paths.items()},
        },
        "firestore_emulator_host": os.environ.get("FIRESTORE_EMULATOR_HOST", ""),
        "test_keys": test_keys(),
    }
