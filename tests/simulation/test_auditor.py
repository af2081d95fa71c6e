"""Each of the auditor's checks can fail: a correct history is spoilt in one way at a time."""

from collections import defaultdict

import pytest

from simulation.auditor import Auditor, Parties
from simulation.diary import Bet, Deal, Diary, Goods, Trade, Transfer

FEE, RESERVE = 10, 1_000_000
PAID_AT_SECONDS = 100
PAID_AT = (946_684_800 + PAID_AT_SECONDS) * 1_000


class History:
    """Ann buys two files from Bob, pays him, swaps, wins his stake and withdraws."""

    def __init__(self):
        self.transactions, self.objects = [], defaultdict(list)
        self.balances = defaultdict(int, custody=RESERVE + 1_700)
        self.price = self.add("EscrowCreate", Destination="bob", Amount="9900", TicketSequence=5)
        self.fee = self.add("EscrowCreate", Destination="treasury", Amount="100", TicketSequence=6)
        self.price_finish = self.add("EscrowFinish", Owner="ann", OfferSequence=5)
        self.fee_finish = self.add("EscrowFinish", Owner="ann", OfferSequence=6)
        self.purchase, self.payment = self.pay("ann", "bob", 20_000), self.pay("ann", "bob", 7)
        self.swap = self.add("Payment", Destination="ann", Amount={}, SendMax="40000")
        self.swap["meta"]["delivered_amount"] = {"value": "0.08"}
        self.swap_fee = self.pay("ann", "treasury", 20)
        self.pay("ann", "custody", 1_000)
        self.pay("bob", "custody", 1_000)
        self.payout = self.pay("custody", "ann", 300 - FEE)

        escrowed = Goods("escrowed", "bob", 10_000, 1, True, "key")
        self.instant = Goods("instant", "bob", 20_000, 1, True, "other key")
        self.last_word = {"status": "completed", "verification": "verified"}
        self.diary = Diary(
            goods=[escrowed, self.instant],
            deals=[Deal(escrowed, "ann", "offer", self.last_word)],
            purchases=[(self.instant, "ann", {"delivery_payload": "other key"})],
            transfers=[Transfer("ann", "bob", 7, True)]
            + [Transfer(each, "custody", 1_000, True) for each in ("ann", "bob")],
            trades=[Trade("ann", 40_000, {"status": "confirmed", "output_amount": 0.08})],
            bets=[Bet("ann", "1", "Draw", 100), Bet("bob", "1", "HomeWin", 200)],
            results={"1": "Draw"},
            withdrawals_paid=[(self.payout["hash"], "ann", 300)],
            final_balances={"ann": 900, "bob": 800},
            custody_readings=[(RESERVE + 2_000, 2_000)],
            payloads_seen={("offer", "ann"): ("key", PAID_AT)},
        )
        self.opening_drops = sum(self.balances.values()) + FEE * len(self.transactions)

    def add(self, kind, **fields):
        common = {"Account": "ann", "Fee": str(FEE), "date": PAID_AT_SECONDS}
        landed = {"hash": str(len(self.transactions)), "meta": {"TransactionResult": "tesSUCCESS"}}
        self.transactions.append({"TransactionType": kind, **common, **landed, **fields})
        return self.transactions[-1]

    def pay(self, payer, payee, drops):
        return self.add("Payment", Account=payer, Destination=payee, Amount=str(drops))

    def repeat(self, transaction):
        self.transactions.append({**transaction, "hash": "again"})

    def fail(self, transaction):
        transaction["meta"]["TransactionResult"] = "tecNO_PERMISSION"

    def show(self, reader, payload, at):
        self.diary.payloads_seen["offer", reader] = payload, at

    def rpc(self, _method, params):
        account = params["account"]
        own = [each for each in self.transactions if each["Account"] == account]
        return {
            "transactions": [{"tx": each, "meta": each["meta"]} for each in own],
            "account_data": {"Balance": str(self.balances[account])},
            "account_objects": [{"LedgerEntryType": each} for each in self.objects[account]],
        }

    def violations(self):
        parties = Parties(["ann", "bob"], "treasury", "custody", [], self.opening_drops, 0, RESERVE)
        return Auditor(self.rpc, self.diary, parties).violations()


SPOILERS = {
    "conserved: 1 drops": lambda h: h.balances.update(bob=-1),
    "drops=7, told_done=True) was paid 2 times": lambda h: h.repeat(h.payment),
    "drops=7, told_done=True) was paid 0 times": lambda h: h.fail(h.payment),
    "ann paid 0 times for instant, and got it: True": lambda h: h.fail(h.purchase),
    "ann paid 1 times for instant, and got it: False": lambda h: h.diary.purchases[0][2].clear(),
    "stock: instant sold 2 of 1": lambda h: h.diary.purchases.extend(h.diary.purchases),
    "a stranger read the payload": lambda h: h.show("eve", "key", PAID_AT),
    "the price was locked twice": lambda h: h.repeat(h.price),
    "it is still delivered": lambda h: h.last_word.update(status="delivered"),
    "it is cancelled, and the seller was paid 1": lambda h: h.last_word.update(status="cancelled"),
    "it is completed, and the seller was paid 0": lambda h: h.fail(h.price_finish),
    "fee: [] was taken, and 100": lambda h: h.fail(h.fee_finish),
    "fee: [('treasury', '101')] was taken": lambda h: h.fee.update(Amount="101"),
    "fee: [('bob', '100')] was taken": lambda h: h.fee.update(Destination="bob"),
    "was taken, and 0 drops were due": lambda h: h.last_word.update(fee_owed=True),
    "had the key without paying": lambda h: h.show("ann", "key", PAID_AT - 2_000),
    "has no key that opens it": lambda h: h.show("ann", "wrong key", PAID_AT),
    "a swap of 40000 drops traded 2 times": lambda h: h.repeat(h.swap),
    "a swap delivered 0.08, not 1": lambda h: h.diary.trades[0].reply.update(output_amount=1),
    "'treasury', '20') was paid 2 times": lambda h: h.repeat(h.swap_fee),
    "'treasury', '20') was paid 0 times": lambda h: h.fail(h.swap_fee),
    "unasked: ('bob', 'ann', '5') was paid": lambda h: h.pay("bob", "ann", 5),
    "2 escrows were paid out, and 0 were due": lambda h: h.diary.deals.clear(),
    "2 payouts are not the 1 withdrawals": lambda h: h.repeat(h.payout),
    "1 payouts are not the 1 withdrawals": lambda h: h.payout.update(Amount="1"),
    "custody: it was short by 1": lambda h: h.diary.custody_readings.append((RESERVE, 1)),
    "custody: it holds -1 drops more": lambda h: h.balances.update(custody=RESERVE + 1_699),
    "ann has 902, and is due 900": lambda h: h.diary.final_balances.update(ann=902, bob=798),
    "ann is left with: Escrow": lambda h: h.objects["ann"].append("Escrow"),
    "ann is left with: Ticket": lambda h: h.objects["ann"].append("Ticket"),
    "swap never finished": lambda h: h.diary.unfinished.append("swap"),
    "work never finished": lambda h: h.diary.unfinished.append("the background work"),
    "a job failed unexpectedly": lambda h: h.diary.internal_errors.append("a job"),
}


def test_a_correct_history_has_no_violation():
    assert History().violations() == []


@pytest.mark.parametrize("violation", SPOILERS)
def test_a_spoilt_history_is_found_out(violation):
    history = History()
    SPOILERS[violation](history)
    assert violation in "\n".join(history.violations())
