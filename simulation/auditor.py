"""Checks a finished run from the ledger and the agents' diary alone.

It imports nothing of Mangrove's, so a mistake there cannot be repeated here.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from simulation.diary import Deal, Diary

Json = dict[str, Any]

_LEDGER_EPOCH_SECONDS = 946_684_800
_CLOSE_TIME_SLACK_MS = 1_000
_SALE_FEE, _SWAP_FEE = Fraction(1, 100), Fraction(5, 10_000)


@dataclass(frozen=True)
class Parties:
    agents: list[str]
    treasury: str
    custody: str
    others: list[str]
    opening_drops: int
    """What all of them held together when the run began."""
    opening_ledger: int
    custodys_own_drops: int


class Auditor:
    def __init__(self, rpc: Callable[[str, Json], Json], diary: Diary, parties: Parties) -> None:
        self._rpc, self._diary, self._parties = rpc, diary, parties
        self._everyone = [*parties.agents, parties.treasury, parties.custody, *parties.others]
        landed = {each["hash"]: each for who in self._everyone for each in self._history(who)}
        self._fees_burnt = sum(int(each["Fee"]) for each in landed.values())
        self._by_type: dict[str, list[Json]] = defaultdict(list)
        for each in landed.values():
            if each["meta"]["TransactionResult"] == "tesSUCCESS":
                self._by_type[each["TransactionType"]].append(each)
        self._paid = Counter(
            (each["Account"], each["Destination"], each["Amount"])
            for each in self._by_type["Payment"]
            if isinstance(each["Amount"], str)
        )
        self._finished = {
            (e["Owner"], e["OfferSequence"]): e for e in self._by_type["EscrowFinish"]
        }

    def violations(self) -> list[str]:
        if "the background work" in self._diary.unfinished:  # The diary is cut short.
            return [*self._transfers(), *self._settled()]
        checks = (
            self._transfers,
            self._custody,
            self._sales,
            self._defaults,
            self._swaps,
            self._unasked,
            self._conserved,
            self._settled,
        )
        return [violation for check in checks for violation in check()]

    def _history(self, address: str) -> Iterator[Json]:
        request = {"account": address, "ledger_index_min": self._parties.opening_ledger + 1}
        while True:
            page = self._rpc("account_tx", {**request, "limit": 400})
            yield from ({**each["tx"], "meta": each["meta"]} for each in page["transactions"])
            if "marker" not in page:
                return
            request["marker"] = page["marker"]

    def _balance(self, address: str) -> int:
        return int(self._rpc("account_info", {"account": address})["account_data"]["Balance"])

    def _settled(self) -> Iterator[str]:
        yield from (f"settled: {what} never finished" for what in self._diary.unfinished)
        yield from (f"errors: {where} failed unexpectedly" for where in self._diary.internal_errors)
        for address in self._parties.agents:
            for entry in self._rpc("account_objects", {"account": address})["account_objects"]:
                if entry["LedgerEntryType"] in ("Escrow", "Ticket"):
                    yield f"settled: {address} is left with: {entry['LedgerEntryType']}"

    def _conserved(self) -> Iterator[str]:
        missing = (
            self._parties.opening_drops - self._fees_burnt - sum(map(self._balance, self._everyone))
        )
        if missing:
            yield f"conserved: {missing} drops are unaccounted for"

    def _transfers(self) -> Iterator[str]:
        for each in self._diary.transfers:
            times = self._paid[each.payer, each.payee, str(each.drops)]
            if times != each.told_done:
                yield f"once: {each} was paid {times} times"

    def _sales(self) -> Iterator[str]:
        sold: Counter[str] = Counter()
        for deal in self._diary.deals:
            sold[deal.goods.listing_id] += deal.last_word.get("status") == "completed"
            yield from (f"{problem} (offer {deal.offer_id})" for problem in self._deal(deal))
        for goods, buyer, reply in self._diary.purchases:
            got = reply.get("delivery_payload") == goods.right_payload
            sold[goods.listing_id] += got
            if (times := self._paid[buyer, goods.seller, str(goods.price_drops)]) != got:
                yield f"fair: {buyer} paid {times} times for {goods.listing_id}, and got it: {got}"
        for goods in self._diary.goods:
            if 0 < goods.quantity < sold[goods.listing_id]:
                yield f"stock: {goods.listing_id} sold {sold[goods.listing_id]} of {goods.quantity}"
        readers = {
            deal.offer_id: (deal.buyer, deal.arbiter if "reject" in deal.acts else None)
            for deal in self._diary.deals
        }
        for offer_id, reader in self._diary.payloads_seen:
            if reader not in readers.get(offer_id, (reader,)):
                yield f"fair: a stranger read the payload of {offer_id}"

    def _deal(self, deal: Deal) -> Iterator[str]:
        goods, status = deal.goods, deal.last_word.get("status")
        fee = int(goods.price_drops * _SALE_FEE)
        escrows = [e for e in self._by_type["EscrowCreate"] if e["Account"] == deal.buyer]
        sellers = [
            e
            for e in escrows
            if (e["Destination"], e["Amount"]) == (goods.seller, str(goods.price_drops - fee))
        ]
        finishes = [
            f for e in sellers if (f := self._finished.get((deal.buyer, e["TicketSequence"])))
        ]
        fee_tickets = {e["TicketSequence"] + 1 for e in sellers}
        fees_taken = [
            (e["Destination"], e["Amount"])
            for e in escrows
            if e["TicketSequence"] in fee_tickets
            and (deal.buyer, e["TicketSequence"]) in self._finished
        ]
        fee_is_due = bool(finishes) and not deal.last_word.get("fee_owed")
        if len(sellers) > 1:
            yield "once: the price was locked twice"
        if status in ("pending", "accepted", "delivered", "disputed"):
            yield f"settled: it is still {status}"
        if (status == "completed") != bool(finishes):
            yield f"truth: it is {status}, and the seller was paid {len(finishes)} times"
        if fees_taken != [(self._parties.treasury, str(fee))] * fee_is_due:
            yield f"fee: {fees_taken} was taken, and {fee * fee_is_due} drops were due"
        payload, seen_at = self._diary.payloads_seen.get((deal.offer_id, deal.buyer), (None, 0))
        paid_at = (finishes[0]["date"] + _LEDGER_EPOCH_SECONDS) * 1_000 if finishes else None
        if (
            goods.is_file
            and payload
            and (paid_at is None or seen_at < paid_at - _CLOSE_TIME_SLACK_MS)
        ):
            yield "fair: the buyer had the key without paying"
        if (
            finishes
            and deal.last_word.get("verification") == "verified"
            and payload != goods.right_payload
        ):
            yield "fair: the buyer paid for a verified file, and has no key that opens it"

        if not goods.is_file:
            yield from _service(deal, is_paid=bool(finishes), has_work=bool(payload))

    def _defaults(self) -> Iterator[str]:
        """A buyer who kept both work and money by default is flagged, as is its absent arbiter."""
        due: Counter[tuple[str, str]] = Counter()
        for deal in self._diary.deals:
            is_unpaid = deal.last_word.get("status") != "completed"
            if deal.goods.is_file or not is_unpaid or deal.acts - {"reject"}:
                continue
            if "reject" in deal.acts:
                due.update((who, "unresolved_dispute") for who in (deal.buyer, deal.arbiter) if who)
            elif (deal.offer_id, deal.buyer) in self._diary.payloads_seen:
                due[deal.buyer, "unconfirmed_service"] += 1
        for (address, flag), count in due.items():
            if (recorded := self._diary.flags.get(address, {}).get(flag, 0)) < count:
                yield f"fair: the record of {address} shows {flag} {recorded} times, not {count}"

    def _swaps(self) -> Iterator[str]:
        for trade in self._diary.trades:
            fills = [
                each
                for each in self._by_type["Payment"]
                if (each["Account"], each.get("SendMax")) == (trade.trader, str(trade.drops_in))
            ]
            if len(fills) != (trade.reply.get("status") == "confirmed"):
                yield f"once: a swap of {trade.drops_in} drops traded {len(fills)} times"
            elif fills:
                delivered = float(fills[0]["meta"]["delivered_amount"]["value"])
                if abs(delivered - trade.reply["output_amount"]) > 1e-9:
                    yield f"truth: a swap delivered {delivered}, not {trade.reply['output_amount']}"

    def _unasked(self) -> Iterator[str]:
        """Beyond what the other checks follow, an agent pays only its swaps' fees."""
        diary = self._diary
        followed = {(each.payer, each.payee, str(each.drops)) for each in diary.transfers}
        followed |= {(buyer, g.seller, str(g.price_drops)) for g, buyer, _ in diary.purchases}
        fees = Counter(
            (each.trader, self._parties.treasury, str(int(each.drops_in * _SWAP_FEE)))
            for each in diary.trades
            if each.reply.get("status") == "confirmed" and not each.fee_owed
        )
        for payment in sorted((self._paid | fees).keys() - followed):
            times = self._paid[payment]
            if payment[0] in self._parties.agents and times != fees[payment]:
                yield f"unasked: {payment} was paid {times} times, and was due {fees[payment]}"
        paid = [each for each in diary.deals if each.last_word.get("status") == "completed"]
        due = sum(1 if each.last_word.get("fee_owed") else 2 for each in paid)
        if len(self._finished) > due:
            yield f"unasked: {len(self._finished)} escrows were paid out, and {due} were due"

    def _custody(self) -> Iterator[str]:
        custody, diary = self._parties.custody, self._diary
        payouts = [each for each in self._by_type["Payment"] if each["Account"] == custody]
        paid = [(e["hash"], e["Destination"], int(e["Amount"]) + int(e["Fee"])) for e in payouts]
        if sorted(paid) != sorted(diary.withdrawals_paid):
            yield f"once: {len(paid)} payouts are not the {len(diary.withdrawals_paid)} withdrawals"
        own = self._parties.custodys_own_drops
        for held, owed in diary.custody_readings:
            if held - own < owed:
                yield f"custody: it was short by {owed - held + own} drops"
        spare = self._balance(custody) - own - sum(diary.final_balances.values())
        if spare:
            yield f"custody: it holds {spare} drops more than the bettors' balances"
        due, roundings = self._winnings()
        for each in self._by_type["Payment"]:
            if each["Destination"] == custody:
                due[each["Account"]] += int(each["Amount"])
        for _, bettor, drops in paid:
            due[bettor] -= drops
        for address, balance in diary.final_balances.items():
            if balance < 0 or abs(balance - due[address]) > roundings[address]:
                yield f"balance: {address} has {balance}, and is due {float(due[address])}"

    def _winnings(self) -> tuple[dict[str, Fraction], Counter[str]]:
        """Each bettor's exact gain, and how many of its bets could each be rounded by a unit."""
        gains: dict[str, Fraction] = defaultdict(Fraction)
        roundings: Counter[str] = Counter()
        for match_id, result in self._diary.results.items():
            bets = [bet for bet in self._diary.bets if bet.match_id == match_id]
            pool = sum(bet.stake for bet in bets)
            backing = sum(bet.stake for bet in bets if bet.outcome == result)
            for bet in bets if backing else ():
                won = bet.outcome == result
                gains[bet.bettor] += Fraction(bet.stake * pool * won, backing) - bet.stake
                roundings[bet.bettor] += won
        return gains, roundings


def _service(deal: Deal, *, is_paid: bool, has_work: bool) -> Iterator[str]:
    """Nobody has both the work and the money, but by a ruling, a concession or a default."""
    for_seller, for_buyer = deal.acts & {"confirm", "rule 100"}, deal.acts & {"concede", "rule 0"}
    if contrary := for_buyer if is_paid else for_seller:
        yield f"fair: the seller was {'paid' if is_paid else 'not paid'} despite {sorted(contrary)}"
    if is_paid and "reject" in deal.acts and not for_seller:
        yield "fair: the seller was paid for rejected work, with no ruling"
    if has_work and not (is_paid or deal.acts) and deal.goods.on_silence == "pay":
        yield "fair: a silent buyer kept the work and the money"
