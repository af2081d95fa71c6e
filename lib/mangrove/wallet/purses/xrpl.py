"""XRP and tokens on the XRP Ledger."""

import asyncio
import math
from collections.abc import Sequence
from fractions import Fraction

from mangrove.chains.xrpl import amounts, transactions
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.guard import MAX_TRANSFER_RATE
from mangrove.chains.xrpl.lines import Line, read_lines
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import MangroveError, invalid
from mangrove.core.money import XRP, Asset, Chain
from mangrove.operations.models import Proof, Step
from mangrove.operations.xrpl.driver import CHAIN
from mangrove.operations.xrpl.sequences import Terms, read_terms, sequenced
from mangrove.store.transaction import Transaction
from mangrove.wallet.purses.port import Draft, Transfer, bad_destination, short_of
from mangrove.wallet.xrp_payments import paying, require_deliverable, require_funds


class XrplPurse:
    chain: Chain = "xrpl"
    family = driver = CHAIN

    def __init__(self, networks: XrplNetworks, listed: Sequence[Asset], max_fee_drops: int) -> None:
        self.listed = listed
        self._networks = networks
        self._max_fee_drops = max_fee_drops

    async def draft(
        self, tx: Transaction, operation_id: str, sender: Proof, transfer: Transfer
    ) -> Draft:
        client, asset = self._networks.get(sender.network), transfer.asset
        found = await read_terms(client, sender.address, self._max_fee_drops)
        if asset == XRP:
            spare = found.account.available_drops(found.ledger) if found else 0
            units = cost_units = transfer.units or max(1, spare)
            terms = require_funds(found, units)
        elif found is None or found.account.balance_drops < found.fee_drops:
            raise short_of(XRP.amount(0), 1, " for the network fee")
        else:
            terms, (units, cost_units) = found, await _token_units(client, found, transfer)
        await require_deliverable(
            client,
            terms.ledger,
            sender.address,
            transfer.destination,
            units if asset == XRP else None,
            transfer.tag,
        )
        body = transactions.payment(transfer.destination, 0, transfer.tag)
        body["Amount"] = amounts.to_amount(asset.id, units)
        if cost_units > units:
            body["SendMax"] = amounts.to_amount(asset.id, cost_units)
        payment = await sequenced(tx, terms, operation_id, body, signed=sender.key is not None)
        intent = paying(sender.address, transfer.destination, units, self._max_fee_drops)
        intent.token = None if asset == XRP else asset.id
        step = Step(name="payment", transaction=payment, built_at_height=terms.ledger.index)
        return Draft(step, intent, cost_units)


async def _token_units(client: XrplClient, terms: Terms, transfer: Transfer) -> tuple[int, int]:
    """What arrives, and what leaves: an issuer may charge for a transfer."""
    asset, issuer_address = transfer.asset, amounts.issue(transfer.asset.id)["issuer"]

    async def line_of(address: str) -> Line | None:
        return (await read_lines(client, address, issuer=issuer_address)).by_asset.get(asset.id)

    issuer, own, payees = await asyncio.gather(
        client.account(issuer_address),
        line_of(terms.account.address),
        line_of(transfer.destination),
    )
    held, rate = max(0, own.balance_units) if own else 0, issuer.transfer_rate if issuer else 1
    units = transfer.units or amounts.round_down(math.floor(held / Fraction(rate)))
    if units != amounts.round_down(units):
        raise invalid("amount has more than the ledger's 16 digits.", "Round it.")
    cost_units = amounts.round_up(math.ceil(units * rate)) if transfer.units else held
    if not 0 < cost_units <= held:
        raise short_of(asset.amount(held), cost_units)
    if rate > MAX_TRANSFER_RATE or (own and own.frozen):
        raise MangroveError(
            "TRANSACTION_FAILED",
            f"The issuer has frozen this {asset.symbol}, or charges over 1% to move it.",
            "Nothing was sent. Ask the issuer.",
        )
    if payees is None or payees.limit_units - payees.balance_units < units:
        raise bad_destination(f"The destination has no trust line with room for {asset.symbol}.")
    return units, cost_units
