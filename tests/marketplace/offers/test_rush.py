"""One ledger close for each call, and many sales at once."""

import asyncio
from collections import Counter

import pytest
from xrpl.core.binarycodec import decode

from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.keys import XrplKey
from tests.support.agents import ledger_call
from tests.support.sales import FEE_DROPS, PAYLOAD, SELLER_DROPS, XRP, Sale, treasury_drops


@pytest.fixture
async def system(start_sandbox):
    started = await start_sandbox(instances=2, settings={"xrpl_tickets": 20})
    await started.advance(60)
    return started


async def sent_by(system, address):
    found = await ledger_call(system, "account_tx", account=address, limit=400)
    own = [each for each in found["transactions"] if each["tx_json"]["Account"] == address]
    return [each["tx_json"] | {"ledger": each["ledger_index"]} for each in reversed(own)]


@pytest.fixture
def loses(monkeypatch):
    """`loses(test)` drops each submission whose fields pass the test."""
    submit = XrplClient.submit

    def arm(is_lost):
        async def losing(client, blob):
            return ("telLOCAL_ERROR", 0) if is_lost(decode(blob)) else await submit(client, blob)

        monkeypatch.setattr(XrplClient, "submit", losing)

    return arm


async def test_no_caller_waits_for_our_fee(system, new_agent, loses):
    sale = Sale(await new_agent(sandbox=system), await new_agent(sandbox=system))
    trader = await new_agent(sandbox=system)
    sale.seller.awaits_fees = sale.buyer.awaits_fees = trader.awaits_fees = False
    before = await treasury_drops(system)
    loses(lambda fields: fields.get("Destination") == system.treasury_address)
    quote = await trader.call("dex_get_quote", input_token="XRP", output_token="USD", amount=20)
    order = {"quote_id": quote["best_quote"]["quote_id"], "wallet_seed": trader.seed}
    async with asyncio.timeout(30):
        assert (await sale.confirmed())["escrow_released"]
        assert (await trader.call("dex_swap", **order))["status"] == "confirmed"
    assert await treasury_drops(system) == before

    loses(lambda fields: False)
    await system.advance(60)
    assert await treasury_drops(system) == before + FEE_DROPS + 10_000
    line, swap, fee = await sent_by(system, trader.address)
    assert line["TransactionType"] == "TrustSet"
    assert line["ledger"] == swap["ledger"] < fee["ledger"]


async def test_a_rush_sells_exactly_the_stock_and_the_tickets_are_made_up(system, new_agent):
    first = Sale(await new_agent(sandbox=system), None, quantity=12)
    await first.listed()
    sales = [first.with_buyer(await new_agent(n % 2, sandbox=system)) for n in range(16)]
    await asyncio.gather(*(each.offered() for each in sales))
    sellers = [first.seller, await first.seller.on(1)]
    answers = await asyncio.gather(
        *(
            sellers[n % 2].attempt("marketplace_accept_offer", **each.as_seller)
            for n, each in enumerate(sales)
        )
    )
    won = [each for each, answer in zip(sales, answers, strict=True) if not answer.get("error")]
    assert len(won) == 12
    assert {each["code"] for each in answers if each.get("error")} == {"OFFER_NOT_PENDING"}

    async def finish(sale):
        await sale.seller.call("marketplace_deliver", **sale.as_seller, delivery_payload=PAYLOAD)
        await sale.buyer.call("marketplace_confirm_delivery", **sale.as_buyer)

    await asyncio.gather(*map(finish, won))
    await system.advance(400)
    assert await first.seller.balance_drops() == 100 * XRP + 12 * SELLER_DROPS
    statuses = Counter([(await each.offer())["status"] for each in sales])
    assert statuses == {"completed": 12, "rejected": 4}
    sent = await sent_by(system, system.operator_address)
    assert sum(each["TransactionType"] == "EscrowFinish" for each in sent) == 24
    operator = await ledger_call(system, "account_info", account=system.operator_address)
    assert operator["account_data"]["TicketCount"] > 10


async def test_a_release_that_is_stuck_holds_up_no_other(system, new_agent, loses):
    stuck, other = (
        Sale(*[await new_agent(sandbox=system) for _ in "sb"]),
        Sale(*[await new_agent(sandbox=system) for _ in "sb"]),
    )
    await stuck.delivered()
    await other.delivered()
    lost = asyncio.Event()
    loses(lambda fields: fields.get("Owner") == stuck.buyer.address and not lost.set())
    confirming = asyncio.create_task(stuck.confirmed())
    await lost.wait()
    assert (await other.confirmed())["escrow_released"]
    assert not confirming.done()
    loses(lambda fields: False)
    await system.advance(30)
    assert (await confirming)["escrow_released"]


async def test_custody_buys_tickets_with_the_treasurys_gift_and_never_with_deposits(
    start_sandbox, new_agent, loses
):
    treasury = XrplKey.generate()
    system = await start_sandbox(settings={"treasury_address": treasury.address})
    stuck, other = await new_agent(sandbox=system), await new_agent(sandbox=system)
    custody = system.worker.settings.custody_address
    await stuck.call("account_deposit", amount=50 * XRP, wallet_seed=stuck.seed)
    plain = {"sender_address": other.address, "sender_seed": other.seed, "amount_xrp": 50}
    await other.call("wallet_send", destination=custody, **plain)
    await system.advance(400)
    assert await sent_by(system, custody) == []

    gift = {"sender_address": treasury.address, "sender_seed": treasury.seed, "amount_xrp": 5}
    await other.call("wallet_send", destination=custody, **gift)
    for _ in range(2):
        await system.advance(400)
    assert [each["TicketCount"] for each in await sent_by(system, custody)] == [22]

    lost = asyncio.Event()
    loses(lambda fields: fields.get("Destination") == stuck.address and not lost.set())
    withdrawing = asyncio.create_task(stuck.call("account_withdraw", amount=50 * XRP))
    await lost.wait()
    assert (await other.call("account_withdraw", amount=50 * XRP))["tx_hash"]
    loses(lambda fields: False)
    await system.advance(30)
    assert (await withdrawing)["tx_hash"]
    solvency = await other.call("platform_solvency")
    assert (solvency["owed"], solvency["solvent"]) == ("0", True)
