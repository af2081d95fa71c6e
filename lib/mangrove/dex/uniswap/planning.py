"""Turns a quote into a wallet's transactions."""

import asyncio
from dataclasses import dataclass, replace

from pydantic import BaseModel

from mangrove.chains.evm import tokens
from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.gas import fresh_approval_gas, l1_fee_wei
from mangrove.chains.evm.networks import ETH_DECIMALS
from mangrove.chains.evm.swap_calls import SwapCall, gross_for
from mangrove.chains.evm.swap_guard import swap_types
from mangrove.chains.evm.tokens import ETH
from mangrove.chains.signing import ChainTransaction, Intent, off_loop
from mangrove.core.errors import MangroveError
from mangrove.core.money import format_units
from mangrove.dex.adapter import SWAP_STEP, Plan, covers, price_moved
from mangrove.dex.models import Quote
from mangrove.dex.uniswap.deployments import Deployment
from mangrove.dex.uniswap.pools import Pools
from mangrove.operations.evm.envelopes import ContractCall, enveloped
from mangrove.operations.evm.queue import WalletQueue, most_wei, open_queue
from mangrove.operations.models import Proof, Step
from mangrove.store.transaction import Transaction

# A swap cannot be estimated before its approval is mined, so it is measured in approvals. It may
# fill a slot for each of the router, the wallet and the treasury, and open an account for a fee
# in ETH. Gas that is not used is not paid for.
_ROUTER_GAS_IN_APPROVALS = 5
_MOST_CALL_BYTES = 1_000


class Details(BaseModel):
    """What a quote keeps for its swap."""

    pool_fee: int
    fee_bps: int
    treasury: str


@dataclass(eq=False)
class Planner:
    _client: EvmClient
    _deployment: Deployment
    _pools: Pools
    _deadline_seconds: int

    async def plan(
        self, tx: Transaction, operation_id: str, wallet: Proof, quote: Quote, min_output_units: int
    ) -> Plan:
        client, where = self._client, self._deployment
        queue = await open_queue(tx, client, wallet.address)
        swap = self._swap_call(wallet, quote, min_output_units, queue.head.unix_seconds)
        pool_gas, approval_gas = await asyncio.gather(
            self._gas_at_present_price(swap),
            fresh_approval_gas(client, swap.token_in, wallet.address),
        )
        calls: dict[str, ContractCall] = {}
        if not swap.pays_eth:
            swap, calls = await self._funded(queue, quote, swap, approval_gas * 3 // 2)
        value_wei = swap.input_units if swap.pays_eth else 0
        gas = _ROUTER_GAS_IN_APPROVALS * approval_gas + pool_gas * 3 // 2
        calls[SWAP_STEP] = ContractCall(where.router, await off_loop(swap.encode), gas, value_wei)
        sent = await enveloped(client, queue, wallet.address, [*calls.values()], where.max_fee_wei)
        await self._require_eth(queue, wallet.address, sent)
        if wallet.key:
            queue.lease(operation_id, sent, swap)
        steps = [
            Step(name=name, transaction=transaction, built_at_height=queue.head.number)
            for name, transaction in zip(calls, sent, strict=True)
        ]
        return Plan(steps, self._intent(wallet, quote, swap.input_units, min_output_units))

    async def likely_most_wei(self, address: str) -> int:
        """What a swap must have in hand for gas, with room for the price to rise by half."""
        client = self._client
        approval_gas = await fresh_approval_gas(client, client.network.weth, address)
        gas = 2 * _ROUTER_GAS_IN_APPROVALS * approval_gas
        price_wei = 2 * (await client.head()).base_fee_wei + await client.tip_wei()
        posting_wei = await l1_fee_wei(client, "00" * _MOST_CALL_BYTES)
        return min(gas * price_wei * 3 // 2, self._deployment.max_fee_wei) + 2 * posting_wei

    def _swap_call(self, wallet: Proof, quote: Quote, min_units: int, now_seconds: int) -> SwapCall:
        details = Details(**quote.pricing.details)
        return SwapCall(
            token_in=self._deployment.token_of(quote.sell).lower(),
            token_out=self._deployment.token_of(quote.buy).lower(),
            pool_fee=details.pool_fee,
            input_units=quote.input_units,
            min_gross_units=gross_for(min_units, details.fee_bps),
            recipient=wallet.address,
            fee_bps=details.fee_bps,
            fee_payee=details.treasury,
            pays_eth=quote.sell.id == ETH,
            gets_eth=quote.buy.id == ETH,
            deadline=now_seconds + self._deadline_seconds,
        )

    def _intent(self, wallet: Proof, quote: Quote, input_units: int, min_units: int) -> Intent:
        details, where = Details(**quote.pricing.details), self._deployment
        trade = quote.sell.id, quote.buy.id, min_units
        return Intent(
            account=wallet.address,
            types=swap_types(where.network.chain_id, *trade, details.fee_bps, details.treasury),
            payments={where.router: input_units},
            max_fee=where.max_fee_wei,
        )

    async def _gas_at_present_price(self, swap: SwapCall) -> int:
        trade = swap.token_in, swap.token_out, swap.input_units, [swap.pool_fee]
        offer = next(iter(await self._pools.offers(*trade)), None)
        if offer is None or offer.runs_dry or offer.output_units < swap.min_gross_units:
            raise price_moved()
        return offer.gas

    async def _funded(
        self, queue: WalletQueue, quote: Quote, swap: SwapCall, approval_gas: int
    ) -> tuple[SwapCall, dict[str, ContractCall]]:
        """The swap as the wallet's tokens can pay for it, and the approvals that it needs."""
        token, router, units = swap.token_in, self._deployment.router, swap.input_units
        at = queue.head.number
        held, (allowed,) = await asyncio.gather(
            self._client.token_balance(token, swap.recipient, at),
            self._client.read(token, tokens.ALLOWANCE, swap.recipient, router, at=at),
        )
        promised = sum(each.token_units for each in queue.live if each.token == token)
        if not covers(held - promised, units):
            raise self._short(quote.sell.symbol, quote.sell.decimals, units, held - promised)
        units = min(units, held - promised)
        swap = replace(swap, input_units=units)
        if allowed - promised >= units:
            return swap, {}
        # Some tokens, USDT among them, change an allowance only from zero.
        amounts = ({"reset_approval": 0} if allowed > promised else {}) | {"approve": units}
        return swap, {
            name: ContractCall(
                token, await off_loop(encode_call, tokens.APPROVE, router, amount), approval_gas
            )
            for name, amount in amounts.items()
        }

    async def _require_eth(
        self, queue: WalletQueue, address: str, transactions: list[ChainTransaction]
    ) -> None:
        held, posting_wei = await asyncio.gather(
            self._client.balance_wei(address, queue.head.number),
            l1_fee_wei(self._client, transactions[-1]["data"]),
        )
        free = held - sum(each.cost_wei + posting_wei for each in queue.live)
        if free < (needed := sum(most_wei(each) + posting_wei for each in transactions)):
            raise self._short("ETH, gas included,", ETH_DECIMALS, needed, free)

    def _short(self, what: str, decimals: int, needed: int, free: int) -> MangroveError:
        return MangroveError(
            "INSUFFICIENT_BALANCE",
            f"The swap needs {format_units(needed, decimals)} {what} on "
            f"{self._deployment.network.name}, and the wallet has "
            f"{format_units(max(free, 0), decimals)} free.",
            "Fund the wallet on that chain and call again, or get a quote for less.",
        )
