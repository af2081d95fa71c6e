"""XRPL servers that keep only their latest ledgers, name no network, or go away for a while."""

import httpx
import pytest

from mangrove.chains.rpc import RpcServers
from mangrove.chains.xrpl.client import LedgerUnavailableError, XrplClient
from mangrove.sandbox.xrpl.app import create_app
from mangrove.sandbox.xrpl.node import XrplNode
from mangrove.store.port import StoreUnavailableError
from tests.support.admin import admin
from tests.support.agents import ON_LOOPBACK, anew, ledger_call
from tests.support.sales import HOUR_SECONDS, Sale, owner_count
from tests.support.signing import broadcast


@pytest.fixture
async def system(start_sandbox, faulty_ledger):
    system = await start_sandbox(
        ledger_through=faulty_ledger, settings={"operation_wait_seconds": 1}
    )
    system.ledger.keep_ledgers(512)
    return system


@pytest.fixture
async def sale(system, new_agent):
    return Sale(await new_agent(sandbox=system), await new_agent(sandbox=system))


async def first_of(agent, kind):
    found = await ledger_call(agent.sandbox, "account_objects", account=agent.address, type=kind)
    return found["account_objects"]


async def test_an_escrow_that_its_buyer_cancelled_long_ago_is_known_as_refunded(
    system, sale, faulty_ledger
):
    await sale.offered()
    await system.advance(10)
    ticket = min(each["TicketSequence"] for each in await first_of(sale.buyer, "ticket"))
    await sale.accepted()
    await system.advance(10)
    with faulty_ledger.down():
        await system.advance(84 * HOUR_SECONDS)
        cancel = {"Owner": sale.buyer.address, "OfferSequence": ticket}
        assert await broadcast(sale.buyer, "EscrowCancel", **cancel) == "tesSUCCESS"
        await ledger_call(system, "ledger_current")
        await system.advance(HOUR_SECONDS)
    await system.advance(HOUR_SECONDS)
    assert (await sale.offer())["status"] == "expired"
    assert await owner_count(sale.buyer) == 0


async def test_an_accept_on_a_ticket_that_was_spent_long_ago_fails_at_once(system, sale):
    await sale.offered()
    await system.advance(10)
    ticket = min(each["TicketSequence"] for each in await first_of(sale.buyer, "ticket"))
    await broadcast(sale.buyer, "AccountSet", Sequence=0, TicketSequence=ticket)
    await system.advance(2 * HOUR_SECONDS)
    await sale.seller.attempt("marketplace_accept_offer", **sale.as_seller)
    await system.advance(30)
    assert (await sale.offer())["status"] not in ("pending", "accepted")
    assert await owner_count(sale.buyer) == 0


async def test_a_lock_that_landed_in_a_forgotten_ledger_is_found_by_its_escrow(
    system, sale, faulty_ledger
):
    await sale.offered()
    await system.advance(10)
    with faulty_ledger.down("tx"):
        await sale.accepted()
        await system.advance(HOUR_SECONDS)
    await system.advance(60)
    await sale.confirmed()
    await system.advance(60)
    assert (await sale.offer())["status"] == "completed"


async def test_a_payment_in_a_forgotten_ledger_is_never_called_failed(system, sale, faulty_ledger):
    buyer = sale.buyer
    payment = {"sender_address": buyer.address, "destination": sale.seller.address, "amount_xrp": 1}
    with faulty_ledger.down("tx"):
        sent = await buyer.call("wallet_send", sender_seed=buyer.seed, **payment)
        await system.advance(HOUR_SECONDS)
    await system.advance(60)
    asked = {"operation_id": sent["operation"]["operation_id"]}
    waiting = (await buyer.call("agent_get_operation", **asked))["operation"]
    assert "no longer have the ledgers" in waiting["pending_reason"]
    system.ledger.keep_ledgers(None)
    await system.advance(60)
    assert (await buyer.call("agent_get_operation", **asked))["status"] == "tesSUCCESS"


async def test_a_short_history_fails_the_doctor_and_gives_no_partial_statement(system, sale):
    await system.advance(2 * HOUR_SECONDS)
    assert "FAIL  history xrpl" in await admin(system, "doctor", status=1)
    error = await sale.buyer.fails("NETWORK_ERROR", "agent_get_statement")
    assert "from before" in error["message"]


async def test_withdrawals_go_out_soon_after_the_ledger_is_back(system, sale, faulty_ledger):
    agent = sale.buyer
    await agent.call("account_deposit", amount=5_000_000, wallet_seed=agent.seed)
    await system.advance(10)
    with faulty_ledger.down("submit"):
        asked = [await agent.call("account_withdraw", amount=10**6, **anew()) for _ in range(2)]
        await system.advance(1_500)
    await system.advance(45)
    for each in asked:
        latest = await agent.call(
            "agent_get_operation", operation_id=each["operation"]["operation_id"]
        )
        assert latest["operation"]["state"] == "done"


async def test_health_says_when_the_ledger_is_down_or_the_store_takes_no_writes(
    system, faulty_ledger, monkeypatch
):
    async def health():
        await system.clock.move_to(system.clock.now() + 6_000)
        async with httpx.AsyncClient(**ON_LOOPBACK) as http:
            reply = await http.get(system.urls[0].replace("/mcp", "/health"))
        return reply.status_code, {"store", "ledger"} & reply.json()["problems"].keys()

    async def refuse(writes):
        raise StoreUnavailableError("is full")

    assert await health() == (200, set())
    with faulty_ledger.down():
        assert await health() == (200, {"ledger"})
    monkeypatch.setattr(system.instances[0].db.store, "commit", refuse)
    assert await health() == (503, {"store"})


@pytest.mark.parametrize(
    ("network", "standalone", "quorum", "is_taken"),
    [
        ("mainnet", False, 28, True),
        ("testnet", False, 28, False),
        ("testnet", True, 28, False),
        ("testnet", False, 0, False),
        ("testnet", True, 0, True),
    ],
)
async def test_a_server_that_names_no_network_is_mainnets(network, standalone, quorum, is_taken):
    node, asked = XrplNode(), []
    answer = node.handle

    def with_validators(method, params):
        asked.append(method)
        result = answer(method, params)
        result.get("state", {})["validation_quorum"] = quorum
        return result

    node.handle = with_validators
    async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app(node))) as http:
        servers = RpcServers.at(http, "http://127.0.0.1:1/", 5)
        client = XrplClient(network, servers, standalone=standalone)
        if is_taken:
            assert await client.closed_at(2)
        else:
            with pytest.raises(LedgerUnavailableError, match="another network"):
                await client.submit("00")
            assert asked == ["server_state"]


async def test_tickets_that_were_made_in_a_forgotten_ledger_are_still_used(
    system, sale, faulty_ledger
):
    await sale.listed()
    with faulty_ledger.down("tx", "account_tx"):
        assert (await sale.offered())["operation"]["state"] == "pending"
        await system.advance(2 * HOUR_SECONDS)
    await system.advance(600)
    assert (await sale.offer())["status"] == "pending"
    await sale.cancelled_by(sale.buyer)
    await system.advance(60)
    assert await owner_count(sale.buyer) == 0
