"""Whatever dies, and whatever the chain loses, each share is paid once."""

import itertools

import pytest

from mangrove.chains.evm.client import EvmClient
from mangrove.operations.evm.operator import BaseOperator
from mangrove.sandbox.evm.limits import Limits
from tests.support.crashes import Crash, insist
from tests.support.dollars import GAS
from tests.support.sales import PAYLOAD

RESOLVE = "marketplace_resolve_dispute"
NO_WAIT = {"operation_wait_seconds": 0}


async def split_sale(dollars, arm):
    """Returns once all of its work has had time to run."""
    arbiter = await dollars.agent()
    sale = await dollars.sale(20, arbiter_address=arbiter.address)
    await sale.listed()
    arm()
    offer = sale.offer_arguments | {"arbiter_address": arbiter.address}
    sale.offer_id = (await insist(sale.buyer, "marketplace_make_offer", **offer))["offer_id"]
    named = {"offer_id": sale.offer_id}
    await insist(sale.seller, "marketplace_accept_offer", **sale.as_seller)
    await insist(sale.seller, "marketplace_deliver", **sale.as_seller, delivery_payload=PAYLOAD)
    await insist(sale.buyer, "marketplace_reject_delivery", **named, reason="Half of it works.")
    await insist(sale.seller, "marketplace_send_message", **named, text="Half does.")
    await insist(arbiter, RESOLVE, **sale.ruling(50))
    await dollars.sandbox.advance(120)
    return sale


@pytest.mark.parametrize("moment", ["before", "after"])
async def test_a_split_sale_survives_a_crash_at_each_of_its_commits(private_dollars, moment):
    crash = Crash()
    dollars = await private_dollars(wrap_store=crash.wrap, settings=NO_WAIT)
    dollars.sandbox.cloud.paused = True
    for number in itertools.count(1):
        sent = await dollars.transactions_sent()
        sale = await split_sale(dollars, lambda number=number: crash.arm(moment, number))
        victim = crash.victim
        crash.arm(None, None)
        assert await dollars.shares(sale) == (9.9, 0.1, 90), number
        assert await dollars.transactions_sent() == sent + 3, number
        offer = await sale.offer()
        assert (offer["status"], offer["escrow_refunded"]) == ("completed", True), number
        assert await dollars.sandbox.worker.get(BaseOperator).reserved_wei() == 0
        if victim is None:
            break
    assert number > 15


async def test_a_capture_whose_receipt_never_shows_is_not_repeated(private_dollars):
    dollars = await private_dollars()
    sale = await dollars.disputed_sale()
    dollars.chain.limits = Limits(receipt_lag_blocks=10**6, log_blocks=1)
    ruled = await sale.arbiter.call(RESOLVE, **sale.ruling(25))
    await dollars.sandbox.advance(120)
    assert await dollars.shares(sale) == (4.95, 0.05, 95)
    assert ruled["release_tx_hash"]


async def test_a_capture_whose_nonce_is_taken_is_signed_again_once(private_dollars, monkeypatch):
    dollars = await private_dollars()
    sale, send = await dollars.disputed_sale(), EvmClient.send
    sent = await dollars.transactions_sent()

    async def lose_it(_client, _blob):
        monkeypatch.setattr(EvmClient, "send", send)
        await dollars.send_as(dollars.relayer, dollars.relayer, "nothing()")

    monkeypatch.setattr(EvmClient, "send", lose_it)
    await sale.arbiter.call(RESOLVE, **sale.ruling(25))
    assert await dollars.transactions_sent() == sent + 3  # The usurper, the capture and the void.
    assert await dollars.shares(sale) == (4.95, 0.05, 95)


async def test_a_capture_behind_a_dropped_transaction_is_freed_and_not_repeated(private_dollars):
    dollars = await private_dollars(settings={"operation_wait_seconds": 1})
    sale, chain = await dollars.disputed_sale(), dollars.chain
    chain.mining = False
    await chain.anvil("anvil_impersonateAccount", dollars.relayer)
    earlier = await chain.anvil(
        "eth_sendTransaction", {"from": dollars.relayer, "to": dollars.relayer} | GAS
    )
    await sale.arbiter.call(RESOLVE, **sale.ruling(25))
    await dollars.sandbox.advance(5)
    await chain.anvil("anvil_dropTransaction", earlier)
    chain.mining = True
    await chain.mine(int(await dollars.soon()) + 30)
    await dollars.sandbox.advance(120)
    assert await dollars.shares(sale) == (4.95, 0.05, 95)


async def test_a_lock_that_lands_after_a_cancel_is_voided(private_dollars):
    dollars = await private_dollars(settings={"operation_wait_seconds": 1})
    sale = await dollars.sale()
    await sale.offered()
    dollars.chain.mining = False
    assert (await sale.accepted())["operation"]["state"] == "pending"
    await dollars.sandbox.advance(1)
    await sale.cancelled_by(sale.buyer)
    dollars.chain.mining = True
    await dollars.chain.mine()
    await dollars.sandbox.advance(60)
    assert (await sale.offer())["escrow_refunded"]
    assert await dollars.shares(sale) == (0, 0, 100)


async def test_nothing_counts_until_its_block_is_deep(private_dollars):
    settings = {"operation_wait_seconds": 1, "base_depth_seconds": 600}
    dollars = await private_dollars(settings=settings)
    await dollars.chain.mine(int(await dollars.soon()) + 700)
    sale = await dollars.sale()
    assert (await sale.accepted())["status"] == "pending"
    await dollars.sandbox.advance(30)
    assert ((await sale.offer())["status"], await dollars.shares(sale)) == ("pending", (0, 0, 90))
    await dollars.chain.mine(int(await dollars.soon()) + 700)
    await dollars.sandbox.advance(30)
    assert (await sale.offer())["status"] == "accepted"
