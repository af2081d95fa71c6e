"""Taking over a database that Firestore has restored, and reconciling dollars."""

import time
from collections import Counter
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from google.cloud.firestore import AsyncClient
from google.cloud.firestore_admin_v1.types import Backup

from mangrove.core.clock import iso, to_datetime
from mangrove.core.errors import MangroveError
from mangrove.store.opening import open_store
from mangrove.store.port import Key, StoreUnavailableError
from tests.support.admin import alerts, run_admin
from tests.support.agents import anew
from tests.support.dollars import Dollars
from tests.support.evm import require_anvil
from tests.support.listings import create_listing
from tests.support.restoring import deployment as deployment
from tests.support.sales import XRP, Sale
from tests.support.solana import Solana

pytestmark = pytest.mark.slow


async def copy_as_firestore_would(system, name):
    """Every field is kept. Each document's update time is new, and two minutes after its stamp."""
    settings = system.worker.settings
    source = AsyncClient(settings.project, database=settings.firestore_database)
    target = AsyncClient(settings.project, database=name)
    async for collection in source.collections():
        async for document in collection.stream():
            data = document.to_dict()
            data["committed_at"] -= timedelta(minutes=2)
            await target.collection(collection.id).document(document.id).set(data)


async def test_a_restored_database_is_shut_until_adopted_and_then_pays_nobody_twice(
    firestore_host, deployment, new_agent
):
    system = await deployment.start("firestore", settings={"operation_wait_seconds": 30})
    agent = await new_agent(sandbox=system)
    sale = Sale(agent, await new_agent(sandbox=system))
    await agent.call("account_deposit", amount=20 * XRP, wallet_seed=agent.seed)
    await sale.delivered()
    await system.advance(130)
    events = (await agent.call("agent_inbox"))["events"]
    await copy_as_firestore_would(system, "restored")
    as_of = iso(int(time.time() * 1_000))
    await agent.call("account_withdraw", amount=15 * XRP)
    await sale.confirmed()

    settings = system.worker.settings.model_copy(update={"firestore_database": "restored"})
    with pytest.raises(StoreUnavailableError, match="adopt"):
        async with aclosing_store(open_store(settings, system.clock)) as store:
            await store.get(Key("agents", "any"))
    env = {
        "MANGROVE_STORE": "firestore",
        "MANGROVE_PROJECT": settings.project,
        "MANGROVE_FIRESTORE_DATABASE": "restored",
    }
    assert "after the time" in await run_admin("adopt", "2020-01-01", env=env, status=1)
    assert "not a time" in await run_admin("adopt", "yesterday", env=env, status=1)
    assert "Everything is paused" in await run_admin("adopt", as_of, env=env)
    await system.restart_on("firestore", firestore_database="restored")

    await agent.fails("SERVICE_PAUSED", "account_withdraw", amount=15 * XRP)
    first = await agent.call("agent_inbox", limit=1)
    rest = await agent.call("agent_inbox", cursor=first["next_cursor"])
    assert first["events"] + rest["events"] == events
    with pytest.raises(MangroveError, match="could pay twice"):
        await system.resume()
    report = await system.reconcile(apply=True)
    assert ({each.kind for each in report.mended}, report.differences) == (
        {"payout", "escrow_ended"},
        [],
    )
    await system.resume()
    assert (await agent.call("account_get_info"))["available_balance"] == str(5 * XRP)
    assert (await sale.offer())["status"] == "completed"


@asynccontextmanager
async def aclosing_store(store):
    try:
        yield store
    finally:
        await store.close()


async def test_what_was_forgotten_on_base_and_solana_is_found_and_mended(deployment, new_agent):
    require_anvil()
    system = await deployment.start(
        chains=["evm", "solana"], settings={"operation_wait_seconds": 30}
    )
    dollars, solana = Dollars(system, new_agent), Solana(system)
    split, forgotten = await dollars.disputed_sale(), await dollars.sale()
    await forgotten.listed()
    payee, payer = await solana.wallet(SOL=1), await solana.wallet(USDC=1)
    seller = await new_agent(sandbox=system)
    payees = {"pay_to_solana": str(payee.pubkey()), "pay_to_base": forgotten.seller.address}
    item = await create_listing(seller, delivery_payload="x", price_usdc=1, quantity=2, **payees)
    path = await system.export()

    await split.arbiter.call("marketplace_resolve_dispute", **split.ruling(50))
    await forgotten.accepted()
    for seed in (str(payer), forgotten.buyer.seed):
        await forgotten.buyer.call("marketplace_buy", listing_id=item, wallet_seed=seed, **anew())
    await system.restore(path)
    dollars = Dollars(system, new_agent)

    found = (await system.reconcile()).differences
    assert Counter(each.kind for each in found) == {
        "escrow_ended": 2,
        "escrow_unknown": 1,
        "payment": 2,
    }
    assert (await system.reconcile(apply=True)).differences == []
    await system.advance(30)
    assert await dollars.usdc(forgotten.buyer.address) == 99_000_000
    assert (await split.offer())["status"] == "completed"
    assert await dollars.usdc(split.seller.address) == 9_900_000


async def test_a_backup_that_stops_coming_is_reported(firestore_host, start_sandbox):
    system = await start_sandbox(store="firestore", settings={"expects_backups": True})
    settings = system.worker.settings
    await system.advance(60)
    assert await alerts(system) == set()
    await system.advance(3 * 86_400)
    assert await alerts(system) == {("stale_backup", settings.firestore_database)}

    database = f"projects/{settings.project}/databases/{settings.firestore_database}"
    made = {"snapshot_time": to_datetime(system.clock.now()), "state": "READY"}
    system.cloud.firestore.backups.append(Backup(database=f"{database}-other", **made))
    assert await alerts(system)
    system.cloud.firestore.backups.append(Backup(database=database, **made))
    assert await alerts(system) == set()
