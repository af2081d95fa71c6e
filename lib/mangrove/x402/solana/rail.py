"""x402's scheme `exact` on Solana, in USDC."""

import json
import logging
import zlib
from typing import Any

import httpx
from pydantic import JsonValue, SecretStr

from mangrove.chains.signing import Intent, Signed, off_loop
from mangrove.chains.solana import guard, transactions
from mangrove.chains.solana.client import solana_client
from mangrove.chains.solana.keys import SolanaKey, is_seed
from mangrove.chains.solana.models import Envelope, Transfer
from mangrove.core.errors import UnavailableError
from mangrove.core.money import USDC_DECIMALS, Chain, format_units
from mangrove.core.settings import Settings
from mangrove.operations.models import Step
from mangrove.operations.own_keys import OwnKeys
from mangrove.secrets.port import OPERATOR_SOLANA_KEY, Secrets
from mangrove.secrets.sealing import Sealer
from mangrove.store.transaction import Transaction
from mangrove.x402.facilitator import CoinbaseKey, facilitator_request
from mangrove.x402.port import Bill, InvalidPaymentError, Payment, Rail
from mangrove.x402.solana import rules
from mangrove.x402.solana.driver import SolanaDriver
from mangrove.x402.solana.facilitator import SolanaFacilitator
from mangrove.x402.solana.rules import SEALED_FIELD, Terms

log = logging.getLogger(__name__)

# A blockhash lasts 150 blocks. The rest allows for skipped slots.
_BLOCKHASH_AGE_SLOTS = 600
# Validators take a blockhash for one block more than lastValidBlockHeight says.
_EXPIRY_MARGIN_BLOCKS = 2
_MIN_COMPUTE_UNITS = 30_000
_FEE_PAYER_ERRORS = ("AccountNotFound", "InsufficientFundsForFee")
_FEE_PAYER_BELOW_RENT = {"InsufficientFundsForRent": {"account_index": 0}}


def open_rail(
    http: httpx.AsyncClient, secrets: Secrets, keys: OwnKeys, sealer: Sealer, settings: Settings
) -> Rail | None:
    has_fee_payer = settings.solana_facilitator_url or settings.solana_fee_payer_address
    if not (settings.solana_rpc_url and has_fee_payer):
        return None
    return SolanaRail(http, secrets, keys, sealer, settings)


class SolanaRail:
    chain: Chain = "solana"

    def __init__(
        self,
        http: httpx.AsyncClient,
        secrets: Secrets,
        keys: OwnKeys,
        sealer: Sealer,
        settings: Settings,
    ) -> None:
        self._client = solana_client(http, settings)
        url, limit = settings.solana_facilitator_url, settings.solana_facilitator_timeout_seconds
        key = CoinbaseKey(secrets, settings.facilitator_api_key_secret)
        self._remote = SolanaFacilitator(http, url, limit, key) if url else None
        self._sealer = sealer
        self._own_fee_payer = settings.solana_fee_payer_address.strip()
        self._max_fee_lamports = settings.solana_max_fee_lamports
        self.network = self._client.cluster.caip2
        self.driver = SolanaDriver(self._client, self._remote, keys, sealer, self._max_fee_lamports)

    async def requirements(self, bill: Bill) -> dict[str, Any]:
        return rules.requirements(bill, self._client.cluster, (await self._fee_payers())[0])

    async def claim_id(self, payload: dict[str, Any]) -> str:
        return solana_claim_id(await off_loop(rules.read_payload, payload))

    async def verify(self, bill: Bill, payload: dict[str, Any]) -> Payment:
        envelope = await off_loop(rules.read_payload, payload)
        fee_payers, named = await self._fee_payers(), envelope.message.signers[0]
        fee_payer = named if named in fee_payers else fee_payers[0]
        wanted = rules.requirements(bill, self._client.cluster, fee_payer)
        transfer = await off_loop(rules.check, envelope, wanted, self._max_fee_lamports)
        step = await self._new_step(envelope, transfer, rules.memo_for(bill))
        error = await self._client.simulate(envelope.blob)
        # A payer can take its payment to a remote facilitator itself. It has still paid.
        has_landed = error == "AlreadyProcessed"
        if error is not None and not has_landed:
            raise await self._explain(error, envelope.message.signers[0], transfer)

        claim_id, payer, digest = (
            solana_claim_id(envelope),
            transfer.authority,
            envelope.message.digest,
        )
        if self._remote is None:
            step.sealed_fields = {SEALED_FIELD: await self._sealer.seal(envelope.blob, digest)}
            return Payment(claim_id, payer, step, operator_secret=OPERATOR_SOLANA_KEY)
        request = facilitator_request(wanted, {"transaction": envelope.blob})
        if not has_landed and (reason := await self._remote.why_invalid(request)):
            raise InvalidPaymentError(reason, "The facilitator refused the payment.")
        # The digest stands in for the transaction's name, which the facilitator has yet to sign.
        return Payment(claim_id, payer, step, signed=Signed(json.dumps(request), digest, payer))

    async def is_holder(self, address: str) -> bool:
        mint = self._client.cluster.usdc_mint
        account = await off_loop(transactions.token_account, address, mint)
        return await self._client.token_units(account) is not None

    def takes_seed(self, seed: SecretStr) -> bool:
        return is_seed(seed.get_secret_value())

    async def pay(self, tx: Transaction, operation_id: str, bill: Bill, seed: SecretStr) -> Payment:
        try:
            key = await off_loop(SolanaKey.from_seed, seed.get_secret_value())
        except ValueError as error:
            raise InvalidPaymentError("invalid_payload", f"wallet_seed {error}.") from None
        fee_payer = (await self._fee_payers())[0]
        blockhash = (await self._client.latest_blockhash()).blockhash
        # Two like orders within one block would otherwise be one message, which pays once.
        compute_units = _MIN_COMPUTE_UNITS + zlib.crc32(operation_id.encode()) % 2**16
        blob = await off_loop(self._sign_transfer, key, bill, fee_payer, blockhash, compute_units)
        return await self.verify(bill, {"transaction": blob})

    def _sign_transfer(
        self, key: SolanaKey, bill: Bill, fee_payer: str, blockhash: str, compute_units: int
    ) -> str:
        mint = self._client.cluster.usdc_mint
        source = transactions.token_account(key.address, mint)
        destination = transactions.token_account(bill.pay_to, mint)
        instructions = transactions.transfer_instructions(
            Transfer(source, mint, destination, key.address, bill.units),
            USDC_DECIMALS,
            rules.memo_for(bill),
            compute_units,
        )
        unsigned = transactions.build(fee_payer, blockhash, instructions, signer=key.address)
        intent = Intent(
            account=key.address,
            types=[guard.TRANSFER],
            payments={destination: bill.units},
            max_fee=self._max_fee_lamports,
        )
        return key.sign_all([{"transaction": unsigned}], intent)[0].blob

    async def _fee_payers(self) -> list[str]:
        if self._remote:
            return await self._remote.fee_payers(self.network)
        return [self._own_fee_payer]

    async def _new_step(self, envelope: Envelope, transfer: Transfer, memo: str) -> Step:
        slot = await self._client.slot_if_valid(envelope.message.blockhash)
        if slot is None:
            cluster = self._client.cluster
            raise InvalidPaymentError(
                "invalid_exact_svm_payload_blockhash_expired",
                f"The transaction's blockhash has expired, or is not from {cluster.name}. "
                "Make the payment again, and send it at once: a blockhash may last only 30 s.",
            )
        # No server says when a given blockhash expires, but it is no later than a newer one does.
        newer = await self._client.latest_blockhash(min_slot=slot)
        terms = Terms(
            digest=envelope.message.digest,
            fee_payer=envelope.message.signers[0],
            source=transfer.source,
            destination=transfer.destination,
            units=transfer.units,
            memo=memo,
            last_valid_height=newer.last_valid_height + _EXPIRY_MARGIN_BLOCKS,
        )
        return Step(
            name="payment",
            transaction=terms.model_dump(mode="json"),
            built_at_height=max(slot - _BLOCKHASH_AGE_SLOTS, 0),
        )

    async def _explain(self, error: JsonValue, fee_payer: str, transfer: Transfer) -> Exception:
        if error in (*_FEE_PAYER_ERRORS, _FEE_PAYER_BELOW_RENT):
            log.error("operator wallet is low", extra={"address": fee_payer})
            return UnavailableError("SERVICE_PAUSED", "The fee payer on Solana needs funds.", 60)
        if await self._client.token_units(transfer.destination) is None:
            return InvalidPaymentError(
                "invalid_exact_svm_payload_recipient_has_no_token_account",
                "The payee has no USDC token account on Solana, so cannot be paid there until it "
                "makes one. Pay on another chain.",
            )
        held = await self._client.token_units(transfer.source) or 0
        if held < transfer.units:
            has, needs = (format_units(each, USDC_DECIMALS) for each in (held, transfer.units))
            return InvalidPaymentError(
                "insufficient_funds", f"The wallet has {has} USDC on Solana, and needs {needs}."
            )
        return InvalidPaymentError(
            "transaction_simulation_failed",
            "The transaction fails when simulated. Check its compute limit and its decimals, and "
            "that neither token account is frozen.",
        )


def solana_claim_id(envelope: Envelope) -> str:
    return f"solana-{envelope.message.digest}"
