"""A black-box bank test: production processes over HTTP, killed while money moves.

It believes only the tools' replies and the ledger.
"""

import asyncio
import itertools
import random
from collections import Counter

import httpx

from mangrove.core.clock import HOUR
from mangrove.operations.evm.operator import BaseOperatorAccount
from mangrove.sandbox.system import TREASURY_DROPS
from mangrove.sandbox.workers import SWEEP
from tests.support.agents import balance_drops, ledger_call
from tests.support.deployment import Deployment
from tests.support.dollars import Dollars
from tests.support.evm import require_anvil
from tests.support.football import final, fixture
from tests.support.sales import FREEING_FEE_DROPS, XRP, treasury_drops

AGENTS, KILLS = 6, 4
DOLLAR = 1_000_000
OPENING_DEPOSIT = 30 * XRP
FEE = 12
WORK = {"title": "Work", "description": "Some.", "category": "compute", "listing_type": "service"}


class Bank:
    def __init__(self, deployment, http):
        self.deployment, self.http = deployment, http
        self.random = random.Random(9)
        self.keys = itertools.count()
        self.wallets, self.accounts, self.pools = Counter(), Counter(), Counter()
        self.traders = Counter()
        self.done, self.cut_off = Counter(), 0
        self.dollars, self.fees, self.rulings = Counter(), Counter(), Counter()

    async def call(self, agent, tool, **arguments):
        """Tries either instance until one answers for good."""
        arguments["api_key"] = agent.api_key
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        body["params"] = {"name": tool, "arguments": arguments}
        reply = None
        for _ in range(600):
            try:
                response = await self.http.post(self.random.choice(self.deployment.urls), json=body)
            except httpx.TransportError as error:
                self.cut_off += not isinstance(error, httpx.ConnectError)
                await asyncio.sleep(0.1)
                continue
            reply = response.json()["result"]["structuredContent"]
            is_pending = reply.get("operation", {}).get("state") == "pending"
            if not is_pending and "retry_after_seconds" not in reply:
                return reply
        raise TimeoutError(f"{tool} never got a final answer. The last was {reply}")

    async def change(self, agent, tool, **arguments):
        reply = await self.call(agent, tool, **arguments, idempotency_key=f"k{next(self.keys)}")
        assert reply.get("code") in (None, "INSUFFICIENT_BALANCE"), reply
        self.done[tool] += not reply.get("error")
        return None if reply.get("error") else reply

    async def deposit(self, agent, drops):
        if await self.change(agent, "account_deposit", amount=drops, wallet_seed=agent.seed):
            self.wallets[agent] -= drops + FEE
            self.accounts[agent] += drops

    async def withdraw(self, agent, drops):
        if await self.change(agent, "account_withdraw", amount=drops):
            self.accounts[agent] -= drops
            self.wallets[agent] += drops - FEE

    async def send(self, agent, drops):
        payee = self.random.choice([each for each in self.wallets if each is not agent])
        sender = {"sender_address": agent.address, "sender_seed": agent.seed}
        if await self.change(
            agent, "wallet_send", **sender, destination=payee.address, amount_xrp=f"{drops}e-6"
        ):
            self.wallets[agent] -= drops + FEE
            self.wallets[payee] += drops

    async def bet(self, agent, drops):
        outcome = self.random.choice(["HomeWin", "Draw", "AwayWin"])
        bet = {"marketId": "oracle-1", "outcome": outcome, "amount": drops}
        if await self.change(agent, "prediction_place", **bet):
            self.accounts[agent] -= drops
            self.pools[outcome] += drops

    async def hire(self, seller, buyer, arbiter, asset, percent):
        """One sale: confirmed if `percent` is None, and else disputed and ruled on."""
        price = self.random.randint(30, 90) * 10_000
        neutral = {"arbiter_address": arbiter.address}
        selling, buying = {"seller_address": seller.address}, {"buyer_address": buyer.address}
        terms = WORK | {f"price_{asset.lower()}": f"{price}e-6"} | neutral | selling
        listed = await self.change(seller, "marketplace_create_listing", **terms)
        order = {"listing_id": listed["listing_id"], "buyer_wallet_seed": buyer.seed}
        offered = await self.change(buyer, "marketplace_make_offer", **order, **buying, **neutral)
        offer = {"offer_id": offered["offer_id"]}
        await self.change(seller, "marketplace_accept_offer", **offer, **selling)
        await self.change(seller, "marketplace_deliver", **offer, **selling, delivery_payload="x")
        if percent is None:
            await self.change(buyer, "marketplace_confirm_delivery", **offer, **buying)
        else:
            await self.change(buyer, "marketplace_reject_delivery", **offer, reason="It fails.")
            await self.change(seller, "marketplace_send_message", **offer, text="It works.")
            ruling = {"seller_percent": percent, "reason": "So I find."}
            await self.change(arbiter, "marketplace_resolve_dispute", **offer, **ruling)
        self.rulings[asset, percent] += 1
        paid = price if percent is None else price * percent // 100
        books = self.dollars if asset == "USDC" else self.traders
        books[buyer] -= paid + (3 * FEE if asset == "XRP" else 0)
        books[seller] += paid - paid // 100
        self.fees[asset] += paid // 100

    async def book_freed_tickets(self, buyer):
        """A refund can overtake the fee's lock, whose ticket is then freed for a higher fee."""
        history = await ledger_call(self.deployment, "account_tx", account=buyer.address, limit=400)
        assert "marker" not in history
        sent = Counter(each["tx_json"]["TransactionType"] for each in history["transactions"])
        assert sent["AccountSet"] <= self.rulings["XRP", 0]
        self.traders[buyer] -= sent["AccountSet"] * (FREEING_FEE_DROPS - FEE)

    async def keep_hiring(self, parties, asset, endings, stop):
        """It meets each ending at least once."""
        for count, percent in enumerate(itertools.cycle(endings), start=1):
            await self.hire(*parties, asset, percent)
            if stop.is_set() and count >= len(endings):
                return

    async def keep_busy(self, agent, stop):
        for action in itertools.cycle(
            self.random.sample([self.deposit, self.withdraw, self.send, self.bet], 4)
        ):
            await action(agent, self.random.randint(100, XRP // 2))
            if stop.is_set():
                return

    async def kill_under_load(self, stop):
        victims = [*self.deployment.entrypoints, self.deployment.functions["settlement"]]
        for victim in itertools.islice(itertools.cycle(victims[::-1]), KILLS):
            enough = self.done.total() + 2 * AGENTS
            while self.done.total() < enough:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            await victim.restart()
        stop.set()


async def open_sales_in_usdc(deployment):
    """A sweep does, but the first can run out of time while its worker is still loading."""
    for _ in range(10):
        await deployment.cloud.fire(SWEEP)
        if await deployment.observer.db.get(BaseOperatorAccount, BaseOperatorAccount.ID):
            return
    raise TimeoutError(deployment.functions["settlement"].output)


async def test_no_drop_or_cent_is_lost_or_made_when_processes_are_killed_under_load(
    tmp_path, firestore_host, agents, monkeypatch
):
    require_anvil()
    monkeypatch.setenv("MANGROVE_SANDBOX_HOUSE_MATCHES", "false")
    headers = {"accept": "application/json, text/event-stream"}
    async with (
        Deployment(tmp_path, store="firestore", instances=2, parts=["icp", "evm"]) as deployment,
        httpx.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
    ):
        bank, oracle = Bank(deployment, http), deployment.parts["icp"].handle
        oracle.set_matches([fixture(1, deployment.clock.now() + 2 * HOUR)])
        await deployment.cloud.fire("sync_fixtures")
        customers = [await agents.register(deployment) for _ in range(AGENTS)]
        bank.wallets.update(dict.fromkeys(customers, 100 * XRP))
        await asyncio.gather(*(bank.deposit(each, OPENING_DEPOSIT) for each in customers))

        await open_sales_in_usdc(deployment)
        base = Dollars(deployment, lambda sandbox, wallet: agents.register(sandbox, wallet=wallet))
        in_usdc = [await base.agent(usdc) for usdc in (0, 100, 0)]
        in_xrp = [await agents.register(deployment) for _ in range(3)]
        bank.dollars.update({in_usdc[1]: 100 * DOLLAR})
        bank.traders.update(dict.fromkeys(in_xrp, 100 * XRP))

        stop, opening = asyncio.Event(), bank.done.copy()
        async with asyncio.TaskGroup() as load:
            load.create_task(bank.kill_under_load(stop))
            load.create_task(bank.keep_hiring(in_usdc, "USDC", [50, None, 0, 100], stop))
            load.create_task(bank.keep_hiring(in_xrp, "XRP", [0, 100, None], stop))
            for each in customers * 2:
                load.create_task(bank.keep_busy(each, stop))
        assert bank.cut_off, "no kill met a call in flight"
        assert len(bank.done - opening) == 12, "one kind of call never succeeded"

        for each in customers:
            info = await bank.call(each, "account_get_info")
            assert int(info["available_balance"]) == bank.accounts[each]
            assert await each.balance_drops() == bank.wallets[each]
        market = await bank.call(customers[0], "markets_get", marketId="oracle-1")
        assert int(market["totalPool"]) == bank.pools.total()

        assert await deployment.advance(4 * 3_600)
        oracle.set_matches([final(1, 1, 1)])
        for _ in range(2):
            assert await deployment.advance(31 * 60)
        for each in customers:
            claim = await bank.call(each, "prediction_claim_winnings")
            bank.accounts[each] += int(claim["amount_claimed"])
            await bank.withdraw(each, bank.accounts[each])
            assert await each.balance_drops() == bank.wallets[each]
        # XRP that was ruled back waits for its deadline. The jump spares 84 hourly looks at it.
        await deployment.clock.move_to(deployment.clock.now() + 84 * HOUR)
        assert await deployment.advance(60)
        await bank.book_freed_tickets(in_xrp[1])
        for each in in_xrp:
            assert await each.balance_drops() == bank.traders[each]
        for each in in_usdc:
            assert await base.usdc(each.address) == bank.dollars[each]
        assert await base.usdc(base.treasury) == bank.fees["USDC"]
        assert await treasury_drops(deployment) == TREASURY_DROPS + bank.fees["XRP"]
        print(f"{bank.done.total()} calls, {bank.cut_off} cut off, {dict(bank.rulings)}")  # noqa: T201
        solvency = await bank.call(customers[0], "platform_solvency")
        assert (solvency["held"], solvency["owed"], solvency["outgoing"]) == ("0", "0", "0")
        assert await balance_drops(deployment, solvency["custody"]) == XRP
