"""JSON-RPC to a cluster's servers. solana-py's own client bounds no reply, so it is not used."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import httpx
from pydantic import JsonValue

from mangrove.chains.rpc import LacksError, RpcServer, RpcServers, retry_after_seconds
from mangrove.chains.signing import off_loop
from mangrove.chains.solana.accounts import FULL_TABLE_BYTES, TOKEN_HEAD_BYTES, Account
from mangrove.chains.solana.balances import landed_changes
from mangrove.chains.solana.models import Blockhash, Simulation, Status, Tip
from mangrove.chains.solana.networks import Cluster, cluster_for
from mangrove.core.errors import UnavailableError
from mangrove.core.http import HttpError
from mangrove.core.settings import Settings

T = TypeVar("T")

_CONFIRMED = {"commitment": "confirmed"}
_BASE64 = {"encoding": "base64"}
_HISTORY_PAGE_SIZE = 1_000
_MAX_HISTORY_PAGES = 20
_LATER_VERSION = -32015


class SolanaUnavailableError(UnavailableError):
    def __init__(self, cluster: Cluster, cause: str, retry_after: int = 5) -> None:
        message = f"Solana ({cluster.name}) is unavailable: {cause}."
        super().__init__("NETWORK_ERROR", message, retry_after)


class SolanaClient:
    def __init__(self, cluster: Cluster, servers: RpcServers) -> None:
        self.cluster = cluster
        self._servers = servers

    def each_server(self) -> list["SolanaClient"]:
        return [SolanaClient(self.cluster, one) for one in self._servers.each()]

    async def request(self, method: str, params: list[Any], read: Callable[[Any], T]) -> T:
        """`read` of the result. Anything else is unavailability."""

        async def ask(server: RpcServer) -> T:
            if not server.is_identified:
                # Transactions name no cluster, so this keeps test money and real money apart.
                if await _exchange(server, "getGenesisHash", [], str) != self.cluster.genesis_hash:
                    raise HttpError("the configured server is on another network")
                server.is_identified = True
            return await _exchange(server, method, params, read)

        try:
            return await self._servers.ask(ask)
        except HttpError as error:
            raise self.unavailable(str(error), retry_after_seconds(error)) from None

    def unavailable(self, cause: str, retry_after: int = 5) -> SolanaUnavailableError:
        return SolanaUnavailableError(self.cluster, cause, retry_after)

    async def finalized_tip(self) -> Tip:
        return await self.request("getEpochInfo", [{"commitment": "finalized"}], Tip.model_validate)

    async def first_available_slot(self) -> int:
        return await self.request("getFirstAvailableBlock", [], int)

    async def latest_blockhash(self, min_slot: int = 0) -> Blockhash:
        return await self.request(
            "getLatestBlockhash",
            [{**_CONFIRMED, "minContextSlot": min_slot}],
            lambda result: Blockhash.model_validate(result["value"]),
        )

    async def slot_if_valid(self, blockhash: str) -> int | None:
        """A slot at which the blockhash was good for new transactions, if it is now."""
        return await self.request(
            "isBlockhashValid",
            [blockhash, _CONFIRMED],
            lambda result: int(result["context"]["slot"]) if result["value"] else None,
        )

    async def token_units(self, token_account: str) -> int | None:
        """None if there is no such token account."""
        account = (await self.accounts([token_account], TOKEN_HEAD_BYTES))[token_account]
        return account.holding.units if account and account.holding else None

    async def lookup_tables(self, addresses: Sequence[str]) -> dict[str, list[str]]:
        """What each holds. One that does not exist is left out."""
        found = await self.accounts(addresses, FULL_TABLE_BYTES) if addresses else {}
        return await off_loop(lambda: {at: each.table for at, each in found.items() if each})

    async def simulate(self, blob: str) -> JsonValue:
        """The error that it would end in, or None. Signatures are not checked."""
        options = {**_CONFIRMED, **_BASE64, "sigVerify": False}
        error: JsonValue = await self.request(
            "simulateTransaction", [blob, options], lambda result: result["value"]["err"]
        )
        return error

    async def accounts(
        self, addresses: Sequence[str], head_bytes: int
    ) -> dict[str, Account | None]:
        """At most 100, each with only the start of its data."""
        options = {**_CONFIRMED, **_BASE64, "dataSlice": {"offset": 0, "length": head_bytes}}
        return await self.request(
            "getMultipleAccounts",
            [addresses, options],
            lambda result: _by_address(addresses, result["value"]),
        )

    async def preview(self, blob: str, addresses: Sequence[str]) -> Simulation:
        """`simulate`, with what it would do to some accounts."""

        def read(result: Any) -> Simulation:
            run = result["value"]
            if run["err"] is not None:
                return Simulation(run["err"], 0, {})
            after = _by_address(addresses, run["accounts"])
            return Simulation(None, int(run["unitsConsumed"]), after)

        options = {**_CONFIRMED, **_BASE64, "accounts": {**_BASE64, "addresses": addresses}}
        return await self.request("simulateTransaction", [blob, options], read)

    async def send(self, blob: str, *, preflight: bool = True) -> None:
        """With `preflight` the server drops one that is bound to fail, so it costs no fee."""
        options = {**_BASE64, "skipPreflight": not preflight, "preflightCommitment": "confirmed"}
        await self.request("sendTransaction", [blob, options], str)

    async def status(self, signature: str, min_slot: int) -> Status | None:
        def read(result: Any) -> Status | None:
            if result["context"]["slot"] < min_slot:
                raise HttpError("the server is behind the chain")
            found = result["value"][0]
            return Status.model_validate({**found, "signature": signature}) if found else None

        params = [[signature], {"searchTransactionHistory": True}]
        return await self.request("getSignatureStatuses", params, read)

    async def history(self, address: str, since_slot: int, min_slot: int) -> list[Status]:
        """Every confirmed transaction that names the address, from `since_slot`, newest first."""
        found: list[Status] = []
        options: dict[str, Any] = {"limit": _HISTORY_PAGE_SIZE, "minContextSlot": min_slot}
        for _ in range(_MAX_HISTORY_PAGES):
            page = await self.request(
                "getSignaturesForAddress",
                [address, options | _CONFIRMED],
                lambda result: [Status.model_validate(each) for each in result],
            )
            found += (each for each in page if each.slot >= since_slot)
            if len(page) < _HISTORY_PAGE_SIZE or page[-1].slot < since_slot:
                return found
            options["before"] = page[-1].signature
        raise self.unavailable("an account's history is too long to search")

    async def transaction(self, signature: str) -> str:
        """The bytes, in base64, of a transaction that is known to be confirmed.

        Empty for one of a later version than 0, which is none that Mangrove builds or accepts.
        """
        options = {**_CONFIRMED, **_BASE64, "maxSupportedTransactionVersion": 0}
        return await self.request(
            "getTransaction",
            [signature, options],
            lambda result: "" if result == _LATER_VERSION else str(result["transaction"][0]),
        )

    async def changes(self, signature: str, fee_payer: str) -> Counter[str]:
        """What a confirmed transaction did to its fee payer's balances, by mint."""
        options = {**_CONFIRMED, **_BASE64, "maxSupportedTransactionVersion": 0}
        return await self.request(
            "getTransaction",
            [signature, options],
            lambda result: landed_changes(result["meta"], fee_payer),
        )


async def _exchange(
    server: RpcServer, method: str, params: list[Any], read: Callable[[Any], T]
) -> T:
    body = await server.json({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    try:
        if "error" not in body:
            return read(body["result"])
        if (code := body["error"]["code"]) == _LATER_VERSION:
            return read(code)
        if code == httpx.codes.TOO_MANY_REQUESTS:
            raise server.busy()
        raise LacksError(f"it answered {method} with error {code:d}")
    except (LookupError, TypeError, ValueError):
        raise HttpError(f"its {method} reply is malformed") from None


def _by_address(addresses: Sequence[str], values: list[Any]) -> dict[str, Account | None]:
    return dict(zip(addresses, map(Account.from_rpc, values), strict=True))


def solana_client(http: httpx.AsyncClient, settings: Settings) -> SolanaClient:
    servers = RpcServers.at(http, settings.solana_rpc_url, settings.solana_timeout_seconds)
    return SolanaClient(cluster_for(settings.network), servers)
