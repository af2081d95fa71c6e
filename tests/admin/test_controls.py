import socket

from mangrove.core.clock import DAY
from mangrove.operations.pauses import Paused
from mangrove.toolkit.declaration import CUSTODY
from tests.support.admin import admin, audited, run_admin
from tests.support.football import fixture
from tests.support.icrc import Holder
from tests.support.sales import HOUR_SECONDS, PRICE_DROPS, SELLER_DROPS, XRP, Sale


async def test_releases_refunds_and_withdrawals_go_on_while_all_is_paused(start_sandbox, new_agent):
    system = await start_sandbox()
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    paid, abandoned = Sale(seller, buyer), Sale(seller, buyer)
    await paid.delivered()
    await abandoned.accepted()
    await buyer.call("account_deposit", amount=str(XRP), wallet_seed=buyer.seed)

    await admin(system, "pause", " ALL")
    await system.advance(10)
    await buyer.fails("SERVICE_PAUSED", "account_deposit", amount=str(XRP), wallet_seed=buyer.seed)
    await buyer.fails("SERVICE_PAUSED", "marketplace_make_offer", **paid.offer_arguments)
    before = await seller.balance_drops()
    await paid.confirmed()
    assert await seller.balance_drops() == before + SELLER_DROPS
    assert (await buyer.call("account_withdraw", amount=str(XRP)))["new_balance"] == "0"
    await system.advance(84 * HOUR_SECONDS)
    assert (await abandoned.offer())["escrow_refunded"]

    assert "Paused: dex, integrations, metrics, wallet." in await admin(
        system, "resume", "Marketplace,,", "predictions"
    )
    await system.advance(10)
    await Sale(seller, buyer).offered()
    [paused, resumed] = await audited(system)
    assert (paused[0], resumed) == ("pause", ("resume", {"features": "marketplace,predictions"}))


async def test_custody_resumes_only_when_named(start_sandbox):
    system = await start_sandbox()
    await admin(system, "pause", "all", CUSTODY)
    await admin(system, "resume", "all")
    assert "Choose from" in await admin(system, "resume", "custody,markets", status=1)
    assert (await system.worker.db.require(Paused, Paused.ID)).features == [CUSTODY]
    assert "Paused: nothing" in await admin(system, "resume", CUSTODY)


async def test_a_revoked_agent_loses_every_key_and_still_gets_its_refund(
    start_sandbox, new_agent, agents, shared_store
):
    system = await start_sandbox(store=shared_store)
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    await Sale(seller, buyer).accepted()
    second = agents.with_key(system, (await buyer.call("agent_create_key"))["api_key"])
    await second.call("agent_inbox")
    before = await buyer.balance_drops()

    assert "Keys revoked: 2" in await admin(system, "revoke-agent", buyer.agent_id.upper())
    await second.fails("AUTH_INVALID_API_KEY", "agent_create_key")
    await system.advance(20)
    for each in (buyer, second):
        await each.fails("AUTH_INVALID_API_KEY", "agent_inbox")
    await seller.call("agent_inbox")
    await system.advance(84 * HOUR_SECONDS)
    assert await buyer.balance_drops() == before + PRICE_DROPS
    await admin(system, "revoke-agent", buyer.agent_id)
    assert "No agent" in await admin(system, "revoke-agent", "a/b", status=1)
    assert await audited(system) == [("revoke-agent", {"agent_id": buyer.agent_id, "keys": 2})]


async def test_a_voided_market_gives_back_its_stakes(start_sandbox, new_agent):
    system = await start_sandbox(chains=["icp"])
    await Holder(system).control("POST", "/sandbox/matches", [fixture(7, system.clock.now() + DAY)])
    bettor = await new_agent(sandbox=system)
    await bettor.call("account_deposit", amount=str(XRP), wallet_seed=bettor.seed)
    await bettor.call("prediction_place", marketId="oracle-7", outcome="Draw", amount=str(XRP))

    for _ in range(2):
        assert "(voided)" in await admin(system, "void-market", "Oracle-7")
    claim = await bettor.call("prediction_claim_winnings", marketId="oracle-7")
    assert claim["amount_claimed"] == str(XRP)
    assert "No market" in await admin(system, "void-market", "oracle-8", status=1)
    assert await audited(system) == [("void-market", {"market_id": "oracle-7"})]


async def test_a_store_that_is_not_there_is_not_paused_in_silence(tmp_path):
    env = {"MANGROVE_SQLITE_PATH": str(tmp_path / "typo.db")}
    assert "There is no store" in await run_admin("pause", "all", env=env, status=1)
    assert not (tmp_path / "typo.db").exists()


async def test_a_port_with_no_sandbox_is_named():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        port = unserved.getsockname()[1]
        output = await run_admin("--sandbox", port, "status", status=1)
    assert f"No sandbox answers on port {port}" in output
