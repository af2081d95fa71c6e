"""XRP as the betting token. Amounts are drops."""

import asyncio

from mangrove.chains.xrpl import transactions
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.chains.xrpl.transactions import claim_id
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.money import XRP_DECIMALS
from mangrove.core.settings import Settings
from mangrove.operations.models import Outcome, Proof, Step
from mangrove.operations.xrpl.driver import CHAIN
from mangrove.operations.xrpl.sequences import read_terms, sequenced
from mangrove.predictions.funds.token import TokenFacts, Transfer
from mangrove.secrets.port import CUSTODY_XRPL_SEED
from mangrove.store.transaction import Transaction
from mangrove.wallet.xrp_payments import paying, require_deliverable, require_funds


class XrpToken:
    chain = CHAIN

    def __init__(self, networks: XrplNetworks, settings: Settings) -> None:
        self._networks = networks
        self._settings = settings
        self._max_fee_drops = settings.xrpl_max_fee_drops

    @property
    def _client(self) -> XrplClient:
        return self._networks.get(self._settings.network)

    @property
    def _custody(self) -> str:
        if not self._settings.custody_address:
            raise MangroveError(
                "SERVICE_PAUSED", "The operator has named no custody wallet.", "Tell the operator."
            )
        return self._settings.custody_address

    @property
    def ledger(self) -> str:
        return f"xrpl:{self._settings.network}"

    async def naming(self) -> tuple[str, int]:
        return "XRP", XRP_DECIMALS

    async def facts(self) -> TokenFacts:
        fee_drops = transactions.plain_fee_drops(await self._client.state(), self._max_fee_drops)
        return TokenFacts("XRP", "XRP", self.ledger, XRP_DECIMALS, fee_drops, self._custody, None)

    async def held_units(self) -> int:
        ledger, account = await asyncio.gather(
            self._client.state(), self._client.account(self._custody)
        )
        return account.available_drops(ledger) if account else 0

    async def deposit(
        self, tx: Transaction, operation_id: str, wallet: Proof, units: int
    ) -> Transfer:
        terms, custody = await asyncio.gather(
            read_terms(self._client, wallet.address, self._max_fee_drops),
            self._client.account(self._custody),
        )
        terms = require_funds(terms, units)
        if custody is None:  # A first deposit would be locked up as the account's reserve.
            raise MangroveError(
                "SERVICE_PAUSED", "The custody wallet is not funded yet.", "Tell the operator."
            )
        await require_deliverable(self._client, terms.ledger, wallet.address, self._custody, units)
        body = transactions.payment(self._custody, units)
        payment = await sequenced(tx, terms, operation_id, body, signed=wallet.key is not None)
        return Transfer(
            Step(name="deposit", transaction=payment, built_at_height=terms.ledger.index),
            paying(wallet.address, self._custody, units, self._max_fee_drops),
        )

    async def withdrawal(
        self, operation_id: str, address: str, units: int, fee_units: int
    ) -> Transfer:
        try:
            ledger = await self._client.state()
            await require_deliverable(self._client, ledger, self._custody, address, units)
        except UnavailableError:
            raise
        except MangroveError as error:
            advice = "Your balance is unchanged. Let the wallet take a plain payment, and withdraw."
            raise MangroveError("WITHDRAWAL_FAILED", error.message, advice) from None
        return Transfer(
            Step(name="withdrawal", transaction=transactions.payment(address, units)),
            paying(self._custody, address, units, fee_units),
            CUSTODY_XRPL_SEED,
        )

    def claim_id(self, step: Step) -> str:
        return claim_id(self._settings.network, step.transaction)

    def delivered_units(self, outcome: Outcome) -> int:
        return int(outcome.facts["delivered_drops"])

    def burnt_units(self, outcome: Outcome) -> int:
        return int(outcome.facts.get("fee_drops", 0))
