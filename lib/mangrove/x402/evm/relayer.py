"""Our own facilitator: the operator's key pays the gas of each transfer.

An authorisation moves money once however often it is sent, so signing again risks only gas.
"""

import logging
from typing import Any

from mangrove.chains.evm import guard
from mangrove.chains.evm.authorizations import relay_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.errors import RefusedError, RevertedError
from mangrove.chains.evm.gas import fresh_approval_gas
from mangrove.chains.evm.keys import EvmKey
from mangrove.chains.evm.models import Block
from mangrove.chains.evm.nonces import lease_nonce
from mangrove.chains.signing import Intent, Signed, off_loop
from mangrove.core.errors import UnavailableError
from mangrove.operations.models import Operation, Step
from mangrove.secrets.port import OPERATOR_EVM_KEY, Secrets
from mangrove.secrets.sealing import Sealer
from mangrove.store.transaction import Transaction
from mangrove.x402.evm.models import authorization_of, claim_id

log = logging.getLogger(__name__)

# A transfer costs what two or three approvals do. A smart wallet's own check may take the rest.
_MOST_GAS_IN_APPROVALS = 9
_SURELY_MODEST_GAS = 300_000
_STRANDED_AFTER_SECONDS = 20


class Relayer:
    def __init__(
        self, client: EvmClient, secrets: Secrets, sealer: Sealer, max_fee_wei: int
    ) -> None:
        self._client = client
        self._secrets = secrets
        self._sealer = sealer
        self._max_fee_wei = max_fee_wei

    async def sign(self, tx: Transaction, operation: Operation, step: Step) -> Signed | None:
        network, call = self._client.network, await self._call(step)
        gas = await self._gas_needed(call)
        if gas is None:
            return None
        head, tip_wei = await self._client.head(), await self._client.tip_wei()
        # Only the going rate is charged, so bidding the whole cap costs nothing and never sticks.
        bid_wei = self._max_fee_wei // gas
        if head.base_fee_wei >= bid_wei:
            raise UnavailableError("NETWORK_FEE_TOO_HIGH", "Gas costs more than base_max_fee_wei.")
        key = await self._key()
        nonce = await lease_nonce(tx, self._client, key.address, operation.id)
        if nonce is None:
            return None
        transaction: dict[str, Any] = {
            "chainId": network.chain_id,
            "from": key.address,
            "nonce": nonce,
            "to": network.usdc,
            "value": 0,
            "data": call,
            "gas": gas,
            "maxFeePerGas": bid_wei,
            "maxPriorityFeePerGas": min(tip_wei, bid_wei),
        }
        authorization = authorization_of(step)
        intent = Intent(
            account=key.address,
            types=[guard.RELAY],
            payments={authorization.payee: authorization.units},
            max_fee=self._max_fee_wei,
        )
        step.transaction["relay"] = {"from": key.address, "nonce": nonce, "at": head.unix_seconds}
        return (await off_loop(key.sign_all, [transaction], intent))[0]

    async def send(self, step: Step, blob: str) -> None:
        # Since it was signed, somebody else may have sent it, or the payer spent the money.
        if await self._gas_needed(await self._call(step)) is None:
            return
        try:
            await self._client.send(blob)
        except RefusedError as error:
            # A repeat is refused too, and is no cause for alarm.
            relay = step.transaction["relay"]
            if await self._client.nonce(relay["from"], "pending") <= relay["nonce"]:
                log.error("relay refused", extra={"reason": error.reason, "tx_hash": step.tx_hash})

    async def lost_its_turn(self, step: Step, head: Block) -> bool:
        """Whether this relay cannot land: its nonce was used, or an earlier one was dropped."""
        # One that landed and reverted is not replaced: a payer could drain our gas that way.
        if not step.tx_hash or await self._client.receipt(step.tx_hash):
            return False
        relay = step.transaction["relay"]
        sender, nonce = relay["from"], int(relay["nonce"])
        if await self._client.nonce(sender, head.number) > nonce:
            return True
        overdue = head.unix_seconds > relay["at"] + _STRANDED_AFTER_SECONDS
        return overdue and await self._client.nonce(sender, "pending") < nonce

    async def _call(self, step: Step) -> str:
        authorization = authorization_of(step)
        context = claim_id(self._client.network, authorization)
        signature = await self._sealer.open(step.sealed_fields["signature"], context)
        return await relay_call(authorization, signature)

    async def _gas_needed(self, call: str) -> int | None:
        """None if the transfer would fail now."""
        usdc = self._client.network.usdc
        try:
            gas = await self._client.estimate_gas({"to": usdc, "data": call})
        except RevertedError:
            return None
        if gas > _SURELY_MODEST_GAS:
            approval_gas = await fresh_approval_gas(self._client, usdc, self._client.network.weth)
            if gas > _MOST_GAS_IN_APPROVALS * approval_gas:
                return None
        return gas * 3 // 2

    async def _key(self) -> EvmKey:
        seed = await self._secrets.get(OPERATOR_EVM_KEY)
        try:
            return await off_loop(EvmKey, seed, self._client.network)
        except ValueError as error:
            raise UnavailableError("SERVICE_PAUSED", f"{OPERATOR_EVM_KEY} {error}.") from None
