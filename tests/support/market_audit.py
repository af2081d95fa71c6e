"""Raw market events, and every figure worked out from them by brute force, sharing no code with
the product."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from fractions import Fraction

HOUR, DAY = 3_600_000, 86_400_000
DAYS = {"24h": 1, "7d": 7, "30d": 30, "90d": 90}
TOKENS = {"XRP": 6, "USD": 15, "SOLO": 18, "ZED": 2}
PAIRS = [("XRP", "USD"), ("SOLO", "XRP"), ("SOLO", "ZED")]
"""Base first."""


def search(at, agent="a", category="data", subcategory=None, query="rain", tags=()):
    place = {"occurred_at": at, "category": category, "subcategory": subcategory}
    return {
        "kind": "search",
        **place,
        "agent_id": agent,
        "query": query,
        "tags": [*tags],
        "result_count": 0,
    }


def listing(at, category="data", subcategory=None, tags=()):
    place = {"occurred_at": at, "category": category, "subcategory": subcategory}
    return {
        "kind": "listing",
        **place,
        "listing_id": "l",
        "tags": [*tags],
        "seller_address": "s",
        "price_drops": 1,
    }


def sale(at, units, category="data", subcategory=None, seller="s", asset="XRP", waited=0):
    place = {"occurred_at": at, "category": category, "subcategory": subcategory}
    ids = {"offer_id": "o", "listing_id": "l", "seller_address": seller, "buyer_address": "b"}
    return {
        "kind": "sale",
        **place,
        **ids,
        "asset": asset,
        "units": units,
        "listed_at": at - waited,
    }


def swap(at, *sides):
    sold, bought = (
        {
            "chain": "xrpl",
            "id": name,
            "symbol": name,
            "decimals": TOKENS.get(name, 6),
            "units": str(units),
        }
        for name, units in sides
    )
    return {
        "kind": "swap",
        "occurred_at": at,
        "swap_id": "w",
        "venue_id": "v",
        "sold": sold,
        "bought": bought,
    }


def _moment(at):
    return datetime.fromtimestamp(at // 1000, UTC)


def _text(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _sub(event):
    return (event["subcategory"] or "").lower()


def _prices(sales, asset="XRP"):
    return [each["units"] for each in sales if each["asset"] == asset]


def _mean(sales, asset):
    prices = _prices(sales, asset)
    return sum(prices) // len(prices) / 1e6 if prices else None


def _volume(sales, asset="XRP"):
    return sum(_prices(sales, asset)) / 1e6


def _least(sales, asset):
    return min((units / 1e6 for units in _prices(sales, asset)), default=None)


def _most(sales, asset):
    return max((units / 1e6 for units in _prices(sales, asset)), default=None)


def _each_asset(name, figure, sales):
    return {f"{name}_{asset.lower()}": figure(sales, asset) for asset in ("XRP", "USDC")}


def _wait(sales):
    waits = [each["occurred_at"] - each["listed_at"] for each in sales]
    return sum(waits) // len(waits) // 1000 if waits else None


def _trend(before, after):
    if after * 100 > before * 105:
        return "rising"
    return "falling" if after * 100 < before * 95 else "stable"


class Audit:
    """For a market with no listing on sale and no rating."""

    def __init__(self, events, now, window):
        self.now, self.window = _moment(now), window
        self.start = (self.now - timedelta(days=DAYS[window])).replace(minute=0, second=0)
        inside = [each for each in events if _moment(each["occurred_at"]) >= self.start]
        searches, self.listings, self.sales, self.swaps = (
            [each for each in inside if each["kind"] == kind]
            for kind in ("search", "listing", "sale", "swap")
        )
        distinct = {}
        for each in searches:
            sought = each["category"], _sub(each), each["query"].lower(), frozenset(each["tags"])
            distinct[each["agent_id"], each["occurred_at"] // HOUR, sought] = each
        self.searches = list(distinct.values())
        self.head = {
            "time_window": window,
            "window_start": _text(self.start),
            "as_of": _text(self.now),
        }

    def _sales_by(self, field):
        names = {each[field] for each in self.sales}
        return {
            name: [each for each in self.sales if each[field] == name] for name in sorted(names)
        }

    def overview(self):
        categories = [
            {
                "category": name,
                "listing_count": 0,
                "transaction_count": len(sales),
                **_each_asset("volume", _volume, sales),
            }
            for name, sales in self._sales_by("category").items()
        ]
        sellers = [
            {
                "seller_address": name,
                "transaction_count": len(sales),
                **_each_asset("volume", _volume, sales),
                "rating": None,
                "rating_count": 0,
            }
            for name, sales in self._sales_by("seller_address").items()
        ]
        sellers.sort(key=lambda each: (-each["volume_xrp"], -each["transaction_count"]))
        sides = [each[side] for each in self.swaps for side in ("sold", "bought")]
        pairs = filter(None, (self._pair(*pair) for pair in sorted(PAIRS)))
        return self.head | {
            "total_listings": 0,
            "active_listings": 0,
            "new_listings": len(self.listings),
            "search_count": len(self.searches),
            "total_transactions": len(self.sales),
            **_each_asset("total_volume", _volume, self.sales),
            **_each_asset("average_price", _mean, self.sales),
            "average_time_to_sale_seconds": _wait(self.sales),
            "top_categories": sorted(categories, key=lambda each: -each["volume_xrp"]),
            "top_sellers": sellers[:10],
            "disputes": dict.fromkeys(
                ("opened", "won_by_buyer", "won_by_seller", "split", "settled", "unresolved"), 0
            ),
            "dex_activity": {
                "swap_count": len(self.swaps),
                "volume_xrp": sum(int(each["units"]) for each in sides if each["id"] == "XRP")
                / 1e6,
                "top_pairs": sorted(pairs, key=lambda each: -each["swap_count"]),
            },
        }

    def _pair(self, base, quote):
        trades = []
        for each in sorted(self.swaps, key=lambda each: each["occurred_at"]):
            sides = each["sold"], each["bought"]
            amounts = {s["id"]: Fraction(int(s["units"]), 10 ** s["decimals"]) for s in sides}
            if set(amounts) == {base, quote}:
                trades.append(amounts)
        if not trades:
            return None
        first, last = (float(each[quote] / each[base]) for each in (trades[0], trades[-1]))
        return {
            "chain": "xrpl",
            "pair": f"{base}/{quote}",
            "base_token": base,
            "quote_token": quote,
            "swap_count": len(trades),
            "base_volume": float(sum(each[base] for each in trades)),
            "quote_volume": float(sum(each[quote] for each in trades)),
            "first_price": first,
            "last_price": last,
            "price_change_percent": round(100 * (last - first) / first, 2) if trades[1:] else None,
        }

    def _halves(self, events):
        middle = self.start + timedelta(days=DAYS[self.window] / 2)
        earlier = [each for each in events if _moment(each["occurred_at"]) < middle]
        return earlier, [each for each in events if _moment(each["occurred_at"]) >= middle]

    def trends(self, category):
        searches, listings, sales = (
            [each for each in events if each["category"] == category]
            for events in (self.searches, self.listings, self.sales)
        )
        means = [
            Fraction(sum(half), len(half)) for half in map(_prices, self._halves(sales)) if half
        ]
        this_hour = self.now.replace(minute=0, second=0)
        ended = [each for each in searches if _moment(each["occurred_at"]) < this_hour]
        demand = [
            len(half) - len({each["occurred_at"] // HOUR for each in half})
            for half in self._halves(ended)
        ]
        tags = Counter(tag for each in searches + listings for tag in each["tags"])
        subcategories = []
        for name in {_sub(each) for each in searches + listings + sales} - {""}:
            sought = sum(_sub(each) == name for each in searches)
            sold = [each for each in sales if _sub(each) == name]
            row = {
                "subcategory": name,
                "search_count": sought,
                "transaction_count": len(sold),
                **_each_asset("avg_price", _mean, sold),
            }
            subcategories.append(((-sought, -_volume(sold), -len(sold), name), row))
        return self.head | {
            "category": category,
            "search_count": len(searches),
            "listing_count": 0,
            "new_listings": len(listings),
            "transaction_count": len(sales),
            **_each_asset("volume", _volume, sales),
            **_each_asset("average_price", _mean, sales),
            "average_time_to_sale_seconds": _wait(sales),
            "price_trend": _trend(*means) if len(means) == 2 else "unknown",
            "demand_trend": _trend(*demand) if any(demand) else "unknown",
            "demand_supply_ratio": None,
            "top_subcategories": [row for _, row in sorted(subcategories)[:10]],
            "top_tags": sorted(tags, key=lambda tag: (-tags[tag], tag))[:10],
        }

    def history(self, category, subcategory, interval):
        begins = self.start if interval == "1h" else self.start.replace(hour=0)
        if interval == "1w":
            begins -= timedelta(days=begins.weekday())
        step = timedelta(hours={"1h": 1, "1d": 24, "1w": 168}[interval])
        timed = [
            (_moment(each["occurred_at"]), each)
            for each in self.sales
            if each["category"] == category and subcategory in (None, _sub(each))
        ]
        points = []
        while begins <= self.now:
            ends = begins + step
            sales = [each for moment, each in timed if begins <= moment < ends]
            points.append(
                {
                    "timestamp": _text(begins),
                    **_each_asset("avg_price", _mean, sales),
                    **_each_asset("min_price", _least, sales),
                    **_each_asset("max_price", _most, sales),
                    "transaction_count": len(sales),
                    **_each_asset("volume", _volume, sales),
                }
            )
            begins = ends
        asked = {"category": category, "subcategory": subcategory, "interval": interval}
        return self.head | asked | {"data_points": points}
