"""The one place where fees are booked to a wallet, and where it is told that they are due."""

from mangrove.agents.inbox import notify
from mangrove.core.errors import MangroveError
from mangrove.core.money import XRP, Amount, xrp_text
from mangrove.core.settings import Settings
from mangrove.fees.models import OWED_FIELDS, FeeDebt
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.replies import NextAction

COUNT_PAID_JOB = "count_paid_sales"


def pay_action(address: str, why: str) -> NextAction:
    return NextAction(tool="marketplace_pay_fees", arguments={"seller_address": address}, why=why)


def tell_fees_due(tx: Transaction, address: str, symbol: str, consequence: str) -> None:
    notify(tx, address, "fees.due", {"asset": symbol}, [pay_action(address, consequence)])


class Debts:
    def __init__(self, db: Database, jobs: Jobs, settings: Settings) -> None:
        self._jobs = jobs
        self._db = db
        self._limits = {
            "xrp_drops": settings.max_fee_debt_drops,
            "usdc_units": settings.max_fee_debt_usdc_units,
        }

    async def of(self, address: str) -> FeeDebt:
        return await self._db.get(FeeDebt, address) or FeeDebt(id=address)

    async def is_over_limit(self, address: str) -> bool:
        debt = await self.of(address)
        return any(getattr(debt, field) > limit for field, limit in self._limits.items())

    async def book(self, tx: Transaction, address: str, fee: Amount) -> None:
        if not fee.units:
            return
        field = OWED_FIELDS[fee.asset.symbol]
        tx.increment(FeeDebt, address, {field: fee.units})
        # Read outside the commit, so that one seller's sales never conflict on its debt.
        owed = getattr(await self.of(address), field) + fee.units
        if owed <= 0:  # It had paid too much before.
            self._jobs.schedule(tx, COUNT_PAID_JOB, address)
        if owed > self._limits[field]:
            paused = "Your instant sales are paused until you pay."
            tell_fees_due(tx, address, fee.asset.symbol, paused)

    def book_waste(self, tx: Transaction, address: str, drops: int) -> None:
        """Network fees that the operator lost because this wallet made an escrow fail."""
        tx.increment(FeeDebt, address, {"xrp_drops": drops, "wasted_drops": drops})
        tell_fees_due(tx, address, "XRP", "This wallet opens no new escrowed sale until you pay.")

    async def require_no_waste(self, address: str) -> None:
        if (drops := (await self.of(address)).wasted_drops) > 0:
            pay = pay_action(address, "Then this wallet can trade again.")
            raise MangroveError(
                "FEES_DUE",
                f"This wallet made an escrow fail, and owes {xrp_text(drops)} for it.",
                "Pay with marketplace_pay_fees, then call again.",
                next_actions=[pay.model_dump()],
            )

    async def pay(self, tx: Transaction, address: str, paid: Amount) -> None:
        units = paid.units
        if paid.asset.symbol == "USDC":
            tx.increment(FeeDebt, address, {"usdc_units": -units, "paid_usdc_units": units})
            self._jobs.schedule(tx, COUNT_PAID_JOB, address)
            return
        debt = await tx.get(FeeDebt, address) or FeeDebt(id=address)
        amounts = {"xrp_drops": -units, "wasted_drops": -min(units, debt.wasted_drops)}
        tx.increment(FeeDebt, address, amounts)
        if debt.uncounted_drops:
            self._jobs.schedule(tx, COUNT_PAID_JOB, address)

    async def settle_from(self, tx: Transaction, address: str, drops: int) -> int:
        """Pay what is owed in XRP out of `drops`. Gives how many that took."""
        debt = await tx.get(FeeDebt, address)
        if taken := min(drops, max(0, debt.xrp_drops)) if debt else 0:
            await self.pay(tx, address, XRP.amount(taken))
        return taken
