"""The tools that find markets, bet and claim."""

# ruff: noqa: N815

from typing import Annotated

from pydantic import Field

from mangrove.predictions.fields import AccountArguments, BaseUnits
from mangrove.predictions.markets.betting.bets import Bets
from mangrove.predictions.markets.betting.board import Board
from mangrove.predictions.markets.betting.claims import Claims
from mangrove.predictions.markets.betting.filters import MarketFilter
from mangrove.predictions.markets.betting.overview import Overview
from mangrove.predictions.markets.betting.replies import (
    AccountReply,
    ClaimReply,
    MarketReply,
    OpenMarketsReply,
    PlacedReply,
)
from mangrove.predictions.sources.port import Outcome
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Spends, Tier, Toolset, tool
from mangrove.toolkit.fields import Cursor, Id, Instant, NetworkName, Whole, any_spelling

_Name = Annotated[str, Field(max_length=100)]
_Limit = Annotated[Whole, Field(ge=1, le=100)]


class ListArguments(Arguments):
    league: _Name | None = None
    """Its name, or the beginnings of words in it."""
    team: _Name | None = None
    """Likewise, of either side."""
    date: Instant | None = None
    """The day of kickoff in UTC, such as 2027-02-15."""
    limit: _Limit = 50
    """Markets in a page."""
    cursor: Cursor | None = None
    """From next_cursor."""


class MarketArguments(Arguments):
    marketId: Id
    """From markets_list_open."""
    stake: BaseUnits | None = None
    """In base units: shows what each outcome would pay for it."""


class PlaceArguments(AccountArguments):
    marketId: Id
    """The market to bet on."""
    outcome: Annotated[Outcome, any_spelling(Outcome)]
    """After any extra time. A shoot-out counts as a Draw."""
    amount: BaseUnits
    """The stake, in base units: for XRP, "1000000" is 1 XRP."""
    network: NetworkName | None = None
    """Mainnet must be named."""


class ClaimArguments(AccountArguments):
    marketId: Id | None = None
    """Leave it out to claim from every resolved market."""
    network: NetworkName | None = None
    """Checked if given."""


class InfoArguments(AccountArguments):
    limit: _Limit = 100
    """Active predictions in a page."""
    cursor: Cursor | None = None
    """From next_cursor."""


@tool(Toolset.PREDICTIONS, Effect.READS, tier=Tier.PUBLIC, errors=("INVALID_CURSOR",))
async def markets_list_open(board: Board, call: Call, args: ListArguments) -> OpenMarketsReply:
    """List the football matches that take bets, soonest first, with their pools and odds."""
    wanted = MarketFilter(args.league, args.team, args.date)
    return await board.list_open(wanted, args.limit, args.cursor)


@tool(Toolset.PREDICTIONS, Effect.READS, tier=Tier.PUBLIC, errors=("MARKET_NOT_FOUND",))
async def markets_get(board: Board, call: Call, args: MarketArguments) -> MarketReply:
    """Get one market, open or not: its status, pools, odds and result."""
    return await board.get(args.marketId, args.stake)


@tool(
    Toolset.PREDICTIONS,
    Effect.COMMITS,
    errors=(
        "MARKET_NOT_FOUND",
        "MARKET_CLOSED",
        "POSSIBLE_DUPLICATE",
        "INSUFFICIENT_BALANCE",
        "SERVICE_PAUSED",
        "WALLET_NOT_FOUND",
        "NETWORK_INVALID",
        "NETWORK_ERROR",
    ),
    spends=Spends.BET,
    replay=Bets.recall,
)
async def prediction_place(bets: Bets, call: Call, args: PlaceArguments) -> PlacedReply:
    """Bet from your betting balance. Winners share the whole pool, so odds move until betting
    closes. It cannot be undone: pass idempotency_key so that a retry does not bet twice."""
    bets.bettors.require_network(args.network)
    bets.bettors.require_betting_on()
    wallet = await bets.bettors.prove(call, args.wallet_address)
    return await bets.place(call, wallet, args.marketId, args.outcome, args.amount)


@tool(
    Toolset.PREDICTIONS,
    Effect.CHANGES,
    finishes=True,
    errors=("MARKET_NOT_FOUND", "MARKET_NOT_RESOLVED", "WALLET_NOT_FOUND", "NETWORK_INVALID"),
    replay=Claims.recall,
)
async def prediction_claim_winnings(claims: Claims, call: Call, args: ClaimArguments) -> ClaimReply:
    """Move winnings and refunds into your betting balance. Claiming again gives "0"."""
    if args.network:
        claims.bettors.require_network(args.network)
    wallet = await claims.bettors.prove(call, args.wallet_address)
    if args.marketId is None:
        return await claims.claim_all(call, wallet.address)
    return await claims.claim_market(call, wallet.address, args.marketId)


@tool(
    Toolset.PREDICTIONS, Effect.READS, finishes=True, errors=("WALLET_NOT_FOUND", "INVALID_CURSOR")
)
async def account_get_info(overview: Overview, call: Call, args: InfoArguments) -> AccountReply:
    """Get your betting balance, your unresolved bets, what is unclaimed, and the token."""
    wallet = await overview.bettors.prove(call, args.wallet_address)
    return await overview.of(wallet.address, args.limit, args.cursor)
