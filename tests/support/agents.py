"""Agents that reach a sandbox as real ones do: through the stock MCP client, over HTTP."""

import asyncio
from functools import cache

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from mangrove.core.ids import new_id
from mangrove.operations.follower import FOLLOW_JOB
from mangrove.store.queries import JOBS_OF_KIND

ENVELOPE_TEXTS = ("code", "message", "suggestion", "correlation_id")
ON_LOOPBACK = {"verify": False, "trust_env": False}
"""For an HTTP client. Nothing here speaks TLS, and loading certificates outlasts most tests."""


_LEAVE_A_FEE_TO_FOLLOW = (
    "marketplace_make_offer",
    "marketplace_accept_offer",
    "marketplace_confirm_delivery",
    "dex_swap",
    "wallet_submit_signed",
)


def _has_ended(reply):
    is_done = reply.get("operation", {}).get("state") == "done"
    return is_done or reply.get("code") == "ESCROW_CREATION_FAILED"


async def _once_fees_have_followed(sandbox):
    """No caller waits for Mangrove's fee or a freed ticket, but a test that counts them must."""
    if (worker := getattr(sandbox, "worker", None)) is None or sandbox.cloud.paused:
        return
    for _ in range(200):
        page = await worker.db.store.query(JOBS_OF_KIND, [FOLLOW_JOB], limit=200)
        if all(each.data["due_at"] > sandbox.clock.now() for each in page.documents):
            return
        await asyncio.sleep(0.01)


@cache
def _reply_schemas():
    from mangrove.catalogue import TOOLS
    from mangrove.server.schemas import output_schema

    return {tool.name: output_schema(tool) for tool in TOOLS}


_REPLY_VALIDATORS = {}


class Connection:
    """The client's context must open and close in one task, and a test and its fixtures have one
    each, so it lives in a task of its own. It outlasts a restart of the server."""

    def __init__(self, url, api_key):
        self._opened = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._task = asyncio.create_task(self._hold(url, api_key))

    async def _hold(self, url, api_key):
        headers = {"authorization": f"Bearer {api_key}"} if api_key else {}
        async with httpx2.AsyncClient(headers=headers, timeout=120, **ON_LOOPBACK) as http:
            transport = streamable_http_client(
                url, http_client=http, keep_open_on_network_error=True
            )
            async with Client(transport) as client:
                # It still checks each reply, but need not first list every tool to learn how.
                client.session._tool_output_schemas.update(_reply_schemas())
                client.session._tool_output_validators = _REPLY_VALIDATORS
                self._opened.set_result(client)
                await self._closing.wait()

    async def client(self):
        await asyncio.wait([self._opened, self._task], return_when=asyncio.FIRST_COMPLETED)
        if self._task.done():
            self._task.result()
        return self._opened.result()

    async def close(self):
        self._closing.set()
        await asyncio.gather(self._task, return_exceptions=True)


class Agent:
    """`sandbox` is anything with `urls` and `xrpl_url`: a Sandbox or a DevProcess."""

    def __init__(self, agents, sandbox, instance, api_key):
        self._agents = agents
        self.sandbox = sandbox
        self.instance = instance
        self.api_key = api_key
        self.awaits_fees = True
        self.agent_id = None
        self.address = None
        self.seed = None

    async def client(self):
        return await self._agents.client(self.sandbox.urls[self.instance], self.api_key)

    async def attempt(self, tool, /, **arguments):
        """The reply or the error envelope."""
        result = await (await self.client()).call_tool(tool, arguments)
        reply = result.structured_content
        assert reply is not None, f"{tool} gave no structured content: {result.content}"
        if tool in _LEAVE_A_FEE_TO_FOLLOW and self.awaits_fees and _has_ended(reply):
            await _once_fees_have_followed(self.sandbox)
        assert bool(result.is_error) == bool(reply.get("error")), f"isError is wrong for {reply}"
        return reply

    async def call(self, tool, /, **arguments):
        __tracebackhide__ = True
        reply = await self.attempt(tool, **arguments)
        if reply.get("error"):
            pytest.fail(f"{tool} failed: {reply}")
        return reply

    async def fails(self, code, tool, /, **arguments):
        __tracebackhide__ = True
        reply = await self.attempt(tool, **arguments)
        if reply.get("error") is not True or reply.get("code") != code:
            pytest.fail(f"{tool} should have failed with {code}, but gave {reply}")
        if missing := [name for name in ENVELOPE_TEXTS if not reply.get(name)]:
            pytest.fail(f"the envelope from {tool} lacks {missing}: {reply}")
        return reply

    async def on(self, instance):
        """The same agent, talking to another instance."""
        twin = Agent(self._agents, self.sandbox, instance, self.api_key)
        twin.agent_id, twin.address, twin.seed = self.agent_id, self.address, self.seed
        await twin.client()
        return twin

    async def with_new_key(self, **scope):
        """The same agent under a further key, whose id is `key_id`."""
        made = await self.call("agent_create_key", **scope)
        twin = Agent(self._agents, self.sandbox, self.instance, made["api_key"])
        twin.agent_id, twin.address, twin.seed = self.agent_id, self.address, self.seed
        twin.key_id = made["key_id"]
        return twin

    async def with_new_wallet(self):
        """The same agent and key, acting for a further wallet."""
        twin, created = await self.on(self.instance), await self.call("wallet_create")
        twin.address, twin.seed = created["address"], created["seed"]
        return twin

    async def balance_drops(self):
        return await balance_drops(self.sandbox, self.address)


class Agents:
    """Makes agents, and closes their connections."""

    def __init__(self):
        self._connections = {}

    async def client(self, url, api_key):
        if (url, api_key) not in self._connections:
            self._connections[url, api_key] = Connection(url, api_key)
        return await self._connections[url, api_key].client()

    def with_key(self, sandbox, api_key=None, instance=0):
        """A caller that has not registered: it sends this key, or none."""
        return Agent(self, sandbox, instance, api_key)

    async def register(self, sandbox, instance=0, wallet=True):
        identity = await self.with_key(sandbox, None, instance).call("agent_register")
        agent = self.with_key(sandbox, identity["api_key"], instance)
        agent.agent_id = identity["agent_id"]
        if wallet:
            created = await agent.call("wallet_create")
            agent.address, agent.seed = created["address"], created["seed"]
        return agent

    async def close(self):
        await asyncio.gather(*(each.close() for each in self._connections.values()))


async def ledger_call(sandbox, method, /, **params):
    """Ask the ledger itself, so that a test need not take Mangrove's word."""
    async with httpx.AsyncClient(timeout=30, **ON_LOOPBACK) as http:
        request = {"method": method, "params": [{"api_version": 2, **params}]}
        return (await http.post(sandbox.xrpl_url, json=request)).json()["result"]


async def balance_drops(sandbox, address):
    result = await ledger_call(sandbox, "account_info", account=address, ledger_index="validated")
    return int(result["account_data"]["Balance"])


def anew():
    """Marks a call as meant, however like an earlier one it is."""
    return {"idempotency_key": new_id()}
