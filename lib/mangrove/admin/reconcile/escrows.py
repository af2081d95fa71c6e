"""Compares the escrows of unfinished sales with the ledger."""

from functools import partial

from mangrove.admin.audit import audit
from mangrove.admin.reconcile.models import Difference
from mangrove.escrow.models import Escrow, Share
from mangrove.escrow.service import Escrows
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.settlement import OFFER_JOB
from mangrove.registry import Services


async def check_escrows(services: Services) -> list[Difference]:
    differences = []
    async for offer in services.db.every(Offer):
        if (escrow := offer.escrow) is None:
            continue
        for share in escrow.shares:
            # One with an operation under way is being followed already.
            if share.state in ("ready", "locked") and not share.operation_id:
                difference = await _compare(services, escrow, share)
                if difference and await services.db.get(Offer, offer.id) == offer:
                    differences.append(difference)
    return differences


async def _compare(services: Services, escrow: Escrow, share: Share) -> Difference | None:
    exists = await services.get(Escrows).rail_of(escrow).is_on_chain(escrow, share)
    if exists == (share.state == "locked"):
        return None
    what = f"Its {share.name} escrow of {escrow.asset.amount(share.units).text}"
    if exists:
        return Difference(
            "escrow_locked",
            escrow.deal_id,
            f"{what} is on the ledger, but the store has not sent it.",
            "Resume the marketplace. If the seller accepts again, the sale goes on with this "
            "escrow; if not, it is refunded after its deadline.",
        )
    return Difference(
        "escrow_ended",
        escrow.deal_id,
        f"{what} is locked by the store, and gone from the ledger.",
        "--apply reads from the ledger how it ended.",
        partial(_look, services, escrow.deal_id),
    )


async def _look(services: Services, offer_id: str) -> None:
    await services.db.write(lambda tx: audit(tx, "reconcile.escrow", offer_id=offer_id))
    await services.job_handlers[OFFER_JOB](offer_id)
