"""What the wallet tools answer."""

from typing import Literal

from pydantic import ConfigDict, Field

from mangrove.operations.replies import MoneyReply
from mangrove.toolkit.replies import NextAction, Reply


class TokenLine(Reply):
    currency: str
    issuer: str
    balance: float
    asset: str
    """The exact asset, which dex_get_quote takes."""


class Holding(Reply):
    chain: str
    symbol: str
    asset: str
    """The exact asset."""
    balance: float
    exact_balance: str


class BalanceReply(Reply):
    address: str
    balances: list[Holding]
    """The coin, and each listed token that it holds."""
    balance_xrp: float | None = None
    """This and the next four are for the XRP Ledger."""
    reserve_xrp: float | None = None
    """What the ledger holds back: a base reserve, and more for each ticket, escrow or line."""
    available_xrp: float | None = None
    tokens: list[TokenLine] = []
    """One for each trust line that the wallet has opened."""
    tokens_complete: bool = True
    """False if it has more lines than were read."""
    is_funded: bool
    how_to_get_funds: str | None
    """On a test network."""
    network: str


class CreatedWalletReply(BalanceReply):
    seed: str
    warning: str
    next_actions: list[NextAction]


class LinkReply(Reply):
    address: str
    network: str
    linked: bool
    challenge: str | None = None
    """Sign its UTF-8 bytes, and call again with `signature` and `public_key`."""
    expires_at: str | None = None
    next_actions: list[NextAction] = []


class SendReply(MoneyReply):
    model_config = ConfigDict(serialize_by_alias=True)

    tx_hash: str | None
    status: str | None
    """The ledger's result, once it has one."""
    chain: str
    asset: str
    amount: float
    """What arrives."""
    amount_xrp: float | None
    fee_xrp: float | None
    sender: str = Field(serialization_alias="from")
    to: str
    new_balance_xrp: float | None
    network: str


class TransactionLine(Reply):
    tx_hash: str
    tx_type: str
    from_address: str
    to_address: str | None
    amount_xrp: float | None
    """The XRP that it sent or locked. Null for tokens, and for a transaction that moved nothing."""
    effect: Literal["paid", "escrow_locked", "escrow_released", "escrow_refunded", "none"]
    """An escrow shows twice. Its payee has the money only at `escrow_released`."""
    balance_change_xrp: float
    """What it did to this wallet's XRP, the fee included. These add up to the balance."""
    status: str
    timestamp: str
    fee_xrp: float


class TransactionsReply(Reply):
    address: str
    transactions: list[TransactionLine]
    total_count: int
    """How many are in this reply."""
    network: str
