"""The operator's commands, on sales in USDC between wallets on Base."""

import pytest

from tests.support.admin import admin


@pytest.mark.parametrize(
    ("percent", "said", "shares"),
    [
        (0, "The buyer is refunded now.", (0, 0, 100)),
        (50, "The seller is being paid for 10 USDC, and the rest refunded.", (9.9, 0.1, 90)),
    ],
)
async def test_the_operator_sees_a_disputes_price_and_where_it_goes(dollars, percent, said, shares):
    sale = await dollars.sale(20)
    await sale.disputed()
    await sale.said_by(sale.seller)

    assert f"{sale.offer_id}  20.0 USDC " in await admin(dollars.sandbox, "disputes")
    ruling = sale.offer_id, "--seller-percent", percent, "--reason", "I looked."
    assert (await admin(dollars.sandbox, "resolve-dispute", *ruling)).strip() == said

    await dollars.sandbox.advance(0)
    assert await dollars.shares(sale) == shares


async def test_a_seller_on_base_is_taken_down_by_its_address_in_any_case(dollars):
    sale = await dollars.sale()
    await sale.offered()

    assert "taken down: 1" in await admin(dollars.sandbox, "take-down", sale.seller.address.lower())

    await sale.buyer.fails(
        "LISTING_NOT_FOUND", "marketplace_get_listing", listing_id=sale.listing_id
    )
