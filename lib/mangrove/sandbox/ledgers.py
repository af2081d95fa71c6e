"""The XRP Ledger behind a sandbox: the stand-in, a standalone rippled or the public testnet."""

import asyncio
from abc import ABC, abstractmethod
from contextlib import AsyncExitStack, suppress

import httpx

from mangrove.chains.rpc import RpcServers
from mangrove.chains.xrpl.addresses import is_address
from mangrove.chains.xrpl.client import XrplClient
from mangrove.core.clock import Clock
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.http import HttpError, fetch, new_http_client
from mangrove.core.money import DROPS_PER_XRP, XRP_DECIMALS, xrp_text
from mangrove.core.settings import Settings
from mangrove.sandbox.control_fund import Tap
from mangrove.sandbox.loopback import Servers
from mangrove.sandbox.options import SandboxError, SandboxOptions
from mangrove.sandbox.xrpl.app import create_app
from mangrove.sandbox.xrpl.faucet import Faucet, FaucetError, create_faucet_app
from mangrove.sandbox.xrpl.ledger.times import to_ledger_time
from mangrove.sandbox.xrpl.ledger.view import Json
from mangrove.sandbox.xrpl.node import XrplNode

MAX_FUND_DROPS = 1_000_000 * DROPS_PER_XRP

_TESTNET_ID = 1
_TIMEOUT_SECONDS = 10
# Each close moves rippled's time on by at least a second, so any faster would outrun the clock.
_STANDALONE_LEDGER_SECONDS = 1


class Ledger(ABC):
    node: XrplNode | None = None

    def __init__(self, http: httpx.AsyncClient, url: str, faucet_url: str) -> None:
        self.url = url
        self.faucet_url = faucet_url
        self._http = http
        servers = RpcServers.at(http, url, _TIMEOUT_SECONDS)
        self.client = XrplClient("testnet", servers, standalone=True)

    @abstractmethod
    async def fund(self, address: str, drops: int) -> None: ...

    @abstractmethod
    def require_own_clock(self) -> None:
        """Raises unless time may be moved."""

    async def follow(self) -> None:  # noqa: B027
        """Catch up with a clock that has jumped."""

    async def open_account(self, address: str, drops: int) -> None:
        # This refuses a server on another network before anything is sent to it.
        await self.client.state()
        if await self.client.account(address) is None:
            await self._open(address, drops)

    async def _open(self, address: str, drops: int) -> None:
        await self.fund(address, drops)

    def tap(self) -> Tap:
        return Tap("xrpl", "XRP", XRP_DECIMALS, MAX_FUND_DROPS, is_address, self.fund)


class _PublicTestnet(Ledger):
    async def fund(self, address: str, drops: int) -> None:
        raise _not_ours("has no money of its own", "Call wallet_create, which uses the faucet.")

    def require_own_clock(self) -> None:
        raise _not_ours("cannot move time", "Wait, or start a sandbox without --network.")

    async def _open(self, address: str, drops: int) -> None:
        """The faucet chooses the amount."""
        body = {"destination": address}
        try:
            reply = await fetch(self._http, "POST", self.faucet_url, json=body, timeout_seconds=30)
            if reply.status != httpx.codes.OK:
                raise HttpError(f"it answered HTTP {reply.status}")
        except HttpError as error:
            raise SandboxError(f"The testnet faucet failed: {error}. Try again later.") from None


def _not_ours(limit: str, suggestion: str) -> MangroveError:
    return MangroveError(
        "NETWORK_INVALID", f"On the public testnet the sandbox {limit}.", suggestion
    )


class LocalLedger(Ledger):
    """A ledger whose genesis account we can spend from."""

    def __init__(
        self, http: httpx.AsyncClient, url: str, faucet_url: str, *, close_to_fund: bool
    ) -> None:
        super().__init__(http, url, faucet_url)
        self.faucet = Faucet(self._rpc, close_ledgers=close_to_fund)
        self._close_to_fund = close_to_fund

    async def hurry(self) -> None:
        """Close the open ledger now, unless it closes as soon as it is read."""
        if self._close_to_fund:
            await self._rpc("ledger_accept", {})

    async def fund(self, address: str, drops: int) -> None:
        reserve_drops = (await self.client.state()).base_reserve_drops
        if drops < reserve_drops and await self.client.account(address) is None:
            raise invalid(
                f"A new account needs at least the reserve, {xrp_text(reserve_drops)}.",
                "Give a larger amount.",
            )
        try:
            await self.faucet.fund(address, drops)
        except FaucetError as error:
            raise MangroveError(
                "FAUCET_FAILED", str(error), "Check that the account accepts plain payments."
            ) from None

    def require_own_clock(self) -> None:
        return

    async def _rpc(self, method: str, params: Json) -> Json:
        if self.node:
            return self.node.handle(method, params)
        absent = "txnNotFound" if method == "tx" else None
        return await self.client.request(method, params, dict, absent=absent) or {}


class _Standalone(LocalLedger):
    def __init__(self, http: httpx.AsyncClient, url: str, faucet_url: str, clock: Clock) -> None:
        super().__init__(http, url, faucet_url, close_to_fund=True)
        self._clock = clock

    async def follow(self) -> None:
        with suppress(UnavailableError):
            await self._rpc("ledger_accept", {})

    async def keep_closing(self, every_seconds: float) -> None:
        while True:
            await asyncio.sleep(every_seconds)
            await self.follow()

    async def _rpc(self, method: str, params: Json) -> Json:
        if method == "ledger_accept":
            # `mangrove sandbox xrpl` takes its time from us. rippled keeps its own.
            last_closed_at = (await self.client.state()).closed_at
            params = {"close_time": to_ledger_time(max(self._clock.now(), last_closed_at))}
        return await super()._rpc(method, params)


async def start_ledger(
    options: SandboxOptions, clock: Clock, servers: Servers, stack: AsyncExitStack
) -> Ledger:
    http = await stack.enter_async_context(new_http_client())
    if options.network:
        public = Settings()
        return _PublicTestnet(http, public.xrpl_testnet_url, public.xrpl_testnet_faucet_url)

    port = servers.reserve()
    faucet_url = f"{port.origin}/accounts"
    if options.xrpl_url:
        standalone = _Standalone(http, options.xrpl_url, faucet_url, clock)
        pace_seconds = options.ledger_seconds or _STANDALONE_LEDGER_SECONDS
        stack.callback(asyncio.create_task(standalone.keep_closing(pace_seconds)).cancel)
        await servers.serve(create_faucet_app(standalone.faucet), port)
        return standalone

    timed = options.ledger_seconds is not None
    stand_in = LocalLedger(http, f"{port.origin}/", faucet_url, close_to_fund=timed)
    stand_in.node = await asyncio.to_thread(
        XrplNode,
        clock=clock,
        journal=options.data / "ledger.jsonl",
        network_id=_TESTNET_ID,
        close="timed" if timed else "on_demand",
        ledger_seconds=options.ledger_seconds or 4,
    )
    stack.callback(stand_in.node.close)
    app = create_app(stand_in.node)
    app.router.routes += create_faucet_app(stand_in.faucet).routes
    await servers.serve(app, port)
    return stand_in
