"""Sending a coin or a token: the plainest operation."""

from dataclasses import dataclass

from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import MangroveError, invalid
from mangrove.core.ids import new_id
from mangrove.core.money import XRP, parse_units, to_xrp
from mangrove.operations.models import Operation, Proof
from mangrove.operations.port import OperationHandler
from mangrove.operations.replies import MoneyReply, failure_error, progress
from mangrove.operations.service import Operations
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Toolset
from mangrove.wallet.arguments import SendArguments
from mangrove.wallet.links import WalletLinks
from mangrove.wallet.purses.choosing import Purses, asset_named
from mangrove.wallet.purses.port import Purse, Transfer
from mangrove.wallet.replies import SendReply

SEND = "wallet.send"
"""Of XRP alone, since such a payment to the treasury may buy credits."""
_SEND_OTHER = "wallet.send_asset"
_SEND_ON_EVM = "wallet.send_on_evm"
SENDS = (SEND, _SEND_OTHER, _SEND_ON_EVM)
_SHORT = ("tecUNFUNDED_PAYMENT", "InsufficientFunds")


@dataclass(eq=False)
class Sending:
    _db: Database
    _networks: XrplNetworks
    _links: WalletLinks
    _purses: Purses
    _operations: Operations
    _how_to_get_funds: str | None

    def __post_init__(self) -> None:
        for kind in SENDS:
            # An EVM transaction never expires, so an unsigned one would be watched forever.
            reports = _Reports(self._purses, follows_unsigned=kind != _SEND_ON_EVM)
            self._operations.register(kind, reports)

    async def send(self, call: Call, args: SendArguments) -> MoneyReply:
        purse = self._purses.sending_from(args.sender_address, args.chain)
        sender = await self._prove(call, purse, args)
        transfer = self._transfer(purse, sender, args)
        same = [sender.address, transfer.destination, transfer.units, transfer.tag]
        async with self._operations.repeats.refusing(
            call, "send", sender.network, purse.chain, transfer.asset.id, *same
        ):
            try:
                operation_id = await self._db.transact(
                    lambda tx: self._begin(tx, call, purse, sender, transfer)
                )
            except MangroveError as error:
                if error.code == "INSUFFICIENT_BALANCE" and self._how_to_get_funds:
                    error.suggestion += f" {self._how_to_get_funds}"
                raise
            return await self._operations.answer(call, operation_id)

    async def send_again(self, call: Call, args: SendArguments, operation_id: str) -> MoneyReply:
        purse = self._purses.sending_from(args.sender_address, args.chain)
        return await self._operations.resume(
            call, operation_id, await self._prove(call, purse, args)
        )

    async def _prove(self, call: Call, purse: Purse, args: SendArguments) -> Proof:
        choose = self._networks.get if purse.chain == "xrpl" else self._networks.home
        network = choose(args.network).network
        return await self._links.require(call, args.sender_address, network, args.sender_seed)

    def _transfer(self, purse: Purse, sender: Proof, args: SendArguments) -> Transfer:
        asset = asset_named(purse.listed, args.asset)
        if args.amount_xrp and asset != XRP:
            raise invalid(f"amount_xrp is XRP, and this sends {asset.symbol}.", "Pass amount.")
        if args.destination_tag is not None and purse.chain != "xrpl":
            raise invalid("Only the XRP Ledger has destination tags.", "Leave it out.")
        try:
            units = parse_units(args.amount, asset.decimals) if args.amount else args.amount_xrp
        except ValueError as error:
            raise invalid(f"amount {error}, for {asset.symbol}.", "Round it.") from None
        destination = self._purses.destination(purse, args.destination, sender.address)
        return Transfer(asset, destination, units, args.destination_tag)

    async def _begin(
        self, tx: Transaction, call: Call, purse: Purse, sender: Proof, transfer: Transfer
    ) -> str:
        operation_id, asset = new_id(), transfer.asset
        draft = await purse.draft(tx, operation_id, sender, transfer)
        operation = Operation(
            id=operation_id,
            kind=SEND if asset == XRP else _SEND_ON_EVM if purse.family == "evm" else _SEND_OTHER,
            chain=purse.driver,
            network=sender.network,
            wallet_address=sender.address,
            intent=draft.intent,
            steps=[draft.step],
            created_at=tx.now,
        )
        await self._operations.begin(tx, call, sender, operation, asset.amount(draft.cost_units))
        return operation_id


class _Reports(OperationHandler):
    toolset = Toolset.WALLET

    def __init__(self, purses: Purses, *, follows_unsigned: bool) -> None:
        self._purses = purses
        self.follows_unsigned = follows_unsigned

    async def report(self, operation: Operation) -> SendReply:
        assert operation.intent
        listed, token = self._purses.of_driver(operation.chain).listed, operation.intent.token
        asset = asset_named(listed, token)
        if failure := operation.failure:
            is_short = any(each in failure.result for each in _SHORT)
            raise failure_error(
                operation,
                "INSUFFICIENT_BALANCE" if is_short else "TRANSACTION_FAILED",
                f"No {asset.symbol} was sent",
                "Check wallet_balance and the destination. To try again, use a new "
                "idempotency_key.",
            )
        ((destination, units),) = operation.intent.payments.items()
        step = operation.steps[0]
        facts = step.outcome.facts if step.outcome else {}
        return SendReply(
            **progress(operation),
            tx_hash=step.outcome.tx_hash if step.outcome else step.tx_hash,
            status=step.outcome.result if step.outcome else None,
            chain=asset.chain,
            asset=asset.symbol,
            amount=asset.whole(units),
            amount_xrp=to_xrp(units) if asset == XRP else None,
            fee_xrp=to_xrp(int(facts["fee_drops"])) if "fee_drops" in facts else None,
            sender=operation.wallet_address,
            to=destination,
            new_balance_xrp=to_xrp(int(facts["balance_drops"])) if "fee_drops" in facts else None,
            network=operation.network,
        )
