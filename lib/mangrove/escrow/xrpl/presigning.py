"""The transactions that a payer signs when it funds an escrow.

Only the payer's key can lock its XRP, and the payer may be offline when the time comes. So it
signs ahead, on tickets, which its other transactions cannot disturb: for each share, one
transaction that locks it and one that frees the ticket instead.
"""

from collections import Counter

from mangrove.chains.signing import ChainTransaction, Intent
from mangrove.chains.xrpl import transactions
from mangrove.core.clock import DAY, SECOND
from mangrove.core.errors import MangroveError
from mangrove.core.money import xrp_text
from mangrove.escrow.models import Escrow, Move, Share
from mangrove.escrow.xrpl.rules import Details, creation_of
from mangrove.operations.models import Operation, Step
from mangrove.operations.xrpl.sequences import Sequences, Terms, complete
from mangrove.secrets.sealing import Sealer

# Ledgers close every 3 to 4 seconds. Assuming 2 keeps a transaction good for long enough.
_FASTEST_LEDGER = 2 * SECOND
_FREEING_STAYS_VALID_FOR = 7 * DAY


def held_name(move: Move, share: Share) -> str:
    return f"{move}.{share.name}"


class Presigning:
    def __init__(self, sealer: Sealer, max_fee_drops: int) -> None:
        self._sealer = sealer
        self._max_fee_drops = max_fee_drops

    async def plan(
        self, escrow: Escrow, funding: Operation, terms: Terms, sequence: int, now: int
    ) -> None:
        """Give each share a ticket after `sequence`, and `funding` its transactions."""

        def step(name: str, transaction: ChainTransaction) -> Step:
            return Step(name=name, transaction=transaction, built_at_height=terms.ledger.index)

        def on_ticket(ticket: int, valid_until: int) -> ChainTransaction:
            last_ledger = terms.last_ledger + (valid_until - now) // _FASTEST_LEDGER
            return transactions.envelope(
                escrow.payer, funding.id, terms.fee_drops, last_ledger, TicketSequence=ticket
            )

        # Enough to take the place of a lock that waits in the fee queue.
        freeing_drops = min(transactions.replacing_fee_drops(terms.fee_drops), self._max_fee_drops)
        tickets = transactions.ticket_create(len(escrow.shares))
        funding.steps = [step("tickets", complete(terms, funding.id, tickets, sequence))]
        funding.held, payments = [], Counter[str]()
        for ticket, share in enumerate(escrow.shares, sequence + 1):
            condition, fulfillment = transactions.new_condition()
            sealed = await self._sealer.seal(fulfillment, escrow.deal_id)
            share.details = dict(
                Details(
                    ticket=ticket, condition=condition, sealed_fulfillment=sealed, seen_in_ledger=0
                )
            )
            lock = creation_of(escrow, share) | on_ticket(ticket, escrow.lock_by)
            free = transactions.no_op() | on_ticket(
                ticket, escrow.lock_by + _FREEING_STAYS_VALID_FOR
            )
            free["Fee"] = str(freeing_drops)
            funding.held += [
                step(held_name("lock", share), lock),
                step(held_name("free", share), free),
            ]
            payments[share.payee] += share.units
        funding.intent = Intent(
            account=escrow.payer,
            types=["TicketCreate", "EscrowCreate", "AccountSet"],
            payments=payments,
            max_fee=self._max_fee_drops,
        )


def require_funds(escrow: Escrow, terms: Terms, sequences: Sequences, promised_drops: int) -> int:
    """Returns what the escrow costs its payer, network fees included."""
    cost_drops = escrow.total.units + (1 + len(escrow.shares)) * terms.fee_drops
    tickets_to_come = len(escrow.shares) + sum(lease.count - 1 for lease in sequences.leases)
    reserve_drops = (
        terms.account.reserve_drops(terms.ledger)
        + tickets_to_come * terms.ledger.owner_reserve_drops
    )
    if terms.account.balance_drops < cost_drops + reserve_drops + promised_drops:
        raise short_of_xrp(terms.account.balance_drops, cost_drops + reserve_drops, promised_drops)
    return cost_drops


def short_of_xrp(have_drops: int, cost_drops: int, promised_drops: int) -> MangroveError:
    need_drops = cost_drops + promised_drops
    promised = f", and {xrp_text(promised_drops)} for your other offers" if promised_drops else ""
    return MangroveError(
        "INSUFFICIENT_XRP_BALANCE",
        f"Insufficient XRP: have {xrp_text(have_drops)}, need {xrp_text(need_drops)} "
        f"(including the reserve and network fees{promised}).",
        f"Fund the wallet with at least {xrp_text(need_drops - have_drops)} more"
        + (", or cancel another offer." if promised_drops else "."),
    )
