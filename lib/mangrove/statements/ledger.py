"""The lines of a wallet on the XRP Ledger. They come from the ledger, so they add up to it.

The store only says what each transaction was for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mangrove.chains.xrpl import amounts
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.history import history_since, longest_memory
from mangrove.chains.xrpl.models import Landed
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.transactions import claim_id, effect, operation_named_in
from mangrove.core.clock import DAY
from mangrove.core.money import XRP, Asset
from mangrove.dex.adapter import FEE_STEP
from mangrove.dex.models import Swap
from mangrove.dex.swaps import SWAP
from mangrove.escrow.models import FUNDING_KIND, MOVE_KINDS
from mangrove.fees.service import FeePayments
from mangrove.marketplace.instant.service import InstantSales
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import Offer
from mangrove.metrics.metering.credits import Credits
from mangrove.operations.models import Claim, Operation
from mangrove.predictions.funds.deposits import DEPOSIT
from mangrove.predictions.funds.withdrawals import WITHDRAWAL
from mangrove.statements.models import MAX_ENTRIES, Line, LineKind, Period, too_long
from mangrove.statements.records import by_id, swap_title
from mangrove.store.database import Database

_NEAR_ENOUGH = DAY
_LEDGERS_NEAR_ENOUGH = 1_000
_OTHER_PURPOSES: dict[str, tuple[LineKind, str]] = {
    DEPOSIT: ("deposit", "To the betting account"),
    WITHDRAWAL: ("withdrawal", "From the betting account"),
    FeePayments.name: ("fee", "Fees that were owed"),
    Credits.name: ("purchase", "Metrics calls"),
}


class LedgerLines:
    def __init__(
        self, db: Database, networks: XrplNetworks, network: str, listed: Sequence[Asset]
    ) -> None:
        self._db = db
        self._networks = networks
        self._network = network
        self._listed = {asset.id: asset for asset in listed}

    @property
    def _client(self) -> XrplClient:
        return self._networks.get(self._network)

    async def of(self, address: str, period: Period) -> list[Line]:
        history = await self._history(address, period)
        operations = await self._operations_behind(history)
        sale_ids = [
            each.id if each.kind == InstantSales.name else each.subject
            for each in operations.values()
            if _is_sale(each)
        ]
        offers = await by_id(self._db, Offer, sale_ids)
        listings = await by_id(self._db, Listing, [offer.listing_id for offer in offers.values()])
        swaps = await by_id(
            self._db, Swap, [each.id for each in operations.values() if each.kind == SWAP]
        )
        lines = []
        for landed in history:
            operation = operations.get(landed.tx_hash)
            offer = operation and (offers.get(operation.id) or offers.get(operation.subject))
            for line in self._plain_lines(address, landed):
                if offer and offer.listing_id in listings:
                    line = _of_sale(line, landed, offer, listings[offer.listing_id].title)
                elif operation and operation.id in swaps:
                    line = _of_swap(line, landed, operation, swaps[operation.id])
                elif operation and operation.kind in _OTHER_PURPOSES:
                    kind, title = _OTHER_PURPOSES[operation.kind]
                    line = replace(line, kind=kind, title=title, reference=operation.id)
                    line = _as_fee(line) if operation.kind == FeePayments.name else line
                lines.append(line)
        return lines

    async def _history(self, address: str, period: Period) -> list[Landed]:
        history: list[Landed] = []
        if await self._client.account(address) is None:
            return history
        up_to = await self._ledger_just_after(period.end_at)
        async for landed in history_since(self._client, address, period.start_at, up_to=up_to):
            if period.holds(landed.closed_at) and landed.changes_of(address):
                history.append(landed)
            if len(history) > MAX_ENTRIES:
                raise too_long()
        return history

    async def _ledger_just_after(self, instant: int) -> int:
        """By bisection, so that a statement of long ago does not read all that came since."""
        server, latest = await longest_memory(self._client)
        if latest.closed_at < instant + _NEAR_ENOUGH:
            return -1
        low, high = 0, latest.index
        while high - low > _LEDGERS_NEAR_ENOUGH:
            middle = (low + high) // 2
            closed_at = await server.closed_at(middle)
            low, high = (low, middle) if closed_at and closed_at >= instant else (middle, high)
        return high

    async def _operations_behind(self, history: list[Landed]) -> dict[str, Operation]:
        """By hash. Anybody can write our memo, so the operation must have planned it too."""
        named = {landed.tx_hash: operation_named_in(landed.transaction) for landed in history}
        # A payment that an x402 client built has no memo, but it was claimed.
        claim_ids = {
            landed.tx_hash: claim_id(self._client.network, landed.transaction)
            for landed in history
            if "InvoiceID" in landed.transaction
        }
        claims = await by_id(self._db, Claim, claim_ids.values())
        claimed = {
            tx_hash: claims[name].operation_id
            for tx_hash, name in claim_ids.items()
            if name in claims
        }
        named |= claimed
        operations = await by_id(self._db, Operation, filter(None, named.values()))
        behind = {}
        for landed in history:
            if operation := operations.get(named[landed.tx_hash] or ""):
                planned = (effect(step.transaction) for step in operation.steps + operation.held)
                sent = (step.outcome.tx_hash for step in operation.steps if step.outcome)
                if landed.tx_hash in sent or effect(landed.transaction) in planned:
                    behind[landed.tx_hash] = operation
        return behind

    def _plain_lines(self, address: str, landed: Landed) -> Iterator[Line]:
        fields = landed.transaction
        is_own = fields["Account"] == address
        for asset_id, units in landed.changes_of(address).items():
            network_fee = int(fields["Fee"]) if is_own and asset_id == XRP.id else 0
            yield Line(
                at=landed.closed_at,
                kind="transfer" if units + network_fee else "fee",
                title=fields["TransactionType"],
                address=address,
                asset=self._asset(asset_id),
                net_units=units,
                network_fee_units=network_fee,
                counterparty=fields.get("Destination") if is_own else fields["Account"],
                tx_hash=landed.tx_hash,
            )

    def _asset(self, asset_id: str) -> Asset:
        unlisted = Asset(
            chain="xrpl", id=asset_id, symbol=asset_id, decimals=amounts.TOKEN_DECIMALS
        )
        return XRP if asset_id == XRP.id else self._listed.get(asset_id, unlisted)


def _is_sale(operation: Operation) -> bool:
    return operation.kind in (FUNDING_KIND, *MOVE_KINDS.values(), InstantSales.name)


def _of_sale(line: Line, landed: Landed, offer: Offer, title: str) -> Line:
    is_seller = line.address == offer.seller_address
    other = offer.buyer_address if is_seller else offer.seller_address
    line = replace(line, title=title, reference=offer.id, counterparty=other)
    if not line.gross_units:
        return line
    if landed.transaction["TransactionType"] == "EscrowCancel":
        return replace(line, kind="refund")
    if not is_seller:
        return replace(line, kind="purchase" if line.gross_units < 0 else "transfer")
    if offer.payment:
        return replace(line, kind="sale", fee_owed_units=offer.fee.units)
    return replace(
        line, kind="sale", fee_units=offer.price.units - offer.backing_escrow.seller_share.units
    )


def _of_swap(line: Line, landed: Landed, operation: Operation, swap: Swap) -> Line:
    line = replace(line, title=swap_title(swap), reference=swap.id, counterparty=None)
    fee_hashes = [
        step.outcome.tx_hash for step in operation.steps if step.name == FEE_STEP and step.outcome
    ]
    if landed.tx_hash in fee_hashes:
        return _as_fee(line)
    return replace(line, kind="swap") if line.gross_units else line


def _as_fee(line: Line) -> Line:
    return replace(line, kind="fee", fee_units=-line.gross_units) if line.gross_units < 0 else line
