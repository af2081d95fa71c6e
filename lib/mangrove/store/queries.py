"""Every query that Mangrove runs. The stores' indexes are generated from this list."""

from mangrove.store.port import COMMITTED_AT, Operator, Query

JOBS_DUE = Query("jobs_due", "jobs", (("due_at", "<="),), "due_at")
JOBS_FAILING = Query("jobs_failing", "jobs", (("failures", ">="),), "failures", descending=True)
JOBS_OF_KIND = Query("jobs_of_kind", "jobs", (("kind", "=="),), "due_at", descending=True)

KEYS_OF_AGENT = Query("keys_of_agent", "api_keys", (("agent_id", "=="), ("revoked_at", "==")))

LINKS_OF_AGENT = Query("links_of_agent", "wallet_links", (("agent_id", "=="),), "linked_at")
LINKS_OF_WALLET = Query("links_of_wallet", "wallet_links", (("address", "=="), ("network", "==")))

INBOX_FEED = Query("inbox_feed", "inbox_events", (("address", "in"),), COMMITTED_AT)

ALL_EVENTS_FEED = Query("all_events_feed", "inbox_events", (), COMMITTED_AT)

OPERATIONS_TO_REPORT = Query("operations_to_report", "operations", (("reportable_id", "in"),))

LISTINGS_FEED = Query("listings_feed", "listings", (), COMMITTED_AT)
LISTINGS_OF_AGENT = Query("listings_of_agent", "listings", (("agent_id", "=="), ("state", "==")))
LISTINGS_OF_SELLER = Query(
    "listings_of_seller", "listings", (("seller_address", "=="), ("state", "=="))
)
LISTINGS_OF_SELLERS = Query(
    "listings_of_sellers", "listings", (("seller_address", "in"),), "created_at", descending=True
)
LISTINGS_OF_SELLERS_IN_STATE = Query(
    "listings_of_sellers_in_state",
    "listings",
    (("seller_address", "in"), ("state", "==")),
    "created_at",
    descending=True,
)
QUOTES_FOR_BUYERS = Query(
    "quotes_for_buyers",
    "listings",
    (("buyer_address", "in"), ("state", "==")),
    "created_at",
    descending=True,
)
MESSAGES = Query(
    "messages", "messages", (("threads", "array_contains_any"),), "created_at", descending=True
)
UNPAID_SALES = Query("unpaid_sales", "unpaid_sales", (("owed_by", "=="),), "created_at")
REPUTATIONS_FEED = Query("reputations_feed", "reputations", (), COMMITTED_AT)
RATINGS_RECEIVED = Query(
    "ratings_received", "ratings", (("rated_address", "=="),), "created_at", descending=True
)

OFFERS_OF_LISTING = Query("offers_of_listing", "offers", (("listing_id", "=="), ("status", "==")))
OFFERS_LAST_ENDED = Query(
    "offers_last_ended",
    "offers",
    (("listing_id", "=="), ("status", "==")),
    "ended_at",
    descending=True,
)
OFFERS_FOR_FILE = Query(
    "offers_for_file",
    "offers",
    (("content_hash", "=="), ("views", "array_contains_any")),
    "created_at",
    descending=True,
)
OFFERS_OF_PARTY = Query(
    "offers_of_party", "offers", (("views", "array_contains_any"),), "created_at", descending=True
)
OFFERS_AWAITING_ROOM = Query(
    "offers_awaiting_room", "offers", (("awaits_room_with", "=="), ("status", "==")), "created_at"
)
DISPUTES_OPENED_BY = Query(
    "disputes_opened_by", "offers", (("status", "=="), ("disputed_at", "<=")), "disputed_at"
)
OFFERS_BY_DEADLINE = Query(
    "offers_by_deadline",
    "offers",
    (("status", "=="), ("cancel_after", "<=")),
    "cancel_after",
    descending=True,
)

STATEMENT = Query("statement", "journal", (("wallet_address", "=="),), "number", descending=True)

_BETWEEN: tuple[tuple[str, Operator], ...] = (("created_at", ">="), ("created_at", "<="))
JOURNAL_BETWEEN = Query(
    "journal_between", "journal", (("wallet_address", "=="), *_BETWEEN), "created_at"
)
OPERATIONS_BETWEEN = Query(
    "operations_between",
    "operations",
    (("wallet_address", "=="), ("chain", "in"), *_BETWEEN),
    "created_at",
)
OFFERS_OF_PARTY_BETWEEN = Query(
    "offers_of_party_between",
    "offers",
    (("views", "array_contains_any"), *_BETWEEN),
    "created_at",
    descending=True,
)
MARKETS_IN_STATE = Query(
    "markets_in_state", "markets", (("state", "=="), ("closes_at", ">=")), "closes_at"
)
MARKETS_NAMING = {
    field: Query(
        f"markets_with_{field}",
        "markets",
        ((field, "in"), ("state", "=="), ("closes_at", ">=")),
        "closes_at",
    )
    for field in ("home", "away", "league")
}
MARKETS_DUE = Query("markets_due", "markets", (("due_at", "<="),), "due_at")
POSITIONS_SINCE = Query(
    "positions_since", "positions", (("market_id", "=="), ("placed_at", ">=")), "placed_at"
)
POSITIONS_BY_WALLET = Query(
    "positions_by_wallet", "positions", (("market_id", "=="),), "wallet_address"
)
POSITIONS_OF_WALLET = Query(
    "positions_of_wallet", "positions", (("wallet_address", "=="), ("state", "==")), "placed_at"
)
PAYOUTS_OF_WALLET = Query(
    "payouts_of_wallet", "payouts", (("wallet_address", "=="), ("claimable", "=="))
)

ACTIVITY_FEED = Query("activity_feed", "activity", (), COMMITTED_AT)
LISTINGS_LAPSED = Query("listings_lapsed", "metric_listings", (("lapses_at", "<="),), "lapses_at")

AUDIT_NEWEST = Query("audit_newest", "audit", (), "created_at", descending=True)

DECLARED = (
    *(value for value in list(globals().values()) if isinstance(value, Query)),
    *MARKETS_NAMING.values(),
)

EXPIRING_COLLECTIONS = (
    "activity",
    "claim_receipts",
    "idempotency",
    "link_challenges",
    "metric_buckets",
    "metric_searches",
    "metric_series",
    "oauth_clients",
    "oauth_codes",
    "oauth_refresh_tokens",
    "quotes",
    "rate_windows",
    "recent_calls",
    "relay_failures",
    "successor_notices",
    "xrpl_tickets",
)
"""Collections whose documents carry `purge_at`."""

UNQUERIED_COLLECTIONS = (
    "agent_usage",
    "agent_voices",
    "agents",
    "akash_attempts",
    "akash_claims",
    "approaches",
    "base_operators",
    "betting_accounts",
    "block_scans",
    "book_shards",
    "book_token",
    "check_allowances",
    "claims",
    "controls",
    "copies",
    "copy_usage",
    "counterparties",
    "custody_gifts",
    "dispute_histories",
    "evm_nonces",
    "evm_wallet_nonces",
    "fee_debts",
    "feeds",
    "gas_reserves",
    "icrc_sends",
    "key_spending",
    "latest_orders",
    "market_names",
    "message_tallies",
    "metric_progress",
    "movements",
    "newcomer_sales",
    "open_offers",
    "operator_fees",
    "operator_reserves",
    "orders",
    "pool_shards",
    "recovered_payouts",
    "shelves",
    "snapshot_registers",
    "swaps",
    "treasury_scans",
    "unpaid_gas",
    "unpaid_relays",
    "voices",
    "voids",
    "wallet_cuts",
    "wallet_usage",
    "xrpl_sequences",
    "xrpl_upkeep",
)
"""All the others. They are read by id alone, so they need no index."""
