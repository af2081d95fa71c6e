"""The store's reads for a page of 2,000 open markets, and for platform_solvency."""

from datetime import UTC, datetime, timedelta

from more_itertools import chunked

from bench.support.figures import Figure
from bench.support.trading import open_market

MARKETS = 2_000
PAGE = 20
# A market and the eight shards of its pools, and a few for the call itself.
TARGET_READS = 9 * PAGE + 20
ASKS = 20

_TEAMS = 400


async def run():
    async with open_market("sqlite", instances=1, ledger_seconds=None) as market:
        (agent,), now, counts = await market.traders(1), datetime.now(UTC), market.counts
        kickoffs = [now + timedelta(hours=2, minutes=4 * n) for n in range(MARKETS)]
        matches = [
            {
                "id": 1 + n,
                "home": f"Town {n % _TEAMS:03} United",
                "away": f"City {n * 7 % _TEAMS:03} Rovers",
                "league": f"League {n * 20 // MARKETS:02}",
                "kickoff": kickoff.isoformat(),
            }
            for n, kickoff in enumerate(kickoffs)
        ]
        for some in chunked(matches, 200):
            await agent.server.control("matches", some)
        figures = []
        for name, wanted, expected in [
            ("no filter", {}, PAGE),
            ("a team", {"team": "town 399"}, MARKETS // _TEAMS),
            ("a team that is not there", {"team": "Nowhere"}, 0),
            ("the last league", {"league": "league 19"}, PAGE),
            ("the last day", {"date": kickoffs[-PAGE].date().isoformat()}, None),
        ]:
            counts.clear()
            found = (await agent.call("markets_list_open", limit=PAGE, **wanted))["markets"]
            if len(found) != expected and not (expected is None and found):
                raise RuntimeError(f"{name} found {len(found)}")
            figures.append(
                Figure(f"a page of {PAGE}, {name}", counts["reads"], "reads", TARGET_READS)
            )
        counts.clear()
        for _ in range(ASKS):
            await agent.call("platform_solvency")
        return [
            *figures,
            Figure(f"platform_solvency, mean of {ASKS}", counts["reads"] / ASKS, "reads", 1),
        ]
