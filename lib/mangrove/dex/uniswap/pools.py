"""What the pools of a pair would give."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from eth_hash.auto import keccak
from more_itertools import chunked

from mangrove.chains.evm.abi import view
from mangrove.chains.evm.client import EvmClient, Read
from mangrove.dex.uniswap.deployments import Deployment

FEE_TIERS = (100, 500, 3_000, 10_000)
MILLION = 1_000_000
"""A pool's fee is in millionths."""

_QUOTE = view(
    "quoteExactInputSingle",
    [["address", "address", "uint256", "uint24", "uint160"]],
    ["uint256", "uint160", "uint32", "uint256"],
)
_PRICE = view("slot0", [], ["uint160"])  # Its other values are not needed.
_LIQUIDITY = view("liquidity", [], ["uint128"])
_POOL_CODE_HASH = bytes.fromhex("e34f199b19b2b4f47f68442619d555527d244f78a3297ea89325f843f87b8b54")
# A trade ends at one of these prices only when the pool has run dry.
_PRICE_LIMITS = (4295128740, 1461446703485210103287273052203988822378723970341)


@dataclass(frozen=True)
class PoolQuote:
    pool_fee: int
    output_units: int
    """Before Mangrove's fee."""
    gas: int
    price_impact_percent: float
    """Against the pool's price before the trade, its own fee aside."""
    runs_dry: bool


class Pools:
    def __init__(self, client: EvmClient, deployment: Deployment) -> None:
        self._client = client
        self._deployment = deployment

    async def offers(
        self, token_in: str, token_out: str, units: int, pool_fees: Sequence[int] = FEE_TIERS
    ) -> list[PoolQuote]:
        """From each of those pools that exists."""
        reads: list[Read] = []
        for fee in pool_fees:
            pool = pool_address(self._deployment.factory, token_in, token_out, fee)
            trade = token_in, token_out, units, fee, 0
            reads += [(pool, _PRICE, []), (self._deployment.quoter, _QUOTE, [trade])]
        found = chunked(await self._client.read_all(reads), 2)
        sells_first = token_in.lower() < token_out.lower()
        return [
            _offer(fee, units, state[0], quoted, sells_first)
            for fee, (state, quoted) in zip(pool_fees, found, strict=True)
            if state and state[0]
        ]

    async def liquid(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        factory = self._deployment.factory
        pools = (pool_address(factory, *pair, fee) for pair in pairs for fee in FEE_TIERS)
        depths = await self._client.read_all([(pool, _LIQUIDITY, []) for pool in pools])
        return [any(map(any, of_pair)) for of_pair in chunked(depths, len(FEE_TIERS))]


def _offer(
    pool_fee: int, units: int, root_price: int, quoted: tuple[int, ...], sells_first: bool
) -> PoolQuote:
    if not quoted:
        # The quoter reverts when a pool has nothing to give.
        return PoolQuote(pool_fee, 0, 0, 100, runs_dry=True)
    output_units, price_after, _, gas = quoted
    price = Fraction(root_price**2, 2**192)
    unmoved = units * (price if sells_first else 1 / price) * Fraction(MILLION - pool_fee, MILLION)
    impact_percent = max(0.0, float(100 * (1 - output_units / unmoved)))
    return PoolQuote(pool_fee, output_units, gas, impact_percent, price_after in _PRICE_LIMITS)


def pool_address(factory: str, one: str, other: str, pool_fee: int) -> str:
    """By CREATE2, which spares a request."""
    key = (*sorted((int(one, 16), int(other, 16))), pool_fee)
    salt = keccak(b"".join(part.to_bytes(32) for part in key))
    return "0x" + keccak(b"\xff" + bytes.fromhex(factory[2:]) + salt + _POOL_CODE_HASH)[12:].hex()
