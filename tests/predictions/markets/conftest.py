"""A private sandbox whose timers are stopped, so that each test runs the jobs itself."""

import itertools

import pytest

from mangrove.core.clock import DAY, MINUTE, SECOND, iso
from mangrove.predictions.funds.service import Funds
from mangrove.predictions.ledger import journal
from mangrove.predictions.ledger.models import CUSTODY, wallet_account
from mangrove.predictions.markets.feed import FeedHealth
from mangrove.predictions.markets.jobs import OracleSync
from tests.support.agents import anew
from tests.support.sandbox import PATIENT_WITH_THE_LEDGER
from tests.support.stores import FaultyStore


class Bookie:
    def __init__(self, sandbox, new_agent):
        sandbox.cloud.paused = True
        self.sandbox = sandbox
        self.db = sandbox.worker.db
        self.oracle = sandbox.parts["icp"].handle
        self.sync = sandbox.worker.get(OracleSync).sync_fixtures
        self.resolve = sandbox.worker.get(OracleSync).resolve_markets
        self.next_due_at = sandbox.worker.get(OracleSync).next_due_at
        self.problem = sandbox.worker.get(FeedHealth).problem
        self.kickoff_at = sandbox.clock.now() // SECOND * SECOND + DAY
        self._new_agent = new_agent
        self._match_ids = itertools.count(1)

    async def bettor(self, units=1_000, instance=0):
        agent = await self._new_agent(sandbox=self.sandbox, instance=instance)
        await self.credit(agent.address, units)
        return agent

    async def credit(self, address, units):
        await self.sandbox.worker.get(Funds).currency.require()
        postings = {CUSTODY: -units, wallet_account(address): units}
        await self.db.transact(lambda tx: journal.post(tx, "deposit", address, postings))

    def schedule(self, **fields):
        match = {"home": "Mock City", "away": "Testnet Town", "kickoff": iso(self.kickoff_at)}
        match_id = next(self._match_ids)
        self.oracle.set_matches([{"id": match_id, **match, "league": "Test League", **fields}])
        return f"oracle-{match_id}"

    async def market(self, **fields):
        market_id = self.schedule(**fields)
        await self.sync()
        return market_id

    def report(self, market_id, **fields):
        self.oracle.set_matches([{"id": int(market_id.removeprefix("oracle-")), **fields}])

    def final(self, market_id, home, away):
        self.report(market_id, status="Final", home_score=home, away_score=away)

    async def at(self, after_kickoff):
        await self.sandbox.clock.move_to(self.kickoff_at + after_kickoff)

    async def resolve_at(self, after_kickoff):
        await self.at(after_kickoff)
        await self.resolve()

    async def play(self, market_id, home, away):
        await self.at(120 * MINUTE)
        self.final(market_id, home, away)
        await self.resolve()
        await self.resolve_at(151 * MINUTE)

    @staticmethod
    async def bet(agent, market_id, outcome, units, **arguments):
        return await agent.call(
            "prediction_place",
            marketId=market_id,
            outcome=outcome,
            amount=str(units),
            **anew() | arguments,
        )

    @staticmethod
    async def claim(agent, market_id=None):
        reply = await agent.call("prediction_claim_winnings", marketId=market_id)
        return int(reply["amount_claimed"])

    @staticmethod
    async def status(agent, market_id):
        return (await agent.call("markets_get", marketId=market_id))["status"]

    @staticmethod
    async def balance(agent):
        return int((await agent.call("account_get_info"))["available_balance"])


@pytest.fixture
def start_bookie(start_sandbox, new_agent, monkeypatch):
    monkeypatch.setenv("MANGROVE_SANDBOX_HOUSE_MATCHES", "false")

    async def start(**options):
        system = await start_sandbox(chains=["icp"], wrap_store=FaultyStore, **options)
        return Bookie(system, new_agent)

    return start


@pytest.fixture
async def bookie(start_bookie):
    return await start_bookie()


@pytest.fixture
async def busy_bookie(start_bookie, shared_store):
    """Two instances, on each store in turn."""
    return await start_bookie(store=shared_store, instances=2, settings=PATIENT_WITH_THE_LEDGER)
