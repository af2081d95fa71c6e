"""Matches, bets, and money into and out of custody."""

import asyncio
from dataclasses import replace

from mangrove.predictions.ledger.journal import _SHARDS
from mangrove.predictions.ledger.models import BookShard
from mangrove.predictions.sources.port import Match
from mangrove.store.port import Key
from simulation.agents import Agent
from simulation.diary import Bet, Transfer
from simulation.town import XRP, Town

OUTCOMES = ("HomeWin", "Draw", "AwayWin")
_MINUTE = 60


async def match(town: Town) -> None:
    feed, clock = town.deployment.feed, town.deployment.clock
    match_id = str(len(feed.matches) + 1)
    fixture = Match(
        match_id, "Home", "Away", "League", clock.now() + 50 * _MINUTE * 1_000, "scheduled"
    )
    feed.report(fixture)
    bets = asyncio.gather(*(_bet(town, match_id) for _ in range(town.random.randint(1, 40))))
    await asyncio.sleep(160 * _MINUTE)
    if town.chance(0.15):
        feed.report(replace(fixture, state="called_off"))
        result = None
    else:
        if town.chance(0.2):  # A wrong score, corrected before it could have stood.
            feed.report(replace(fixture, state="final", score=(9, 0)))
            await asyncio.sleep(2 * _MINUTE)
        score = town.random.randint(0, 2), town.random.randint(0, 2)
        feed.report(replace(fixture, state="final", score=score))
        result = OUTCOMES[1 + (score[0] < score[1]) - (score[0] > score[1])]
    town.diary.results[match_id] = result
    await bets
    await asyncio.sleep(30 * _MINUTE)
    await asyncio.gather(*(_claim(town, each) for each in town.some(4) * 2))


async def _bet(town: Town, match_id: str) -> None:
    """Some come before the market exists, some as it closes, and some too late."""
    [bettor], outcome = town.some(1), town.random.choice(OUTCOMES)
    minutes = 45 if town.chance(0.2) else town.random.uniform(10, 47)
    await asyncio.sleep(minutes * _MINUTE + town.random.uniform(-1, 1))
    stake, market_id = (
        town.random.choice([1, 7, town.random.randint(1, 2 * XRP)]),
        f"oracle-{match_id}",
    )
    await bettor.read("markets_get", marketId=market_id)
    reply = await bettor.change(
        "prediction_place", marketId=market_id, outcome=outcome, amount=stake
    )
    if not reply.get("error"):
        town.diary.bets.append(Bet(bettor.address, match_id, outcome, stake))


async def _claim(town: Town, bettor: Agent) -> None:
    await asyncio.sleep(town.random.choice([0, 300, 900]))
    await bettor.change("prediction_claim_winnings")


async def deposit(town: Town) -> None:
    [agent], drops = town.some(1), town.unique_drops()
    reply = await agent.change("account_deposit", amount=drops, wallet_seed=agent.seed)
    custody = town.deployment.settings.custody_address
    town.diary.transfers.append(Transfer(agent.address, custody, drops, not reply.get("error")))


async def withdrawal(town: Town) -> None:
    """It asks for most of its balance three times at once."""
    [agent] = town.some(1)
    balance = int((await agent.read("account_get_info"))["available_balance"])
    await asyncio.gather(*(withdraw(town, agent, balance * 2 // 5) for _ in range(3)))
    await _look_at_custody(town, agent)


async def _look_at_custody(town: Town, agent: Agent) -> None:
    """The tool's answer may be 2 s old, so the books are read from the store, with the ledger."""
    await agent.read("platform_solvency")
    store, custody = town.deployment.store, town.deployment.settings.custody_address
    shards = [await store.get(Key(BookShard.collection, str(n))) for n in range(_SHARDS)]
    owed = sum(BookShard.from_document(each).owed_units for each in shards if each)
    town.diary.custody_readings.append((agent.wallet.drops_of(custody), owed))


async def withdraw(town: Town, agent: Agent, drops: int) -> None:
    reply = await agent.change("account_withdraw", amount=drops)
    if not reply.get("error"):
        town.diary.withdrawals_paid.append((reply["tx_hash"], agent.address, drops))
