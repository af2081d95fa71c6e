"""Finds the escrows and x402 payments in USDC that a restored store has forgotten.

Neither can pay twice: USDC takes an authorisation once, and a Solana payment is soon too old.
"""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Any

from more_itertools import chunked

from mangrove.admin.audit import audit
from mangrove.admin.reconcile.history import BEFORE_EXPORT
from mangrove.admin.reconcile.models import Difference
from mangrove.admin.reconcile.sales import mark_spent
from mangrove.admin.transfer.models import Restored
from mangrove.chains.evm import holds
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.models import Log, word
from mangrove.chains.evm.outcomes import AUTHORIZATION_USED
from mangrove.chains.evm.searching import last_block_by, logs_between
from mangrove.chains.evm.tokens import TRANSFERRED
from mangrove.chains.signing import off_loop
from mangrove.chains.solana import transactions
from mangrove.chains.solana.client import SolanaClient, solana_client
from mangrove.core.clock import SECOND
from mangrove.core.errors import UnavailableError
from mangrove.core.money import USDC_DECIMALS, format_units
from mangrove.escrow.base.driver import FORGOTTEN_REFUND
from mangrove.escrow.base.rail import BaseEscrowRail
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.offers.models import Offer
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.models import Claim, Operation, Step
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.service import Operations
from mangrove.registry import Services
from mangrove.secrets.port import OPERATOR_EVM_KEY
from mangrove.store.transaction import Transaction
from mangrove.x402.evm.models import claim_id_of
from mangrove.x402.solana.rail import solana_claim_id

_BLOCKS_IN_A_SEARCH = 10_000
_PAYEES_IN_A_SEARCH = 200
_SHORTEST_SLOT_MS = 200
_OUR_MEMO = re.compile(r"\b[0-9a-f]{32}\b")


class ForgottenDollars:
    def __init__(self, services: Services, restored: Restored) -> None:
        self._services = services
        self._db = services.db
        self._forgotten_ms = self._db.clock.now() - restored.exported_at + BEFORE_EXPORT

    async def check(self) -> list[Difference]:
        settings = self._services.settings
        on_base, on_solana = {settings.treasury_base_address}, {settings.treasury_solana_address}
        async for listing in self._db.every(Listing):
            on_base.add(listing.pay_to_base or "")
            on_solana.add(listing.pay_to_solana or "")
        differences = []
        for chain, url, search, payees in (
            ("base", settings.base_rpc_url, self._on_base, on_base),
            ("solana", settings.solana_rpc_url, self._on_solana, on_solana),
        ):
            try:
                if url:
                    named = sorted({each.strip() for each in payees} - {""})
                    differences += [each async for each in search(named) if each]
            except UnavailableError as error:
                remedy = "Add a server that keeps more, and run this again."
                differences.append(Difference("unsearched", chain, error.message, remedy))
        return differences

    async def _on_base(self, payees: list[str]) -> AsyncIterator[Difference | None]:
        client = self._services.get(BaseOperator).client
        head = await client.head()
        since = head.unix_seconds - self._forgotten_ms // SECOND
        first = await last_block_by(client, since, 0, head)

        async def logs(address: str, topics: list[Any]) -> AsyncIterator[Log]:
            for start in range(first, head.number + 1, _BLOCKS_IN_A_SEARCH):
                last = min(head.number, start + _BLOCKS_IN_A_SEARCH - 1)
                async for log in logs_between(client, address, topics, start, last):
                    yield log

        operators, known = await self._operators(client), await self._known_holds()
        async for log in logs(holds.ESCROW, [await off_loop(holds.authorized_topic)]):
            info = await off_loop(holds.terms_logged, log.data)
            if info.operator in operators and log.topics[1] not in known:
                yield await self._unknown_hold(client, info, log, head.number)
        for some in chunked(payees, _PAYEES_IN_A_SEARCH):
            async for log in logs(client.network.usdc, [TRANSFERRED, None, [*map(word, some)]]):
                yield await self._base_payment(client, log)

    async def _operators(self, client: EvmClient) -> set[str]:
        found = set()
        with suppress(UnavailableError):
            found.add(await self._services.get(BaseOperator).address())
        with suppress(UnavailableError):
            keys = await self._services.get(OwnKeys).evm(OPERATOR_EVM_KEY, client.network)
            found |= {key.address for key in keys}
        return found

    async def _known_holds(self) -> set[str]:
        escrows = (each.escrow async for each in self._db.every(Offer))
        return {each.seller_share.details.get("payment_hash", "") async for each in escrows if each}

    async def _unknown_hold(
        self, client: EvmClient, info: holds.PaymentInfo, log: Log, block_number: int
    ) -> Difference | None:
        payment_hash = log.topics[1]
        held = (await holds.read_hold(client, payment_hash, "latest")).held_units
        if not held or await self._db.get(Operation, payment_hash):
            return None
        terms = {"paymentInfo": info.model_dump(), "payment_hash": payment_hash}

        async def refund(tx: Transaction) -> None:
            if await tx.get(Operation, payment_hash) is None:
                operation = Operation(
                    id=payment_hash,
                    kind=FORGOTTEN_REFUND,
                    chain=BaseEscrowRail.driver,
                    network=self._services.settings.network,
                    wallet_address=info.operator,
                    operator_secret=OPERATOR_EVM_KEY,
                    steps=[Step(name="refund", transaction=terms, built_at_height=block_number)],
                    created_at=tx.now,
                )
                self._services.get(Operations).follower.start(tx, operation)
                audit(tx, "reconcile.refund", payment_hash=payment_hash)

        return Difference(
            "escrow_unknown",
            log.tx_hash,
            f"{info.payer} has {_usdc(held)} in escrow for {info.receiver}, with no offer here.",
            "--apply gives it back to the buyer.",
            partial(self._db.transact, refund),
        )

    async def _base_payment(self, client: EvmClient, transfer: Log) -> Difference | None:
        receipt = await client.receipt(transfer.tx_hash)
        payer, payee = (f"0x{each[-40:]}" for each in transfer.topics[1:])
        for log in receipt.logs if receipt else ():
            if log.topics[:2] == [AUTHORIZATION_USED, transfer.topics[1]]:
                claim_id = claim_id_of(client.network, payer, log.topics[2])
                units = int(transfer.data, 16)
                return await self._unclaimed(claim_id, transfer.tx_hash, payer, payee, units)
        return None

    async def _on_solana(self, payees: list[str]) -> AsyncIterator[Difference | None]:
        client = solana_client(self._services.http, self._services.settings)
        since_slot = (await client.finalized_tip()).slot - self._forgotten_ms // _SHORTEST_SLOT_MS
        for payee in payees:
            account = await off_loop(transactions.token_account, payee, client.cluster.usdc_mint)
            for status in await client.history(account, since_slot, 0):
                if status.err is None and _OUR_MEMO.search(status.memo or ""):
                    yield await self._solana_payment(client, status.signature, account, payee)

    async def _solana_payment(
        self, client: SolanaClient, signature: str, account: str, payee: str
    ) -> Difference | None:
        try:
            envelope = await off_loop(transactions.read, await client.transaction(signature))
        except ValueError:
            return None  # It is in no form that Mangrove takes.
        for paid in filter(None, map(transactions.as_transfer, envelope.message.instructions)):
            if paid.destination == account:
                claim_id = solana_claim_id(envelope)
                return await self._unclaimed(claim_id, signature, paid.authority, payee, paid.units)
        return None

    async def _unclaimed(
        self, claim_id: str, tx_hash: str, payer: str, payee: str, units: int
    ) -> Difference | None:
        if await self._db.get(Claim, claim_id):
            return None
        return Difference(
            "payment",
            tx_hash,
            f"{payer} paid {payee} {_usdc(units)}, and the store has no record of it.",
            "--apply marks it as spent. The order is not restored.",
            partial(mark_spent, self._db, claim_id, tx_hash),
        )


def _usdc(units: int) -> str:
    return f"{format_units(units, USDC_DECIMALS)} USDC"
