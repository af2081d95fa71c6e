"""What signing in stores. A code or a token is kept only as its hash."""

from typing import Any, ClassVar

from mangrove.core.stored import Stored
from mangrove.store.records import Record
from mangrove.toolkit.scope import Scope


class Client(Record):
    """A client that registered itself."""

    collection: ClassVar[str] = "oauth_clients"

    metadata: dict[str, Any]
    sealed_secret: str | None
    purge_at: int


class Asked(Stored):
    """An authorization request that has been checked. It travels sealed, through the page."""

    id: str
    client_id: str
    client_name: str
    redirect_uri: str
    names_redirect: bool
    code_challenge: str
    state: str | None
    expires_at: int


class Code(Record):
    """Its id is the request's, so that a request is answered once."""

    collection: ClassVar[str] = "oauth_codes"

    code_hash: str
    asked: Asked
    agent_id: str
    maker_key_id: str
    scope: Scope
    expires_at: int
    granted_key_id: str | None = None
    purge_at: int


class RefreshToken(Record):
    """Its id is its hash. One that is spent stays, so that its reuse is noticed."""

    collection: ClassVar[str] = "oauth_refresh_tokens"

    key_id: str
    client_id: str
    is_spent: bool = False
    purge_at: int
