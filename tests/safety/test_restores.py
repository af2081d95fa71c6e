import pytest

from mangrove.admin import controls
from tests.support.listings import create_listing
from tests.support.restoring import deployment  # noqa: F401

pytestmark = pytest.mark.slow


async def test_a_restore_revives_no_key_agent_link_or_listing(deployment, agents):  # noqa: F811
    system = await deployment.start()
    owner, banned, thief = [await agents.register(system) for _ in range(3)]
    leaked, innocent = await owner.with_new_key(), await owner.with_new_key()
    child = await leaked.with_new_key()
    wallet = {"address": owner.address, "wallet_seed": owner.seed}
    await thief.call("wallet_link", **wallet)
    listing_id = await create_listing(banned)
    export = await system.export()

    await system.advance(2 * 3_600)
    await owner.call("agent_revoke_key", key_id=leaked.key_id)
    await owner.call("wallet_link", **wallet, revoke_others=True)
    await controls.revoke_agent(system.worker, banned.agent_id)
    await system.restore(export)

    for revoked in (leaked, child, banned):
        await revoked.fails("AUTH_INVALID_API_KEY", "agent_inbox")
    await thief.fails("NOT_AUTHORIZED", "account_get_info", wallet_address=owner.address)
    await innocent.call("account_get_info", wallet_address=owner.address)
    await system.advance(1)
    await innocent.fails("LISTING_NOT_FOUND", "marketplace_get_listing", listing_id=listing_id)
