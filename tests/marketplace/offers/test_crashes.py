"""Wherever a process dies, a sale is paid once or refunded once."""

import asyncio
import itertools

import pytest
from xrpl.core.binarycodec import decode

from mangrove.chains.xrpl.client import LedgerUnavailableError, XrplClient
from mangrove.core.clock import HOUR
from mangrove.tasks.cloud_tasks import CloudTasksQueue
from tests.support.agents import balance_drops, ledger_call
from tests.support.crashes import Crash, insist
from tests.support.sales import (
    FEE_DROPS,
    NETWORK_FEE_DROPS,
    PAYLOAD,
    PRICE_DROPS,
    SELLER_DROPS,
    XRP,
    Sale,
    owner_count,
)

ENDINGS = ["paid", "refunded"]
BUYERS_FEES_DROPS = 3 * NETWORK_FEE_DROPS
OPERATORS_MOVE = {"paid": "EscrowFinish", "refunded": "EscrowCancel"}
EVENTS = {
    "paid": ["offer.accepted", "offer.delivered", "offer.completed"],
    "refunded": ["offer.accepted", "offer.cancelled", "escrow.refunded"],
}


class Market:
    """Two agents that trade again and again, retrying as the error envelope tells them to."""

    def __init__(self, system, seller, buyer):
        self.system, self.seller, self.buyer = system, seller, buyer
        self._inbox_cursor = None

    async def interrupt(self):
        """Runs after the first answer to each call."""

    async def insist(self, agent, tool, **arguments):
        return await insist(agent, tool, self.interrupt, **arguments)

    async def trade(self, ending):
        seller, buyer = self.seller, self.buyer
        sale = Sale(seller, buyer)
        listed = await self.insist(
            seller, "marketplace_create_listing", seller_address=seller.address, **sale.listing
        )
        sale.listing_id = listed["listing_id"]
        offered = await self.insist(buyer, "marketplace_make_offer", **sale.offer_arguments)
        sale.offer_id = offered["offer_id"]
        await self.insist(seller, "marketplace_accept_offer", **sale.as_seller)
        if ending == "paid":
            await self.insist(
                seller, "marketplace_deliver", **sale.as_seller, delivery_payload=PAYLOAD
            )
            confirmed = await self.insist(buyer, "marketplace_confirm_delivery", **sale.as_buyer)
            assert confirmed["delivery_payload"] == PAYLOAD
        else:
            await self.insist(
                buyer, "marketplace_cancel", offer_id=sale.offer_id, caller_address=buyer.address
            )
            await self.system.advance(10)
            await self.system.clock.move_to(self.system.clock.now() + 84 * HOUR)
        await self.system.advance(60)
        return sale

    async def trade_and_audit(self, ending):
        before = await self._balances()
        first_ledger = (await ledger_call(self.system, "ledger_current"))["ledger_current_index"]
        sale = await self.trade(ending)

        paid = ending == "paid"
        assert [now - then for now, then in zip(await self._balances(), before, strict=True)] == [
            -BUYERS_FEES_DROPS - PRICE_DROPS * paid,
            SELLER_DROPS * paid,
            FEE_DROPS * paid,
        ]
        assert await owner_count(self.buyer) == 0
        moves = await self._operators_moves(first_ledger)
        assert [each for each in moves if each != "TicketCreate"] == [OPERATORS_MOVE[ending]] * 2
        offer = await sale.offer()
        assert offer["status"] == ("completed" if paid else "cancelled")
        assert (offer["escrow_released"], offer["escrow_refunded"]) == (paid, not paid)
        assert not offer["fee_owed"]
        assert await sale.listing_status() == ("completed" if paid else "active")
        inbox = await self.buyer.call("agent_inbox", cursor=self._inbox_cursor)
        self._inbox_cursor = inbox["next_cursor"]
        assert [event["type"] for event in inbox["events"]] == EVENTS[ending]

    async def _balances(self):
        addresses = (self.buyer.address, self.seller.address, self.system.treasury_address)
        return [await balance_drops(self.system, address) for address in addresses]

    async def _operators_moves(self, first_ledger):
        history = await ledger_call(
            self.system,
            "account_tx",
            account=self.system.operator_address,
            ledger_index_min=first_ledger,
        )
        return [entry["tx_json"]["TransactionType"] for entry in history["transactions"]]


@pytest.fixture
def crash():
    return Crash()


@pytest.fixture
async def market(start_sandbox, new_agent, crash):
    system = await start_sandbox(wrap_store=crash.wrap, settings={"operation_wait_seconds": 0})
    # Work then runs only while the clock is moved, so each sale makes the same commits.
    system.cloud.paused = True
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    await system.fund(buyer.address, 1_000 * XRP)
    return Market(system, seller, buyer)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("moment", ["before", "after"])
async def test_a_sale_survives_a_crash_at_each_of_its_commits(market, crash, moment, ending):
    for commit_number in itertools.count(1):
        crash.arm(moment, commit_number)
        try:
            await market.trade_and_audit(ending)
        except AssertionError as error:
            error.add_note(f"The crash came {moment} commit {commit_number}.")
            raise
        if crash.victim is None:
            break
    # The calls make five commits at most, so the worker's were reached too.
    assert commit_number > 10


@pytest.mark.parametrize("ending", ENDINGS)
async def test_a_submit_whose_reply_is_lost_is_not_paid_again(market, monkeypatch, ending):
    submit, sent = XrplClient.submit, set()

    async def lose_first_reply(client, blob):
        result = await submit(client, blob)
        if blob not in sent:
            sent.add(blob)
            raise LedgerUnavailableError(client.network, "the connection broke")
        return result

    monkeypatch.setattr(XrplClient, "submit", lose_first_reply)
    await market.trade_and_audit(ending)
    assert sum(decode(blob)["TransactionType"] != "TicketCreate" for blob in sent) == 4


@pytest.mark.parametrize("ending", ENDINGS)
async def test_the_sweep_alone_ends_a_sale_when_every_task_is_lost(market, monkeypatch, ending):
    dropped = []

    async def drop(_queue, prompt, run_at):
        dropped.append(prompt)

    monkeypatch.setattr(CloudTasksQueue, "enqueue", drop)
    await market.trade_and_audit(ending)
    assert dropped


class KilledMarket(Market):
    """Kills `mangrove dev` after every call. A money call's transaction is then in flight."""

    kills = 0

    async def insist(self, agent, tool, **arguments):
        self._submits = self._count_submits()
        self._moves_money = tool not in ("marketplace_create_listing", "marketplace_deliver")
        return await super().insist(agent, tool, **arguments)

    async def interrupt(self):
        async with asyncio.timeout(60):
            while self._moves_money and self._count_submits() == self._submits:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        await self.system.restart()
        self.kills += 1

    def _count_submits(self):
        return self.system.output.count('"submitted"')


async def test_mangrove_dev_killed_at_every_step_pays_once(start_dev, new_agent):
    dev = await start_dev("--ledger-seconds", "10", env={"MANGROVE_OPERATION_WAIT_SECONDS": "0"})
    market = KilledMarket(dev, await new_agent(sandbox=dev), await new_agent(sandbox=dev))
    await market.trade_and_audit("paid")
    assert market.kills == 5
