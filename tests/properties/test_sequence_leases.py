"""However an account's transactions are begun, given up and landed, no two share a number."""

import random
from contextlib import suppress

import pytest

from mangrove.chains.xrpl.models import Account, LedgerState
from mangrove.core.errors import UnavailableError
from mangrove.operations.xrpl import sequences
from mangrove.store.transaction import Transaction


class EmptyStore:
    async def get(self, key):
        return None


def terms_at(sequence, ledger_index=1):
    ledger = LedgerState(ledger_index, 0, 1_000_000, 200_000, 10, 10, False, 1)
    return sequences.Terms("testnet", ledger, Account("rA", 10**8, sequence, 0, 0, None), 12)


def numbers_of(transaction):
    first = transaction["Sequence"]
    return range(first, first + 1 + transaction.get("TicketCount", 0))


async def test_no_two_signed_transactions_that_may_land_share_a_number():
    for seed in range(200):
        dice, tx = random.Random(seed), Transaction(EmptyStore(), 0)
        readings, live = [terms_at(5)], []
        sequence, index = 5, 1
        for number in range(40):
            action = dice.choice(("send", "send", "tickets", "give_up", "land", "wait"))
            if action in ("send", "tickets"):
                # An instance may act on a reading that is one step old.
                terms, signed = dice.choice(readings[-2:]), dice.random() < 0.8
                bodies = [{"TicketCount": 2}] if action == "tickets" else [{}] * dice.randint(1, 2)
                with suppress(UnavailableError):
                    made = await sequences.sequenced_all(
                        tx, terms, str(number), bodies, signed=signed
                    )
                    live += [(str(number), each) for each in made if signed]
            elif action == "give_up" and live:
                operation_id, unsent = live.pop(dice.randrange(len(live)))
                await sequences.release(tx, "testnet", operation_id, [unsent])
            else:
                index += 1 if action == "land" else 120
                landing = [each for _, each in live if each["Sequence"] == sequence]
                if landing and action == "land":
                    sequence = numbers_of(landing[0]).stop
                readings.append(terms_at(sequence, index))
            live = [
                (operation_id, each)
                for operation_id, each in live
                if each["Sequence"] >= sequence and each["LastLedgerSequence"] > index
            ]
            taken = [number for _, each in live for number in numbers_of(each)]
            assert len(taken) == len(set(taken)), f"seed {seed}: {sorted(taken)}"


async def test_tickets_do_not_take_the_number_of_a_payment_that_waits_behind_a_gap():
    tx, terms = Transaction(EmptyStore(), 0), terms_at(5)
    given_up = await sequences.sequenced(tx, terms, "given-up", {}, signed=True)
    await sequences.sequenced(tx, terms, "waiting", {}, signed=True)
    await sequences.release(tx, "testnet", "given-up", [given_up])
    with pytest.raises(UnavailableError, match="WALLET_BUSY"):
        await sequences.sequenced(tx, terms, "offer", {"TicketCount": 2}, signed=True)

    assert (await sequences.sequenced(tx, terms, "filler", {}, signed=True))["Sequence"] == 5
    tickets = await sequences.sequenced(tx, terms, "offer", {"TicketCount": 2}, signed=True)
    assert tickets["Sequence"] == 7
