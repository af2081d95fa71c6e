"""Discovery, authorization, registration, tokens and revocation, on the mcp package's handlers."""

import base64
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import unquote

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, request_response
from starlette.types import ASGIApp

from mangrove.agents.access_tokens import LASTS, OAUTH_PATH, PLAIN_PATH, AccessTokens
from mangrove.agents.limits import RateLimits
from mangrove.agents.service import Agents
from mangrove.core.clock import SECOND
from mangrove.core.errors import MangroveError
from mangrove.registry import Services
from mangrove.server.access import client_address
from mangrove.server.intake import Intake
from mangrove.server.oauth.consent import Consent, refusal_page
from mangrove.server.oauth.provider import CONSENT_PATH, Provider

RESOURCE_METADATA_PATH = f"/.well-known/oauth-protected-resource{OAUTH_PATH}"
_MAX_BODY_BYTES = 32 * 1024
_NOT_CACHED = {"cache-control": "no-store"}
_CLIENT_METHODS = ["none", "client_secret_post", "client_secret_basic"]

Handler = Callable[[Request], Awaitable[Response]]


def _error(status: int, code: str, description: str, **headers: str) -> JSONResponse:
    body = {"error": code, "error_description": description}
    return JSONResponse(body, status, _NOT_CACHED | headers)


class OAuthRoutes:
    def __init__(self, services: Services) -> None:
        self.provider = Provider(services)
        self._services = services
        self._limits = services.get(RateLimits)
        self._clients = ClientAuthenticator(self.provider)

    def routes(self) -> list[Route]:
        consent = Consent(self._services, self.provider)
        register = RegistrationHandler(self.provider, ClientRegistrationOptions(enabled=True))
        limited: list[tuple[str, Handler, list[str]]] = [
            ("/authorize", self._authorize, ["GET", "POST"]),
            (CONSENT_PATH, consent.handle, ["GET", "POST"]),
            ("/register", register.handle, ["POST"]),
            ("/token", self._token, ["POST"]),
            ("/revoke", RevocationHandler(self.provider, self._clients).handle, ["POST"]),
        ]
        return [
            # Only under its own path: at the root, clients of /mcp would take it for theirs.
            Route(RESOURCE_METADATA_PATH, self._resource_metadata),
            Route("/.well-known/oauth-authorization-server", self._server_metadata),
            *(Route(path, self._bounded(handle), methods=how) for path, handle, how in limited),
        ]

    def _bounded(self, handle: Handler) -> ASGIApp:
        async def answer(request: Request) -> Response:
            try:
                if request.url.path != "/token":
                    await self._limits.count_keyless_call(self._address(request))
                return await handle(request)
            except MangroveError as error:
                status = 429 if error.code == "RATE_LIMITED" else 503
                wait = {"retry-after": str(error.details.get("retry_after_seconds", 5))}
                if request.url.path in (CONSENT_PATH, "/authorize"):
                    return await refusal_page(
                        f"{error.message} Go back, and try again later.", status
                    )
                return _error(status, "temporarily_unavailable", error.message, **wait)

        small = RequestBodyLimitMiddleware(request_response(answer), _MAX_BODY_BYTES)
        return Intake(small, self._services.settings.trusted_proxies)

    def _address(self, request: Request) -> str:
        return client_address(request, self._services.settings.trusted_proxies)

    async def _resource_metadata(self, request: Request) -> Response:
        issuer = self.provider.issuer
        return JSONResponse(
            {
                "resource": issuer + OAUTH_PATH,
                "resource_name": "Mangrove",
                "authorization_servers": [issuer],
                "bearer_methods_supported": ["header"],
            }
        )

    async def _server_metadata(self, request: Request) -> Response:
        issuer = self.provider.issuer
        return JSONResponse(
            {
                "issuer": issuer,
                "authorization_endpoint": f"{issuer}/authorize",
                "token_endpoint": f"{issuer}/token",
                "registration_endpoint": f"{issuer}/register",
                "revocation_endpoint": f"{issuer}/revoke",
                "response_types_supported": ["code"],
                "grant_types_supported": [
                    "authorization_code",
                    "refresh_token",
                    "client_credentials",
                ],
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": _CLIENT_METHODS,
                "revocation_endpoint_auth_methods_supported": _CLIENT_METHODS,
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
            }
        )

    async def _authorize(self, request: Request) -> Response:
        response = await AuthorizationHandler(self.provider).handle(request)
        location, issuer = response.headers.get("location"), self.provider.issuer
        if location is None:
            return await refusal_page(
                "The app that sent you here is not known, or asked to return to an address that it "
                "has not registered. Remove the connection in the app, and add it again."
            )
        if not location.startswith(f"{issuer}{CONSENT_PATH}?request="):
            response.headers["location"] = construct_redirect_uri(location, iss=issuer)
        return response

    async def _token(self, request: Request) -> Response:
        """A hosted client's users share its address, so only failures are counted."""
        form = await request.form()
        for_a_key = form.get("grant_type") == "client_credentials"
        paths = [PLAIN_PATH, OAUTH_PATH] if for_a_key else [OAUTH_PATH]
        response: Response
        if not self.provider.is_resource(str(form.get("resource", "")), *paths):
            response = _error(400, "invalid_target", "That resource is not this server's.")
        elif for_a_key:
            response = await self._exchange_key(request, paths)
        else:
            response = await TokenHandler(self.provider, self._clients).handle(request)
        if response.status_code != 200:
            await self._limits.count_keyless_call(self._address(request))
        return response

    async def _exchange_key(self, request: Request, paths: list[str]) -> Response:
        api_key = str((await request.form()).get("client_secret") or _basic_password(request))
        caller = await self._services.get(Agents).authenticate(api_key.strip())
        if caller is None:
            await self._limits.count_bad_key(self._address(request))
            challenge = {"www-authenticate": 'Basic realm="Mangrove"'}
            return _error(401, "invalid_client", "client_secret must be an API key.", **challenge)
        token = await self._services.get(AccessTokens).issue(caller, caller.key_id, paths)
        body = {"access_token": token, "token_type": "Bearer", "expires_in": LASTS // SECOND}
        return JSONResponse(body, headers=_NOT_CACHED)


def _basic_password(request: Request) -> str:
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return unquote(base64.b64decode(encoded).decode().rpartition(":")[2])
    return ""
