"""Wherever a process dies in a purchase on Base or Solana, the goods are paid for once."""

import itertools

import pytest
from eth_account import Account

from mangrove.core.ids import new_id
from mangrove.sandbox.evm.taps import give_usdc
from tests.marketplace.offers.test_crashes import Crash
from tests.support.evm import GOODS, Base, require_anvil, signed_payment
from tests.support.listings import create_listing
from tests.support.solana import QUIET_X402, USDC, Solana
from tests.support.x402 import challenge

pytestmark = QUIET_X402

BUY = "marketplace_buy"
FUNDS_USDC, PRICE_UNITS, FEE_UNITS = 25, 250_000, 2_500


class OnBase:
    async def open(self, system):
        self._base, self._payer, self._payee = Base(system), Account.create(), Account.create()
        await give_usdc(self._base.chain, self._payer.address, FUNDS_USDC * USDC)
        self.seed, self.terms = self._payer.key.to_0x_hex(), {"pay_to_base": self._payee.address}

    async def payment(self, asked):
        return signed_payment(self._payer, asked)

    async def balances(self):
        return [await self._base.usdc(each.address) for each in (self._payer, self._payee)]


class OnSolana:
    async def open(self, system):
        self._solana = solana = Solana(system)
        self._payer, self._payee = await solana.wallet(USDC=FUNDS_USDC), await solana.wallet(SOL=1)
        self.seed, self.terms = str(self._payer), {"pay_to_solana": str(self._payee.pubkey())}

    async def payment(self, asked):
        self._solana.chain.advance(1)  # Within one block it would be the last payment again.
        return await self._solana.stock_payment(self._payer, asked)

    async def balances(self):
        return [await self._solana.usdc_units(each) for each in (self._payer, self._payee)]


async def insist(buyer, **arguments):
    for _ in range(20):
        reply = await buyer.attempt(BUY, **arguments)
        if reply.get("status") == "completed":
            return reply
        assert reply.get("code") in (None, "STORE_UNAVAILABLE"), reply
        await buyer.sandbox.advance(2)
    pytest.fail(f"the purchase never finished: {reply}")


@pytest.mark.parametrize(("part", "rail_class"), [("evm", OnBase), ("solana", OnSolana)])
async def test_a_purchase_survives_a_crash_at_each_of_its_commits(
    start_sandbox, new_agent, part, rail_class
):
    if part == "evm":
        require_anvil()
    crash, rail = Crash(), rail_class()
    settings = {"operation_wait_seconds": 0}
    system = await start_sandbox(chains=[part], wrap_store=crash.wrap, settings=settings)
    # Work then runs only while the clock is moved, so each purchase makes the same commits.
    system.cloud.paused = True
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    await rail.open(system)
    stock = FUNDS_USDC * USDC // PRICE_UNITS
    terms = {"delivery_payload": GOODS, "price_usdc": PRICE_UNITS / USDC, **rail.terms}
    item = {"listing_id": await create_listing(seller, quantity=stock, **terms)}
    asked, bought = await challenge(buyer, BUY, **item), 0

    for moment, by_seed in itertools.product(("before", "after"), (False, True)):
        for commit_number in itertools.count(1):
            # A payment is its own guard against a repeat. A seed would sign a new one each time.
            means = (
                {"wallet_seed": rail.seed, "idempotency_key": new_id()}
                if by_seed
                else {"payment": await rail.payment(asked)}
            )
            crash.arm(moment, commit_number)
            assert (await insist(buyer, **item, **means))["delivery_payload"] == GOODS
            bought += 1
            paid = bought * PRICE_UNITS
            assert await rail.balances() == [FUNDS_USDC * USDC - paid, paid], (
                moment,
                commit_number,
            )
            if crash.victim is None:
                break
        # The order, the operator's signature and the outcome are a commit each.
        assert commit_number > 3

    crash.arm(None, None)
    await system.advance(60)
    assert (await rail.balances())[1] == bought * PRICE_UNITS
    listing = await seller.call("marketplace_get_listing", **item)
    assert listing["quantity_available"] == stock - bought
    owed = await challenge(seller, "marketplace_pay_fees")
    assert {each["amount"] for each in owed["accepts"]} == {str(bought * FEE_UNITS)}
