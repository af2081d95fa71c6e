"""Decides when things go wrong, and counts it."""

import asyncio
import random
from collections import Counter

_ODDS = {
    "crash before a commit": 0.004,
    "crash after a commit": 0.004,
    "crash before a submission": 0.02,
    "crash after a submission": 0.02,
    "read failed": 0.001,
    "commit failed": 0.005,
    "commit applied, but reported as failed": 0.01,
    "submission lost": 0.03,
    "submission's reply lost": 0.03,
    "task lost": 0.03,
    "task doubled": 0.05,
    "task late": 0.03,
    "reply lost": 0.01,
    "call sent twice at once": 0.03,
    "clock skewed": 0.5,
}
_OUTAGES = (
    *("ledger down", "ledger lagging", "ledger full", "fee queue full", "history short"),
    *("oracle down", "oracle lagging", "gateways down"),
)
FAULTS = (*_ODDS, *_OUTAGES)
_FIRST_CALM_SECONDS, _CALM_SECONDS, _LONGEST_OUTAGE_SECONDS = 600, 3_000, 1_500


class Chaos:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(f"chaos:{seed}")
        self.counts: Counter[str] = Counter()
        self.active = False
        self._was_met_by_outage: dict[str, bool] = {}

    def strikes(self, fault: str) -> bool:
        if self.active and self.random.random() < _ODDS[fault]:
            self.counts[fault] += 1
            return True
        return False

    def meets(self, outage: str) -> bool:
        """An outage counts once, and only if a request comes during it."""
        if outage not in self._was_met_by_outage:
            return False
        self.counts[outage] += not self._was_met_by_outage[outage]
        self._was_met_by_outage[outage] = True
        return True

    async def latency(self) -> None:
        """Lets other work come in between, which is where races are."""
        await asyncio.sleep(self.random.random() * 0.02)

    async def rage(self, seconds: float) -> None:
        self.active = True
        spells = [asyncio.create_task(self._come_and_go(outage)) for outage in _OUTAGES]
        await asyncio.sleep(seconds)
        for spell in spells:
            spell.cancel()
        self.active = False
        self._was_met_by_outage.clear()

    async def _come_and_go(self, outage: str) -> None:
        """The first comes early, so that even a short run is still trading then."""
        await asyncio.sleep(self.random.random() * _FIRST_CALM_SECONDS)
        while True:
            self._was_met_by_outage[outage] = False
            # Mostly brief; a few outlast a transaction's whole life.
            await asyncio.sleep(_LONGEST_OUTAGE_SECONDS * self.random.random() ** 4)
            del self._was_met_by_outage[outage]
            await asyncio.sleep(self.random.expovariate(1 / _CALM_SECONDS))
