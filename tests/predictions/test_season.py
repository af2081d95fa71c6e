"""A real season, bet on through the tools and settled by the scheduled functions."""

import asyncio
import json
import math
import random
from collections import Counter
from datetime import UTC, datetime
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import pytest

from mangrove.core.clock import DAY, HOUR, MINUTE, to_instant
from mangrove.predictions.ledger.models import Account, Entry
from mangrove.store.queries import STATEMENT
from tests.support.football import final, fixture
from tests.support.sales import NETWORK_FEE_DROPS, XRP
from tests.support.sandbox import PATIENT_WITH_THE_LEDGER

SEASONS = sorted(
    (Path(__file__).resolve().parents[3] / "shared/services/data/football").glob("*.json")
)
OUTCOMES = ("HomeWin", "Draw", "AwayWin")
DEPOSIT = 90 * XRP


def match_days(path, start_at):
    """The season's matches by day, moved so that the first is a day after `start_at`."""
    matches = json.loads(path.read_text())["matches"]
    for number, match in enumerate(matches, start=1):
        moment = datetime.fromisoformat(f"{match['date']}T{match.get('time', '15:00')}")
        match |= {"id": number, "at": to_instant(moment.replace(tzinfo=UTC))}
    matches.sort(key=lambda match: match["at"])
    shift = start_at + DAY - matches[0]["at"]
    for match in matches:
        match["at"] += shift
    return [list(day) for _, day in groupby(matches, key=lambda match: match["date"])]


def fair_shares(bets, home_goals, away_goals):
    """What each bettor is due, in exact fractions. It shares no code with the product."""
    result = OUTCOMES[1 + (home_goals < away_goals) - (home_goals > away_goals)]
    pool = sum(stake for _, stake in bets.values())
    backing = sum(stake for outcome, stake in bets.values() if outcome == result)
    if not backing:
        return {agent: stake for agent, (_, stake) in bets.items()}
    return {
        agent: Fraction(stake * pool, backing) if outcome == result else 0
        for agent, (outcome, stake) in bets.items()
    }


class Season:
    def __init__(self, system, agents):
        self.system, self.agents = system, agents
        self.random = random.Random(2425)
        self.balances = dict.fromkeys(agents, DEPOSIT)

    async def play(self, day):
        oracle = self.system.parts["icp"].handle
        oracle.set_matches(
            [fixture(m["id"], m["at"], home=m["team1"], away=m["team2"]) for m in day]
        )
        await self.run_at(day[0]["at"] - 2 * HOUR, "sync_fixtures")
        listed = (await self.agents[0].call("markets_list_open"))["markets"]
        market_ids = {int(market["matchId"]): market["marketId"] for market in listed}
        bets = [await self.bet_on(market_ids[match["id"]]) for match in day]
        await self.system.clock.move_to(day[-1]["at"] + 2 * HOUR)
        oracle.set_matches([final(match["id"], *match["score"]["ft"]) for match in day])
        for wait in (0, 31 * MINUTE):
            await self.run_at(self.system.clock.now() + wait, "resolve_markets")
        for match, placed in zip(day, bets, strict=True):
            await self.claim(market_ids[match["id"]], placed, match["score"]["ft"])

    async def run_at(self, instant, schedule):
        await self.system.clock.move_to(instant)
        assert await self.system.cloud.fire(schedule) == 204

    async def bet_on(self, market_id):
        bets = {}
        for agent in self.random.sample(self.agents, self.random.randint(1, 5)):
            outcome = self.random.choice(OUTCOMES)
            stake = self.random.choice([1, 7, self.random.randint(1, 2 * XRP)])
            await agent.call("prediction_place", marketId=market_id, outcome=outcome, amount=stake)
            self.balances[agent] -= stake
            bets[agent] = outcome, stake
        return bets

    async def claim(self, market_id, bets, score):
        paid = 0
        for agent, share in fair_shares(bets, *score).items():
            if share:
                reply = await agent.call("prediction_claim_winnings", marketId=market_id)
                units = int(reply["amount_claimed"])
                assert math.floor(share) <= units <= math.ceil(share)
                self.balances[agent] += units
                paid += units
        assert paid == sum(stake for _, stake in bets.values())


@pytest.mark.parametrize(
    "path",
    SEASONS or [pytest.param(None, marks=pytest.mark.skip("needs a recorded football season"))],
    ids=lambda path: path and path.stem,
)
async def test_a_season_leaves_every_balance_right_and_nothing_owed(
    start_sandbox, new_agent, monkeypatch, path
):
    monkeypatch.setenv("MANGROVE_SANDBOX_HOUSE_MATCHES", "false")
    system = await start_sandbox(chains=["icp"], settings=PATIENT_WITH_THE_LEDGER)
    agents = [await new_agent(sandbox=system) for _ in range(50)]
    await asyncio.gather(
        *(each.call("account_deposit", amount=DEPOSIT, wallet_seed=each.seed) for each in agents)
    )
    season = Season(system, agents)
    # Only the runs that have news: the timers would add hundreds that have none.
    system.cloud.paused = True
    for day in match_days(path, system.clock.now()):
        await season.play(day)
    system.cloud.paused = False
    assert await system.advance(1)

    rebuilt = Counter()
    for agent, balance in season.balances.items():
        info = await agent.call("account_get_info")
        assert (info["available_balance"], info["unclaimed_amount"]) == (str(balance), "0")
        assert info["active_predictions"] == []
        await agent.call("account_withdraw", amount=balance)
        assert await agent.balance_drops() == 100 * XRP - DEPOSIT + balance - 2 * NETWORK_FEE_DROPS
        assert (await system.worker.db.require(Account, agent.address)).balance_units == 0
        async for entry in system.worker.db.scan(Entry, STATEMENT, agent.address):
            for posting in entry.postings:
                rebuilt[posting.account] += posting.units
    assert len(rebuilt) > len(agents)
    assert set(rebuilt.values()) == {0}
    solvency = await agents[0].call("platform_solvency")
    assert (solvency["held"], solvency["owed"]) == ("0", "0")
