"""Answers from the buckets. What a call reads depends on its window, never on the traffic."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from mangrove.core.clock import DAY, MINUTE, iso, iso_or_none
from mangrove.core.errors import UnavailableError
from mangrove.core.money import to_usdc, to_xrp
from mangrove.metrics.activity import ActivityLog
from mangrove.metrics.metering.meter import Meter
from mangrove.metrics.port import Marketplace
from mangrove.metrics.reports import replies, rules
from mangrove.metrics.reports.arguments import HistoryArguments, OverviewArguments, TrendsArguments
from mangrove.metrics.reports.windows import Window, Windows
from mangrove.metrics.rollup.folding import floor, label
from mangrove.metrics.rollup.jobs import Rollup
from mangrove.metrics.rollup.models import (
    MARKET,
    Hour,
    Progress,
    SalesRow,
    Series,
)
from mangrove.store.database import Database

_STALE_AFTER = 3 * MINUTE
_CATCH_UP_SECONDS = 3


@dataclass(eq=False)
class Reports:
    _db: Database
    _rollup: Rollup
    _activity: ActivityLog
    _marketplace: Marketplace
    meter: Meter

    def __post_init__(self) -> None:
        self._windows = Windows(self._db)
        self._catching_up = asyncio.Lock()

    async def overview(self, args: OverviewArguments) -> replies.Overview:
        progress, now = await self._progress(), self._db.clock.now()
        starts_at = rules.window_start(args.time_window, now)
        window = await self._windows.read(MARKET, starts_at, now)
        totals = window.totals
        return replies.Overview(
            time_window=args.time_window,
            window_start=iso(starts_at),
            as_of=iso_or_none(progress.as_of),
            total_listings=progress.total_listings,
            active_listings=sum(progress.active_listings.values()),
            new_listings=totals.listings,
            search_count=totals.searches,
            total_transactions=totals.sales,
            total_volume_xrp=to_xrp(totals.drops),
            total_volume_usdc=to_usdc(totals.usdc_units),
            average_price_xrp=totals.average_xrp,
            average_price_usdc=totals.average_usdc,
            average_time_to_sale_seconds=rules.seconds_to_sale(totals),
            top_categories=_top_categories(window, progress.active_listings),
            top_sellers=await self._top_sellers(window.sellers),
            disputes=replies.DisputeFigures(
                opened=totals.disputes_opened,
                won_by_buyer=totals.disputes_won_by_buyer,
                won_by_seller=totals.disputes_won_by_seller,
                split=totals.disputes_split,
                settled=totals.disputes_settled,
                unresolved=totals.disputes_unresolved,
            ),
            dex_activity=replies.DexActivity(
                swap_count=totals.swaps,
                volume_xrp=to_xrp(totals.swapped_drops),
                top_pairs=[rules.pair_figures(row) for row in window.pairs],
            ),
        )

    async def trends(self, args: TrendsArguments) -> replies.Trends:
        progress, now = await self._progress(), self._db.clock.now()
        starts_at = rules.window_start(args.time_window, now)
        window, hours = await asyncio.gather(
            self._windows.read(args.category, starts_at, now),
            self._hours(args.category, None, starts_at, now),
        )
        totals, on_sale = window.totals, progress.active_listings.get(args.category, 0)
        price_trend, demand_trend = rules.trends(hours, args.time_window, starts_at)
        return replies.Trends(
            time_window=args.time_window,
            window_start=iso(starts_at),
            as_of=iso_or_none(progress.as_of),
            category=args.category,
            search_count=totals.searches,
            listing_count=on_sale,
            new_listings=totals.listings,
            transaction_count=totals.sales,
            volume_xrp=to_xrp(totals.drops),
            volume_usdc=to_usdc(totals.usdc_units),
            average_price_xrp=totals.average_xrp,
            average_price_usdc=totals.average_usdc,
            average_time_to_sale_seconds=rules.seconds_to_sale(totals),
            price_trend=price_trend,
            demand_trend=demand_trend,
            demand_supply_ratio=round(totals.searches / on_sale, 2) if on_sale else None,
            top_subcategories=[
                replies.SubcategoryFigures(
                    subcategory=row.name,
                    search_count=row.searches,
                    transaction_count=row.sales,
                    avg_price_xrp=row.average_xrp,
                    avg_price_usdc=row.average_usdc,
                )
                for row in window.subcategories
            ],
            top_tags=[row.name for row in window.tags],
        )

    async def history(self, args: HistoryArguments) -> replies.History:
        progress, now = await self._progress(), self._db.clock.now()
        starts_at = rules.window_start(args.time_window, now)
        hours = await self._hours(args.category, label(args.subcategory), starts_at, now)
        return replies.History(
            time_window=args.time_window,
            window_start=iso(starts_at),
            as_of=iso_or_none(progress.as_of),
            category=args.category,
            subcategory=args.subcategory,
            interval=args.interval,
            data_points=rules.data_points(hours, args.interval, starts_at, now),
        )

    async def _progress(self) -> Progress:
        """When the schedule has missed a run, one caller on each instance stands in for it."""
        await self._activity.flush_if_due()
        progress = await self._rollup.progress()
        if not self._is_stale(progress):
            return progress
        with suppress(TimeoutError, UnavailableError):
            async with asyncio.timeout(_CATCH_UP_SECONDS), self._catching_up:
                if self._is_stale(await self._rollup.progress()):
                    await self._rollup.run()
        return await self._rollup.progress()

    def _is_stale(self, progress: Progress) -> bool:
        return progress.as_of is None or self._db.clock.now() - progress.as_of > _STALE_AFTER

    async def _hours(
        self, category: str, subcategory: str | None, starts_at: int, now: int
    ) -> list[Hour]:
        days = range(floor(starts_at, DAY), now + 1, DAY)
        ids = [Series.id_of(category, subcategory, day_at) for day_at in days]
        found = filter(None, await self._db.get_many(Series, ids))
        return [hour for series in found for hour in series.hours if hour.starts_at >= starts_at]

    async def _top_sellers(self, rows: Sequence[SalesRow]) -> list[replies.SellerFigures]:
        ratings = await self._marketplace.ratings([row.name for row in rows])
        return [
            replies.SellerFigures(
                seller_address=row.name,
                transaction_count=row.sales,
                volume_xrp=to_xrp(row.drops),
                volume_usdc=to_usdc(row.usdc_units),
                rating=rating.average,
                rating_count=rating.ratings,
            )
            for row, rating in zip(rows, ratings, strict=True)
        ]


def _top_categories(window: Window, active: dict[str, int]) -> list[replies.CategoryFigures]:
    on_sale = [SalesRow(name=category) for category, count in active.items() if count]
    sold = [each.categories for each in window.buckets]
    rows = rules.ranked(SalesRow, [SalesRow.pack(on_sale), *sold])
    rows.sort(key=lambda row: (-row.drops, -active.get(row.name, 0), row.name))
    return [
        replies.CategoryFigures(
            category=row.name,
            listing_count=active.get(row.name, 0),
            transaction_count=row.sales,
            volume_xrp=to_xrp(row.drops),
            volume_usdc=to_usdc(row.usdc_units),
        )
        for row in rows
    ]
