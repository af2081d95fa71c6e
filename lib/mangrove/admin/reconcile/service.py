"""Runs every comparison."""

from functools import partial

from mangrove.admin.reconcile.books import check_books
from mangrove.admin.reconcile.clearance import record_findings
from mangrove.admin.reconcile.custody import CustodyHistory
from mangrove.admin.reconcile.custody_icrc import icrc_transfers, token_ledger, unproved_transfers
from mangrove.admin.reconcile.custody_xrp import xrp_transfers
from mangrove.admin.reconcile.dollars import ForgottenDollars
from mangrove.admin.reconcile.escrows import check_escrows
from mangrove.admin.reconcile.holdings import check_holdings
from mangrove.admin.reconcile.models import Difference, Report
from mangrove.admin.reconcile.sales import ForgottenSales
from mangrove.admin.transfer.models import Restored
from mangrove.registry import Services


async def reconcile(services: Services, *, apply: bool) -> Report:
    """Books nothing without `apply`. The differences in the report are those that remain."""
    settings = services.settings
    restored = await services.db.get(Restored, Restored.ID)
    is_icrc = bool(settings.custody_address) and settings.betting_token == "icrc"
    totals_only = is_icrc and not await token_ledger(services).has_block_log()
    compare = partial(_compare, services, restored, totals_only=totals_only)
    report = Report(await compare())
    if apply and (mendable := [each for each in report.differences if each.mend]):
        for difference in mendable:
            assert difference.mend
            await difference.mend()
        report.differences = await compare()
        remaining = {(each.kind, each.subject) for each in report.differences}
        report.mended = [each for each in mendable if (each.kind, each.subject) not in remaining]
    if settings.custody_address:
        await check_holdings(services, report, totals_only=totals_only)
    if restored:
        await services.db.transact(partial(record_findings, restored, report.differences))
    return report


async def _compare(
    services: Services, restored: Restored | None, *, totals_only: bool
) -> list[Difference]:
    settings = services.settings
    differences = await check_books(services.db.store) + await check_escrows(services)
    if settings.custody_address and settings.betting_token == "xrp":
        differences += await CustodyHistory(services).check(xrp_transfers(services))
    elif restored and totals_only:
        differences += await unproved_transfers(services, restored)
    elif restored and settings.custody_address:
        transfers = icrc_transfers(services, restored)
        differences += await CustodyHistory(services).check(transfers)
    if restored:
        differences += await ForgottenSales(services, restored).check()
        differences += await ForgottenDollars(services, restored).check()
    return differences
