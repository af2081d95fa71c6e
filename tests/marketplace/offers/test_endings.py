"""Sales that do not go to plan. These move the clock, so each has a sandbox of its own."""

from datetime import datetime
from unittest.mock import AsyncMock

import pytest

from mangrove.escrow.xrpl.rail import XrplEscrowRail
from mangrove.marketplace.offers.models import Offer
from mangrove.secrets.sealing import Sealer
from tests.support.sales import (
    FEE_DROPS,
    FREEING_FEE_DROPS,
    HOUR_SECONDS,
    NETWORK_FEE_DROPS,
    SELLER_DROPS,
    STATIC,
    XRP,
    Sale,
    event_types,
    owner_count,
    treasury_drops,
)
from tests.support.signing import broadcast

WHOLE_DROPS = 100 * XRP - 3 * NETWORK_FEE_DROPS
"""A buyer who paid for its tickets and their use, and nothing else."""


@pytest.fixture
async def system(start_sandbox, shared_store):
    return await start_sandbox(store=shared_store)


@pytest.fixture
async def sale(system, new_agent):
    return Sale(await new_agent(sandbox=system), await new_agent(sandbox=system))


async def reputation(agent):
    return await agent.call("marketplace_get_reputation", address=agent.address)


async def test_with_no_delivery_the_buyer_gets_everything_back_unasked(system, sale):
    sale.listing |= STATIC
    await sale.accepted()
    await system.advance(47 * HOUR_SECONDS)
    assert (await sale.offer())["status"] == "accepted"
    late = await sale.seller.fails(
        "OFFER_NOT_ACCEPTED", "marketplace_deliver", **sale.as_seller, delivery_payload=sale.payload
    )
    assert "time to deliver ended" in late["message"]

    await system.advance(HOUR_SECONDS + 60)
    offer = await sale.offer()
    assert (offer["status"], offer["end_reason"]) == ("expired", "not_delivered")
    assert offer["escrow_refunded"]
    assert await sale.buyer.balance_drops() == WHOLE_DROPS
    assert await owner_count(sale.buyer) == 0
    assert (await event_types(sale.buyer)).count("escrow.refunded") == 1
    assert await sale.listing_status() == "active"
    assert (await reputation(sale.seller))["delivery_rate"] == 0


async def test_a_cancelled_escrow_is_refunded_when_the_ledger_allows(system, sale):
    sale.listing["delivery_window_hours"] = 4
    await sale.accepted()
    reply = await sale.cancelled_by(sale.buyer)
    assert (reply["status"], reply["escrow_refunded"]) == ("cancelled", False)
    assert reply["refund_at"] > (await sale.offer())["escrow_cancel_after"]
    assert await sale.listing_status() == "active"
    await system.advance(63 * HOUR_SECONDS + 60)
    offer = await sale.offer()
    assert (offer["status"], offer["escrow_refunded"]) == ("cancelled", True)
    assert offer["refund_tx_hash"]
    assert await sale.buyer.balance_drops() == WHOLE_DROPS


@pytest.mark.parametrize("status", ["rejected", "cancelled", "expired"])
async def test_an_offer_that_ends_unaccepted_gives_back_reserve_and_stock(system, sale, status):
    await sale.offered()
    assert await owner_count(sale.buyer) == 2
    if status != "expired":
        await sale.cancelled_by(sale.seller if status == "rejected" else sale.buyer)
    await system.advance(24 * HOUR_SECONDS + 60 if status == "expired" else 1)
    assert (await sale.offer())["status"] == status
    assert await owner_count(sale.buyer) == 0
    assert await sale.buyer.balance_drops() == 100 * XRP - NETWORK_FEE_DROPS - 2 * FREEING_FEE_DROPS
    await sale.seller.fails("OFFER_NOT_PENDING", "marketplace_accept_offer", **sale.as_seller)
    assert (await sale.offered())["funded"]


async def test_cancelling_a_single_items_listing_ends_its_sale(system, sale):
    await sale.accepted()
    listing = {"listing_id": sale.listing_id}
    await sale.buyer.fails(
        "NOT_AUTHORIZED", "marketplace_cancel", **listing, caller_address=sale.buyer.address
    )
    listing["caller_address"] = sale.seller.address
    reply = await sale.seller.call("marketplace_cancel", **listing)
    assert (reply["cancelled"], reply["id"]) == ("listing", sale.listing_id)
    assert reply["refund_at"]
    await sale.seller.fails("CANNOT_CANCEL", "marketplace_cancel", **listing)
    await system.advance(84 * HOUR_SECONDS)
    assert await sale.buyer.balance_drops() == WHOLE_DROPS
    assert await sale.listing_status() == "cancelled"


async def test_cancelling_a_stocked_listing_rejects_only_pending_offers(system, sale, new_agent):
    sale.listing["quantity"] = 0
    await sale.accepted()
    waiting = sale.with_buyer(await new_agent(sandbox=system))
    await waiting.offered()
    await sale.seller.call(
        "marketplace_cancel", listing_id=sale.listing_id, caller_address=sale.seller.address
    )
    await system.advance(1)
    assert (await waiting.offer())["status"] == "rejected"
    assert await owner_count(waiting.buyer) == 0
    assert (await sale.confirmed())["status"] == "completed"


async def finish_by_hand(system, sale):
    """As anyone could, once a failed finish has published the preimage."""
    escrow = (await system.worker.db.require(Offer, sale.offer_id)).escrow.seller_share.details
    result = await broadcast(
        sale.seller,
        "EscrowFinish",
        Fee="350",
        Owner=sale.buyer.address,
        OfferSequence=escrow["ticket"],
        Condition=escrow["condition"],
        Fulfillment=await system.worker.get(Sealer).open(
            escrow["sealed_fulfillment"], sale.offer_id
        ),
    )
    assert result == "tesSUCCESS"


@pytest.mark.parametrize("noticed_by", ["time", "confirming"])
async def test_an_escrow_that_somebody_else_finished_is_noticed(system, sale, noticed_by):
    sale.listing |= STATIC
    treasury_before = await treasury_drops(system)
    await sale.delivered()
    await finish_by_hand(system, sale)
    if noticed_by == "time":
        await system.advance(HOUR_SECONDS + 60)
        assert (await sale.offer())["status"] == "completed"
    confirmed = await sale.confirmed()
    assert (confirmed["escrow_released"], confirmed["delivery_payload"]) == (True, sale.payload)
    assert await sale.confirmed() == confirmed
    assert await sale.seller.balance_drops() == 100 * XRP + SELLER_DROPS - 350
    assert await treasury_drops(system) == treasury_before + FEE_DROPS


async def test_an_escrow_that_somebody_else_cancelled_is_noticed(system, sale):
    sale.listing |= STATIC
    sequence = (await sale.accepted())["escrow_sequence"]
    await system.advance(48 * HOUR_SECONDS - 60)
    system.cloud.paused = True
    await system.clock.move_to(system.clock.now() + 120_000)
    cancel = {"Owner": sale.buyer.address, "OfferSequence": sequence}
    assert await broadcast(sale.seller, "EscrowCancel", **cancel) == "tesSUCCESS"
    history = await sale.seller.call("wallet_transactions", address=sale.seller.address)
    await system.advance(60)
    offer = await sale.offer()
    assert (offer["status"], offer["escrow_refunded"]) == ("expired", True)
    assert offer["refund_tx_hash"] == history["transactions"][0]["tx_hash"]
    assert await sale.buyer.balance_drops() == WHOLE_DROPS


async def test_a_buyer_who_is_too_late_to_confirm_is_not_told_to_confirm(system, sale):
    sale.listing |= STATIC
    await sale.delivered()
    cancel_after = datetime.fromisoformat((await sale.offer())["escrow_cancel_after"])
    await system.advance(int(cancel_after.timestamp()) - system.clock.now() // 1_000 - 14)
    error = await sale.buyer.fails(
        "ESCROW_FINISH_FAILED", "marketplace_confirm_delivery", **sale.as_buyer
    )
    assert [action["tool"] for action in error["next_actions"]] == ["agent_inbox"]


async def test_a_refused_release_reveals_no_key_and_can_be_tried_again(system, sale, monkeypatch):
    # As when the seller sets the flag just after Mangrove has looked.
    monkeypatch.setattr(XrplEscrowRail, "release_obstacle", AsyncMock(return_value=None))
    sale.listing |= STATIC
    await sale.delivered()
    await broadcast(sale.seller, "AccountSet", SetFlag=9)
    error = await sale.buyer.fails(
        "ESCROW_FINISH_FAILED", "marketplace_confirm_delivery", **sale.as_buyer
    )
    assert "tecNO_PERMISSION" in error["message"]
    assert (await sale.offer())["delivery_payload"] is None
    await broadcast(sale.seller, "AccountSet", ClearFlag=9)
    assert (await sale.confirmed())["delivery_payload"] == sale.payload
    another = Sale(sale.seller, sale.buyer)
    await another.offered()
    refusal = await sale.seller.fails("FEES_DUE", "marketplace_accept_offer", **another.as_seller)
    assert "0.00042 XRP" in refusal["message"]
