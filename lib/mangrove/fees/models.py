"""What a wallet owes in fees."""

from typing import ClassVar

from mangrove.store.counters import Counters
from mangrove.store.records import Record

OWED_FIELDS = {"XRP": "xrp_drops", "USDC": "usdc_units"}
UNCOUNTED_FIELDS = {"XRP": "uncounted_drops", "USDC": "uncounted_usdc_units"}


class FeeDebt(Counters):
    """Its id is the wallet's address. Kept by increments, so that sales never conflict on it."""

    collection: ClassVar[str] = "fee_debts"

    xrp_drops: int = 0
    usdc_units: int = 0
    wasted_drops: int = 0
    """The part of `xrp_drops` that the operator lost in network fees by this wallet's doing."""
    uncounted_drops: int = 0
    """The fees of its UnpaidSales."""
    uncounted_usdc_units: int = 0
    relays: int = 0
    """Its sales in USDC whose gas the operator paid."""
    paid_usdc_units: int = 0


class UnpaidSale(Record):
    """A sale whose volume counts once its fee is paid. It has the id of its offer."""

    collection: ClassVar[str] = "unpaid_sales"

    owed_by: str
    fee_units: int
    created_at: int

    @staticmethod
    def debtor(address: str, symbol: str) -> str:
        """Each asset's fees are paid off apart, oldest first."""
        return f"{address}:{symbol}"
