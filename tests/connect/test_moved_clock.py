from tests.support.evm import require_anvil


async def test_it_pays_on_base_after_the_sandboxs_clock_has_moved(relay, user, listing_id):
    require_anvil()
    await relay.fund("base", user.address("evm"), "USDC", 5)
    await relay.sandbox.advance(3_600)
    await user.call("marketplace_get_listing", listing_id=listing_id)
    bought = await user.call("marketplace_buy", listing_id=listing_id, pay_with="base")
    assert bought["status"] == "completed"
