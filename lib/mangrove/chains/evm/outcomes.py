"""What became of an authorisation, read from the chain alone, whoever sent it."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from mangrove.chains.evm.authorizations import Authorization, is_spent
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import Block, Log, Receipt, RefusedError, word
from mangrove.chains.evm.searching import block_of_change, is_settled, logs_between
from mangrove.chains.evm.tokens import TRANSFERRED

AUTHORIZATION_USED = "0x98de503528ee59b575ef0c0a2576a82497bfc029a5685b209e9ec333479b10a5"
_CANCELED = "0x1cdd46ff242716cdaa72d159d339a485b3438398348d68f09d7c8c0a59353d81"


@dataclass(frozen=True)
class Paid:
    tx_hash: str
    block_number: int


@dataclass(frozen=True)
class CannotPay:
    result: Literal["authorization_expired", "authorization_canceled", "authorization_diverted"]


Undecided = Literal["open", "shallow", "unseen"]
"""It could still pay; its block could still be undone; or no server shows what spent it."""


async def find_payment(
    client: EvmClient,
    authorization: Authorization,
    unspent_at: int,
    head: Block,
    sent_as: str | None,
) -> Paid | CannotPay | Undecided:
    """`unspent_at` is a block at which its nonce was free. `sent_as` may be its transaction."""
    if not await is_spent(client, authorization, head.number):
        expired = head.unix_seconds >= authorization.valid_before + client.depth_seconds
        return CannotPay("authorization_expired") if expired else "open"
    async for tx_hash in _candidates(client, authorization, unspent_at, head, sent_as):
        receipt = await client.receipt(tx_hash)
        if receipt and (event := _event_in(receipt, client.network.usdc, authorization)):
            if not await is_settled(client, receipt, head):
                return "shallow"
            return _read_event(receipt, authorization, event)
    return "unseen"


async def _candidates(
    client: EvmClient,
    authorization: Authorization,
    unspent_at: int,
    head: Block,
    sent_as: str | None,
) -> AsyncIterator[str]:
    """Transactions that may have spent it, the cheapest to find first."""
    if sent_as:
        yield sent_as
    first, last = unspent_at, head.number
    if spent_in := await block_of_change(partial(is_spent, client, authorization), first, last):
        first = last = spent_in
        for each in await client.transactions_in(spent_in):
            if authorization.nonce[2:] in each.data:
                yield each.tx_hash
    topics = [[AUTHORIZATION_USED, _CANCELED], word(authorization.payer), authorization.nonce]
    with suppress(RefusedError):
        async for log in logs_between(client, client.network.usdc, topics, first, last):
            yield log.tx_hash
        return
    # A contract may have passed it on in another form.
    for tx_hash in (await client.block(spent_in)).tx_hashes if spent_in else []:
        yield tx_hash


def _event_in(receipt: Receipt, usdc: str, authorization: Authorization) -> Log | None:
    named = [word(authorization.payer), authorization.nonce]
    events = ([AUTHORIZATION_USED, *named], [_CANCELED, *named])
    found = (log for log in receipt.logs if log.address == usdc.lower() and log.topics in events)
    return next(found, None)


def _read_event(receipt: Receipt, authorization: Authorization, event: Log) -> Paid | CannotPay:
    if event.topics[0] == _CANCELED:
        return CannotPay("authorization_canceled")
    # USDC logs an authorisation's own Transfer next. Any other in the transaction is not its own.
    transfer = next((log for log in receipt.logs if log.index == event.index + 1), None)
    if (
        transfer
        and transfer.address == event.address
        and transfer.topics == [TRANSFERRED, word(authorization.payer), word(authorization.payee)]
        and int(transfer.data, 16) >= authorization.units
    ):
        return Paid(event.tx_hash, receipt.block_number)
    return CannotPay("authorization_diverted")
