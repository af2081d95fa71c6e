"""Mangrove's side of the mcp package's OAuth handlers."""

import math
import re
from urllib.parse import urlencode

from mcp.server.auth import provider as sdk
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl

from mangrove.agents.access_tokens import OAUTH_PATH, AccessTokens
from mangrove.agents.service import Agents
from mangrove.core.clock import MINUTE
from mangrove.core.ids import new_id
from mangrove.registry import Services
from mangrove.secrets.sealing import Sealer
from mangrove.server.oauth.clients import Clients, KnownClient
from mangrove.server.oauth.documents import Documents
from mangrove.server.oauth.grants import Grants
from mangrove.server.oauth.models import Asked

CONSENT_PATH = "/consent"
_SEALED_AS = "authorization request"
_TIME_TO_CONSENT = 30 * MINUTE
_LONGEST_STATE = 2_000
_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


class Provider(
    sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]
):
    def __init__(self, services: Services) -> None:
        self._clock, self._sealer = services.clock, services.get(Sealer)
        self._agents, self._tokens = services.get(Agents), services.get(AccessTokens)
        self.issuer = self._tokens.issuer
        self.clients = Clients(services.db, self._sealer, Documents(services.http))
        self.grants = Grants(services.db, self._agents, self._tokens, self.clients)

    def is_resource(self, resource: str | None, *paths: str) -> bool:
        """A client names the URL as its person typed it, perhaps with `?toolsets=`."""
        named = (resource or "").partition("?")[0].rstrip("/").lower()
        return not resource or named in [f"{self.issuer}{path}".lower() for path in paths]

    async def get_client(self, client_id: str) -> KnownClient | None:
        return await self.clients.get(client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        await self.clients.register(client_info)

    async def authorize(
        self, client: OAuthClientInformationFull, params: sdk.AuthorizationParams
    ) -> str:
        assert isinstance(client, KnownClient)
        if not self.is_resource(params.resource, OAUTH_PATH):
            raise sdk.AuthorizeError(
                "invalid_target", f"The resource is {self.issuer}{OAUTH_PATH}."
            )
        if not _CHALLENGE.fullmatch(params.code_challenge):
            raise sdk.AuthorizeError("invalid_request", "code_challenge is not an S256 challenge.")
        if len(params.state or "") > _LONGEST_STATE:
            raise sdk.AuthorizeError("invalid_request", "state is too long.")
        asked = Asked(
            id=new_id(),
            client_id=client.client_id,
            client_name=client.name,
            redirect_uri=str(params.redirect_uri),
            names_redirect=params.redirect_uri_provided_explicitly,
            code_challenge=params.code_challenge,
            state=params.state,
            expires_at=self._clock.now() + _TIME_TO_CONSENT,
        )
        sealed = await self._sealer.seal(asked.model_dump_json(), _SEALED_AS)
        return f"{self.issuer}{CONSENT_PATH}?{urlencode({'request': sealed})}"

    async def open_request(self, sealed: str) -> Asked | None:
        text = await self._sealer.open_given(sealed, _SEALED_AS)
        asked = Asked.model_validate_json(text) if text else None
        return asked if asked and self._clock.now() < asked.expires_at else None

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> sdk.AuthorizationCode | None:
        if (code := await self.grants.find_code(authorization_code)) is None:
            return None
        return sdk.AuthorizationCode(
            code=code.id,
            scopes=[],
            expires_at=math.inf,  # Redeeming it checks that, by Mangrove's own clock.
            client_id=code.asked.client_id,
            code_challenge=code.asked.code_challenge,
            redirect_uri=AnyUrl(code.asked.redirect_uri),
            redirect_uri_provided_explicitly=code.asked.names_redirect,
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: sdk.AuthorizationCode
    ) -> OAuthToken:
        return await self.grants.redeem(authorization_code.code)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> sdk.RefreshToken | None:
        if (found := await self.grants.find_refresh_token(refresh_token)) is None:
            return None
        return sdk.RefreshToken(
            token=refresh_token,
            client_id=found.client_id,
            scopes=["offline_access"],  # Some clients ask for it whatever the server lists.
            subject=found.key_id,
        )

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self.grants.rotate(refresh_token.token)

    async def load_access_token(self, token: str) -> sdk.AccessToken | None:
        if (bearer := await self._tokens.verify(token, OAUTH_PATH)) is None:
            return None
        key_id = bearer.caller.key_id
        return sdk.AccessToken(token=token, client_id=bearer.client_id, scopes=[], subject=key_id)

    async def revoke_token(self, token: sdk.AccessToken | sdk.RefreshToken) -> None:
        assert token.subject
        await self._agents.end_grant(token.subject)
