"""The tools that move money into and out of a betting account."""

from typing import Annotated, cast

from pydantic import Field

from mangrove.operations.replies import MoneyReply
from mangrove.predictions.fields import AccountArguments, BaseUnits
from mangrove.predictions.funds.replies import (
    DepositReply,
    SolvencyReply,
    StatementReply,
    WithdrawalReply,
)
from mangrove.predictions.funds.service import Funds
from mangrove.toolkit.arguments import Arguments
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Spends, Tier, Toolset, tool
from mangrove.toolkit.fields import Cursor, NetworkName, Seed, Whole

_ERRORS = (
    "INSUFFICIENT_BALANCE",
    "POSSIBLE_DUPLICATE",
    "WALLET_NOT_FOUND",
    "NETWORK_INVALID",
    "NETWORK_ERROR",
)


class MoveArguments(AccountArguments):
    amount: BaseUnits
    """In base units: for XRP, "1000000" is 1 XRP."""
    wallet_seed: Seed | None = None
    """Signs an XRP deposit, or proves the wallet. Not kept."""
    network: NetworkName | None = None
    """Mainnet must be named."""


class HistoryArguments(AccountArguments):
    limit: Annotated[Whole, Field(ge=1, le=100)] = 50
    """Entries in a page."""
    cursor: Cursor | None = None
    """From next_cursor."""


async def _move_again(funds: Funds, call: Call, args: MoveArguments, subject: str) -> MoneyReply:
    operation = await funds.operations.require_visible(call, subject)
    wallet = await funds.bettors.prove(call, operation.wallet_address, args.wallet_seed)
    return await funds.operations.resume(call, subject, wallet)


@tool(
    Toolset.PREDICTIONS,
    Effect.COMMITS,
    errors=("DEPOSIT_FAILED", "INSUFFICIENT_ALLOWANCE", "SERVICE_PAUSED", *_ERRORS),
    spends=Spends.DEPOSIT,
    replay=_move_again,
)
async def account_deposit(funds: Funds, call: Call, args: MoveArguments) -> DepositReply:
    """Move tokens from your wallet into your betting account, which the operator holds. With an
    ICRC token, first approve the amount plus the fee for the spender in account_get_info."""
    funds.bettors.require_network(args.network)
    funds.bettors.require_betting_on()
    wallet = await funds.bettors.prove(call, args.wallet_address, args.wallet_seed)
    async with funds.operations.repeats.refusing(call, "deposit", wallet.address, args.amount):
        operation_id = await funds.deposits.begin(call, wallet, args.amount)
    return cast(DepositReply, await funds.operations.answer(call, operation_id))


@tool(
    Toolset.PREDICTIONS,
    Effect.COMMITS,
    finishes=True,
    errors=("WITHDRAWAL_FAILED", "AMOUNT_TOO_LOW", "SERVICE_PAUSED", *_ERRORS),
    replay=_move_again,
)
async def account_withdraw(funds: Funds, call: Call, args: MoveArguments) -> WithdrawalReply:
    """Pay from your betting account to its own wallet. The chain's fee comes out of the amount."""
    funds.bettors.require_network(args.network)
    wallet = await funds.bettors.prove(call, args.wallet_address, args.wallet_seed)
    async with funds.operations.repeats.refusing(call, "withdrawal", wallet.address, args.amount):
        operation_id = await funds.withdrawals.begin(call, wallet, args.amount)
    return cast(WithdrawalReply, await funds.operations.answer(call, operation_id))


@tool(Toolset.PREDICTIONS, Effect.READS, errors=("WALLET_NOT_FOUND", "INVALID_CURSOR"))
async def account_get_history(funds: Funds, call: Call, args: HistoryArguments) -> StatementReply:
    """Get your betting account's statement, newest first."""
    wallet = await funds.bettors.prove(call, args.wallet_address)
    return await funds.statement(wallet.address, args.limit, args.cursor)


@tool(Toolset.PREDICTIONS, Effect.READS, tier=Tier.FREE, errors=("NETWORK_ERROR",))
async def platform_solvency(funds: Funds, call: Call, args: Arguments) -> SolvencyReply:
    """Compare what the custody wallet holds on chain with what bettors are owed. Needs no key."""
    return await funds.currency.named(await funds.solvency.check())
