"""Creating wallets, and reading them from their chains."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import httpx
from pydantic import SecretStr

from mangrove.chains.evm import keys as evm_keys
from mangrove.chains.signing import off_loop
from mangrove.chains.solana import keys as solana_keys
from mangrove.chains.xrpl import amounts, faucet
from mangrove.chains.xrpl.client import HistoryTooLongError, XrplClient
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.chains.xrpl.lines import Line, Lines, read_lines
from mangrove.chains.xrpl.models import Account, Landed, LedgerState
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.clock import iso
from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.core.http import HttpError
from mangrove.core.money import XRP, Amount, Chain, format_units, to_xrp
from mangrove.core.settings import Settings
from mangrove.toolkit.call import Call
from mangrove.toolkit.fields import spelling_key
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.linking import Linking
from mangrove.wallet.links import WalletLinks
from mangrove.wallet.purses.choosing import Purses
from mangrove.wallet.purses.port import Readable
from mangrove.wallet.replies import (
    BalanceReply,
    CreatedWalletReply,
    Holding,
    TokenLine,
    TransactionLine,
    TransactionsReply,
)

_FAUCET_SECONDS = 30
_HISTORY_PAGES = 10
_NEW_SEED: dict[str, Callable[[], str]] = {
    "xrpl": lambda: XrplKey.generate().seed,
    "evm": evm_keys.new_seed,
    "solana": solana_keys.new_seed,
}


@dataclass(eq=False)
class Wallets:
    networks: XrplNetworks
    links: WalletLinks
    linking: Linking
    _purses: Purses
    _http: httpx.AsyncClient
    _settings: Settings

    async def create(self, call: Call, chain: Chain, network: str | None) -> CreatedWalletReply:
        purse = self._purses.named(chain)
        client = self.networks.get(network) if chain == "xrpl" else self.networks.home(network)
        await self.linking.require_room(call)
        seed = await off_loop(_NEW_SEED[purse.family])
        key, *_ = await self.links.chains.named(purse.family).keys_from(SecretStr(seed))
        balance = self._reply(key.address, [purse.listed[0].amount(0)], client.network)
        if chain == "xrpl":
            ledger, is_real = await client.state(), client.network == "mainnet"
            account = None if is_real else await self._fund(client, key.address)
            balance = self._on_xrpl(key.address, account, ledger, Lines({}, True), client.network)
        link = NextAction(
            tool="wallet_link",
            arguments={"address": key.address, "network": "mainnet"},
            why="Show that you kept the seed before you put real money in this wallet.",
        )
        if client.network != "mainnet":
            await self.linking.link_new(call, key.address, client.network)
        return CreatedWalletReply(
            **dict(balance),
            seed=seed,
            warning="Store your seed securely. Mangrove will NEVER store or retrieve it.",
            next_actions=[link] if client.network == "mainnet" else [],
        )

    async def balance(self, address: str, chain: Chain | None, network: str | None) -> BalanceReply:
        purses, address = self._purses.holding(address, chain)
        if purses[0].chain != "xrpl":
            home = self.networks.home(network or self._settings.network).network
            held = await asyncio.gather(
                *(cast(Readable, each).holdings(address) for each in purses)
            )
            amounts_held = [each for coin, *tokens in held for each in (coin, *_some(tokens))]
            return self._reply(address, amounts_held, home)
        client = self.networks.get(network)
        ledger, account, lines = await asyncio.gather(
            client.state(), _existing(client, address), read_lines(client, address)
        )
        return self._on_xrpl(address, account, ledger, lines, client.network)

    def _reply(self, address: str, held: list[Amount], network: str) -> BalanceReply:
        return BalanceReply(
            address=address,
            balances=[_holding(each) for each in held],
            is_funded=any(each.units for each in held),
            how_to_get_funds=None if network == "mainnet" else self._settings.test_funds_note,
            network=network,
        )

    def _on_xrpl(
        self, address: str, account: Account | None, ledger: LedgerState, lines: Lines, network: str
    ) -> BalanceReply:
        drops, listed = account.balance_drops if account else 0, self._purses.named("xrpl").listed
        held = [
            asset.amount(line.balance_units)
            for asset in listed
            if (line := lines.by_asset.get(asset.id))
        ]
        reply = self._reply(address, [XRP.amount(drops), *_some(held)], network)
        reserve = account.reserve_drops(ledger) if account else ledger.base_reserve_drops
        reply.balance_xrp, reply.reserve_xrp = to_xrp(drops), to_xrp(reserve)
        reply.available_xrp = to_xrp(account.available_drops(ledger) if account else 0)
        reply.tokens = [_token(line) for line in lines.by_asset.values() if line.is_open]
        reply.tokens_complete = lines.complete
        return reply

    async def transactions(
        self, address: str, network: str | None, limit: int, tx_type: str | None
    ) -> TransactionsReply:
        client = self.networks.get(network)
        wanted = await off_loop(_transaction_type, tx_type) if tx_type else None
        await _existing(client, address)
        lines: list[TransactionLine] = []
        with contextlib.suppress(HistoryTooLongError):
            async for landed in client.history(address, max_pages=_HISTORY_PAGES):
                if wanted in (None, landed.transaction["TransactionType"]):
                    lines.append(_line(landed, address))
                if len(lines) == limit:
                    break
        return TransactionsReply(
            address=address, transactions=lines, total_count=len(lines), network=client.network
        )

    async def _fund(self, client: XrplClient, address: str) -> Account:
        url = getattr(self._settings, f"xrpl_{client.network}_faucet_url")
        try:
            return await faucet.fund(self._http, url, client, address, _FAUCET_SECONDS)
        except HttpError as error:
            message = f"The {client.network} faucet failed, so no wallet was made: {error}."
            raise UnavailableError("FAUCET_FAILED", message, 10) from None


def _transaction_type(text: str) -> str:
    from xrpl.models.transactions.types import TransactionType

    by_spelling = {spelling_key(kind.value): str(kind.value) for kind in TransactionType}
    if name := by_spelling.get(spelling_key(text)):
        return name
    raise invalid(
        "tx_type is not one of the ledger's transaction types.",
        "Use one such as Payment, EscrowCreate, EscrowFinish or OfferCreate.",
    )


async def _existing(client: XrplClient, address: str) -> Account:
    account = await client.account(address)
    if account is None:
        raise MangroveError(
            "ACCOUNT_NOT_FOUND",
            f"{address} does not exist on {client.network}.",
            "Check the network. An account exists once it has received the base reserve in XRP.",
        )
    return account


def _some(amounts_held: list[Amount]) -> list[Amount]:
    return [each for each in amounts_held if each.units > 0]


def _holding(amount: Amount) -> Holding:
    asset = amount.asset
    return Holding(
        chain=asset.chain,
        symbol=asset.symbol,
        asset=asset.id,
        balance=amount.whole,
        exact_balance=format_units(amount.units, asset.decimals),
    )


def _token(line: Line) -> TokenLine:
    return TokenLine(
        currency=amounts.ticker(line.asset),
        issuer=amounts.issue(line.asset)["issuer"],
        balance=line.balance_units / 10**amounts.TOKEN_DECIMALS,
        asset=line.asset,
    )


_ESCROW_EFFECTS: dict[str, Any] = {
    "EscrowCreate": "escrow_locked",
    "EscrowFinish": "escrow_released",
    "EscrowCancel": "escrow_refunded",
}


def _line(landed: Landed, address: str) -> TransactionLine:
    fields = landed.transaction
    payee, drops = fields.get("Destination"), landed.delivered_drops
    escrow = next(iter(landed.final_fields("Escrow")), None)
    if escrow:
        payee = escrow["Destination" if fields["TransactionType"] == "EscrowFinish" else "Account"]
    elif fields["TransactionType"] == "EscrowCreate" and landed.succeeded:
        escrow = fields
    if escrow and isinstance(escrow["Amount"], str):
        drops = int(escrow["Amount"])
    return TransactionLine(
        tx_hash=landed.tx_hash,
        tx_type=fields["TransactionType"],
        from_address=fields["Account"],
        to_address=payee,
        amount_xrp=None if drops is None else to_xrp(drops),
        effect=_ESCROW_EFFECTS[fields["TransactionType"]]
        if escrow
        else "paid"
        if landed.meta.get("delivered_amount")
        else "none",
        balance_change_xrp=to_xrp(landed.changes_of(address).get(amounts.XRP, 0)),
        status=landed.result,
        timestamp=iso(landed.closed_at),
        fee_xrp=to_xrp(int(fields["Fee"])),
    )
