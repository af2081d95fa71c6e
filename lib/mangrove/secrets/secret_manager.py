"""Secrets from the environment, or else from Secret Manager."""

import asyncio
import logging
import os
from functools import partial
from typing import TYPE_CHECKING

from cachetools import TTLCache

from mangrove.core.errors import UnavailableError
from mangrove.core.google import GoogleClient, GoogleError
from mangrove.core.settings import Settings

if TYPE_CHECKING:
    from google.cloud.secretmanager_v1 import SecretManagerServiceAsyncClient

_CACHE_SECONDS = 60
_TIMEOUT_SECONDS = 3
_RETRY_SECONDS = 4


def import_client() -> "type[SecretManagerServiceAsyncClient]":
    from google.cloud.secretmanager_v1 import SecretManagerServiceAsyncClient

    # At DEBUG, Google's client logs each reply, and with it the secret.
    logging.getLogger("google.cloud.secretmanager_v1").setLevel(logging.INFO)
    return SecretManagerServiceAsyncClient


def variable_of(name: str) -> str:
    return name.upper().replace("-", "_")


class SecretManager:
    def __init__(self, settings: Settings) -> None:
        self._project = settings.project
        self._google = GoogleClient(import_client, settings.cloud_emulator_host)
        self._cache: TTLCache[str, asyncio.Task[str]] = TTLCache(64, _CACHE_SECONDS)

    async def get(self, name: str, *, fresh: bool = False) -> str:
        if value := os.environ.get(variable_of(name), "").strip():
            return value
        # The cache holds the read itself, so that callers who come at once share one.
        read = None if fresh else self._cache.get(name)
        if read is None:
            read = self._cache[name] = asyncio.create_task(self._read(name))
            read.add_done_callback(partial(self._forget_failure, name))
        return await asyncio.shield(read)

    async def close(self) -> None:
        self._cache.clear()
        await self._google.close()

    def _forget_failure(self, name: str, read: asyncio.Task[str]) -> None:
        if (read.cancelled() or read.exception()) and self._cache.get(name) is read:
            self._cache.pop(name, None)

    async def _read(self, name: str) -> str:
        version = f"projects/{self._project}/secrets/{name}/versions/latest"
        try:
            reply = await self._google.call(
                lambda client: client.access_secret_version(
                    name=version, retry=None, timeout=_TIMEOUT_SECONDS
                ),
                _RETRY_SECONDS,
            )
        except GoogleError as error:
            raise UnavailableError(
                "SECRETS_UNAVAILABLE", f"Mangrove cannot read its secret {name} ({error.status})."
            ) from error
        # A value piped to gcloud usually ends in a newline.
        return reply.payload.data.decode().strip()
