"""JSON-RPC to one network's XRPL servers.

xrpl-py's own client opens a connection for each request and bounds no reply, so only its codec
is used.
"""

from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import Any, TypeVar

from mangrove.chains.rpc import LacksError, RpcServer, RpcServers, retry_after_seconds
from mangrove.chains.xrpl.models import Account, Landed, LedgerState, from_ledger_time
from mangrove.core.clock import iso
from mangrove.core.errors import UnavailableError
from mangrove.core.http import HttpError
from mangrove.core.sharing import SharedReading

T = TypeVar("T")

NETWORK_IDS = {"mainnet": 0, "testnet": 1, "devnet": 2}
_HISTORY_PAGE_SIZE = 100
_BUSY = ("slowDown", "tooBusy")
_LACKS_LEDGERS = ("lgrIdxMalformed", "lgrIdxsInvalid", "invalidLgrRange", "lgrNotFound")


class LedgerUnavailableError(UnavailableError):
    def __init__(self, network: str, cause: str, retry_after: int = 5) -> None:
        message = f"The XRP Ledger ({network}) is unavailable: {cause}."
        super().__init__("NETWORK_ERROR", message, retry_after)


class HistoryTooLongError(LedgerUnavailableError):
    pass


class MissingHistoryError(LedgerUnavailableError):
    """No server still has the ledgers that would tell."""

    def __init__(self, network: str, first_at: int | None = None) -> None:
        cause = "its servers no longer have the ledgers that are needed"
        super().__init__(network, f"{cause}, from before {iso(first_at)}" if first_at else cause)


class XrplClient:
    def __init__(self, network: str, servers: RpcServers, *, standalone: bool = False) -> None:
        self.network = network
        self._servers = servers
        self._standalone = standalone
        self._state = SharedReading(partial(self._require, "server_state", {}, self._read_state))

    def each_server(self) -> list["XrplClient"]:
        return [
            XrplClient(self.network, one, standalone=self._standalone)
            for one in self._servers.each()
        ]

    async def request(
        self,
        method: str,
        params: dict[str, Any],
        read: Callable[[dict[str, Any]], T],
        *,
        absent: str | None = None,
    ) -> T | None:
        """`read` of the result, or None on the error `absent`. Anything else is unavailability."""

        async def ask(server: RpcServer) -> T | None:
            if not (server.is_identified or method == "server_state"):
                await _exchange(server, "server_state", {}, self._read_state, None)
                server.is_identified = True
            return await _exchange(server, method, params, read, absent)

        try:
            return await self._servers.ask(ask)
        except HttpError as error:
            if isinstance(error, LacksError) and method == "account_tx":
                raise MissingHistoryError(self.network) from None
            raise LedgerUnavailableError(
                self.network, str(error), retry_after_seconds(error)
            ) from None

    async def _require(
        self, method: str, params: dict[str, Any], read: Callable[[dict[str, Any]], T]
    ) -> T:
        result = await self.request(method, params, read)
        assert result is not None
        return result

    async def state(self) -> LedgerState:
        return await self._state.get()

    def _read_state(self, result: dict[str, Any]) -> LedgerState:
        state = result["state"]
        # Transactions carry no network id, so this is what keeps test money and real money apart.
        # Mainnet's servers name none. Nor does a standalone one, which alone has no validators.
        plays_any = self._standalone and state.get("validation_quorum") == 0
        unnamed = NETWORK_IDS[self.network if plays_any else "mainnet"]
        if state.get("network_id", unnamed) != NETWORK_IDS[self.network]:
            raise HttpError("the configured server is on another network")
        return LedgerState.from_state(state)

    async def account(self, address: str, ledger: int | str = "validated") -> Account | None:
        return await self.request(
            "account_info",
            {"account": address, "ledger_index": ledger},
            lambda result: Account.from_root(result["account_data"]),
            absent="actNotFound",
        )

    async def entry(self, ledger: int | str, **selector: dict[str, Any]) -> dict[str, Any] | None:
        return await self.request(
            "ledger_entry",
            {**selector, "ledger_index": ledger},
            lambda result: dict(result["node"]),
            absent="entryNotFound",
        )

    async def takes_deposits(self, payee: Account, payer: str) -> bool:
        if not payee.requires_deposit_authorisation:
            return True
        pair = {"owner": payee.address, "authorized": payer}
        return await self.entry("current", deposit_preauth=pair) is not None

    async def tickets(self, address: str) -> list[int]:
        """An account has at most 250. Any beyond the first page of its objects are left out."""
        return await self._require(
            "account_objects",
            {"account": address, "type": "ticket", "ledger_index": "current", "limit": 400},
            lambda result: [int(each["TicketSequence"]) for each in result["account_objects"]],
        )

    async def submit(self, blob: str) -> tuple[str, int]:
        """The server's first opinion, which is never the outcome, and its latest ledger."""
        return await self._require(
            "submit",
            {"tx_blob": blob},
            lambda result: (str(result["engine_result"]), result.get("validated_ledger_index", 0)),
        )

    async def simulate(self, transaction: dict[str, Any]) -> str:
        """What the open ledger would answer to an unsigned transaction."""
        return await self._require(
            "simulate", {"tx_json": transaction}, lambda result: str(result["engine_result"])
        )

    async def landed(self, tx_hash: str) -> Landed | None:
        return await self.request(
            "tx",
            {"transaction": tx_hash},
            lambda result: Landed.from_entry(result) if result.get("validated") else None,
            absent="txnNotFound",
        )

    async def closed_at(self, index: int) -> int | None:
        """None for a ledger that the server does not have."""
        return await self.request(
            "ledger",
            {"ledger_index": index},
            lambda result: from_ledger_time(result["ledger"]["close_time"]),
            absent="lgrNotFound",
        )

    async def history(
        self,
        address: str,
        *,
        ledgers: tuple[int, int] | None = None,
        up_to: int = -1,
        max_pages: int = 100,
    ) -> AsyncIterator[Landed]:
        """An account's transactions, newest first.

        Ending without an error proves that there are no more in `ledgers`, first and last.
        Without those, it gives what the server has, up to the ledger `up_to`.
        """
        first, last = ledgers or (-1, up_to)
        params: dict[str, Any] = {
            "account": address,
            "ledger_index_min": first,
            "ledger_index_max": last,
            "limit": _HISTORY_PAGE_SIZE,
        }

        def read(result: dict[str, Any]) -> tuple[list[Landed], Any]:
            if ledgers and (result["ledger_index_min"], result["ledger_index_max"]) != ledgers:
                raise LacksError("the server lacks part of the history")
            page = [Landed.from_entry(each) for each in result["transactions"]]
            return page, result.get("marker")

        for _ in range(max_pages):
            page, marker = await self._require("account_tx", params, read)
            for landed in page:
                yield landed
            if marker is None:
                return
            params["marker"] = marker
        raise HistoryTooLongError(self.network, "the account's history is too long to search")


async def _exchange(
    server: RpcServer,
    method: str,
    params: dict[str, Any],
    read: Callable[[dict[str, Any]], T],
    absent: str | None,
) -> T | None:
    reply = await server.json({"method": method, "params": [{**params, "api_version": 2}]})
    try:
        result = reply["result"]
        if "error" not in result:
            return read(result)
    except (KeyError, TypeError, ValueError):
        raise HttpError(f"its {method} reply is malformed") from None
    if (error := result["error"]) == absent:
        return None
    if error in _BUSY:
        raise server.busy()
    failure = LacksError if error in _LACKS_LEDGERS else HttpError
    raise failure(f"it answered {method} with {error!s:.40}")
