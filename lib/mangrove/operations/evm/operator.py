"""The operator's wallet on Base, which pays the gas of escrows and of x402 payments."""

import logging
import zlib
from dataclasses import dataclass
from typing import Any, ClassVar

from mangrove.chains.evm import guard
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.gas import fresh_approval_gas
from mangrove.chains.evm.keys import EvmKey
from mangrove.chains.evm.models import Block, RefusedError, RevertedError
from mangrove.chains.evm.nonces import lease_nonce
from mangrove.chains.signing import ChainTransaction, Intent, Signed
from mangrove.core.errors import UnavailableError
from mangrove.operations.evm.envelopes import ContractCall
from mangrove.operations.models import Step
from mangrove.operations.own_keys import OwnKeys, sign
from mangrove.secrets.port import OPERATOR_EVM_KEY
from mangrove.store.counters import Counters
from mangrove.store.database import Database
from mangrove.store.records import Record
from mangrove.store.transaction import Transaction

log = logging.getLogger(__name__)

GWEI = 10**9
STRANDED_AFTER_SECONDS = 20
# A call costs what two to five approvals do. A smart wallet's own check may take the rest.
_MOST_GAS_IN_APPROVALS = 9
_SURELY_MODEST_GAS = 300_000
_SHARDS = 8


class BaseOperatorAccount(Record):
    """Tells the entrypoint, which never has the key, which address payers sign for."""

    collection: ClassVar[str] = "base_operators"
    ID: ClassVar[str] = "current"

    address: str


class GasReserve(Counters):
    """One shard of what is set aside to end the escrows that are open."""

    collection: ClassVar[str] = "gas_reserves"

    reserved_gwei: int = 0


def reserve_gas(tx: Transaction, sale_id: str, wei: int) -> None:
    """Whole gwei. A negative amount is freed."""
    shard = str(zlib.crc32(sale_id.encode()) % _SHARDS)
    tx.increment(GasReserve, shard, {"reserved_gwei": wei // GWEI})


@dataclass(eq=False)
class BaseOperator:
    _db: Database
    client: EvmClient
    _keys: OwnKeys
    max_fee_wei: int

    async def note_address(self) -> None:
        """Only the settlement function can. Its watchdog does."""
        address = (await self._newest_funded()).address

        async def note(tx: Transaction) -> None:
            known = await tx.get(BaseOperatorAccount, BaseOperatorAccount.ID)
            if known is None or known.address != address:
                tx.save(BaseOperatorAccount(id=BaseOperatorAccount.ID, address=address))

        await self._db.transact(note)

    async def address(self) -> str:
        if known := await self._db.get(BaseOperatorAccount, BaseOperatorAccount.ID):
            return known.address
        raise UnavailableError("SERVICE_PAUSED", "The operator has no key on Base yet.", 60)

    async def reserved_wei(self) -> int:
        shards = await self._db.get_many(GasReserve, [str(n) for n in range(_SHARDS)])
        return GWEI * sum(shard.reserved_gwei for shard in shards if shard)

    async def spare_wei(self, address: str) -> int:
        """What new work may use. Refunds come first, and a bid needs a whole cap in hand."""
        held = await self.client.balance_wei(address, "latest")
        return held - await self.reserved_wei() - self.max_fee_wei

    async def key(self, address: str | None = None) -> EvmKey:
        """The key for new work, or the one of `address`: an older key ends its own escrows."""
        if address is None:
            return await self._newest_funded()
        for fresh in (False, True):
            for key in await self._keys.evm(OPERATOR_EVM_KEY, self.client.network, fresh=fresh):
                if key.address == address:
                    return key
        raise UnavailableError("SERVICE_PAUSED", f"{OPERATOR_EVM_KEY} has no key for {address}.")

    async def _newest_funded(self) -> EvmKey:
        """A new key takes over once it can pay for gas, and an older one never comes back."""
        keys = await self._keys.evm(OPERATOR_EVM_KEY, self.client.network)
        if len(keys) > 1:
            known = await self._db.get(BaseOperatorAccount, BaseOperatorAccount.ID)
            for key in keys:
                if (known and known.address == key.address) or await self.spare_wei(
                    key.address
                ) > 0:
                    return key
        return keys[0]

    async def gas_for(self, call: ChainTransaction) -> int:
        """Raises RevertedError if the call would fail now, or would burn gas for its payer."""
        client = self.client
        gas = await client.estimate_gas(call)
        if gas > _SURELY_MODEST_GAS:
            approval = await fresh_approval_gas(client, client.network.usdc, client.network.weth)
            if gas > _MOST_GAS_IN_APPROVALS * approval:
                raise RevertedError(client.network, "it needs too much gas")
        return gas * 3 // 2

    async def sign(
        self, tx: Transaction, operation_id: str, step: Step, call: ContractCall, intent: Intent
    ) -> Signed | None:
        """Notes its place in the step, as `relay`. None while another has the next nonce."""
        head = await self.client.head()
        prices = await self._prices(call.gas, head)
        key = await self.key(intent.account)
        nonce = await lease_nonce(tx, self.client, key.address, operation_id)
        if nonce is None:
            return None
        step.transaction["relay"] = {"from": key.address, "nonce": nonce, "at": head.unix_seconds}
        return await self._signed(key, nonce, call, prices, intent)

    async def send(self, step: Step, blob: str) -> None:
        try:
            await self.client.send(blob)
        except RefusedError as error:
            # A repeat is refused too, and is no cause for alarm.
            relay = step.transaction["relay"]
            if await self.client.nonce(relay["from"], "pending") <= relay["nonce"]:
                log.error("relay refused", extra={"reason": error.reason, "tx_hash": step.tx_hash})

    async def missing_nonce(self, step: Step, head: Block) -> int | None:
        """That of an earlier transaction which was dropped, so that this one cannot land."""
        relay = step.transaction["relay"]
        if head.unix_seconds <= relay["at"] + STRANDED_AFTER_SECONDS:
            return None
        expected = await self.client.nonce(relay["from"], "pending")
        return expected if expected < relay["nonce"] else None

    async def fill_gap(self, step: Step) -> None:
        """Use up a missing nonce, for a transaction that must not be signed a second time."""
        head, sender = await self.client.head(), step.transaction["relay"]["from"]
        if (nonce := await self.missing_nonce(step, head)) is None:
            return
        call = ContractCall(sender, "0x", await self.gas_for({"from": sender, "to": sender}))
        intent = Intent(
            account=sender, types=[guard.SEND], payments={sender: 0}, max_fee=self.max_fee_wei
        )
        prices, key = await self._prices(call.gas, head), await self.key(sender)
        await self.client.send((await self._signed(key, nonce, call, prices, intent)).blob)

    async def _prices(self, gas: int, head: Block) -> dict[str, int]:
        # Only the going rate is charged, so bidding the whole cap costs nothing and never sticks.
        bid_wei = self.max_fee_wei // gas
        if head.base_fee_wei >= bid_wei:
            raise UnavailableError("NETWORK_FEE_TOO_HIGH", "Gas costs more than base_max_fee_wei.")
        tip_wei = min(await self.client.tip_wei(), bid_wei)
        return {"maxFeePerGas": bid_wei, "maxPriorityFeePerGas": tip_wei}

    async def _signed(
        self, key: EvmKey, nonce: int, call: ContractCall, prices: dict[str, int], intent: Intent
    ) -> Signed:
        transaction: dict[str, Any] = {
            "chainId": self.client.network.chain_id,
            "from": key.address,
            "nonce": nonce,
            "to": call.to,
            "value": 0,
            "data": call.data,
            "gas": call.gas,
            **prices,
        }
        return await sign(key, transaction, intent)
