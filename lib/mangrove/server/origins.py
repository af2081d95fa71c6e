"""Which web pages may call the endpoint. It uses no cookies, so a page brings only its own key."""

import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from mangrove.core.settings import Settings

_ON_LOOPBACK = r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?"


class Origins:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        public = urlsplit(settings.public_url)
        own = f"{public.scheme}://{public.netloc}"
        listed = [each.lower().rstrip("/") for each in settings.cors_origins]
        # On a developer's machine, any page could otherwise reach what only that machine should.
        only_local = not listed and re.fullmatch(_ON_LOOPBACK, own)
        self._app = app
        self._cors = CORSMiddleware(
            app,
            allow_origins=[own, *listed] if listed or only_local else ["*"],
            allow_origin_regex=_ON_LOOPBACK if only_local else None,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=["www-authenticate", "retry-after"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = Headers(scope=scope).get("origin") if scope["type"] == "http" else None
        answer = self._app
        if origin is not None:
            refusal = PlainTextResponse("Pages of this origin may not call Mangrove.", 403)
            answer = self._cors if self._cors.is_allowed_origin(origin) else refusal
        await answer(scope, receive, send)
