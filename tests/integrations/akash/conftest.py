import uuid
from functools import partial
from pathlib import Path

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from mangrove.sandbox.loopback import Servers
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.system import Sandbox

SDL = """\
version: "2.0"
services:
  shop:
    image: caddy:2
    env: [TILL_PASSWORD=correct-horse]
    expose: [{port: 8000, as: 80, to: [{global: true}]}]
profiles:
  compute:
    small:
      resources: {cpu: {units: 1}, memory: {size: 256Mi}, storage: {size: 1Gi}}
  placement:
    anywhere:
      pricing: &prices
        small: {denom: uact, amount: 900}
deployment:
  shop:
    anywhere: {profile: small, count: 1}
"""


@pytest.fixture
def sdl():
    return SDL


@pytest.fixture
def akash_data():
    folder = Path(__file__).resolve().parents[4] / "shared" / "services" / "data" / "akash"
    if not folder.is_dir():
        pytest.skip("Akash's published SDLs and OpenAPI extract are not beside the checkout")
    return folder


class Relay:
    """Stands between Mangrove and the stand-in. It records, and each fault hits one request."""

    def __init__(self, http):
        self.sandbox = None
        self.exchanges = []
        self.faults = {}
        self._http = http

    def answer(self, route, status, body=b""):
        """The request never arrives."""

        async def fault(_forward):
            return Response(body, status)

        self.faults[route] = fault

    def lose_reply(self, route, afterwards=lambda: None):
        async def fault(forward):
            await forward()
            afterwards()
            return Response(status_code=502)

        self.faults[route] = fault

    def silence_providers(self):
        """Lasts until `faults` is cleared."""

        async def fault(_forward):
            self.faults["GET /v1/bids"] = fault
            return Response(b'{"data": []}')

        self.faults["GET /v1/bids"] = fault

    async def relay(self, request):
        fault = self.faults.pop(f"{request.method} {request.url.path}", None)
        forward = partial(self._forward, request, await request.body())
        return await (fault(forward) if fault else forward())

    async def _forward(self, request, body):
        reply = await self._http.request(
            request.method,
            self.sandbox.parts["akash"].description["akash_url"] + request.url.path,
            params=dict(request.query_params),
            headers={"x-api-key": request.headers.get("x-api-key", "")},
            content=body,
        )
        self.exchanges.append(reply)
        return Response(reply.content, reply.status_code, media_type="application/json")


@pytest.fixture(scope="session")
async def akash_relay(tmp_path_factory):
    async with httpx.AsyncClient(verify=False, trust_env=False) as http, Servers() as servers:
        relay, port = Relay(http), servers.reserve()
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        await servers.serve(
            Starlette(routes=[Route("/{p:path}", relay.relay, methods=methods)]), port
        )
        options = SandboxOptions(
            data=tmp_path_factory.mktemp("akash"),
            instances=2,
            rate_limits=False,
            without={"icp", "evm", "solana", "liquidity"},
            settings={
                "akash_testnet_url": port.origin,
                "akash_providers_url": port.origin,
                "akash_wait_seconds": 0.3,
                "akash_no_bids_seconds": 60,
            },
        )
        async with Sandbox(options) as relay.sandbox:
            yield relay


@pytest.fixture
def relay(akash_relay):
    akash_relay.exchanges.clear()
    akash_relay.faults.clear()
    return akash_relay


@pytest.fixture
async def agent(relay, new_agent):
    return await new_agent(sandbox=relay.sandbox, wallet=False)


@pytest.fixture
def key():
    return {"akash_api_key": f"sandbox-{uuid.uuid4()}"}


@pytest.fixture
def deploy_arguments(key):
    return {"sdl": SDL, "wallet_address": "akash1mine", "budget_akt": 5, **key}


@pytest.fixture
def made(relay):
    """`made()` gives the deployments that the stand-in has gained in this test."""
    deployments = relay.sandbox.parts["akash"].handle.market.deployments
    before = len(deployments)
    return lambda: deployments[before:]
