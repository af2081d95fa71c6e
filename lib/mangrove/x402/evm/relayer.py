"""Our own facilitator: the operator's key pays the gas of each transfer.

An authorisation moves money once however often it is sent, so signing again risks only gas.
"""

from mangrove.chains.evm import guard
from mangrove.chains.evm.authorizations import relay_call
from mangrove.chains.evm.models import Block, RevertedError
from mangrove.chains.signing import Intent, Signed
from mangrove.core.errors import UnavailableError
from mangrove.operations.evm.envelopes import ContractCall
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.models import Operation, Step
from mangrove.secrets.sealing import Sealer
from mangrove.store.transaction import Transaction
from mangrove.x402.evm.models import authorization_of, claim_id


class Relayer:
    def __init__(self, operator: BaseOperator, sealer: Sealer) -> None:
        self._operator = operator
        self._client = operator.client
        self._sealer = sealer

    async def sign(self, tx: Transaction, operation: Operation, step: Step) -> Signed | None:
        data = await self._call(step)
        gas = await self._gas_needed(data)
        if gas is None:
            return None
        address = (await self._operator.key()).address
        if await self._operator.spare_wei(address) < 0:
            raise UnavailableError("SERVICE_PAUSED", "The operator has no ETH to spare.")
        authorization = authorization_of(step)
        intent = Intent(
            account=address,
            types=[guard.RELAY],
            payments={authorization.payee: authorization.units},
            max_fee=self._operator.max_fee_wei,
        )
        call = ContractCall(self._client.network.usdc, data, gas)
        return await self._operator.sign(tx, operation.id, step, call, intent)

    async def send(self, step: Step, blob: str) -> None:
        # Since it was signed, somebody else may have sent it, or the payer spent the money.
        if await self._gas_needed(await self._call(step)) is not None:
            await self._operator.send(step, blob)

    async def lost_its_nonce(self, step: Step, head: Block) -> bool:
        """Whether this relay cannot land: its nonce was used, or an earlier one was dropped."""
        # One that landed and reverted is not replaced: a payer could drain our gas that way.
        if not step.tx_hash or await self._client.receipt(step.tx_hash):
            return False
        relay = step.transaction["relay"]
        if await self._client.nonce(relay["from"], head.number) > relay["nonce"]:
            return True
        return await self._operator.missing_nonce(step, head) is not None

    async def _call(self, step: Step) -> str:
        authorization = authorization_of(step)
        context = claim_id(self._client.network, authorization)
        signature = await self._sealer.open(step.sealed_fields["signature"], context)
        return await relay_call(authorization, signature)

    async def _gas_needed(self, data: str) -> int | None:
        """None if the transfer would fail now."""
        try:
            return await self._operator.gas_for({"to": self._client.network.usdc, "data": data})
        except RevertedError:
            return None
