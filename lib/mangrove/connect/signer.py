"""Signs the server's transactions if this machine's own intent lets them past the guards."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mangrove.chains.evm import guard as evm_guard
from mangrove.chains.evm import holds
from mangrove.chains.evm.keys import EvmKey
from mangrove.chains.evm.swap_calls import decode_swap
from mangrove.chains.evm.swap_guard import swap_types
from mangrove.chains.signing import (
    ChainTransaction,
    GuardError,
    HoldLimits,
    Intent,
    Signed,
    SwapLimits,
    off_loop,
)
from mangrove.chains.solana import guard as solana_guard
from mangrove.chains.solana import transactions as solana
from mangrove.chains.solana.keys import SolanaKey
from mangrove.chains.solana.models import Message
from mangrove.chains.solana.networks import TOKEN_PROGRAMS, WRAPPED_SOL_MINT
from mangrove.chains.solana.swap_guard import SwapTerms, opened_accounts
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.chains.xrpl.models import from_ledger_time
from mangrove.connect import exposure
from mangrove.connect.keys import Wallets
from mangrove.connect.limits import AmountsByAsset
from mangrove.connect.local_view import LocalView
from mangrove.connect.mandates import MAX_SWAP_FEE_BPS
from mangrove.connect.models import Hold, Lock, Pay, Send, Terms, Trade
from mangrove.core.clock import HOUR, MINUTE, SECOND
from mangrove.core.errors import MangroveError
from mangrove.core.money import XRP, share
from mangrove.dex.jupiter.tokens import mint_of
from mangrove.escrow.xrpl.rules import LEAST_FEE_DROPS
from mangrove.marketplace.timetable import OFFER_LASTS, escrow_lasts

Payees = dict[str, str]
"""The addresses that only the server named, by their role."""

_MAX_SALE_FEE_BPS = 500
_MAX_TRANSACTIONS = {"pay": 1, "send": 1, "hold": 1, "escrow": 5, "trade": 3, "bet": 0}
_CLOCK_SKEW = 10 * MINUTE
_MAX_TICKETS = 2


@dataclass(frozen=True)
class Signatures:
    """The blobs must stay on this machine until the payees and the limits have been checked."""

    blobs: list[str]
    payees: Payees
    overheads: AmountsByAsset


@contextmanager
def refusing_malformed() -> Iterator[None]:
    try:
        yield
    except MangroveError:
        raise
    except Exception:  # The chains' codecs share no narrower base class.
        raise GuardError("what the server sent is malformed") from None


class Signer:
    def __init__(self, wallets: Wallets, local: LocalView) -> None:
        self._wallets = wallets
        self._local = local

    async def sign(self, terms: Terms, unsigned: list[ChainTransaction]) -> Signatures:
        payees: Payees = {}
        fees: AmountsByAsset
        now = await self._local.now()
        with refusing_malformed():
            if not 0 < len(unsigned) <= _MAX_TRANSACTIONS[terms.kind]:
                raise GuardError("the call did not ask for that many transactions")
            if isinstance(terms, Hold):
                signed, fees = await off_loop(self._hold, terms, unsigned, payees, now), {}
            elif isinstance(terms, Send) and terms.asset.chain == "solana":
                signed, fees = await self._send_on_solana(terms, unsigned)
            elif isinstance(terms, Send) and terms.asset.chain != "xrpl":
                signed = await off_loop(self._send_on_evm, terms, unsigned)
                fees = exposure.on_evm(unsigned)
            elif isinstance(terms, Trade) and terms.sell.chain == "solana":
                signed, fees = await self._swap_on_solana(terms, unsigned, payees)
            elif isinstance(terms, Trade) and terms.sell.chain != "xrpl":
                signed = await off_loop(self._swap_on_evm, terms, unsigned, payees, now)
                fees = exposure.on_evm(unsigned)
            else:
                signed = await off_loop(self._on_xrpl, terms, unsigned, payees, now)
                ledger = await self._local.xrpl.state()
                exposure.require_expiry(unsigned, ledger.index)
                fees = exposure.on_xrpl(unsigned, ledger.owner_reserve_drops)
        return Signatures([each.blob for each in signed], payees, fees)

    def _on_xrpl(
        self, terms: Terms, unsigned: list[ChainTransaction], payees: Payees, now: int
    ) -> list[Signed]:
        wallet, max_fee = self._wallets["xrpl"], self._local.settings.xrpl_max_fee_drops
        intent = Intent(account=wallet.address, types=[], max_fee=max_fee)
        if isinstance(terms, Pay) and terms.chain == "xrpl":
            _allow_payment(intent, terms, unsigned[0], payees)
        elif isinstance(terms, Send):
            _allow_payment(intent, terms, unsigned[0], payees)
            intent.token = terms.asset.id
        elif isinstance(terms, Lock):
            _allow_escrows(intent, terms, unsigned, payees, now)
        elif isinstance(terms, Trade):
            _allow_trade(intent, terms, unsigned, payees)
        return XrplKey.from_seed(wallet.seed).sign_all(unsigned, intent)

    def _hold(
        self, terms: Hold, unsigned: list[ChainTransaction], payees: Payees, now: int
    ) -> list[Signed]:
        wallet, info = self._wallets["evm"], holds.terms_in(unsigned[0])
        lasts = escrow_lasts("service" if terms.is_service else "static", terms.window_hours)
        payees["operator on base"] = info.operator.lower()
        if info.max_fee_bps:
            payees["treasury on base"] = info.fee_receiver.lower()
        limits = HoldLimits(
            operator=info.operator,
            payee=terms.seller,
            max_units=terms.units,
            fee_payee=info.fee_receiver,
            max_fee_bps=_MAX_SALE_FEE_BPS,
            lock_by_seconds=(now + OFFER_LASTS + _CLOCK_SKEW) // SECOND,
            deadline_seconds=(now + lasts + _CLOCK_SKEW) // SECOND,
        )
        intent = Intent(account=wallet.address, types=[], max_fee=0, hold=limits)
        return EvmKey(wallet.seed, self._local.evm["base"].network).sign_all(unsigned, intent)

    def _send_on_evm(self, terms: Send, unsigned: list[ChainTransaction]) -> list[Signed]:
        wallet, where = self._wallets["evm"], self._local.evm[terms.asset.chain]
        intent = _transfer_intent(wallet.address, terms, evm_guard.SEND, where.max_fee_wei)
        return EvmKey(wallet.seed, where.network).sign_all(unsigned, intent)

    async def _send_on_solana(
        self, terms: Send, unsigned: list[ChainTransaction]
    ) -> tuple[list[Signed], AmountsByAsset]:
        wallet, max_fee = self._wallets["solana"], self._local.settings.solana_max_fee_lamports
        intent = _transfer_intent(wallet.address, terms, solana_guard.SEND, max_fee)
        blob = unsigned[0]["transaction"]
        key = await off_loop(SolanaKey.from_seed, wallet.seed)
        signed = await off_loop(key.sign_all, [{"transaction": blob}], intent)
        return signed, await self._risked_on_solana((await off_loop(solana.read, blob)).message)

    def _swap_on_evm(
        self, terms: Trade, unsigned: list[ChainTransaction], payees: Payees, now: int
    ) -> list[Signed]:
        wallet, where = self._wallets["evm"], self._local.evm[terms.sell.chain]
        swap = decode_swap(unsigned[-1]["data"])
        if swap is None:
            raise GuardError("the call did not ask for a transaction of its type")
        if swap.min_net_units < terms.min_output_units:
            raise GuardError("it accepts less than the call asked for")
        fee_units = share(swap.min_gross_units, swap.fee_bps)
        if swap.fee_bps > MAX_SWAP_FEE_BPS or fee_units > terms.max_fee_units * 1001 // 1000 + 1:
            raise GuardError("it takes a larger fee than was quoted")
        if swap.deadline * SECOND > now + HOUR:
            raise GuardError("it stays valid for too long")
        if swap.fee_bps:
            payees[f"treasury on {where.chain}"] = swap.fee_payee
        trade = terms.sell.id, terms.buy.id, swap.min_net_units
        # The server sells a little less when a float has rounded the whole balance up.
        input_units = min(swap.input_units, terms.input_units)
        intent = Intent(
            account=wallet.address,
            types=swap_types(where.network.chain_id, *trade, swap.fee_bps, swap.fee_payee),
            payments={where.router: input_units},
            max_fee=where.max_fee_wei,
        )
        return EvmKey(wallet.seed, where.network).sign_all(unsigned, intent)

    async def _swap_on_solana(
        self, terms: Trade, unsigned: list[ChainTransaction], payees: Payees
    ) -> tuple[list[Signed], AmountsByAsset]:
        (blob,) = (each["transaction"] for each in unsigned)
        # The server's `loaded_addresses` could hide what the transaction really touches.
        lookups = await off_loop(solana.lookups, blob)
        names = sorted({table for table, _ in lookups})
        tables = await self._local.solana.lookup_tables(names)

        def sign() -> tuple[list[Signed], Message]:
            wallet = self._wallets["solana"]
            loaded = [tables[table][at] for table, at in lookups]
            fees = {}
            if payee := _solana_fee_payee(wallet.address, blob, loaded, mint_of(terms.fee_asset)):
                payees[f"treasury on solana for {terms.fee_asset.id}"] = payee
                fees[payee] = terms.max_fee_units
            least = terms.min_output_units
            least += terms.max_fee_units if fees and terms.fee_asset == terms.buy else 0
            swap = SwapTerms(mint_of(terms.sell), mint_of(terms.buy), terms.input_units, least)
            priority = self._local.settings.jupiter_max_priority_fee_lamports
            intent = swap.intent(wallet.address, fees, solana.LAMPORTS_PER_SIGNATURE + priority)
            checked = {"transaction": blob, "loaded_addresses": loaded}
            signed = SolanaKey.from_seed(wallet.seed).sign_all([checked], intent)
            return signed, solana.read(blob, loaded).message

        signed, message = await off_loop(sign)
        return signed, await self._risked_on_solana(message)

    async def _risked_on_solana(self, message: Message) -> AmountsByAsset:
        opened = await self._local.solana.accounts(sorted(opened_accounts(message)), head_bytes=0)
        # A bare address that somebody has sent a lamport still needs its rent.
        existing = [at for at, each in opened.items() if each and each.program in TOKEN_PROGRAMS]
        return exposure.on_solana(message, existing)


def _transfer_intent(account: str, terms: Send, kind: str, max_fee: int) -> Intent:
    token = None if terms.asset.id == terms.asset.symbol else terms.asset.id
    payments = {terms.payee: terms.units}
    return Intent(account=account, types=[kind], payments=payments, token=token, max_fee=max_fee)


def _allow_payment(
    intent: Intent, terms: Pay | Send, payment: ChainTransaction, payees: Payees
) -> None:
    if payment.get("DestinationTag") != terms.destination_tag:
        raise GuardError("its destination tag is not the call's")
    intent.types, intent.payments = ["Payment"], {terms.payee: terms.units}
    if isinstance(terms, Pay) and terms.role:
        payees[terms.role] = terms.payee


def _allow_escrows(
    intent: Intent, terms: Lock, unsigned: list[ChainTransaction], payees: Payees, now: int
) -> None:
    escrows = [each for each in unsigned if each["TransactionType"] == "EscrowCreate"]
    lasts = escrow_lasts("service" if terms.is_service else "static", terms.window_hours)
    latest = now + lasts + _CLOCK_SKEW
    for each in escrows:
        if not (each.get("Condition") and each.get("CancelAfter")):
            raise GuardError("its escrow has no condition or no deadline")
        if from_ledger_time(each["CancelAfter"]) > latest:
            raise GuardError("it locks the XRP for longer than the listing said")
    if sum(each.get("TicketCount", 0) for each in unsigned) > _MAX_TICKETS:
        raise GuardError("it makes more tickets than an offer needs")
    if sum(int(each["Amount"]) for each in escrows) > terms.price_drops + terms.top_up_drops:
        raise GuardError("it pays more than the call asked for")
    intent.types = ["TicketCreate", "EscrowCreate", "AccountSet"]
    intent.payments = {terms.seller: terms.price_drops}
    if others := [each["Destination"] for each in escrows if each["Destination"] != terms.seller]:
        payees["treasury on xrpl"] = others[0]
        intent.payments[others[0]] = max(
            share(terms.price_drops, _MAX_SALE_FEE_BPS), LEAST_FEE_DROPS
        )


def _allow_trade(
    intent: Intent, terms: Trade, unsigned: list[ChainTransaction], payees: Payees
) -> None:
    fees = [each for each in unsigned if "Destination" in each and "SendMax" not in each]
    if fees:
        payees["treasury on xrpl"] = fees[0]["Destination"]
        intent.payments = {fees[0]["Destination"]: terms.max_fee_units}
    fee_in_output = terms.max_fee_units if fees and terms.buy == XRP else 0
    intent.types = ["Payment", "TrustSet"]
    intent.swap = SwapLimits(
        sell=terms.sell.id,
        max_sell_units=terms.input_units,
        buy=terms.buy.id,
        min_buy_units=terms.min_output_units + fee_in_output,
    )


def _solana_fee_payee(wallet: str, blob: str, loaded: list[str], fee_mint: str) -> str | None:
    """The guard counts units by payee, so each transfer must be in the fee's own asset."""
    paid = []
    for each in solana.read(blob, loaded).message.instructions:
        if transfer := solana.as_transfer(each, TOKEN_PROGRAMS):
            paid.append((transfer.destination, transfer.mint))
        elif sent := solana.as_sol_transfer(each):
            paid.append((sent[0], WRAPPED_SOL_MINT))
    wrapping = solana.token_account(wallet, WRAPPED_SOL_MINT), WRAPPED_SOL_MINT
    fees = [each for each in paid if each != wrapping]
    if any(mint != fee_mint for _, mint in fees):
        raise GuardError("it pays a fee in another asset than was quoted")
    return fees[0][0] if fees else None
