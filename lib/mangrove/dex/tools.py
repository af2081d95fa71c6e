"""The dex toolset."""

from dataclasses import dataclass
from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import MangroveError
from mangrove.core.money import Chain, parse_units
from mangrove.dex.models import MAX_IMPACT_PERCENT, VenueChain
from mangrove.dex.replies import PairsReply, QuotesReply, SwapReply, VenuesReply
from mangrove.dex.router import Request, Router
from mangrove.dex.swaps import Swaps
from mangrove.dex.venues import Venues
from mangrove.operations.replies import MoneyReply
from mangrove.toolkit.amounts import AmountText, with_all_as_flag
from mangrove.toolkit.arguments import Arguments, FailsAs
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Spends, Tier, Toolset, tool
from mangrove.toolkit.fields import Id, NetworkName, Seed, any_spelling, spelling_key

_MAX_SLIPPAGE_BPS = 5_000


@dataclass(frozen=True)
class Dex:
    networks: XrplNetworks
    venues: Venues
    router: Router
    swaps: Swaps


def _slippage_bps(value: object) -> int:
    basis_points = parse_units(value.removesuffix("%") if isinstance(value, str) else value, 2)
    if not 0 <= basis_points <= _MAX_SLIPPAGE_BPS:
        raise ValueError(f"must be a percentage from 0 to {_MAX_SLIPPAGE_BPS // 100}")
    return basis_points


def _percent(value: object) -> object:
    return value.removesuffix("%").strip() if isinstance(value, str) else value


_Token = Annotated[str, Field(max_length=100)]
_VenueId = Annotated[str, Field(max_length=50), AfterValidator(spelling_key)]


class PairsArguments(Arguments):
    venue_id: _VenueId
    """xpmarket, uniswap or jupiter."""
    base_token: _Token | None = None
    """Only pairs that sell this."""
    quote_token: _Token | None = None
    """Only pairs that buy this."""


class QuoteArguments(Arguments):
    input_token: _Token
    """To sell: a ticker, an address, or XRPL's CODE.ISSUER."""
    output_token: _Token
    """To buy."""
    amount: AmountText | None = None
    """Of input_token, in whole tokens."""
    sell_all: bool = False
    """In place of amount: all that your wallet has, less fees."""
    wallet_address: Annotated[str, Field(max_length=100)] | None = None
    """With sell_all. Default: your first on each chain."""
    venue_id: _VenueId | None = None
    """Default: ask all."""
    chain: (
        Annotated[VenueChain, any_spelling(Chain), FailsAs("CHAIN_NOT_SUPPORTED_IN_V1")] | None
    ) = None
    """Default: any."""
    network: NetworkName | None = None
    """If given, it must be the deployment's."""

    @model_validator(mode="before")
    @classmethod
    def _unpacked(cls, given: dict[str, Any]) -> dict[str, Any]:
        return with_all_as_flag(given, "sell_all")

    @model_validator(mode="after")
    def _has_one_amount(self) -> Self:
        if self.amount is None and not self.sell_all:
            raise MangroveError(
                "AMOUNT_TOO_LOW",
                "There is nothing to sell.",
                "Pass an amount above 0, or sell_all.",
            )
        if self.amount is not None and self.sell_all:
            raise ValueError("amount and sell_all do not go together")
        return self


class SwapArguments(Arguments):
    quote_id: Id
    """From dex_get_quote."""
    wallet_seed: Seed | None = None
    """A key for the quote's chain, used for this call only. Leave it out to sign for yourself."""
    wallet_address: Annotated[str, Field(max_length=100)] | None = None
    """Default: the seed's, or your first linked wallet on that chain."""
    slippage_percent: (
        Annotated[
            int, BeforeValidator(_slippage_bps), WithJsonSchema({"type": "number", "minimum": 0})
        ]
        | None
    ) = None
    """How much less than quoted you accept. Default: 1, which is 1%."""
    max_price_impact_percent: Annotated[float, Field(ge=0, le=100), BeforeValidator(_percent)] = (
        MAX_IMPACT_PERCENT
    )
    """The most that the quote may lose to a thin market."""
    network: NetworkName | None = None
    """Mainnet must be named."""


class StatusArguments(Arguments):
    swap_id: Id
    """From dex_swap."""


@tool(Toolset.DEX, Effect.READS, tier=Tier.PUBLIC)
async def dex_supported_venues(dex: Dex, call: Call, args: Arguments) -> VenuesReply:
    """List the exchanges, their chains, and whether each is working."""
    return await dex.venues.describe()


@tool(Toolset.DEX, Effect.READS, tier=Tier.PUBLIC, errors=("VENUE_NOT_FOUND", "VENUE_UNAVAILABLE"))
async def dex_supported_pairs(dex: Dex, call: Call, args: PairsArguments) -> PairsReply:
    """List the pairs of known tokens that a venue trades. Each trades both ways."""
    return await dex.venues.pairs(args.venue_id, args.base_token, args.quote_token)


@tool(
    Toolset.DEX,
    Effect.READS,
    errors=(
        "PAIR_NOT_SUPPORTED",
        "AMOUNT_TOO_LOW",
        "AMOUNT_TOO_HIGH",
        "INSUFFICIENT_BALANCE",
        "WALLET_NOT_FOUND",
        "NO_LIQUIDITY",
        "VENUE_NOT_FOUND",
        "VENUE_UNAVAILABLE",
        "TOKEN_AMBIGUOUS",
        "CHAIN_NOT_SUPPORTED_IN_V1",
    ),
)
async def dex_get_quote(dex: Dex, call: Call, args: QuoteArguments) -> QuotesReply:
    """Ask every venue for a price, best output after fees first. A quote lasts 5 minutes, and
    needs a wallet on its own chain."""
    if args.network:
        dex.networks.home(args.network)
    request = Request(call, args.input_token, args.output_token, args.amount, args.wallet_address)
    return await dex.router.quotes(request, args.venue_id, args.chain)


async def _swap_again(dex: Dex, call: Call, args: SwapArguments, swap_id: str) -> MoneyReply:
    return await dex.swaps.swap_again(call, swap_id, args.wallet_seed)


@tool(
    Toolset.DEX,
    Effect.COMMITS,
    errors=(
        "QUOTE_NOT_FOUND",
        "QUOTE_EXPIRED",
        "QUOTE_ALREADY_USED",
        "INSUFFICIENT_BALANCE",
        "PRICE_IMPACT_TOO_HIGH",
        "SLIPPAGE_EXCEEDED",
        "SWAP_FAILED",
        "SIGNED_TRANSACTION_INVALID",
        "VENUE_UNAVAILABLE",
        "WALLET_NOT_FOUND",
        "NETWORK_INVALID",
        "NETWORK_ERROR",
    ),
    spends=Spends.SWAP,
    replay=_swap_again,
)
async def dex_swap(dex: Dex, call: Call, args: SwapArguments) -> SwapReply:
    """Execute a quote from your wallet. It trades once, however often you call, and the chain
    refuses it if the price has moved past slippage_percent."""
    dex.networks.home(args.network)
    slippage_bps = 100 if args.slippage_percent is None else args.slippage_percent
    reply = await dex.swaps.swap(
        call,
        args.quote_id,
        args.wallet_address,
        args.wallet_seed,
        slippage_bps,
        args.max_price_impact_percent,
    )
    return cast(SwapReply, reply)


@tool(Toolset.DEX, Effect.READS, finishes=True, errors=("SWAP_NOT_FOUND",))
async def dex_swap_status(dex: Dex, call: Call, args: StatusArguments) -> SwapReply:
    """Get a swap's status, and what the chain says it delivered."""
    return await dex.swaps.status(call, args.swap_id)
