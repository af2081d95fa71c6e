"""Takes a call that spends from its mandate to its answer."""

import asyncio
import json
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from mangrove.chains.signing import GuardError
from mangrove.connect import x402
from mangrove.connect.journal import MAX_SIGNINGS_OF_AN_OFFER, Journal
from mangrove.connect.keys import Wallets
from mangrove.connect.local_view import LocalView
from mangrove.connect.mandates import mandate_for, pays_by_x402, spends_of
from mangrove.connect.models import Bet, CallRecord, Pay, Trade
from mangrove.connect.own_wallets import FAMILY, chain_of_offer, chain_of_send, is_true
from mangrove.connect.repeats import Repeats
from mangrove.connect.seen_terms import SeenTerms, holdings_in
from mangrove.connect.signer import Signer, refusing_malformed
from mangrove.connect.state import Notes, State
from mangrove.connect.upstream import Json, Upstream, is_in_doubt, raise_if_error
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.ids import digest
from mangrove.core.money import format_units
from mangrove.toolkit.declaration import Spends

T = TypeVar("T")


class Spending:
    def __init__(
        self, upstream: Upstream, state: State, wallets: Wallets, local: LocalView
    ) -> None:
        self._upstream = upstream
        self._state = state
        self._wallets = wallets
        self._local = local
        self._signer = Signer(wallets, local)
        self.repeats = Repeats(upstream, state, local.network)
        # An unsigned transaction does not hold its sequence number, so calls take turns.
        self._one_at_a_time = asyncio.Lock()

    def seen_terms(self, notes: Notes) -> SeenTerms:
        return SeenTerms(notes, f"{self._local.network} {self._upstream.endpoint.origin}")

    async def spend(self, tool: str, given: Json) -> Json:
        arguments = dict(given)
        own_key = str(arguments.pop("idempotency_key", "")).strip()
        chain = str(arguments.pop("pay_with", "xrpl") if pays_by_x402(tool) else "xrpl")
        if (chain := chain.strip().lower()) not in x402.RAILS:
            raise invalid(f"pay_with must be one of {', '.join(x402.RAILS)}.", "Choose one.")
        if spends_of(tool) is Spends.ESCROW:
            chain = chain_of_offer(arguments, None)
        spelled = {name: str(value).strip() for name, value in arguments.items()}
        fingerprint = digest(tool, chain, json.dumps(spelled, sort_keys=True))
        async with self._one_at_a_time:
            key = own_key or await self._write(lambda journal: journal.key_for(fingerprint))
            arguments["idempotency_key"] = key
            send = partial(self._spend, tool, arguments, chain, fingerprint)
            return await self.repeats.once(tool, given, key, send)

    async def _spend(self, tool: str, arguments: Json, chain: str, fingerprint: str) -> Json:
        key = arguments["idempotency_key"]
        is_new = not await self._write(lambda journal: journal.find(key))
        needs_price = is_new and spends_of(tool) is Spends.CHALLENGED_PRICE
        if needs_price and (answer := await self._show_price(tool, arguments, chain)):
            return answer
        if is_new and spends_of(tool) is Spends.TRANSFER:
            await self._note_holdings(arguments)
        record = await self._state.transact(
            lambda notes: self._begin(notes, tool, arguments, chain, fingerprint)
        )
        try:
            reply = await self._finish(await self._send(tool, arguments, record), key)
        except UnavailableError as error:
            error.details["idempotency_key"] = key
            raise
        except MangroveError:
            await self._write(lambda journal: journal.mark_answered(fingerprint))
            raise
        if is_in_doubt(reply):
            return reply | {"idempotency_key": key}
        await self._write(lambda journal: journal.mark_answered(fingerprint))
        return reply

    async def resume(self, reply: Json) -> Json:
        """For an operation that the model came back to."""
        if not _awaited_operation(reply):
            return reply
        async with self._one_at_a_time:
            return await self._finish(reply, None)

    def _begin(
        self, notes: Notes, tool: str, arguments: Json, chain: str, fingerprint: str
    ) -> CallRecord:
        journal, key = self._journal(notes), arguments["idempotency_key"]
        record = journal.find(key)
        if record is None:
            with refusing_malformed():
                mandate = mandate_for(tool, arguments, chain, self.seen_terms(notes), self._local)
            journal.limits.require(mandate.spend)
            record = CallRecord(fingerprint=fingerprint, mandate=mandate, made_at=notes.now)
            journal.save(key, record)
        elif record.fingerprint != fingerprint:
            raise MangroveError(
                "IDEMPOTENCY_KEY_REUSED",
                "This idempotency_key was used for another tool or with other arguments.",
                "To see how that call went, repeat it exactly. For a new call, choose a new key.",
            )
        journal.mark_unanswered(key, fingerprint)
        return record

    async def _note_holdings(self, send: Json) -> None:
        chain = chain_of_send(send)
        if is_true(send.get("send_all")) or (chain == "xrpl" and "asset" in send):
            address, network = self._wallets[FAMILY[chain]].address, self._local.network
            asked = {"address": address, "chain": chain, "network": network}
            reply = raise_if_error(await self._upstream.call("wallet_balance", asked))
            with refusing_malformed():
                held = holdings_in(chain, reply)
            await self._state.transact(lambda notes: self.seen_terms(notes).note_all(held))

    async def _show_price(self, tool: str, arguments: Json, chain: str) -> Json | None:
        """None if the model has seen the price that the server asks now."""
        reply = await self._upstream.call(tool, arguments)
        if reply.get("code") != "PAYMENT_REQUIRED":
            return reply
        asked, subject = x402.offer_on(reply, chain, self._local), f"{tool} {chain}"
        payee = asked["payTo"].lower() if chain == "base" else asked["payTo"]
        price = Pay(
            chain=chain, payee=payee, units=int(asked["amount"]), role=f"treasury on {chain}"
        )
        seen = await self._state.transact(lambda notes: self.seen_terms(notes).get(subject))
        if seen == price.model_dump():
            return None
        await self._state.transact(lambda n: self.seen_terms(n).note(subject, price.model_dump()))
        raise MangroveError(
            "TERMS_NOT_SHOWN",
            f"This costs {format_units(price.units, 6)} {'XRP' if chain == 'xrpl' else 'USDC'}. "
            "Nothing was paid.",
            f"Call {tool} again to pay that.",
            pay_to=price.payee,
        )

    async def _send(self, tool: str, arguments: Json, record: CallRecord) -> Json:
        terms = record.mandate.terms
        if isinstance(terms, Bet):
            return await self._bet(tool, arguments)
        if isinstance(terms, Trade):
            address = self._wallets[FAMILY[terms.sell.chain]].address
            arguments = {"wallet_address": address} | arguments
        elif isinstance(terms, Pay) and pays_by_x402(tool):
            if terms.chain != "xrpl":
                return await self._pay_usdc(tool, arguments, terms, record.payment)
            arguments = arguments | {"pay_from": self._wallets["xrpl"].address}
        return await self._upstream.call(tool, arguments)

    async def _bet(self, tool: str, arguments: Json) -> Json:
        key = arguments["idempotency_key"]
        is_first_try = await self._write(lambda journal: journal.charge_bet(key))
        reply = await self._upstream.call(tool, arguments)
        if is_first_try and reply.get("error") and not is_in_doubt(reply):
            await self._write(lambda journal: journal.refund_bet(key))
        return reply

    async def _pay_usdc(self, tool: str, arguments: Json, terms: Pay, payment: Json | None) -> Json:
        if payment is None:
            reply = await self._upstream.call(tool, arguments)
            if reply.get("code") != "PAYMENT_REQUIRED":
                return reply
            accepted = x402.offer_on(reply, terms.chain, self._local)
            made = await x402.pay_usdc(terms, accepted, self._wallets, self._local)
            key = arguments["idempotency_key"]
            payees = {terms.role: terms.payee} if terms.role else {}
            payment = await self._write(lambda journal: journal.release_payment(key, made, payees))
        return await self._upstream.call(tool, arguments | {"payment": payment})

    async def _finish(self, reply: Json, key: str | None) -> Json:
        for _ in range(MAX_SIGNINGS_OF_AN_OFFER + 1):
            if not (operation_id := _awaited_operation(reply)):
                return reply
            blobs = await self._sign(operation_id, reply.get("unsigned_transactions") or [], key)
            reply = await self._upstream.call(
                "wallet_submit_signed", {"operation_id": operation_id, "signed_transactions": blobs}
            )
        raise GuardError("the server keeps asking for what it has been given")

    async def _sign(self, operation_id: str, unsigned: list[Json], key: str | None) -> list[str]:
        owner = await self._write(lambda journal: journal.owner_of(operation_id, key)) or ""
        record = await self._write(lambda journal: journal.require(owner))
        name = digest(json.dumps(unsigned, sort_keys=True))
        if name in record.signed:
            return record.signed[name]
        signatures = await self._signer.sign(record.mandate.terms, unsigned)
        return await self._write(lambda journal: journal.release_blobs(owner, name, signatures))

    def _journal(self, notes: Notes) -> Journal:
        return Journal(notes, self._upstream.endpoint.origin, self._local.network)

    async def _write(self, work: Callable[[Journal], T]) -> T:
        return await self._state.transact(lambda notes: work(self._journal(notes)))


def _awaited_operation(reply: Json) -> str | None:
    match reply:
        case {"operation": {"state": "signature_required", "operation_id": str(operation_id)}}:
            return operation_id
    return None
