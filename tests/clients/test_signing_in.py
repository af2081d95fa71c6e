"""The stock clients sign in through the page, and trade with no API key."""

import asyncio
from asyncio.subprocess import PIPE
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from tests.clients.test_typescript import NODE, needs_node
from tests.support.agents import ON_LOOPBACK, Agent, balance_drops
from tests.support.oauth import REDIRECT, answer_page, outcome_of, query_of
from tests.support.sales import SELLER_DROPS, XRP, Sale

pytestmark = pytest.mark.slow


async def as_a_person(authorize_url):
    async with httpx.AsyncClient(**ON_LOOPBACK) as http:
        return outcome_of(await answer_page(http, authorize_url))[0]


class Memory:
    tokens = client_info = back = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client_info

    async def set_client_info(self, client_info):
        self.client_info = client_info

    async def visit(self, url):
        self.back = query_of(await as_a_person(url))

    async def come_back(self):
        return AuthorizationCodeResult(**self.back)


class SignedIn(Agent):
    async def open(self, stack):
        url, memory = f"{self.sandbox.urls[0]}/oauth", Memory()
        about = OAuthClientMetadata(client_name="Python", redirect_uris=[REDIRECT])
        auth = OAuthClientProvider(url, about, memory, memory.visit, memory.come_back)
        http = await stack.enter_async_context(
            httpx2.AsyncClient(auth=auth, timeout=120, **ON_LOOPBACK)
        )
        self._client = await stack.enter_async_context(
            Client(streamable_http_client(url, http_client=http))
        )
        wallet = await self.call("wallet_create")
        self.address, self.seed = wallet["address"], wallet["seed"]
        return self

    async def client(self):
        return self._client


async def test_the_python_client_signs_in_and_finishes_a_sale(sandbox):
    async with AsyncExitStack() as stack:
        seller, buyer = [await SignedIn(None, sandbox, 0, None).open(stack) for _ in range(2)]
        listed = (await (await buyer.client()).list_tools()).tools
        arguments = [set(each.input_schema["properties"]) for each in listed]
        assert not [each for each in arguments if each > {"api_key"}]
        assert (await Sale(seller, buyer).confirmed())["status"] == "completed"
        assert await seller.balance_drops() == 100 * XRP + SELLER_DROPS


@needs_node
@pytest.mark.parametrize("package", ["sdk", "client"])
async def test_a_typescript_client_signs_in_and_finishes_a_sale(shared_sandboxes, package):
    sandbox = await shared_sandboxes("sqlite")
    script = Path(__file__).with_name("signed_in_sale.mjs")
    command = (NODE, script, f"{sandbox.urls[0]}/oauth", package)
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env={})
    try:
        async with asyncio.timeout(120):
            while (line := (await process.stdout.readline()).decode().strip()).startswith("http"):
                process.stdin.write(f"{await as_a_person(line)}\n".encode())
            assert await process.wait() == 0
    finally:
        if process.returncode is None:
            process.kill()
    assert await balance_drops(sandbox, line) == 100 * XRP + SELLER_DROPS
