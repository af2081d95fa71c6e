"""ETH and ERC-20 tokens on Ethereum or Base."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from mangrove.chains.evm import guard, holds, tokens
from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.gas import l1_fee_wei
from mangrove.chains.evm.models import RevertedError
from mangrove.chains.signing import Intent, off_loop
from mangrove.core.errors import MangroveError
from mangrove.core.money import Amount, Asset
from mangrove.operations.evm.driver import TRANSFER_STEP, driver_name
from mangrove.operations.evm.envelopes import ContractCall, enveloped
from mangrove.operations.evm.queue import WalletQueue, most_wei, open_queue
from mangrove.operations.models import Proof, Step
from mangrove.store.transaction import Transaction
from mangrove.wallet.purses.port import (
    Draft,
    Transfer,
    bad_destination,
    no_gas,
    require_no_tokens,
    short_of,
)


class EvmPurse:
    family = "evm"

    def __init__(self, client: EvmClient, listed: Sequence[Asset], max_fee_wei: int) -> None:
        self.listed = listed
        self.chain = listed[0].chain
        self.driver = driver_name(self.chain)
        self._client = client
        self._max_fee_wei = max_fee_wei

    async def holdings(self, address: str) -> list[Amount]:
        coin, *others = self.listed
        wei, found = await asyncio.gather(
            self._client.balance_wei(address, "latest"),
            self._client.read_all([(each.id, tokens.BALANCE_OF, [address]) for each in others]),
        )
        held = zip(others, found, strict=True)
        return [coin.amount(wei), *(asset.amount(units[0]) for asset, units in held if units)]

    async def draft(
        self, tx: Transaction, operation_id: str, sender: Proof, transfer: Transfer
    ) -> Draft:
        client, to, is_coin = self._client, transfer.destination, transfer.asset == self.listed[0]
        if to in (holds.NOBODY, holds.ESCROW, holds.COLLECTOR, *(each.id for each in self.listed)):
            raise bad_destination("The destination is no wallet, and what it gets is lost.")
        if is_coin and transfer.units is None:
            require_no_tokens(await self.holdings(sender.address))
        queue = await open_queue(tx, client, sender.address)
        free_wei = await client.balance_wei(sender.address, queue.head.number)
        free_wei -= sum(each.cost_wei for each in queue.live)
        if is_coin:
            units = transfer.units or 1
            call = ContractCall(to, "0x", 0, units)
        else:
            units = await self._token_units(queue, sender.address, transfer)
            data = await off_loop(encode_call, tokens.TRANSFER, to, units)
            call = ContractCall(transfer.asset.id, data, 0)
        if free_wei < call.value_wei:
            raise short_of(self.listed[0].amount(max(0, free_wei)), transfer.units)
        call = replace(call, gas=await self._gas(sender.address, call))
        (sent,) = await enveloped(client, queue, sender.address, [call], self._max_fee_wei)
        posting_wei = await l1_fee_wei(client, call.data)
        if is_coin and transfer.units is None:
            # With the tip at the cap, the gas costs exactly what was set aside, and no dust stays.
            units = max(1, free_wei - posting_wei - (most_wei(sent) - call.value_wei))
            sent |= {"value": hex(units), "maxPriorityFeePerGas": sent["maxFeePerGas"]}
        if free_wei < (needed := most_wei(sent) + posting_wei):
            have = self.listed[0].amount(max(0, free_wei))
            raise short_of(have, needed, ", gas included") if is_coin else no_gas(have, needed)
        if sender.key:
            await queue.lease_transfer(operation_id, sent)
        intent = Intent(
            account=sender.address,
            types=[guard.SEND],
            payments={to: units},
            token=None if is_coin else transfer.asset.id,
            max_fee=self._max_fee_wei,
        )
        step = Step(name=TRANSFER_STEP, transaction=sent, built_at_height=queue.head.number)
        return Draft(step, intent, units)

    async def _token_units(self, queue: WalletQueue, sender: str, transfer: Transfer) -> int:
        token = transfer.asset.id
        free = await self._client.token_balance(token, sender, queue.head.number)
        free -= sum(each.token_units for each in queue.live if each.token == token.lower())
        if not 0 < (units := transfer.units or free) <= free:
            raise short_of(transfer.asset.amount(max(0, free)), transfer.units)
        return units

    async def _gas(self, sender: str, call: ContractCall) -> int:
        asked = {"from": sender, "to": call.to, "data": call.data, "value": call.value_wei}
        try:
            gas = await self._client.estimate_gas(asked)
        except RevertedError:
            raise MangroveError(
                "TRANSACTION_FAILED",
                "The token or the destination refuses this transfer. Nothing was sent.",
                "Check the destination.",
            ) from None
        # Paying a plain account always takes the same gas.
        return gas * 3 // 2 if await self._client.code(call.to) else gas
