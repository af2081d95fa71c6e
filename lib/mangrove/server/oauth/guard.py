"""`/mcp/oauth` answers only a good token. Its 401 is what makes a client sign in."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from mangrove.agents.access_tokens import OAUTH_PATH, AccessTokens
from mangrove.core.errors import UnavailableError
from mangrove.server.access import SIGNED_IN
from mangrove.server.oauth.routes import RESOURCE_METADATA_PATH


class RequireToken:
    def __init__(self, app: ASGIApp, tokens: AccessTokens) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Request(scope).headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        answer: ASGIApp
        try:
            bearer = await self._tokens.verify(token, OAUTH_PATH)
        except UnavailableError as error:
            body = {"error": "temporarily_unavailable", "error_description": error.message}
            answer = JSONResponse(body, 503, {"retry-after": "5"})
        else:
            scope[SIGNED_IN] = bearer.caller if bearer else None
            answer = self._app if bearer else self._challenge(bool(token))
        await answer(scope, receive, send)

    def _challenge(self, has_token: bool) -> Response:
        challenge = f'Bearer resource_metadata="{self._tokens.issuer}{RESOURCE_METADATA_PATH}"'
        return JSONResponse(
            {
                "error": "invalid_token",
                "error_description": "Sign in, or use /mcp with an API key.",
            },
            401,
            {"www-authenticate": challenge + (', error="invalid_token"' if has_token else "")},
        )
