"""What stops an agent from spending: its key's caps, and a wallet that it has not proved."""

from typing import ClassVar

from mangrove.core.clock import DAY, iso
from mangrove.core.errors import MangroveError
from mangrove.core.money import Amount, Units, format_units
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Caller
from mangrove.toolkit.scope import CAP_DECIMALS


def not_proved(address: str, network: str) -> MangroveError:
    return MangroveError(
        "NOT_AUTHORIZED",
        f"You have not proved that you control {address} on {network}.",
        f'Call wallet_link with this address and network "{network}", or pass its seed where '
        "the tool takes one.",
    )


class KeySpending(Record):
    """What one API key spent on its latest day of spending, in UTC. Its id is the key's."""

    collection: ClassVar[str] = "key_spending"

    day: int
    spent: list[Units]
    """In the order of the key's caps, which never change."""


async def count_against_caps(tx: Transaction, caller: Caller, spend: Amount) -> None:
    """What is authorised counts, even if it later fails or is refunded."""
    caps, asset = caller.scope.caps, spend.asset.symbol
    if caps is None:
        return
    place = next((n for n, cap in enumerate(caps) if cap.asset.upper() == asset.upper()), None)
    if place is None:
        raise _exceeded(f"Its limits do not name {asset}.")
    cap, amount = caps[place], -(-spend.units * 10**CAP_DECIMALS // 10**spend.asset.decimals)
    if cap.per_call is not None and amount > cap.per_call:
        raise _exceeded(
            f"This is {_text(amount)} {asset}, and a call may spend {_text(cap.per_call)}."
        )
    if cap.per_day is None:
        return
    today = await tx.get(KeySpending, caller.key_id)
    if today is None or today.day < tx.now // DAY:
        today = KeySpending(id=caller.key_id, day=tx.now // DAY, spent=[0] * len(caps))
    if (left := cap.per_day - today.spent[place]) < amount:
        raise _exceeded(
            f"This is {_text(amount)} {asset}, and {_text(left)} is left of its daily "
            f"{_text(cap.per_day)} until {iso((today.day + 1) * DAY)}."
        )
    today.spent[place] += amount
    tx.save(today)


def _text(amount: int) -> str:
    return format_units(amount, CAP_DECIMALS)


def _exceeded(cause: str) -> MangroveError:
    return MangroveError(
        "SPENDING_LIMIT_EXCEEDED",
        f"This API key may not spend that. {cause}",
        "Nothing was spent. Spend less, or ask the key's owner for another.",
    )
