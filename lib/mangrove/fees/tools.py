"""The tool that pays fees."""

from typing import cast

from mangrove.fees.service import FeePayments, FeesPaidReply
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Spends, Tier, Toolset, tool
from mangrove.toolkit.fields import TraderAddress
from mangrove.x402.service import Payments
from mangrove.x402.wire import PAYMENT_ERRORS, PaidArguments


class PayFeesArguments(PaidArguments):
    seller_address: TraderAddress | None = None
    """The wallet that owes. Default: your first."""


@tool(
    Toolset.MARKETPLACE,
    Effect.COMMITS,
    tier=Tier.X402,
    errors=("NO_FEES_DUE", "WALLET_NOT_FOUND", "INSUFFICIENT_BALANCE", *PAYMENT_ERRORS),
    spends=Spends.CHALLENGED_PRICE,
    replay=Payments.answer,
)
async def marketplace_pay_fees(
    payments: Payments, call: Call, args: PayFeesArguments
) -> FeesPaidReply:
    """Pay the fees booked to your wallet for instant sales, by x402, one asset a call. With no
    payment or seed, it answers with what you owe."""
    address = args.seller_address or await payments.links.trader(call)
    wallet = await payments.links.of_payer(call, address, args.wallet_seed)
    return cast(FeesPaidReply, await payments.collect(call, FeePayments, address, args, wallet))
