"""Mangrove's own verifier for x402 payments in XRP."""

import re
from dataclasses import replace
from typing import Any

from pydantic import SecretStr

from mangrove.chains.signing import ChainTransaction, Intent, Signed, off_loop
from mangrove.chains.xrpl import transactions
from mangrove.chains.xrpl.client import NETWORK_IDS, XrplClient
from mangrove.chains.xrpl.keys import address_of, read_signed
from mangrove.chains.xrpl.models import Account, LedgerState
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.money import Chain
from mangrove.core.settings import Settings
from mangrove.operations.models import Step
from mangrove.operations.port import Driver
from mangrove.operations.xrpl.sequences import Terms, read_terms, sequenced
from mangrove.store.transaction import Transaction
from mangrove.wallet.chains.xrpl import keys_from
from mangrove.wallet.xrp_payments import paying, require_deliverable, require_funds
from mangrove.x402.port import Bill, Payment
from mangrove.x402.xrpl import rules

_MAX_BLOB_CHARACTERS = 4_000
_LEDGERS_TO_SIGN = 75  # About five minutes.
_SEED = re.compile(r"s\w{20,35}|(?i:(ED|00)[0-9A-F]{64})")


class XrplRail:
    chain: Chain = "xrpl"

    def __init__(self, networks: XrplNetworks, driver: Driver, settings: Settings) -> None:
        self.network = f"xrpl:{NETWORK_IDS[settings.network]}"
        self.driver = driver
        self._networks = networks
        self._home = settings.network
        self._max_fee_drops = settings.xrpl_max_fee_drops

    @property
    def _client(self) -> XrplClient:
        return self._networks.get(self._home)

    async def requirements(self, bill: Bill) -> dict[str, Any]:
        extra = {
            "areFeesSponsored": False,
            "assetTransferMethod": "sequence",
            "invoiceId": bill.reference,
        }
        return bill.requirements(self.network, "XRP", extra)

    async def claim_id(self, payload: dict[str, Any]) -> str:
        transaction, _ = await _read(payload)
        return transactions.claim_id(self._home, transaction)

    async def verify(self, bill: Bill, payload: dict[str, Any]) -> Payment:
        transaction, signed = await _read(payload)
        rules.require_pays(transaction, bill)
        ledger = await self._client.state()
        # A payer that broadcast it itself has paid all the same, and the invoice says for what.
        landed = await self._client.landed(signed.tx_hash)
        if not (landed and landed.succeeded):
            rules.require_timely(transaction, bill, ledger, self._max_fee_drops)
            await self._require_would_land(transaction, signed, ledger)
        payment = self._payment(transaction, signed, ledger.index)
        return replace(payment, key_address=await off_loop(address_of, signed.public_key))

    async def is_holder(self, address: str) -> bool:
        return await self._client.account(address) is not None

    def takes_seed(self, seed: SecretStr) -> bool:
        return bool(_SEED.fullmatch(seed.get_secret_value()))

    async def pay(self, tx: Transaction, operation_id: str, bill: Bill, seed: SecretStr) -> Payment:
        keys = await keys_from(seed)
        funded = [each for each in keys if len(keys) == 1 or await self.is_holder(each.address)]
        key = (funded or keys)[0]
        terms = await self._terms(key.address, bill)
        if not terms.account.accepts_key(key.address):
            raise rules.refuse("signer", "This seed is a master key that is disabled.")
        body = transactions.payment(bill.pay_to, bill.units)
        transaction = await sequenced(tx, terms, operation_id, body, signed=True)
        [signed] = await off_loop(key.sign_all, [transaction], self._intent(key.address, bill))
        payment = self._payment(transaction, signed, terms.ledger.index)
        return replace(payment, key_address=key.address)

    async def draft(self, tx: Transaction, operation_id: str, bill: Bill, payer: str) -> Payment:
        """A payment for the payer to sign. It expires soon, as its item may be sold first."""
        terms = await self._terms(payer, bill)
        body = transactions.payment(bill.pay_to, bill.units)
        transaction = await sequenced(tx, terms, operation_id, body, signed=False)
        transaction["LastLedgerSequence"] = terms.ledger.index + _LEDGERS_TO_SIGN
        payment = self._payment(transaction, None, terms.ledger.index)
        return replace(payment, intent=self._intent(payer, bill))

    async def _terms(self, payer: str, bill: Bill) -> Terms:
        terms = require_funds(
            await read_terms(self._client, payer, self._max_fee_drops), bill.units
        )
        await require_deliverable(self._client, terms.ledger, payer, bill.pay_to, bill.units)
        return terms

    def _intent(self, payer: str, bill: Bill) -> Intent:
        return paying(payer, bill.pay_to, bill.units, self._max_fee_drops)

    def _payment(self, transaction: ChainTransaction, signed: Signed | None, index: int) -> Payment:
        step = Step(name="payment", transaction=transaction, built_at_height=index)
        claim_id = transactions.claim_id(self._home, transaction)
        return Payment(claim_id, transaction["Account"], step, signed)

    async def _require_would_land(
        self, transaction: ChainTransaction, signed: Signed, ledger: LedgerState
    ) -> None:
        account = await self._client.account(transaction["Account"], "current")
        if not (account and account.accepts_key(await off_loop(address_of, signed.public_key))):
            raise rules.refuse("signer", "The ledger does not accept its key for its Account.")
        if "TicketSequence" not in transaction and transaction["Sequence"] != account.sequence:
            raise rules.refuse("sequence", f"Its Sequence is not the next, {account.sequence}.")
        payee = await self._client.account(transaction["Destination"], "current")
        if payee and payee.disallows_xrp:
            raise rules.refuse("destination", "Its payee has set DisallowXRP.")
        # On a full ledger a simulation tells only of the queue, and rippled 3.1.1 even keeps it
        # there, in the place of the payment itself.
        result = "terQUEUED" if ledger.is_full else await self._client.simulate(transaction)
        if result.startswith(("terQUEUED", "telCAN_NOT_QUEUE")):
            result = await self._foresee(transaction, account, payee, ledger)
        if result != "tesSUCCESS":
            raise rules.refuse("simulation_failed", f"The ledger would answer {result:.30}.")

    async def _foresee(
        self, payment: ChainTransaction, payer: Account, payee: Account | None, ledger: LedgerState
    ) -> str:
        drops, ticket = int(payment["Amount"]), payment.get("TicketSequence")
        held = {"account": payer.address, "ticket_seq": ticket}
        if ticket and not await self._client.entry("current", ticket=held):
            return "tefNO_TICKET"
        if payment["Destination"] == payer.address:
            return "temREDUNDANT"
        if payee is None and drops < ledger.base_reserve_drops:
            return "tecNO_DST_INSUF_XRP"
        if payee and payee.requires_destination_tag:
            return "tecDST_TAG_NEEDED"
        if payee and not await self._client.takes_deposits(payee, payer.address):
            return "tecNO_PERMISSION"
        return "tesSUCCESS" if drops <= payer.available_drops(ledger) else "tecUNFUNDED_PAYMENT"


async def _read(payload: dict[str, Any]) -> tuple[ChainTransaction, Signed]:
    blob = payload.get("signedTxBlob")
    if not isinstance(blob, str) or len(blob) > _MAX_BLOB_CHARACTERS:
        raise rules.refuse("blob", "payload.signedTxBlob must be one signed Payment, in hex.")
    try:
        transaction, signed = await off_loop(read_signed, blob.strip())
    except ValueError as error:
        raise rules.refuse("blob", f"payload.signedTxBlob {error}.") from None
    return transactions.without_signature(transaction), signed
