"""Sending XRP: the plainest operation."""

from typing import Any

from pydantic import SecretStr

from mangrove.chains.signing import Intent
from mangrove.chains.xrpl import transactions
from mangrove.chains.xrpl.addresses import ZERO_ADDRESS, read_x_address
from mangrove.chains.xrpl.client import XrplClient
from mangrove.chains.xrpl.models import LedgerState
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import MangroveError
from mangrove.core.ids import new_id
from mangrove.core.money import XRP, to_xrp, xrp_text
from mangrove.operations.models import Operation, Proof, Step
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import MoneyReply, failure_error, progress
from mangrove.operations.service import Operations
from mangrove.operations.xrpl.driver import CHAIN
from mangrove.operations.xrpl.sequences import Terms, read_terms, sequenced
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset
from mangrove.wallet.links import WalletLinks
from mangrove.wallet.replies import SendReply

SEND = "wallet.send"
_FUND = "Send a smaller amount, or fund the wallet first."


class Sending(OperationHandler):
    toolset = Toolset.WALLET

    def __init__(
        self,
        db: Database,
        networks: XrplNetworks,
        links: WalletLinks,
        operations: Operations,
        max_fee_drops: int,
    ) -> None:
        self._db = db
        self._networks = networks
        self._links = links
        self._max_fee_drops = max_fee_drops
        self.operations = operations
        operations.register(SEND, self)

    async def prove(
        self, call: Call, address: str, network: str | None, seed: SecretStr | None
    ) -> Proof:
        return await self._links.require(call, address, self._networks.get(network).network, seed)

    async def send(
        self, call: Call, proof: Proof, destination: str, drops: int, tag: int | None
    ) -> MoneyReply:
        client = self._networks.get(proof.network)
        terms = require_funds(await read_terms(client, proof.address, self._max_fee_drops), drops)
        await require_deliverable(client, terms.ledger, proof.address, destination, drops, tag)
        operation_id = new_id()

        async def begin(tx: Transaction) -> None:
            body = transactions.payment(destination, drops, tag)
            payment = await sequenced(tx, terms, operation_id, body, signed=proof.key is not None)
            operation = Operation(
                id=operation_id,
                kind=SEND,
                chain=CHAIN,
                network=proof.network,
                wallet_address=proof.address,
                intent=Intent(
                    account=proof.address,
                    types=["Payment"],
                    payments={destination: drops},
                    max_fee=self._max_fee_drops,
                ),
                steps=[
                    Step(name="payment", transaction=payment, built_at_height=terms.ledger.index)
                ],
                created_at=tx.now,
            )
            await self.operations.begin(tx, call, proof, operation, XRP.amount(drops))

        await self._db.transact(begin)
        return await self.operations.answer(call, operation_id)

    async def report(self, operation: Operation) -> SendReply:
        if failure := operation.failure:
            if failure.result == "tecUNFUNDED_PAYMENT":
                raise failure_error(operation, "INSUFFICIENT_BALANCE", "No XRP was sent", _FUND)
            raise failure_error(
                operation,
                "TRANSACTION_FAILED",
                "No XRP was sent",
                "Check wallet_transactions and the destination. To try again, "
                "use a new idempotency_key.",
            )
        step = operation.steps[0]
        outcome = step.outcome
        return SendReply(
            **progress(operation),
            tx_hash=outcome.tx_hash if outcome else step.tx_hash,
            status=outcome.result if outcome else None,
            amount_xrp=to_xrp(int(step.transaction["Amount"])),
            fee_xrp=to_xrp(int(outcome.facts["fee_drops"])) if outcome else None,
            sender=operation.wallet_address,
            to=step.transaction["Destination"],
            new_balance_xrp=to_xrp(int(outcome.facts["balance_drops"])) if outcome else None,
            network=operation.network,
        )


def with_classic_destination(send: dict[str, Any]) -> dict[str, Any]:
    """wallet_send's arguments, with an X-address taken apart. Raises ValueError."""
    if (packed := read_x_address(str(send.get("destination")).strip())) is None:
        return send
    if packed.is_for_tests and send.get("network") == "mainnet":
        raise ValueError("destination is a test network's X-address, and this is real money")
    if packed.tag is None:
        return send | {"destination": packed.classic}
    if str(send.get("destination_tag", packed.tag)).strip() != str(packed.tag):
        raise ValueError("destination_tag differs from the tag inside destination's X-address")
    return send | {"destination": packed.classic, "destination_tag": packed.tag}


def require_funds(terms: Terms | None, drops: int) -> Terms:
    """A payment may leave exactly the reserve: the ledger takes the fee out of that."""
    have = terms.account.balance_drops if terms else 0
    need = drops + (terms.account.reserve_drops(terms.ledger) if terms else 0)
    if terms is None or have < need:
        raise MangroveError(
            "INSUFFICIENT_BALANCE",
            f"Not enough XRP: have {xrp_text(have)}, need {xrp_text(need)} including reserve.",
            _FUND,
        )
    return terms


async def require_deliverable(
    client: XrplClient,
    ledger: LedgerState,
    sender: str,
    destination: str,
    drops: int,
    tag: int | None = None,
) -> None:
    """Refuse what the ledger would refuse, before it costs a network fee."""
    if destination == ZERO_ADDRESS:
        # No ledger would take it, so every later transaction of the wallet would wait behind it.
        raise MangroveError(
            "INVALID_DESTINATION",
            "The destination is the all-zero address, which the ledger never pays.",
            "Pass the payee's own address.",
        )
    if destination == sender:
        raise MangroveError(
            "INVALID_DESTINATION", "The destination is the sender.", "Name another wallet."
        )
    payee = await client.account(destination, "current")
    if payee is None and drops < ledger.base_reserve_drops:
        raise MangroveError(
            "TRANSACTION_FAILED",
            f"{destination} does not exist yet, and this is too little to create it "
            "(tecNO_DST_INSUF_XRP). Nothing was sent.",
            f"Check the address, or send at least {xrp_text(ledger.base_reserve_drops)}.",
        )
    if payee and payee.disallows_xrp:
        raise MangroveError(
            "INVALID_DESTINATION",
            f"{destination} has set DisallowXRP: its owner does not expect XRP, and may never "
            "see it. Nothing was sent.",
            "Ask the recipient for an address that takes XRP.",
        )
    if payee and payee.requires_destination_tag and tag is None:
        raise MangroveError(
            "TRANSACTION_FAILED",
            f"{destination} requires a destination tag (tecDST_TAG_NEEDED). Nothing was sent.",
            "Ask the recipient for its tag, and pass it as destination_tag.",
        )
    if payee and not await client.takes_deposits(payee, sender):
        raise MangroveError(
            "TRANSACTION_FAILED",
            f"{destination} has set DepositAuth, and has not authorised {sender} "
            "(tecNO_PERMISSION). Nothing was sent.",
            "Ask the recipient to authorise the sender, or for another address.",
        )
