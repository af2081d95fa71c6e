"""The operator's gas for escrows: set aside when one is locked, and budgeted if it pays nobody."""

from typing import ClassVar

from mangrove.core.clock import DAY, seconds_to_next
from mangrove.core.errors import UnavailableError
from mangrove.escrow.base.rules import terms_of
from mangrove.escrow.models import Escrow
from mangrove.operations.evm.operator import GWEI, BaseOperator, reserve_gas
from mangrove.store.counters import Counters
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction

# Authorising, capturing and voiding take about 400,000 together, and gas may grow dearer.
_RESERVED_GAS = 2_000_000


class UnpaidGas(Counters):
    """One UTC day's."""

    collection: ClassVar[str] = "unpaid_gas"

    spent_gwei: int = 0


async def set_aside(
    tx: Transaction, db: Database, operator: BaseOperator, escrow: Escrow, budget_wei: int
) -> None:
    """Accepts that race may each find the same room. The margin takes up the difference."""
    today = await db.get(UnpaidGas, str(tx.now // DAY))
    if (today.spent_gwei if today else 0) * GWEI >= budget_wei:
        raise UnavailableError(
            "SERVICE_PAUSED",
            "New sales in USDC are paused: the operator's budget for today's gas is spent.",
            seconds_to_next(DAY, tx.now),
        )
    price_wei = (await operator.client.head()).base_fee_wei + await operator.client.tip_wei()
    wei = (_RESERVED_GAS * price_wei // GWEI + 1) * GWEI
    if await operator.spare_wei(terms_of(escrow).operator) < wei:
        raise UnavailableError(
            "SERVICE_PAUSED",
            "New sales in USDC are paused: the operator's wallet could not pay to finish this one.",
            60,
        )
    escrow.reserved_units = wei
    reserve_gas(tx, escrow.deal_id, wei)


def note_spent(escrow: Escrow, wei: int) -> None:
    details = escrow.seller_share.details
    details["gas_gwei"] = details.get("gas_gwei", 0) + wei // GWEI


def settle_if_ended(tx: Transaction, escrow: Escrow) -> None:
    if not escrow.reserved_units or any(
        each.state in ("ready", "locked") for each in escrow.shares
    ):
        return
    reserve_gas(tx, escrow.deal_id, -escrow.reserved_units)
    escrow.reserved_units = 0
    if not escrow.is_released:
        spent = {"spent_gwei": escrow.seller_share.details.get("gas_gwei", 0)}
        tx.increment(UnpaidGas, str(tx.now // DAY), spent)
