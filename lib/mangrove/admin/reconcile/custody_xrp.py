"""Custody's transfers on the XRP Ledger.

Anybody can write our memo, so it only says where to look. A deposit goes to the account that
the ledger says sent it, for what the ledger says arrived. A payout is one that custody signed.
"""

from collections.abc import AsyncIterator

from mangrove.admin.reconcile.history import MAX_PAGES
from mangrove.admin.reconcile.models import CustodyTransfer
from mangrove.chains.signing import ChainTransaction
from mangrove.chains.xrpl.history import longest_memory
from mangrove.chains.xrpl.models import Landed
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.transactions import (
    claim_id,
    effect,
    operation_named_in,
    without_signature,
)
from mangrove.operations.xrpl.driver import outcome_of
from mangrove.registry import Services


async def xrp_transfers(services: Services) -> AsyncIterator[CustodyTransfer]:
    """Newest first."""
    network, custody = services.settings.network, services.settings.custody_address
    treasury = services.settings.treasury_address
    client, _ = await longest_memory(services.get(XrplNetworks).get(network))
    async for landed in client.history(custody, max_pages=MAX_PAGES):
        fields = landed.transaction
        if fields["TransactionType"] != "Payment":
            continue
        sender, payee = fields["Account"], fields["Destination"]
        if sender == custody != payee and operation_named_in(fields):
            yield _transfer(landed, network, is_deposit=False)
        elif payee == custody and sender not in (custody, treasury) and _can_be_paid_out(landed):
            yield _transfer(landed, network, is_deposit=True)


def _transfer(landed: Landed, network: str, *, is_deposit: bool) -> CustodyTransfer:
    fields = landed.transaction

    def carries_out(planned: ChainTransaction) -> bool:
        if is_deposit:
            return effect(planned) == effect(fields)
        return all(planned[name] == fields[name] for name in ("Destination", "Amount"))

    return CustodyTransfer(
        id=claim_id(network, fields) if is_deposit else landed.tx_hash,
        is_deposit=is_deposit,
        tx_hash=landed.tx_hash,
        operation_id=operation_named_in(fields) or "",
        wallet_address=fields["Account" if is_deposit else "Destination"],
        delivered_units=(landed.delivered_drops or 0) if landed.succeeded else 0,
        fee_units=int(fields["Fee"]),
        transaction=without_signature(fields),
        outcome=outcome_of(landed),
        carries_out=carries_out,
    )


def _can_be_paid_out(landed: Landed) -> bool:
    """The payment that opened the account became its reserve."""
    return landed.succeeded and not landed.opened_an_account
