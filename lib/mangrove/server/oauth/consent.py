"""The page on which a person lets a client act for an agent."""

import asyncio
import base64
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any

from pydantic import AnyUrl
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from mangrove.agents.limits import RateLimits
from mangrove.agents.service import Agents
from mangrove.core.money import parse_units
from mangrove.registry import Services
from mangrove.server.access import caller_marks, client_address
from mangrove.server.oauth.clients import is_loopback
from mangrove.server.oauth.grants import AlreadyAnsweredError
from mangrove.server.oauth.models import Asked
from mangrove.server.oauth.provider import Provider
from mangrove.toolkit.call import Caller
from mangrove.toolkit.declaration import Toolset
from mangrove.toolkit.scope import CAP_DECIMALS, Cap, Scope

if TYPE_CHECKING:
    from jinja2 import Template

_TOOLSETS = {
    Toolset.MARKETPLACE: "Buy, sell and hire",
    Toolset.WALLET: "Use wallets and send money",
    Toolset.DEX: "Swap tokens",
    Toolset.PREDICTIONS: "Bet on football",
    Toolset.METRICS: "Read market figures",
    Toolset.INTEGRATIONS: "Use outside services",
}
_ASSETS = ("XRP", "USDC")
_SPANS = {"per_call": "at once", "per_day": "a day"}
_USUAL_TOOLSETS = (Toolset.MARKETPLACE, Toolset.WALLET)
_USUAL_CAPS = {
    "XRP_per_call": "10",
    "XRP_per_day": "25",
    "USDC_per_call": "10",
    "USDC_per_day": "25",
}
_START_AGAIN = "Go back to the app, and connect again."


class _FieldError(Exception):
    def __init__(self, name: str, message: str) -> None:
        self.name, self.message = name, message


@cache
def _parts() -> tuple["Template", str, dict[str, str]]:
    """The page, its style, and the headers that keep it from being framed, cached or scripted."""
    from jinja2 import Environment, StrictUndefined

    files = resources.files("mangrove.server.oauth")
    style = (files / "consent.css").read_text()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; frame-ancestors 'none'"
    )
    headers = {
        "content-security-policy": policy,
        "x-frame-options": "DENY",
        "x-content-type-options": "nosniff",
        "referrer-policy": "same-origin",
        "cache-control": "no-store",
    }
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return pages.from_string((files / "consent.html").read_text()), style, headers


async def _page(view: str, status: int = 200, **values: Any) -> Response:
    template, style, headers = await asyncio.to_thread(_parts)
    return HTMLResponse(template.render(view=view, style=style, **values), status, headers)


async def refusal_page(message: str, status: int = 400) -> Response:
    return await _page("refusal", status, message=message)


class Consent:
    def __init__(self, services: Services, provider: Provider) -> None:
        self._provider = provider
        self._settings = services.settings
        self._agents, self._limits = services.get(Agents), services.get(RateLimits)

    async def handle(self, request: Request) -> Response:
        is_answer = request.method == "POST"
        if is_answer and self._is_forged(request):
            return await refusal_page(f"Another site sent this form. {_START_AGAIN}", 403)
        form = await request.form() if is_answer else None
        sealed = str((request.query_params if form is None else form).get("request", ""))
        if (asked := await self._provider.open_request(sealed)) is None:
            return await refusal_page(f"This request has expired, or is not ours. {_START_AGAIN}")
        if form is None:
            return await self._ask(asked, sealed, _USUAL_TOOLSETS, _USUAL_CAPS)
        if form.get("decision") != "allow":
            return _redirect(self._provider.grants.return_url(asked, error="access_denied"))
        try:
            return await self._allow(request, asked, form)
        except _FieldError as problem:
            caps = {name: str(form.get(name, "")) for name in _USUAL_CAPS}
            return await self._ask(asked, sealed, form.getlist("toolsets"), caps, problem)
        except AlreadyAnsweredError:
            return await refusal_page(f"This request has been answered already. {_START_AGAIN}")

    def _is_forged(self, request: Request) -> bool:
        """A browser always says where a form comes from. Any other caller has no person to fool."""
        origin = request.headers.get("origin", self._provider.issuer)
        site = request.headers.get("sec-fetch-site", "same-origin")
        return origin != self._provider.issuer or site != "same-origin"

    async def _ask(
        self,
        asked: Asked,
        sealed: str,
        chosen: Sequence[object],
        caps: dict[str, str],
        problem: _FieldError | None = None,
    ) -> Response:
        return await _page(
            "ask",
            400 if problem else 200,
            **_about(asked),
            request=sealed,
            is_real=self._settings.allow_mainnet,
            toolsets=_TOOLSETS,
            chosen=chosen,
            assets=_ASSETS,
            spans=_SPANS,
            caps=caps,
            problem=problem,
        )

    async def _allow(self, request: Request, asked: Asked, form: FormData) -> Response:
        scope = Scope(
            toolsets=tuple(each for each in _TOOLSETS if each in form.getlist("toolsets")),
            caps=tuple(
                Cap(asset=asset, **{span: _amount(form, asset, span) for span in _SPANS})
                for asset in _ASSETS
            ),
        )
        address = client_address(request, self._settings.trusted_proxies)
        owner = None
        if api_key := str(form.get("api_key", "")).strip():
            owner = await self._owner(api_key, address)
        else:
            await self._limits.count_registration(address, caller_marks(request.headers, {}))
        consented = await self._provider.grants.consent(asked, owner, scope)
        if consented.recovery_key is None:
            return _redirect(consented.return_url)
        return await _page("key", 200, **_about(asked), consented=consented)

    async def _owner(self, api_key: str, address: str) -> Caller:
        owner = await self._agents.authenticate(api_key)
        if owner is None:
            await self._limits.count_bad_key(address)
            raise _FieldError("api_key", "That key is unknown or revoked. A key starts with mgv_.")
        if owner.scope.is_limited:
            raise _FieldError("api_key", "That key is limited. Enter the agent's full key.")
        return owner


def _amount(form: FormData, asset: str, span: str) -> int:
    name = f"{asset}_{span}"
    with suppress(ValueError):
        if (units := parse_units(str(form.get(name, "")), CAP_DECIMALS)) >= 0:
            return units
    raise _FieldError(name, f"Enter the most {asset} {_SPANS[span]} as a number, such as 10 or 0.")


def _about(asked: Asked) -> dict[str, str | None]:
    target = AnyUrl(asked.redirect_uri)
    if is_loopback(target):
        returns_to = f"a program on this computer ({target.host})"
    else:
        returns_to = (
            str(target.host) if target.scheme == "https" else f"{target.scheme}://{target.host}"
        )
    described_at = AnyUrl(asked.client_id).host if "://" in asked.client_id else None
    return {"name": asked.client_name, "returns_to": returns_to, "described_at": described_at}


def _redirect(url: str) -> Response:
    return RedirectResponse(url, 303, {"cache-control": "no-store"})
