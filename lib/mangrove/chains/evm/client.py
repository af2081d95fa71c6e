"""What Mangrove asks of one chain's JSON-RPC servers."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, TypeVar, cast

import httpx
from pydantic import TypeAdapter, ValidationError

from mangrove.chains.evm.abi import AbiFunction, decode_returned, encode_view
from mangrove.chains.evm.models import (
    Block,
    FullBlock,
    Hex,
    Log,
    Quantity,
    Receipt,
    RefusedError,
    RevertedError,
    SentTransaction,
    SimulatedBlock,
    SimulatedCall,
    number,
    unusable,
)
from mangrove.chains.evm.networks import EvmNetwork, base_network, ethereum_network
from mangrove.chains.evm.tokens import BALANCE_OF
from mangrove.chains.evm.transport import Transport
from mangrove.chains.rpc import RpcServers
from mangrove.chains.signing import ChainTransaction, off_loop
from mangrove.core.settings import Settings

T = TypeVar("T")
At = int | Literal["latest", "pending"]
Read = tuple[str, AbiFunction, Sequence[Any]]
"""A contract, its function and the arguments."""


class EvmClient:
    """Every method raises UnavailableError when it has no usable answer."""

    def __init__(self, network: EvmNetwork, servers: RpcServers, depth_seconds: int = 0) -> None:
        self.network = network
        self.depth_seconds = depth_seconds
        """How much later than a block the head must be, before that block is believed."""
        self._transport = Transport(servers, network)

    def each_server(self) -> list["EvmClient"]:
        servers = self._transport.servers.each()
        return [EvmClient(self.network, one, self.depth_seconds) for one in servers]

    async def load(self) -> None:
        """Takes some tenths of a second the first time, to import the ABI codec."""
        if not _import_codec.cache_info().currsize:
            await off_loop(_import_codec)

    async def head(self) -> Block:
        return await self.block("latest")

    async def block(self, at: At) -> Block:
        return self._parsed(Block, await self._block(at, whole=False))

    async def transactions_in(self, block_number: int) -> list[SentTransaction]:
        return self._parsed(FullBlock, await self._block(block_number, whole=True)).transactions

    async def code(self, address: str) -> bytes:
        code: str = await self._ask(Hex, "eth_getCode", address, "latest")
        return bytes.fromhex(code[2:])

    async def nonce(self, address: str, at: At) -> int:
        return await self._count("eth_getTransactionCount", address, _tag(at))

    async def balance_wei(self, address: str, at: At) -> int:
        return await self._count("eth_getBalance", address, _tag(at))

    async def tip_wei(self) -> int:
        return await self._count("eth_maxPriorityFeePerGas")

    async def read(
        self, contract: str, function: AbiFunction, *arguments: Any, at: At = "latest"
    ) -> tuple[Any, ...]:
        """What a contract's function returns. Raises RevertedError if that is nothing readable."""
        (found,) = await self._read([(contract, function, arguments)], at)
        if isinstance(found, RevertedError):
            raise found
        return found

    async def read_all(self, reads: Sequence[Read]) -> list[tuple[Any, ...]]:
        """In few requests. A read that reverts, or has no such contract, gives nothing."""
        found = await self._read(reads, "latest")
        return [() if isinstance(each, RevertedError) else each for each in found]

    async def token_balance(self, token: str, holder: str, at: At = "latest") -> int:
        return int((await self.read(token, BALANCE_OF, holder, at=at))[0])

    async def rehearse(self, transaction: ChainTransaction, at: At) -> None:
        """Raises RevertedError if the transaction would fail."""
        await self._ask(Hex, "eth_call", _call(transaction), _tag(at))

    async def estimate_gas(self, transaction: ChainTransaction) -> int:
        return await self._count("eth_estimateGas", _call(transaction))

    async def simulate(self, transactions: Sequence[ChainTransaction]) -> list[SimulatedCall]:
        """One after another, on the latest state, by whomever they name."""
        asked = {"blockStateCalls": [{"calls": [*map(_call, transactions)]}]}
        blocks: list[SimulatedBlock] = await self._ask(
            list[SimulatedBlock], "eth_simulateV1", asked, "latest"
        )
        if [len(block.calls) for block in blocks] != [len(transactions)]:
            raise unusable(self.network, "its reply is malformed")
        return blocks[0].calls

    async def logs(self, address: str, topics: list[Any], first: int, last: int) -> list[Log]:
        span = {"fromBlock": hex(first), "toBlock": hex(last)}
        logs: list[Log] = await self._ask(
            list[Log], "eth_getLogs", {"address": address, "topics": topics, **span}
        )
        return logs

    async def receipt(self, tx_hash: str) -> Receipt | None:
        """None proves nothing: a server's receipts may lag behind its blocks."""
        return cast(
            Receipt | None, await self._ask(Receipt | None, "eth_getTransactionReceipt", tx_hash)
        )

    async def transaction(self, tx_hash: str) -> SentTransaction:
        found: SentTransaction = await self._ask(
            SentTransaction, "eth_getTransactionByHash", tx_hash
        )
        return found

    async def send(self, blob: str) -> None:
        await self._ask(Hex, "eth_sendRawTransaction", blob)

    async def _block(self, at: At, *, whole: bool) -> object:
        found = await self._ask(object, "eth_getBlockByNumber", _tag(at), whole)
        if found is None:
            raise RefusedError(self.network, "it does not have the block")
        return found

    async def _read(self, reads: Sequence[Read], at: At) -> list[tuple[Any, ...] | RevertedError]:
        await self.load()
        calls = [
            ("eth_call", [{"to": contract, "data": encode_view(function, arguments)}, _tag(at)])
            for contract, function, arguments in reads
        ]
        unreadable = RevertedError(self.network, "it returned nothing readable")
        found: list[tuple[Any, ...] | RevertedError] = []
        for (_, function, _), each in zip(reads, await self._transport.results(calls), strict=True):
            if isinstance(each, RevertedError):
                found.append(each)
            else:
                values = decode_returned(function, self._parsed(Hex, each))
                found.append(unreadable if values is None else values)
        return found

    async def _count(self, method: str, *params: Any) -> int:
        return int(await self._ask(Quantity, method, *params))

    async def _ask(self, shape: Any, method: str, *params: Any) -> Any:
        (result,) = await self._transport.results([(method, list(params))])
        if isinstance(result, RevertedError):
            raise result
        return self._parsed(shape, result)

    def _parsed(self, shape: type[T], result: object) -> T:
        try:
            return cast(T, _adapter(cast(Any, shape)).validate_python(result))
        except ValidationError:
            raise unusable(self.network, "its reply is malformed") from None


@cache
def _import_codec() -> None:
    decode_returned(BALANCE_OF, encode_view(BALANCE_OF, [bytes(20)]))


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _tag(at: At) -> str:
    return hex(at) if isinstance(at, int) else at


def _call(transaction: ChainTransaction) -> dict[str, str]:
    call = {name: transaction[name] for name in ("from", "to", "data") if name in transaction}
    return call | {"value": hex(number(transaction.get("value", 0)))}


def base_client(http: httpx.AsyncClient, settings: Settings) -> EvmClient:
    servers = RpcServers.at(http, settings.base_rpc_url, settings.evm_timeout_seconds)
    return EvmClient(base_network(settings.network), servers, settings.base_depth_seconds)


def ethereum_client(http: httpx.AsyncClient, settings: Settings) -> EvmClient:
    servers = RpcServers.at(http, settings.ethereum_rpc_url, settings.evm_timeout_seconds)
    return EvmClient(ethereum_network(settings.network), servers, settings.ethereum_depth_seconds)
