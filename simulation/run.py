"""One run: set up, trade under faults, calm down, and audit."""

import asyncio
import logging
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mangrove.core.errors import UnavailableError
from mangrove.core.settings import Settings
from mangrove.sandbox.xrpl.faucet import Faucet
from mangrove.sandbox.xrpl.node import XrplNode
from mangrove.secrets import port as secret_names
from mangrove.secrets.sealing import new_keyring
from mangrove.store.sqlite import SqliteStore
from simulation.agents import Agent
from simulation.auditor import Auditor, Parties
from simulation.chaos import Chaos
from simulation.deployment import Deployment
from simulation.determinism import VirtualClock, VirtualLoop, seeded
from simulation.diary import Diary, Json
from simulation.outside import LedgerServer
from simulation.stories import betting, hiring, moving, selling
from simulation.town import XRP, Town
from simulation.wallets import Wallet

Story = Callable[[Town], Coroutine[Any, Any, None]]

_HOUR = 3_600
_SECONDS_BETWEEN_STORIES = 15
_ESCROWS_END_WITHIN = 64 * _HOUR
_CALM = 4 * _HOUR
_AGENTS = 12
_CUSTODYS_TICKETS = 12
_CUSTODYS_OWN_DROPS = _CUSTODYS_TICKETS * 200_000 + 12
_MOST_TASKS_PER_STORY = 100  # About five times the usual.
_STORIES: dict[Story, int] = {
    selling.escrowed_sale: 6,
    hiring.job: 4,
    selling.instant_sale: 2,
    moving.payment: 3,
    moving.swap: 2,
    betting.match: 2,
    betting.deposit: 4,
    betting.withdrawal: 1,
}
_MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class Report:
    seed: int
    calls: int
    tasks: int
    faults: Counter[str]
    outcomes: Counter[str]
    violations: list[str]
    trace: str


class _Unexpected(logging.Handler):
    """A job may fail because something is down. Any other failure is a finding."""

    def __init__(self, diary: Diary) -> None:
        super().__init__(logging.ERROR)
        self._diary = diary

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error and not isinstance(error, UnavailableError):
            self._diary.internal_errors.append(f"{record.getMessage()} ({error!r})")


def simulate(seed: int, stories: int) -> Report:
    loop, diary = VirtualLoop(), Diary()
    root = logging.getLogger()
    handlers, root.handlers = root.handlers, [_Unexpected(diary)]
    try:
        with (
            tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None) as folder,
            seeded(seed, loop),
            asyncio.Runner(loop_factory=lambda: loop) as runner,
        ):
            return runner.run(_run(seed, stories, diary, Path(folder)))
    finally:
        root.handlers = handlers


async def _run(seed: int, stories: int, diary: Diary, folder: Path) -> Report:
    rng, chaos = random.Random(seed), Chaos(seed)
    node = XrplNode(clock=VirtualClock(), network_id=1, close="timed")
    store = SqliteStore(folder / "store.db", VirtualClock())
    wallets = [Wallet(node.handle, rng.randbytes(16)) for _ in range(_AGENTS + 5)]
    operator, custody, treasury, issuer, maker, *of_agents = wallets
    pool = await _open_ledger(node, wallets, custody, issuer, maker)
    settings = Settings(
        rate_limits=False,
        files_folder=folder / "files",
        model_folder=folder / "no-model",
        treasury_address=treasury.address,
        custody_address=custody.address,
        xrpl_tokens=[f"USD.{issuer.address}"],
        xrpl_built_in_tokens=False,
        xrpl_usd="USD",
    )
    secrets = {
        secret_names.SEALING_KEYS: new_keyring(),
        secret_names.OPERATOR_XRPL_SEED: operator.seed,
        secret_names.CUSTODY_XRPL_SEED: custody.seed,
    }
    deployment = Deployment(settings, secrets, store, LedgerServer(node, chaos), chaos)
    town = Town(deployment, diary, [Agent(deployment, diary, each, rng) for each in of_agents], rng)
    for agent in town.agents:
        await agent.register()
    others = [operator.address, pool]
    addresses = [each.address for each in (*of_agents, treasury, custody)] + others
    accounts = [
        node.handle("account_info", {"account": each})["account_data"] for each in addresses
    ]
    parties = Parties(
        [each.address for each in of_agents],
        treasury.address,
        custody.address,
        others,
        sum(int(each["Balance"]) for each in accounts),
        operator.current_ledger() - 1,
        int(accounts[addresses.index(custody.address)]["Balance"]),
    )

    deployment.start_schedules()
    life = asyncio.create_task(_live(town, stories))
    while not life.done() and deployment.tasks < stories * _MOST_TASKS_PER_STORY:
        await asyncio.wait([life], timeout=60)
    if life.done():
        life.result()
    else:
        diary.unfinished.append("the background work")
    violations = Auditor(node.handle, diary, parties).violations()
    return Report(
        seed,
        deployment.calls,
        deployment.tasks,
        chaos.counts,
        _outcomes(diary),
        violations,
        diary.trace,
    )


async def _open_ledger(
    node: XrplNode, wallets: list[Wallet], custody: Wallet, issuer: Wallet, maker: Wallet
) -> str:
    """Fund everybody, and open an XRP/USD pool. Gives the pool's account."""

    async def rpc(method: str, params: Json) -> Json:
        return node.handle(method, params)

    faucet = Faucet(rpc)
    await asyncio.gather(
        *(
            faucet.fund(
                each.address, XRP + _CUSTODYS_OWN_DROPS if each is custody else 100_000 * XRP
            )
            for each in wallets
        )
    )
    # Its first withdrawals go on tickets, and the rest in sequence.
    await custody.send("TicketCreate", TicketCount=_CUSTODYS_TICKETS, Fee="12")
    usd = {"currency": "USD", "issuer": issuer.address}
    dollars = {**usd, "value": "40000"}
    await issuer.send("AccountSet", SetFlag=8)
    await maker.send("TrustSet", LimitAmount=dollars)
    await issuer.send("Payment", Destination=maker.address, Amount=dollars)
    await maker.send(
        "AMMCreate", Fee="200000", Amount=str(20_000 * XRP), Amount2=dollars, TradingFee=300
    )
    return str(
        node.handle("amm_info", {"asset": {"currency": "XRP"}, "asset2": usd})["amm"]["account"]
    )


async def _live(town: Town, stories: int) -> None:
    """The faults go on until the last escrow's deadline has passed, and then stop."""
    seconds = stories * _SECONDS_BETWEEN_STORIES + _ESCROWS_END_WITHIN
    storm = asyncio.create_task(town.deployment.chaos.rage(seconds))
    running = []
    for story in town.random.choices(list(_STORIES), list(_STORIES.values()), k=stories):
        running.append(asyncio.create_task(story(town), name=story.__name__))
        await asyncio.sleep(town.random.expovariate(1 / _SECONDS_BETWEEN_STORIES))
    await storm
    await asyncio.sleep(_CALM)
    for task in running:
        if not task.done():
            town.diary.unfinished.append(task.get_name())
            task.cancel()
        elif error := task.exception():
            town.diary.unfinished.append(f"{task.get_name()} ({error!r})")
    await _last_words(town)


async def _last_words(town: Town) -> None:
    by_address = {agent.address: agent for agent in town.agents}
    for deal in town.diary.deals:
        deal.last_word = await by_address[deal.buyer].read(
            "marketplace_get_offer", offer_id=deal.offer_id
        )
    for trade in town.diary.trades:
        if swap_id := trade.reply.get("swap_id"):
            swap = await by_address[trade.trader].read("dex_swap_status", swap_id=swap_id)
            trade.fee_owed = swap["fee_owed"]
    for agent in town.agents:
        while (claim := await agent.change("prediction_claim_winnings")).get("more_to_claim"):
            pass
        town.diary.final_balances[agent.address] = int(claim["new_balance"])
        record = await agent.read("marketplace_get_reputation", address=agent.address)
        town.diary.flags[agent.address] = {each["flag"]: each["count"] for each in record["flags"]}


def _outcomes(diary: Diary) -> Counter[str]:
    """To show that a run with no violation was not simply one in which nothing happened."""
    outcomes = Counter(f"offers {deal.last_word.get('status')}" for deal in diary.deals)
    disputes = filter(None, (deal.last_word.get("dispute") for deal in diary.deals))
    outcomes.update(f"disputes {each['outcome']}" for each in disputes)
    outcomes["instant purchases"] = sum(not r.get("error") for _, _, r in diary.purchases)
    outcomes["payments and deposits"] = sum(each.told_done for each in diary.transfers)
    outcomes["swaps"] = sum(each.reply.get("status") == "confirmed" for each in diary.trades)
    outcomes["bets"] = len(diary.bets)
    outcomes["withdrawals"] = len(diary.withdrawals_paid)
    return outcomes
