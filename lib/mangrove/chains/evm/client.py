"""What Mangrove asks of one chain's JSON-RPC servers, through web3, which loads on first use."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from typing import Any, Literal, TypeVar, cast

import httpx
from pydantic import TypeAdapter, ValidationError

from mangrove.chains.evm.abi import AbiFunction
from mangrove.chains.evm.addresses import checksummed, is_address
from mangrove.chains.evm.models import (
    Block,
    FullBlock,
    Hex,
    Log,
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
_NO_BLOCK = "it does not have the block"


class EvmClient:
    """Every method raises UnavailableError when it has no usable answer."""

    def __init__(self, network: EvmNetwork, servers: RpcServers, depth_seconds: int = 0) -> None:
        self.network = network
        self.depth_seconds = depth_seconds
        """How much later than a block the head must be, before that block is believed."""
        self._transport = Transport(servers, network)
        self._web3: Any = None
        self._contracts: dict[str, Any] = {}

    def each_server(self) -> list["EvmClient"]:
        servers = self._transport.servers.each()
        return [EvmClient(self.network, one, self.depth_seconds) for one in servers]

    async def load(self) -> None:
        """Takes a second or so the first time, to import web3."""
        if not _web3_opener.cache_info().currsize:
            await off_loop(_web3_opener)
        self._web3 = self._web3 or _web3_opener()(self._transport)

    async def head(self) -> Block:
        return await self.block("latest")

    async def block(self, at: At) -> Block:
        return await self._ask(Block, lambda eth: eth.get_block(at))

    async def transactions_in(self, block_number: int) -> list[SentTransaction]:
        # Not through web3, which would checksum each address of a whole block on the event loop.
        block = await self._transport.result("eth_getBlockByNumber", [hex(block_number), True])
        if block is None:
            raise RefusedError(self.network, _NO_BLOCK)
        return self._parsed(FullBlock, block).transactions

    async def code(self, address: str) -> bytes:
        return await self._ask(bytes, lambda eth: eth.get_code(checksummed(address)))

    async def nonce(self, address: str, at: At) -> int:
        return await self._ask(int, lambda eth: eth.get_transaction_count(checksummed(address), at))

    async def balance_wei(self, address: str, at: At) -> int:
        return await self._ask(int, lambda eth: eth.get_balance(checksummed(address), at))

    async def tip_wei(self) -> int:
        return await self._ask(int, lambda eth: eth.max_priority_fee)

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
        await self._ask(bytes, lambda eth: eth.call(_call(transaction), at))

    async def estimate_gas(self, transaction: ChainTransaction) -> int:
        return await self._ask(int, lambda eth: eth.estimate_gas(_call(transaction)))

    async def simulate(self, transactions: Sequence[ChainTransaction]) -> list[SimulatedCall]:
        """One after another, on the latest state, by whomever they name."""
        asked = {"blockStateCalls": [{"calls": [*map(_call, transactions)]}]}
        blocks = await self._ask(list[SimulatedBlock], lambda eth: eth.simulate_v1(asked, "latest"))
        if [len(block.calls) for block in blocks] != [len(transactions)]:
            raise unusable(self.network, "its reply is malformed")
        return blocks[0].calls

    async def logs(self, address: str, topics: list[Any], first: int, last: int) -> list[Log]:
        wanted = {"address": checksummed(address), "topics": topics}
        span = {"fromBlock": first, "toBlock": last}
        return await self._ask(list[Log], lambda eth: eth.get_logs(wanted | span))

    async def receipt(self, tx_hash: str) -> Receipt | None:
        """None proves nothing: a server's receipts may lag behind its blocks."""
        shape = cast(type[Receipt], Receipt | None)
        return await self._ask(shape, lambda eth: eth.get_transaction_receipt(tx_hash))

    async def transaction(self, tx_hash: str) -> SentTransaction:
        return await self._ask(SentTransaction, lambda eth: eth.get_transaction(tx_hash))

    async def send(self, blob: str) -> None:
        await self._ask(bytes, lambda eth: eth.send_raw_transaction(blob))

    async def _read(self, reads: Sequence[Read], at: At) -> list[tuple[Any, ...] | RevertedError]:
        """In batches of our own, since one revert would fail the whole of web3's."""
        await self.load()
        tag = hex(at) if isinstance(at, int) else at
        calls = [
            ("eth_call", [{"to": contract, "data": self._encode(function, arguments)}, tag])
            for contract, function, arguments in reads
        ]
        results = await self._transport.results(calls)
        return [
            each if isinstance(each, RevertedError) else self._decode(function, each)
            for (_, function, _), each in zip(reads, results, strict=True)
        ]

    def _encode(self, function: AbiFunction, arguments: Sequence[Any]) -> Any:
        if (name := repr(function)) not in self._contracts:
            self._contracts[name] = self._web3.eth.contract(abi=[function])
        return self._contracts[name].encode_abi(function["name"], _for_web3(arguments))

    def _decode(self, function: AbiFunction, returned: Any) -> tuple[Any, ...] | RevertedError:
        from eth_abi.exceptions import DecodingError
        from eth_utils.abi import get_abi_output_types

        data = self._parsed(Hex, returned)[2:]
        try:
            types = get_abi_output_types(cast(Any, function))
            return tuple(self._web3.codec.decode(types, bytes.fromhex(data)))
        except (DecodingError, ValueError):
            return RevertedError(self.network, "it returned nothing readable")

    async def _ask(self, shape: type[T], request: Callable[[Any], Awaitable[object]]) -> T:
        await self.load()
        from web3.exceptions import BlockNotFound, TransactionNotFound, Web3Exception

        try:
            return self._parsed(shape, await request(self._web3.eth))
        except TransactionNotFound:
            return self._parsed(shape, None)
        except BlockNotFound:
            raise RefusedError(self.network, _NO_BLOCK) from None
        except (Web3Exception, ValueError, TypeError, AttributeError):
            raise unusable(self.network, "its reply is malformed") from None

    def _parsed(self, shape: type[T], result: object) -> T:
        try:
            return cast(T, _adapter(cast(Any, shape)).validate_python(result))
        except ValidationError:
            raise unusable(self.network, "its reply is malformed") from None


@cache
def _web3_opener() -> Callable[[Transport], Any]:
    from mangrove.chains.evm.provider import open_web3

    return open_web3


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _for_web3(value: Any) -> Any:
    """web3 takes only checksummed addresses."""
    if isinstance(value, list | tuple):
        return [_for_web3(each) for each in value]
    return checksummed(value) if isinstance(value, str) and is_address(value) else value


def _call(transaction: ChainTransaction) -> dict[str, Any]:
    call = {name: _for_web3(transaction[name]) for name in ("from", "to") if name in transaction}
    return call | {
        "data": transaction.get("data", "0x"),
        "value": number(transaction.get("value", 0)),
    }


def base_client(http: httpx.AsyncClient, settings: Settings) -> EvmClient:
    servers = RpcServers.at(http, settings.base_rpc_url, settings.evm_timeout_seconds)
    return EvmClient(base_network(settings.network), servers, settings.base_depth_seconds)


def ethereum_client(http: httpx.AsyncClient, settings: Settings) -> EvmClient:
    servers = RpcServers.at(http, settings.ethereum_rpc_url, settings.evm_timeout_seconds)
    return EvmClient(ethereum_network(settings.network), servers, settings.ethereum_depth_seconds)
