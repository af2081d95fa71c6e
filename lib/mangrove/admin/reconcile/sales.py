"""Finds the x402 payments and escrows that came between an export and its import.

The ledger is searched by account, so this sees what touched the treasury or a known seller.
"""

from collections import deque
from functools import partial

from mangrove.admin.audit import audit
from mangrove.admin.reconcile.history import forgotten_history
from mangrove.admin.reconcile.models import Difference
from mangrove.admin.transfer.models import Restored
from mangrove.chains.xrpl.addresses import is_address
from mangrove.chains.xrpl.models import Landed, from_ledger_time
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.outcomes import escrow_exists
from mangrove.chains.xrpl.transactions import claim_id, operation_named_in
from mangrove.core.clock import iso
from mangrove.core.money import XRP
from mangrove.escrow.xrpl.rules import details_of
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import Offer
from mangrove.metrics.metering.treasury import TreasuryWatch
from mangrove.operations.models import Claim, Operation
from mangrove.registry import Services
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction


class ForgottenSales:
    def __init__(self, services: Services, restored: Restored) -> None:
        self._db = services.db
        self._restored = restored
        self._treasury = services.get(TreasuryWatch)
        self._network = services.settings.network
        self._client = services.get(XrplNetworks).get(self._network)

    async def check(self) -> list[Difference]:
        payees = {self._treasury.address} - {""}
        sellers = {each.seller_address async for each in self._db.every(Listing)}
        payees |= set(filter(is_address, sellers))
        waiting, reached = deque(sorted(payees)), set(payees)
        found: dict[str, Difference | None] = {}
        while waiting:
            address = waiting.popleft()
            async for landed in forgotten_history(self._client, address, self._restored):
                fields = landed.transaction
                if fields["TransactionType"] == "EscrowCreate" and landed.tx_hash not in found:
                    found[landed.tx_hash] = await self._unknown_escrow(landed)
                    # A fee's escrow leads to the buyer, and so to a seller who is forgotten too.
                    if address in payees and fields["Account"] not in reached:
                        reached.add(fields["Account"])
                        waiting.append(fields["Account"])
                elif fields["TransactionType"] == "Payment" and fields["Destination"] in payees:
                    found[landed.tx_hash] = await self._unclaimed_payment(landed)
        return [each for each in found.values() if each]

    async def _unclaimed_payment(self, landed: Landed) -> Difference | None:
        """Only a payment with an invoice can be presented again."""
        fields = landed.transaction
        claim = Claim(id=claim_id(self._network, fields), operation_id="")
        if "InvoiceID" not in fields or await self._db.get(Claim, claim.id):
            return None
        return Difference(
            "payment",
            landed.tx_hash,
            f"{fields['Account']} paid {fields['Destination']} {landed.delivered_drops} drops "
            "on an invoice that the store has no record of.",
            "--apply marks it as spent, so that it cannot buy again. The order is not restored.",
            partial(self._claim, claim, landed),
        )

    async def _claim(self, claim: Claim, landed: Landed) -> None:
        if landed.transaction["Destination"] == self._treasury.address:
            # What it bought is forgotten, so the payer is better off with credits than nothing.
            await self._treasury.catch_up()
        await mark_spent(self._db, claim.id, landed.tx_hash)

    async def _unknown_escrow(self, landed: Landed) -> Difference | None:
        fields = landed.transaction
        operation_id = operation_named_in(fields)
        if not (operation_id and "Condition" in fields and "CancelAfter" in fields):
            return None
        operation = await self._db.get(Operation, operation_id)
        offer = await self._db.get(Offer, operation.subject) if operation else None
        shares = offer.escrow.shares if offer and offer.escrow and offer.price.asset == XRP else []
        if fields["Condition"] in [details_of(share)["condition"] for share in shares]:
            return None
        owner, sequence = fields["Account"], fields.get("TicketSequence") or fields["Sequence"]
        index = (await self._client.state()).index
        if not await escrow_exists(self._client, owner, sequence, fields, index):
            return None
        return Difference(
            "escrow_unknown",
            landed.tx_hash,
            f"{owner} has an escrow for {fields['Destination']} that belongs to no offer here.",
            f"Mangrove cannot release it. After {iso(from_ledger_time(fields['CancelAfter']))}, "
            f"any account can refund it: EscrowCancel, Owner {owner}, OfferSequence {sequence}.",
        )


async def mark_spent(db: Database, payment_id: str, tx_hash: str) -> None:
    async def work(tx: Transaction) -> None:
        if await tx.get(Claim, payment_id) is None:
            tx.save(Claim(id=payment_id, operation_id=""))
            audit(tx, "reconcile.claim", tx_hash=tx_hash)

    await db.transact(work)
