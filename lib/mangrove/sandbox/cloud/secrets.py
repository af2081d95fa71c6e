"""Secret Manager: secrets and their numbered versions."""

import sqlite3
from collections.abc import Callable

import grpc
from google.cloud import secretmanager_v1 as api

from mangrove.sandbox.cloud import rpc

_MAX_VERSION_BYTES = 64 * 1024
_SECRET = rf"{rpc.PROJECT}/secrets/{rpc.ID}{{1,255}}"


class SecretService:
    def __init__(self, state: sqlite3.Connection) -> None:
        self._state = state

    def handler(self) -> grpc.GenericRpcHandler:
        return rpc.service(
            "google.cloud.secretmanager.v1.SecretManagerService",
            {
                "CreateSecret": (api.CreateSecretRequest, self._create_secret),
                "AddSecretVersion": (api.AddSecretVersionRequest, self._add_secret_version),
                "AccessSecretVersion": (api.AccessSecretVersionRequest, self._access_version),
            },
        )

    def latest(self, secret: str) -> str | None:
        return found[1].decode() if (found := self._find(secret, None)) else None

    def ensure(self, secret: str, make_value: Callable[[], str]) -> str:
        if found := self.latest(secret):
            return found
        value = make_value()
        self._add_secret(secret)
        self._add_version(secret, value.encode())
        return value

    def _create_secret(self, request: api.CreateSecretRequest) -> api.Secret:
        name = f"{request.parent}/secrets/{request.secret_id}"
        rpc.require_name(name, _SECRET)
        rpc.require_only(request.secret, "replication")
        if not self._add_secret(name):
            raise rpc.already_exists(name)
        return api.Secret(request.secret, name=name)

    def _add_secret_version(self, request: api.AddSecretVersionRequest) -> api.SecretVersion:
        secret, data = request.parent, request.payload.data
        rpc.require_only(request.payload, "data")
        if not self._state.execute("SELECT 1 FROM secrets WHERE name = ?", [secret]).fetchone():
            raise rpc.not_found(secret)
        if not 0 < len(data) <= _MAX_VERSION_BYTES:
            raise rpc.invalid("A version holds between 1 byte and 64 KiB.")
        name = f"{secret}/versions/{self._add_version(secret, data)}"
        return api.SecretVersion(name=name, state=api.SecretVersion.State.ENABLED)

    def _access_version(
        self, request: api.AccessSecretVersionRequest
    ) -> api.AccessSecretVersionResponse:
        rpc.require_name(request.name, rf"{_SECRET}/versions/(latest|[0-9]{{1,9}})")
        secret, _, version = request.name.rpartition("/versions/")
        if not (found := self._find(secret, None if version == "latest" else int(version))):
            raise rpc.not_found(request.name)
        number, data = found
        return api.AccessSecretVersionResponse(
            name=f"{secret}/versions/{number}", payload=api.SecretPayload(data=data)
        )

    def _add_secret(self, name: str) -> bool:
        with self._state as state:
            return state.execute("INSERT OR IGNORE INTO secrets VALUES (?)", [name]).rowcount == 1

    def _add_version(self, secret: str, data: bytes) -> int:
        latest = self._find(secret, None)
        number = latest[0] + 1 if latest else 1
        with self._state as state:
            state.execute("INSERT INTO secret_versions VALUES (?, ?, ?)", [secret, number, data])
        return number

    def _find(self, secret: str, number: int | None) -> tuple[int, bytes] | None:
        """That version, or the latest for None."""
        row: tuple[int, bytes] | None = self._state.execute(
            "SELECT number, data FROM secret_versions "
            "WHERE secret = ? AND number = coalesce(?, number) ORDER BY number DESC LIMIT 1",
            [secret, number],
        ).fetchone()
        return row
