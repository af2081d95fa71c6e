"""Stands between the model and the hosted server, for one server on one network."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import httpx

from mangrove.chains.signing import off_loop
from mangrove.connect import facade, service_keys
from mangrove.connect.balances import balances
from mangrove.connect.enrolment import enrol
from mangrove.connect.keys import Family, Keys, Wallets
from mangrove.connect.limits import Limits
from mangrove.connect.local_view import LocalView, Options, discover
from mangrove.connect.mandates import spends_of
from mangrove.connect.own_wallets import NOT_THIS_WALLET, family_for
from mangrove.connect.repeats import Repeats
from mangrove.connect.seen_terms import terms_in
from mangrove.connect.spending import Spending
from mangrove.connect.state import State
from mangrove.connect.uploading import upload_with_key
from mangrove.connect.upstream import Json, Upstream
from mangrove.core.errors import invalid
from mangrove.core.ids import new_id
from mangrove.toolkit.amounts import with_all_as_flag
from mangrove.wallet.xrp_payments import with_classic_destination

_FLAG_FOR_ALL = {"wallet_send": "send_all", "dex_get_quote": "sell_all"}


@dataclass(frozen=True)
class _Session:
    wallets: Wallets
    local: LocalView
    spending: Spending


class Bridge:
    def __init__(
        self,
        http: httpx.AsyncClient,
        options: Options,
        state: State,
        keys: Keys,
        keys_of_services: Mapping[str, str],
    ) -> None:
        self.upstream = Upstream(http, options.endpoint)
        self._options = options
        self._state = state
        self._keys = keys
        self._service_keys = keys_of_services
        self._tools: dict[str, Json] = {}
        self._session: _Session | None = None
        self._enrolling = asyncio.Lock()

    async def list_tools(self) -> list[Json]:
        listed = (await self.upstream.request("tools/list", {}))["tools"]
        hidden = (*facade.HANDLED_TOOLS, facade.STATUS_TOOL["name"])
        self._tools = {each["name"]: each for each in listed if each["name"] not in hidden}
        return [facade.STATUS_TOOL, *map(facade.presented, self._tools.values())]

    async def status(self) -> Json:
        session, network = await self._enrolled(), self._options.network
        return {
            "network": network,
            "wallets": await balances(self.upstream, session.wallets, session.local),
            "limits": await self._state.transact(lambda notes: Limits(notes, network).describe()),
        }

    async def call(self, name: str, given: Json) -> Json:
        """The reply or the server's error envelope. This machine's own refusals are raised."""
        if name == facade.STATUS_TOOL["name"]:
            return await self.status()
        if name not in self._tools:
            await self.list_tools()
        if not (tool := self._tools.get(name)):
            raise invalid(
                "There is no such tool here. This machine registers, links and signs for you.",
                "See tools/list for the tools, and wallet_status for your wallets.",
            )
        session = await self._enrolled()
        subject = f"listing {str(given.get('listing_id')).strip().lower()}"
        listing = await self._state.transact(lambda n: session.spending.seen_terms(n).get(subject))
        family = family_for(name, given, listing)
        reply = await self._call_as(family, tool, given, session)
        is_defaulted = set(facade.own_addresses(tool)) - given.keys()
        if is_defaulted and "offer_id" in given and reply.get("code") in NOT_THIS_WALLET:
            return await self._call_as("evm", tool, given, session)
        return reply

    async def _call_as(self, family: Family, tool: Json, given: Json, session: _Session) -> Json:
        name, address = tool["name"], session.wallets[family].address
        arguments = facade.completed(tool, given, address, self._options.network)
        if flag := _FLAG_FOR_ALL.get(name):
            arguments = with_all_as_flag(arguments, flag)
        has_payee = {"pay_to_base", "pay_to_solana", "replaces_listing_id"} & arguments.keys()
        if name == "marketplace_create_listing" and "price_usdc" in arguments and not has_payee:
            arguments["pay_to_base"] = session.wallets["evm"].address
        if name == "wallet_send":
            try:
                arguments = with_classic_destination(arguments)
            except ValueError as error:
                raise invalid(f"{error}.", "Correct that, and call again.") from None
        arguments |= service_keys.for_call(tool, arguments, self._service_keys)
        storage_key = name == "marketplace_upload" and self._service_keys.get("storage_api_key")
        if storage_key and (done := await upload_with_key(self.upstream.http, given, storage_key)):
            return done
        if spends_of(name):
            return facade.cleaned(await session.spending.spend(name, arguments))
        reply = await self._relay(tool, arguments, session.spending.repeats)
        if name == "agent_get_operation":
            reply = await session.spending.resume(reply)
        if terms := terms_in(name, arguments, reply):
            await self._state.transact(
                lambda notes: session.spending.seen_terms(notes).note_all(terms)
            )
        return facade.cleaned(reply)

    async def _relay(self, tool: Json, arguments: Json, repeats: Repeats) -> Json:
        name = tool["name"]
        if "idempotency_key" not in tool["inputSchema"].get("properties", {}):
            only_reads = bool(tool.get("annotations", {}).get("readOnlyHint"))
            return await self.upstream.call(name, arguments, repeatable=only_reads)
        keyed = {"idempotency_key": new_id()} | arguments
        send = partial(self.upstream.call, name, keyed)
        return await repeats.once(name, arguments, str(keyed["idempotency_key"]).strip(), send)

    async def _enrolled(self) -> _Session:
        """On first use rather than at start, which a client allows only so long."""
        async with self._enrolling:
            if self._session is None:
                wallets = await off_loop(self._keys.wallets, self._options.network)
                local = await discover(self.upstream.http, self._options, self._state.clock)
                await enrol(self.upstream, self._keys, wallets, local)
                spending = Spending(self.upstream, self._state, wallets, local)
                self._session = _Session(wallets, local, spending)
            return self._session
