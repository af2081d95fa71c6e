"""Settling a market of 100,000 positions, killed part-way, beside one of 10,000."""

import asyncio
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bench.support.figures import Figure
from mangrove.bootstrap import build_services
from mangrove.core.clock import SystemClock
from mangrove.core.ids import new_id
from mangrove.core.settings import Settings
from mangrove.predictions.markets.models import Market, Payout, Pools, Position, Progress, Sighting
from mangrove.predictions.markets.resolution.settlement import SETTLE_JOB
from mangrove.store.database import Database
from mangrove.store.port import Put
from mangrove.store.sqlite import SqliteStore
from mangrove.tasks.port import JobPrompt

SMALL, LARGE = 10_000, 100_000

_MARKET = "oracle-1"
_KICKOFF_AT = 1_000_000
_BATCH = 500
_MIB = 1024 * 1024


async def run() -> list[Figure]:
    small_seconds, _ = await _measure(SMALL)
    large_seconds, peak_bytes = await _measure(LARGE)
    growth = (large_seconds / LARGE) / (small_seconds / SMALL)
    return [
        Figure(f"{SMALL:,} positions", small_seconds, "s"),
        Figure(f"{LARGE:,} positions", large_seconds, "s"),
        Figure("time per position, large over small", growth, "times", at_most=1.5),
        Figure("peak resident memory", peak_bytes / _MIB, "MiB", at_most=256),
    ]


async def _measure(count: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        path, clock = Path(folder) / "store.db", SystemClock()
        db = Database(SqliteStore(path, clock), clock)
        try:
            wallets, staked_units = await _fill(db, count)
            first = await _watch(db, path, kill_after_units=staked_units // 2)
            if (await db.require(Market, _MARKET)).state != "settling":
                raise RuntimeError("the kill came too late")
            second = await _watch(db, path, kill_after_units=None)
            await _audit(db, wallets, staked_units)
        finally:
            await db.store.close()
    return first[0] + second[0], max(first[1], second[1])


async def _fill(db: Database, count: int) -> tuple[list[str], int]:
    """Each position has a wallet of its own, which costs the most writes. One in 100 is late."""
    dice = random.Random(1)
    pools: Pools = {"HomeWin": 0, "Draw": 0, "AwayWin": 0}
    wallets = [f"r{dice.randbytes(16).hex()}" for _ in range(count)]
    for start in range(0, count, _BATCH):
        writes = []
        for address in wallets[start : start + _BATCH]:
            position = Position(
                id=new_id(),
                market_id=_MARKET,
                wallet_address=address,
                outcome=dice.choice(list(pools)),
                stake_units=dice.randint(1, 10**9),
                placed_at=dice.randrange(_KICKOFF_AT * 101 // 100),
            )
            pools[position.outcome] += position.stake_units
            writes.append(Put(position.key, position.to_data()))
        await db.store.commit(writes)
    market = Market(
        id=_MARKET,
        source="oracle",
        match_id="1",
        home="Home",
        away="Away",
        league="League",
        kickoff_at=_KICKOFF_AT,
        closes_at=_KICKOFF_AT,
        due_at=None,
        state="settling",
        pools=pools,
        final=Sighting(score=(1, 0), outcome="HomeWin", seen_at=0, known_at=0),
        progress=Progress(),
    )
    await db.store.commit([Put(market.key, market.to_data())])
    return wallets, sum(pools.values())


async def _watch(db: Database, path: Path, kill_after_units: int | None) -> tuple[float, int]:
    """Run a worker. Gives the seconds since it was ready, and the most memory it was seen with."""
    worker = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "bench.resolve", str(path), stdout=asyncio.subprocess.PIPE
    )
    try:
        assert worker.stdout
        await worker.stdout.readline()
        started, peak_bytes, process = time.perf_counter(), 0, psutil.Process(worker.pid)
        while worker.returncode is None:
            with suppress(psutil.NoSuchProcess):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
            progress = (await db.require(Market, _MARKET)).progress
            if progress is None or (kill_after_units and progress.paid_units >= kill_after_units):
                return time.perf_counter() - started, peak_bytes
            await asyncio.sleep(0.02)
        if (await db.require(Market, _MARKET)).progress:
            raise RuntimeError("the worker stopped early")
        return time.perf_counter() - started, peak_bytes
    finally:
        with suppress(ProcessLookupError):
            worker.kill()
        await worker.wait()


async def _audit(db: Database, wallets: list[str], staked_units: int) -> None:
    paid_units = 0
    for start in range(0, len(wallets), _BATCH):
        ids = [Payout.id_for(_MARKET, each) for each in wallets[start : start + _BATCH]]
        for payout in await db.get_many(Payout, ids):
            if payout is None:
                raise RuntimeError("a wallet was left out")
            paid_units += payout.units
    if paid_units != staked_units:
        raise RuntimeError(f"{paid_units} was paid of {staked_units}")


class _NoQueue:
    """The worker runs the job again by itself."""

    async def enqueue(self, prompt: JobPrompt, run_at: int) -> None:
        pass

    async def close(self) -> None:
        pass


async def _work(path: Path) -> None:
    services = build_services(Settings(store="sqlite", sqlite_path=path), queue=_NoQueue())
    print("ready", flush=True)
    while (await services.db.require(Market, _MARKET)).progress:
        await services.job_handlers[SETTLE_JOB](_MARKET)
    await services.close()


if __name__ == "__main__":
    asyncio.run(_work(Path(sys.argv[1])))
