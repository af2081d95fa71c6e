"""Windows, and the arithmetic that turns buckets into figures."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TypeVar

from mangrove.core.clock import DAY, HOUR, SECOND, iso
from mangrove.core.money import to_usdc, to_xrp
from mangrove.metrics.reports.replies import DataPoint, PairFigures, Trend
from mangrove.metrics.rollup.folding import floor
from mangrove.metrics.rollup.models import Bucket, Hour, PairRow, Row, SalesSums, Table, Totals

R = TypeVar("R", bound=Row)

TOP = 10

_WEEK = 7 * DAY
_SPANS_MS = {"1h": HOUR, "1d": DAY, "24h": DAY, "1w": _WEEK, "7d": _WEEK}
_SPANS_MS |= {"30d": 30 * DAY, "90d": 90 * DAY}
_FIRST_MONDAY_AT = 4 * DAY
_STABLE_WITHIN = Fraction(5, 100)


def window_start(window: str, now: int) -> int:
    return floor(now - _SPANS_MS[window], HOUR)


def bucket_ids(scope: str, starts_at: int, now: int) -> list[str]:
    """Hours up to the first midnight, and days from there."""
    midnight = floor(starts_at + DAY - 1, DAY)
    hours = [Bucket.id_of(scope, HOUR, at) for at in range(starts_at, midnight, HOUR)]
    return hours + [Bucket.id_of(scope, DAY, at) for at in range(midnight, now + 1, DAY)]


def totals_of(buckets: Sequence[Bucket]) -> Totals:
    names = Totals.model_fields
    return Totals(**{name: sum(getattr(each.totals, name) for each in buckets) for name in names})


def ranked(kind: type[R], tables: Sequence[Table]) -> list[R]:
    """The leading rows of all the tables together."""
    sums: list[dict[str, int]] = [defaultdict(int) for _ in kind.ranked_by]
    for table in filter(None, tables):
        for field, by_name in zip(kind.ranked_by, sums, strict=True):
            for name, amount in zip(table["name"], table[field], strict=True):
                by_name[name] += int(amount)
    names = sorted(sums[0])
    for by_name in reversed(sums):
        names.sort(key=by_name.__getitem__, reverse=True)
    leaders, merged = set(names[:TOP]), dict[str, R]()
    for table in tables:
        for row in kind.unpack(table, only=leaders):
            if (known := merged.setdefault(row.name, row)) is not row:
                known.absorb(row)
    return [merged[name] for name in names[:TOP]]


def seconds_to_sale(totals: Totals) -> int | None:
    return totals.waited_ms // (totals.sales * SECOND) if totals.sales else None


def pair_figures(row: PairRow) -> PairFigures:
    change = round((row.last_price / row.first_price - 1) * 100, 2) if row.swaps > 1 else None
    return PairFigures(
        chain=row.chain,
        pair=f"{row.base_symbol}/{row.quote_symbol}",
        base_token=row.base_id,
        quote_token=row.quote_id,
        swap_count=row.swaps,
        base_volume=row.base_units / 10**row.base_decimals,
        quote_volume=row.quote_units / 10**row.quote_decimals,
        first_price=row.first_price,
        last_price=row.last_price,
        price_change_percent=change,
    )


def trends(hours: Sequence[Hour], window: str, starts_at: int) -> tuple[Trend, Trend]:
    """Of prices and of demand: the window's later half against its earlier."""
    middle_at = starts_at + _SPANS_MS[window] // 2
    earlier = [hour for hour in hours if hour.starts_at < middle_at]
    later = [hour for hour in hours if hour.starts_at >= middle_at]
    price_before, price_after = _mean_drops(earlier), _mean_drops(later)
    open_hour_at = starts_at + _SPANS_MS[window]
    before, after = _demand(earlier, open_hour_at), _demand(later, open_hour_at)
    return (
        _direction(price_before, price_after) if price_before and price_after else "unknown",
        _direction(Fraction(before), Fraction(after)) if before or after else "unknown",
    )


def data_points(hours: Iterable[Hour], interval: str, starts_at: int, now: int) -> list[DataPoint]:
    span_ms = _SPANS_MS[interval]

    def start_of(instant: int) -> int:
        return instant - (instant - _FIRST_MONDAY_AT) % span_ms

    within = defaultdict(list)
    for hour in hours:
        within[start_of(hour.starts_at)].append(hour)
    return [_point(at, within[at]) for at in range(start_of(starts_at), now + 1, span_ms)]


def _point(starts_at: int, hours: list[Hour]) -> DataPoint:
    total = SalesSums()
    for hour in hours:
        total.absorb(hour)
    extremes = [price for hour in hours for price in (hour.min_drops, hour.max_drops) if price]
    in_usdc = [n for hour in hours for n in (hour.min_usdc_units, hour.max_usdc_units) if n]
    return DataPoint(
        timestamp=iso(starts_at),
        avg_price_xrp=total.average_xrp,
        min_price_xrp=to_xrp(min(extremes)) if extremes else None,
        max_price_xrp=to_xrp(max(extremes)) if extremes else None,
        transaction_count=total.sales,
        volume_xrp=to_xrp(total.drops),
        avg_price_usdc=total.average_usdc,
        min_price_usdc=to_usdc(min(in_usdc)) if in_usdc else None,
        max_price_usdc=to_usdc(max(in_usdc)) if in_usdc else None,
        volume_usdc=to_usdc(total.usdc_units),
    )


def _demand(hours: list[Hour], open_hour_at: int) -> int:
    """Less one search an hour, which is all that one agent's repeats can add. The open hour would
    make the later half the longer."""
    return sum(max(0, hour.searches - 1) for hour in hours if hour.starts_at < open_hour_at)


def _mean_drops(hours: list[Hour]) -> Fraction | None:
    sales = sum(hour.xrp_sales for hour in hours)
    return Fraction(sum(hour.drops for hour in hours), sales) if sales else None


def _direction(before: Fraction, after: Fraction) -> Trend:
    if abs(after - before) <= before * _STABLE_WITHIN:
        return "stable"
    return "rising" if after > before else "falling"
