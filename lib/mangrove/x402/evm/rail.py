"""x402's scheme `exact` on Base: USDC, by EIP-3009."""

import hashlib
import json
from typing import Any

import httpx
from pydantic import SecretStr

from mangrove.chains.evm import guard
from mangrove.chains.evm.addresses import checksummed
from mangrove.chains.evm.authorizations import Authorization, is_spent, unwrapped
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.keys import EvmKey, is_seed
from mangrove.chains.signing import Intent, Signed, off_loop
from mangrove.core.money import Chain
from mangrove.core.settings import Settings
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.models import Step
from mangrove.secrets.port import OPERATOR_EVM_KEY, Secrets
from mangrove.secrets.sealing import Sealer
from mangrove.store.transaction import Transaction
from mangrove.x402.evm import models, rules, verifier
from mangrove.x402.evm.driver import BaseDriver
from mangrove.x402.evm.relayer import Relayer
from mangrove.x402.facilitator import CoinbaseKey, RemoteFacilitator
from mangrove.x402.port import Bill, InvalidPaymentError, Payment, Rail


def open_rail(
    http: httpx.AsyncClient,
    secrets: Secrets,
    sealer: Sealer,
    operator: BaseOperator,
    settings: Settings,
) -> Rail:
    url, seconds = settings.base_facilitator_url, settings.base_facilitator_timeout_seconds
    client, relayer = operator.client, Relayer(operator, sealer)
    key = CoinbaseKey(secrets, settings.facilitator_api_key_secret)
    remote = RemoteFacilitator(http, "Base", url, seconds, key) if url else None
    return BaseRail(client, sealer, remote, BaseDriver(client, relayer, remote))


class BaseRail:
    chain: Chain = "base"

    def __init__(
        self,
        client: EvmClient,
        sealer: Sealer,
        remote: RemoteFacilitator | None,
        driver: BaseDriver,
    ) -> None:
        self.network = client.network.caip2
        self.driver = driver
        self._client = client
        self._sealer = sealer
        self._remote = remote

    async def requirements(self, bill: Bill) -> dict[str, Any]:
        return models.requirements(self._client.network, bill)

    async def claim_id(self, payload: dict[str, Any]) -> str:
        return models.claim_id(self._client.network, rules.read_payload(payload).authorization)

    async def verify(self, bill: Bill, payload: dict[str, Any]) -> Payment:
        signed, head = rules.read_payload(payload), await self._client.head()
        authorization = signed.authorization
        if await is_spent(self._client, authorization, head.number):
            raise rules.refusal(rules.ALREADY_USED)
        rules.check_terms(signed, bill, head.unix_seconds)
        # Coinbase's wallets wrap every signature, as if they had still to be deployed.
        if inner := await off_loop(unwrapped, signed.signature):
            if not await self._client.code(authorization.payer):
                raise rules.refusal(rules.UNDEPLOYED_WALLET)
            signed = rules.read_payload(payload | {"signature": inner})
        request = models.request_for(self._client.network, bill, signed)
        if (reason := await self._why_invalid(request)) is not None:
            raise rules.refusal(reason)

        claim_id = models.claim_id(self._client.network, authorization)
        payer = checksummed(authorization.payer)
        transaction = {"authorization": authorization.to_json()}
        step = Step(name="payment", transaction=transaction, built_at_height=head.number)
        if self._remote:
            # The facilitator makes the transaction, so the nonce stands in for its hash.
            ready = Signed(json.dumps(request), authorization.nonce, payer)
            return Payment(claim_id, payer, step, signed=ready)
        step.sealed_fields = {"signature": await self._sealer.seal(signed.signature, claim_id)}
        return Payment(claim_id, payer, step, operator_secret=OPERATOR_EVM_KEY)

    async def is_holder(self, address: str) -> bool:
        return await self._client.token_balance(self._client.network.usdc, address) > 0

    def takes_seed(self, seed: SecretStr) -> bool:
        return is_seed(seed.get_secret_value())

    async def pay(self, tx: Transaction, operation_id: str, bill: Bill, seed: SecretStr) -> Payment:
        try:
            key = await off_loop(EvmKey, seed.get_secret_value(), self._client.network)
        except ValueError as error:
            raise InvalidPaymentError(rules.MALFORMED, f"wallet_seed {error}.") from None
        # One operation has one nonce, so it pays once however often it is signed.
        nonce = hashlib.sha256(f"{bill.reference}:{operation_id}".encode()).hexdigest()
        authorization = Authorization.model_validate(
            {
                "from": key.address,
                "to": bill.pay_to,
                "value": bill.units,
                "validAfter": 0,
                "validBefore": (await self._client.head()).unix_seconds + bill.timeout_seconds,
                "nonce": f"0x{nonce}",
            }
        )
        payments = {bill.pay_to: bill.units}
        intent = Intent(account=key.address, types=[guard.AUTHORIZE], payments=payments, max_fee=0)
        signature = await off_loop(key.authorize, authorization, intent)
        payload = {"authorization": authorization.to_json(), "signature": signature}
        return await self.verify(bill, payload)

    async def _why_invalid(self, request: dict[str, Any]) -> str | None:
        if self._remote:
            return await self._remote.why_invalid(request)
        return await verifier.why_invalid(self._client, request)
