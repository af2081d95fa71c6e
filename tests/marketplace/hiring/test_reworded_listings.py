"""A seller that promises less between a buyer's reading and its offer."""

from tests.support.sales import Sale


async def reword(sale, description):
    await sale.seller.call(
        "marketplace_update_listing", listing_id=sale.listing_id, description=description
    )


async def test_the_arbiter_sees_what_the_listing_said_in_the_day_before(start_sandbox, new_agent):
    system = await start_sandbox()
    seller, buyer, arbiter = [await new_agent(sandbox=system) for _ in range(3)]
    sale = Sale(seller, buyer, arbiter_address=arbiter.address)
    await sale.listed()
    await reword(sale, "Ten A100s for a week.")
    await system.advance(24 * 3_600 + 1)
    for _ in range(2):
        await reword(sale, "A greeting.")

    await sale.offered(arbiter_address=arbiter.address)
    await reword(sale, "Nothing at all.")
    assert "Ten A100s" not in str(await sale.offer())
    await sale.disputed()

    case = await arbiter.call("marketplace_get_offer", offer_id=sale.offer_id)
    assert case["terms"]["description"] == "A greeting."
    (earlier,) = case["dispute"]["earlier_wordings"]
    assert earlier["description"] == "Ten A100s for a week."
    assert earlier["replaced_at"] <= case["created_at"]


async def test_a_burst_of_edits_cannot_hide_what_the_buyer_read(start_sandbox, new_agent):
    system = await start_sandbox()
    sale = Sale(*[await new_agent(sandbox=system) for _ in range(2)])
    await sale.listed()
    read = await sale.buyer.call("marketplace_get_listing", listing_id=sale.listing_id)
    for number in range(10):
        await reword(sale, f"Edit {number}")
    update, named = "marketplace_update_listing", {"listing_id": sale.listing_id}
    refusal = await sale.seller.fails("RATE_LIMITED", update, **named, description="Edit 10")
    await sale.seller.call(update, **named, description="Edit 9", tags=["other-edits-go-on"])

    wordings = (await sale.disputed())["dispute"]["earlier_wordings"]
    expected = [read["description"], *(f"Edit {n}" for n in range(9))]
    assert [each["description"] for each in wordings] == expected

    await system.advance(refusal["retry_after_seconds"])
    await reword(sale, "Edit 10")
