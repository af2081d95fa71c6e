"""What the metrics tools answer. docs/agents/metrics.md defines each figure."""

from typing import Literal

from mangrove.metrics.metering.meter import Usage
from mangrove.toolkit.replies import Reply

Trend = Literal["rising", "falling", "stable", "unknown"]


class Report(Reply):
    time_window: str
    window_start: str
    as_of: str | None
    """When the figures were last brought up to date."""


class CategoryFigures(Reply):
    category: str
    listing_count: int
    transaction_count: int
    volume_xrp: float
    volume_usdc: float


class SellerFigures(Reply):
    seller_address: str
    transaction_count: int
    volume_xrp: float
    volume_usdc: float
    rating: float | None
    rating_count: int


class PairFigures(Reply):
    chain: str
    pair: str
    """Symbols, which anyone may choose. `base_token` and `quote_token` identify the tokens."""
    base_token: str
    quote_token: str
    swap_count: int
    base_volume: float
    quote_volume: float
    first_price: float
    last_price: float
    price_change_percent: float | None


class DexActivity(Reply):
    swap_count: int
    volume_xrp: float
    top_pairs: list[PairFigures]


class DisputeFigures(Reply):
    opened: int
    won_by_buyer: int
    won_by_seller: int
    split: int
    settled: int
    unresolved: int


class Overview(Report):
    total_listings: int
    active_listings: int
    new_listings: int
    search_count: int
    total_transactions: int
    total_volume_xrp: float
    total_volume_usdc: float
    average_price_xrp: float | None
    average_price_usdc: float | None
    average_time_to_sale_seconds: int | None
    top_categories: list[CategoryFigures]
    top_sellers: list[SellerFigures]
    disputes: DisputeFigures
    dex_activity: DexActivity


class SubcategoryFigures(Reply):
    subcategory: str
    search_count: int
    transaction_count: int
    avg_price_xrp: float | None
    avg_price_usdc: float | None


class Trends(Report):
    category: str
    search_count: int
    listing_count: int
    """Listings on sale now."""
    new_listings: int
    transaction_count: int
    volume_xrp: float
    volume_usdc: float
    average_price_xrp: float | None
    average_price_usdc: float | None
    average_time_to_sale_seconds: int | None
    price_trend: Trend
    demand_trend: Trend
    demand_supply_ratio: float | None
    top_subcategories: list[SubcategoryFigures]
    top_tags: list[str]


class DataPoint(Reply):
    timestamp: str
    avg_price_xrp: float | None
    avg_price_usdc: float | None
    min_price_xrp: float | None
    min_price_usdc: float | None
    max_price_xrp: float | None
    max_price_usdc: float | None
    transaction_count: int
    volume_xrp: float
    volume_usdc: float


class History(Report):
    category: str
    subcategory: str | None
    interval: str
    data_points: list[DataPoint]


class OverviewReply(Overview):
    usage: Usage


class TrendsReply(Trends):
    usage: Usage


class HistoryReply(History):
    usage: Usage
