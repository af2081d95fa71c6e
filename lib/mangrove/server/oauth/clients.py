"""Who is asking: a client that registered, or one that its URL describes."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from mcp.server.auth.provider import RegistrationError
from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull
from pydantic import AnyUrl, ValidationError

from mangrove.core.clock import DAY
from mangrove.secrets.sealing import Sealer
from mangrove.server.oauth.documents import Documents
from mangrove.server.oauth.models import Client
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

# Some clients register anew for each connection, and others keep one registration for good.
_UNUSED_KEPT_FOR = 7 * DAY
_USED_KEPT_FOR = 400 * DAY
_LONGEST_NAME = 80
_LONGEST_REDIRECT = 500
_MOST_REDIRECTS = 10
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_EDITORS = ("cursor", "vscode", "vscode-insiders")
_KEPT_FIELDS = {"client_name", "redirect_uris", "grant_types", "token_endpoint_auth_method"}


class KnownClient(OAuthClientInformationFull):
    @property
    def name(self) -> str:
        """Its own words, less what could hide or reorder the text around them."""
        words = " ".join((self.client_name or "").split())
        visible = "".join(each for each in words if unicodedata.category(each)[0] != "C")
        return visible[:_LONGEST_NAME].strip() or "An unnamed app"

    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """The person chooses what a grant may do, so a scope asks for nothing."""
        return None

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        # An app on the person's machine takes whichever port is free.
        if redirect_uri and is_loopback(redirect_uri) and _is_safe(redirect_uri):
            listed = map(_without_port, self.redirect_uris or [])
            if _without_port(redirect_uri) in listed:
                return redirect_uri
        if not _is_safe(chosen := super().validate_redirect_uri(redirect_uri)):
            raise InvalidRedirectUriError("A redirect is HTTPS, or HTTP on loopback.")
        return chosen


def is_loopback(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and uri.host in _LOOPBACK


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.host, uri.path or "/", uri.query


def _is_safe(uri: AnyUrl) -> bool:
    if uri.fragment is not None or uri.username or uri.password or not uri.host:
        return False
    is_known = uri.scheme in ("https", *_EDITORS) or is_loopback(uri)
    return is_known and len(str(uri)) <= _LONGEST_REDIRECT


@dataclass(eq=False)
class Clients:
    _db: Database
    _sealer: Sealer
    documents: Documents

    async def register(self, info: OAuthClientInformationFull) -> None:
        redirects = info.redirect_uris or []
        if len(redirects) > _MOST_REDIRECTS or not all(map(_is_safe, redirects)):
            raise RegistrationError(
                "invalid_redirect_uri",
                f"Give up to {_MOST_REDIRECTS} redirects, each HTTPS or HTTP on loopback.",
            )
        secret, metadata = info.client_secret, info.model_dump(mode="json", include=_KEPT_FIELDS)
        sealed = await self._sealer.seal(secret, info.client_id) if secret else None

        async def save(tx: Transaction) -> None:
            purge_at = tx.now + _UNUSED_KEPT_FOR
            tx.save(
                Client(
                    id=info.client_id, metadata=metadata, sealed_secret=sealed, purge_at=purge_at
                )
            )

        await self._db.transact(save)

    async def get(self, client_id: str) -> KnownClient | None:
        try:
            fields = await (self._described if "://" in client_id else self._registered)(client_id)
            return KnownClient.model_validate(fields | {"client_id": client_id}) if fields else None
        except ValidationError:
            return None

    async def keep(self, tx: Transaction, client_id: str) -> None:
        client = None if "://" in client_id else await tx.get(Client, client_id)
        if client and client.purge_at < tx.now + _USED_KEPT_FOR - DAY:
            client.purge_at = tx.now + _USED_KEPT_FOR
            tx.save(client)

    async def _registered(self, client_id: str) -> dict[str, Any] | None:
        client = await self._db.get(Client, client_id)
        if client is None or client.purge_at <= self._db.clock.now():
            return None
        sealed = client.sealed_secret
        secret = await self._sealer.open(sealed, client_id) if sealed else None
        return client.metadata | {"client_secret": secret}

    async def _described(self, client_id: str) -> dict[str, Any] | None:
        if (document := await self.documents.read(client_id)) is None:
            return None
        # A public document can hold no secret, so PKCE alone binds its codes.
        named = {name: document.get(name) for name in ("client_name", "redirect_uris")}
        return named | {"token_endpoint_auth_method": "none"}
