"""The one interface that every venue has, on each of its chains."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from mangrove.chains.signing import Intent
from mangrove.core.errors import MangroveError
from mangrove.core.money import BASIS_POINTS, Asset, Chain
from mangrove.dex.models import Fill, Pricing, Quote
from mangrove.operations.models import Operation, Proof, Step
from mangrove.store.transaction import Transaction

SWAP_STEP = "swap"
FEE_STEP = "fee"
"""A step after the swap that pays Mangrove's fee in XRP. If it fails, the wallet owes the fee."""

NoQuoteCode = Literal["PAIR_NOT_SUPPORTED", "AMOUNT_TOO_LOW", "AMOUNT_TOO_HIGH", "NO_LIQUIDITY"]
FailureCode = Literal["SLIPPAGE_EXCEEDED", "INSUFFICIENT_BALANCE", "SWAP_FAILED"]

_FLOAT_ERROR_PARTS = 10**15


class NoQuoteError(Exception):
    """The venue answered, and has no price. `cause` is a sentence of ours."""

    def __init__(self, code: NoQuoteCode, cause: str) -> None:
        super().__init__(cause)
        self.code = code
        self.cause = cause


def price_moved() -> MangroveError:
    return MangroveError(
        "SLIPPAGE_EXCEEDED",
        "The price has moved too far since the quote. Nothing was sent.",
        "Call dex_get_quote for a new quote, or allow a higher slippage_percent.",
    )


def covers(held_units: int, asked_units: int) -> bool:
    """A balance that has been through a float may come back higher in its last digits."""
    return held_units >= asked_units - asked_units // _FLOAT_ERROR_PARTS


def less_its_fee(total_units: int, fee_bps: int) -> int:
    """The input whose fee, added to it, comes to `total_units`, or to one unit less."""
    return total_units - -(-total_units * fee_bps // (BASIS_POINTS + fee_bps))


@dataclass(frozen=True)
class Venue:
    id: str
    name: str
    chain: Chain
    fee_percent: float
    """Its usual trading fee. A quote has the real one."""
    wallet_chain: str
    """The kind of wallet that trades here, as WalletLinks names it."""
    driver: str
    base_url: str | None = None
    load: Callable[[], Awaitable[None]] | None = None
    """Imports its SDK. That time is not counted against its time to answer."""


@dataclass(frozen=True)
class Plan:
    steps: list[Step]
    """Any preparation, then SWAP_STEP, then FEE_STEP unless the swap itself takes the fee."""
    intent: Intent
    notes: list[str] = field(default_factory=list)


class Adapter(Protocol):
    """Methods raise UnavailableError when the venue does not answer."""

    @property
    def venue(self) -> Venue: ...

    @property
    def off_because(self) -> str | None:
        """Why it is in maintenance on this deployment, and how to mend that. None if it is on."""

    @property
    def listed(self) -> Sequence[Asset]:
        """Its chain's token list, the chain's own coin first."""

    @property
    def usd(self) -> str:
        """The ticker or id that plain "USD" means on its chain."""

    def names_asset(self, text: str) -> bool:
        """Whether the text has the form of an explicit id on its chain. Asks nobody."""

    async def asset(self, text: str) -> Asset:
        """The asset of an explicit id, listed or not. Raises NoQuoteError if there is none."""

    async def pairs(self) -> list[tuple[Asset, Asset]]:
        """The listed assets that trade against each other. It may be some minutes old."""

    async def quote(self, sell: Asset, buy: Asset, units: int, fee_bps: int) -> Pricing:
        """For any wallet, in one round of concurrent requests. Raises NoQuoteError."""

    async def sellable(self, sell: Asset, buy: Asset, address: str, fee_bps: int) -> int:
        """The input that uses all that the wallet has of `sell`, with the fees taken inside."""

    async def build(
        self, tx: Transaction, operation_id: str, wallet: Proof, quote: Quote, min_output_units: int
    ) -> Plan:
        """Transactions that the chain refuses unless `min_output_units` arrive, after our fee.

        Raises MangroveError, such as INSUFFICIENT_BALANCE or SLIPPAGE_EXCEEDED.
        """

    async def fill(self, quote: Quote, operation: Operation, swap: Step) -> Fill:
        """Of a swap step that succeeded, counting a FEE_STEP as paid."""

    def failure_code(self, step: Step) -> FailureCode:
        """Why a step did not succeed."""
