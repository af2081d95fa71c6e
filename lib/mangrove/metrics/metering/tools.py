"""The tool that buys metrics calls."""

from typing import Annotated, cast

from pydantic import Field

from mangrove.metrics.metering.credits import Credits, CreditsReply
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Spends, Tier, Toolset, tool
from mangrove.x402.service import Payments
from mangrove.x402.wire import PAYMENT_ERRORS, PaidArguments


class BuyCreditsArguments(PaidArguments):
    wallet_address: Annotated[str, Field(max_length=100)] | None = None
    """The linked wallet that gets the calls. Default: your first."""


@tool(
    Toolset.METRICS,
    Effect.COMMITS,
    tier=Tier.X402,
    errors=("WALLET_NOT_FOUND", "INSUFFICIENT_BALANCE", "POSSIBLE_DUPLICATE", *PAYMENT_ERRORS),
    spends=Spends.CHALLENGED_PRICE,
    replay=Payments.answer,
)
async def metrics_buy_credits(
    payments: Payments, call: Call, args: BuyCreditsArguments
) -> CreditsReply:
    """Buy 500 metrics calls for 10 XRP, by x402. With no payment or seed, it answers with the
    price."""
    linked = await payments.links.addresses(call.agent_id)
    address = args.wallet_address or (linked[0] if linked else await payments.links.first(call))
    wallet = await payments.links.of_payer(call, address, args.wallet_seed)
    return cast(CreditsReply, await payments.collect(call, Credits, wallet.address, args, wallet))
