"""Compares what custody holds with what the books owe."""

from mangrove.admin.reconcile.models import Difference, RecoveredPayout, Report
from mangrove.predictions.funds.service import Funds
from mangrove.registry import Services

_BY_HAND = "Compare custody's transfers in the ledger's blocks with the journal, by hand."


async def check_holdings(services: Services, report: Report, *, totals_only: bool) -> None:
    solvency = await services.get(Funds).solvency.check()
    payouts = [each async for each in services.db.every(RecoveredPayout)]
    held, owed = int(solvency.held), int(solvency.owed) + int(solvency.outgoing)
    found = f"Custody holds {held} base units of {solvency.token}, and the books owe {owed}."
    if held < owed:
        remedy = (
            "Book any payouts above. If withdrawals are on their way, run this again. "
            f"If it is still short, send custody {owed - held} (XRP: from the treasury)."
        )
        remedy = f"{_BY_HAND} A payout may be forgotten." if totals_only else remedy
        # What the recorded shortfalls do not explain may be a payout that was not found.
        unexplained = owed - held > sum(payout.shortfall_units for payout in payouts)
        report.differences.append(
            Difference("custody_short", solvency.custody, found, remedy, may_pay_twice=unexplained)
        )
    elif held > owed and totals_only:
        remedy = f"{_BY_HAND} A deposit may be forgotten."
        report.differences.append(
            Difference("custody_over", solvency.custody, found, remedy, may_pay_twice=True)
        )
    else:
        report.notes.append(found)
    if totals_only:
        report.notes.append(
            "This ledger has no ICRC-3 block log, so only the totals are compared: single deposits "
            "and payouts are neither found nor booked, and a forgotten one of each can hide the "
            "other."
        )
    for payout in payouts:
        if payout.shortfall_units:
            report.notes.append(
                f"Shortfall: {payout.wallet_address} was paid {payout.shortfall_units} more than "
                f"its restored balance, in {payout.tx_hash or payout.id}."
            )
