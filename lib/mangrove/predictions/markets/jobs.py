"""The two scheduled runs that keep markets in step with the football feed.

Either may run twice, at once, late or never. A failing feed is recorded in `FeedHealth` and is
not raised. Any other failure is, once every other market has had its turn.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from mangrove.core.clock import DAY
from mangrove.predictions.markets import rules
from mangrove.predictions.markets.feed import FeedHealth, report_failure
from mangrove.predictions.markets.models import Market, MarketNames
from mangrove.predictions.markets.resolution.lifecycle import Lifecycle
from mangrove.predictions.sources.port import Match, Source
from mangrove.store.database import Database
from mangrove.store.limits import TIMESTAMPS_MS
from mangrove.store.queries import MARKETS_DUE, MARKETS_IN_STATE
from mangrove.store.records import NewerFormatError
from mangrove.store.transaction import Transaction

_RESULTS_AT_ONCE = 20
_FIXTURES_AT_ONCE = 200
_MOST_NAMES = 5_000


class _Failures:
    """Keeps one market's failure from holding up the rest."""

    def __init__(self) -> None:
        self._errors: list[Exception] = []

    @contextmanager
    def kept(self) -> Iterator[None]:
        try:
            yield
        except NewerFormatError:
            pass  # That market waits for the release that wrote it.
        except Exception as error:
            self._errors.append(error)

    def raise_any(self) -> None:
        if self._errors:
            raise ExceptionGroup("some markets could not be updated", self._errors)


@dataclass(eq=False)
class OracleSync:
    _db: Database
    _source: Source
    _lifecycle: Lifecycle
    _health: FeedHealth
    _horizon_days: int

    async def sync_fixtures(self) -> None:
        """Open markets for new matches, and follow those that moved or were called off."""
        now, failures = self._db.clock.now(), _Failures()
        try:
            matches = await self._source.fixtures(now - DAY, now + self._horizon_days * DAY)
        except Exception as error:
            await self._health.note(fixtures_failure=report_failure(error))
            return
        listed = {Market.id_for(self._source.name, each.id): each for each in matches}
        # An open market that is not listed has moved out of the span, or been removed.
        open_now = self._db.scan(Market, MARKETS_IN_STATE, "open", 0, skip_newer=True)
        in_doubt = [market async for market in open_now if market.id not in listed]
        await self._db.transact(partial(_note_names, [*in_doubt, *matches]))
        market_ids = list(listed)
        for start in range(0, len(market_ids), _FIXTURES_AT_ONCE):
            batch = market_ids[start : start + _FIXTURES_AT_ONCE]
            markets = await self._db.get_many(Market, batch, skip_newer=True)
            for market_id, known in zip(batch, markets, strict=True):
                with failures.kept():
                    if market := await self._follow(known, listed[market_id]):
                        in_doubt.append(market)
        kickoffs = [each.kickoff_at for each in matches if rules.is_upcoming(each, now)]
        await self._health.note(
            synced_at=now, last_kickoff_at=max(kickoffs, default=None), fixtures_failure=None
        )
        if failure := await self._check(in_doubt, failures):
            await self._health.note(results_failure=failure)
        failures.raise_any()

    async def resolve_markets(self) -> None:
        """Close the markets that are past their deadline, and decide those that can be."""
        now, failures = self._db.clock.now(), _Failures()
        waiting = {
            market.id: market
            for query, values in ((MARKETS_IN_STATE, ("closed", 0)), (MARKETS_DUE, (now,)))
            async for market in self._db.scan(Market, query, *values, skip_newer=True)
        }
        failure = await self._check(list(waiting.values()), failures)
        await self._health.note(results_failure=failure)
        failures.raise_any()

    async def next_due_at(self) -> int | None:
        """When the clock alone next gives `resolve_markets` work. A run moves it past its start."""
        page = await self._db.query(
            Market, MARKETS_DUE, TIMESTAMPS_MS.stop, limit=_RESULTS_AT_ONCE, skip_newer=True
        )
        return page.records[0].due_at if page.records else None

    async def _follow(self, market: Market | None, match: Match) -> Market | None:
        """Returns the market if its fixture changed in a way that needs a confirmed result."""
        now = self._db.clock.now()
        upcoming = rules.is_upcoming(match, now)
        if market is None:
            if upcoming:
                await self._lifecycle.create(self._source.name, match)
            return None
        if market.state == "open":
            followed = market.model_copy()
            rules.follow_fixture(followed, match, now)
            if followed != market:
                await self._lifecycle.hear_fixture(market.id, match)
            return None if upcoming else market
        has_news = match.kickoff_at != market.kickoff_at or match.state == "called_off"
        return market if market.state == "closed" and has_news else None

    async def _check(self, markets: Sequence[Market], failures: _Failures) -> str | None:
        """Ask for these markets' results and act on them. Gives the feed's failure, if any."""
        failure = None
        for start in range(0, len(markets), _RESULTS_AT_ONCE):
            batch, asked_at = markets[start : start + _RESULTS_AT_ONCE], self._db.clock.now()
            # Another source's ids name other matches.
            asked = {each.id: each.match_id for each in batch if each.source == self._source.name}
            try:
                results = await self._source.results(list(asked.values())) if asked else {}
            except Exception as error:
                failure, asked, results = report_failure(error), {}, {}
            for market in batch:
                with failures.kept():
                    if market.id in asked:
                        match = results.get(market.match_id)
                        await self._lifecycle.hear_result(market.id, match, asked_at)
                    else:
                        await self._lifecycle.advance(market.id, asked_at)
        return failure


async def _note_names(fixtures: Sequence[Market | Match], tx: Transaction) -> None:
    """Before their markets open, so that a filter finds each from its first moment."""
    known = await tx.get(MarketNames, MarketNames.ID) or MarketNames(id=MarketNames.ID)
    teams = {name for each in fixtures for name in (each.home, each.away)}
    for names, wanted in (
        (known.teams, teams),
        (known.leagues, {each.league for each in fixtures}),
    ):
        if not wanted.issubset(names):
            older = [name for name in names if name not in wanted]
            names[:] = [*older, *sorted(wanted)][-max(_MOST_NAMES, len(wanted)) :]
            tx.save(known)
