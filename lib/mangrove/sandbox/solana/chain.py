"""A one-node cluster. LiteSVM runs the transactions; blocks, history and storage are ours.

Blocks follow wall time, and each is final at once. LiteSVM charges for signatures, and we add the
priority fee.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from solders.account import Account
from solders.hash import Hash
from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey
from solders.rpc.responses import RpcSimulateTransactionResult
from solders.transaction_metadata import FailedTransactionMetadata

from mangrove.chains.solana import accounts as layouts
from mangrove.chains.solana import transactions
from mangrove.chains.solana.models import Envelope
from mangrove.chains.solana.networks import MEMO_PROGRAM
from mangrove.core.clock import Clock
from mangrove.core.money import format_units
from mangrove.sandbox.journal import Journal

BLOCKHASH_LIFE_BLOCKS = 150

_BLOCK_MS = 400
_FIRST_HEIGHT = 1_000
# As on a real cluster, a slot cannot be mistaken for a height.
_SKIPPED_SLOTS = 10_000
_MAX_HELD = 1_000


@dataclass(frozen=True)
class Run:
    """`err` is in the JSON of the RPC."""

    err: Any
    logs: list[str]
    compute_units: int
    accounts: dict[str, Account] = field(default_factory=dict)
    """Those that it would write."""


@dataclass(frozen=True)
class Landed:
    signature: str
    digest: str
    blob: str
    slot: int
    block_time: int
    err: Any
    logs: list[str]
    memo: str | None
    accounts: list[str]
    balances_before: list[int]
    balances_after: list[int]
    tokens_before: list[dict[str, Any]] = field(default_factory=list)
    tokens_after: list[dict[str, Any]] = field(default_factory=list)


class SolanaChain:
    def __init__(self, journal: Journal, wall: Clock) -> None:
        self.landed: dict[str, Landed] = {}
        """By signature, oldest first."""
        self.held: dict[str, Envelope] = {}
        self._holding = False
        self._digests: set[str] = set()
        self._journal = journal
        self._wall = wall
        self._svm = (
            LiteSVM().with_sigverify(False).with_blockhash_check(False).with_transaction_history(0)
        )
        self._genesis_at: int | None = None
        for record in journal.read():
            self._apply(record)
        if self._genesis_at is None:
            self._commit({"genesis_at": wall.now()})

    @property
    def height(self) -> int:
        assert self._genesis_at is not None
        return _FIRST_HEIGHT + (self._wall.now() - self._genesis_at) // _BLOCK_MS

    @property
    def slot(self) -> int:
        return self.height + _SKIPPED_SLOTS

    def advance(self, blocks: int) -> None:
        assert self._genesis_at is not None
        self._commit({"genesis_at": self._genesis_at - blocks * _BLOCK_MS})

    def hold(self) -> None:
        """Transactions are accepted from now on, and wait for `release` or `drop`."""
        self._holding = True

    def release(self) -> None:
        held, self.held, self._holding = self.held, {}, False
        for envelope in held.values():
            self.execute(envelope)

    def drop(self) -> None:
        """Lose what is held, as a congested leader does."""
        self.held, self._holding = {}, False

    def blockhash(self, height: int) -> str:
        """It begins with its height, so none has to be remembered."""
        prefix = height.to_bytes(8, "little")
        return str(Hash(prefix + hashlib.sha256(prefix).digest()[:24]))

    def is_recent(self, blockhash: str) -> bool:
        height = int.from_bytes(bytes(Hash.from_string(blockhash))[:8], "little")
        age = self.height - height
        return blockhash == self.blockhash(height) and 0 <= age <= BLOCKHASH_LIFE_BLOCKS

    def account(self, address: str) -> Account | None:
        found = self._svm.get_account(Pubkey.from_string(address))
        return found if found and found.lamports else None

    def lamports(self, address: str) -> int:
        return self._svm.get_balance(Pubkey.from_string(address)) or 0

    def rent_exempt_lamports(self, data_bytes: int) -> int:
        return self._svm.minimum_balance_for_rent_exemption(data_bytes)

    def set_accounts(self, accounts: Mapping[str, Account]) -> None:
        self._commit({"accounts": {at: bytes(each).hex() for at, each in accounts.items()}})

    def add_program(self, address: str, elf: bytes) -> None:
        """It is not kept over a restart."""
        self._svm.add_program(Pubkey.from_string(address), elf)

    def read(self, blob: str) -> Envelope:
        """With its lookup tables as they are here. Raises ValueError or LookupError."""
        lookups = transactions.lookups(blob)
        tables = {at: self._plain(at).table for at, _ in lookups}
        return transactions.read(blob, [tables[at][index] for at, index in lookups])

    def token_balance(self, address: str) -> dict[str, Any] | None:
        """In the JSON of the RPC."""
        holding = self._plain(address).holding
        if holding is None:
            return None
        decimals = self._plain(holding.mint).mint_decimals or 0
        text = format_units(holding.units, decimals)
        amounts = {"amount": str(holding.units), "uiAmount": float(text), "uiAmountString": text}
        return {
            "mint": holding.mint,
            "owner": holding.owner,
            "uiTokenAmount": {**amounts, "decimals": decimals},
        }

    def simulate(self, envelope: Envelope) -> Run:
        if refusal := self._refusal(envelope):
            return Run(refusal, [], 0)
        result = self._svm.simulate_transaction(transactions.decode(envelope.blob))
        logs, used = result.meta().logs(), result.meta().compute_units_consumed()
        if isinstance(result, FailedTransactionMetadata):
            return Run(_rpc_error(result), logs, used)
        return Run(None, logs, used, {str(at): each for at, each in result.post_accounts()})

    def send(self, envelope: Envelope) -> None:
        if not self._holding:
            self.execute(envelope)
        elif len(self.held) < _MAX_HELD:
            self.held[envelope.message.digest] = envelope

    def execute(self, envelope: Envelope) -> Landed | None:
        """Put it in a block now, even while others are held. None if no leader would."""
        if self._refusal(envelope) or envelope.signed_by != envelope.message.signers:
            return None
        transaction = transactions.decode(envelope.blob)
        addresses = envelope.message.accounts
        tokens_before = self._token_balances(addresses)
        before = {at: self.account(at) for at in addresses}
        balances_before = [self.lamports(at) for at in addresses]
        result = self._svm.send_transaction(transaction)
        payer = envelope.message.signers[0]
        if self.account(payer) != before[payer]:
            self._take_priority_fee(envelope)
        changed = {at: now for at in addresses if (now := self.account(at)) != before[at]}
        if not changed:  # Not even the fee could be taken.
            return None
        memos = [
            each.data for each in envelope.message.instructions if each.program == MEMO_PROGRAM
        ]
        if isinstance(result, FailedTransactionMetadata):
            err, logs = _rpc_error(result), result.meta().logs()
        else:
            err, logs = None, result.logs()
        landed = Landed(
            signature=str(transaction.signatures[0]),
            digest=envelope.message.digest,
            blob=envelope.blob,
            slot=self.slot,
            block_time=self._wall.now() // 1000,
            err=err,
            logs=logs,
            memo="; ".join(f"[{len(m)}] {m.decode(errors='replace')}" for m in memos) or None,
            accounts=addresses,
            balances_before=balances_before,
            balances_after=[self.lamports(at) for at in addresses],
            tokens_before=tokens_before,
            tokens_after=self._token_balances(addresses),
        )
        accounts = {at: bytes(each or Account.default()).hex() for at, each in changed.items()}
        self._commit({"accounts": accounts, "landed": asdict(landed)})
        return landed

    def _take_priority_fee(self, envelope: Envelope) -> None:
        signers = envelope.message.signers
        for_signatures = transactions.LAMPORTS_PER_SIGNATURE * len(signers)
        fee = transactions.fee_lamports(envelope.message) - for_signatures
        if payer := self.account(signers[0]):
            left = Account(max(0, payer.lamports - fee), payer.data, payer.owner)
            self._svm.set_account(Pubkey.from_string(signers[0]), left)

    def _plain(self, address: str) -> layouts.Account:
        account = self.account(address) or Account.default()
        return layouts.Account(account.lamports, str(account.owner), account.data)

    def _token_balances(self, addresses: list[str]) -> list[dict[str, Any]]:
        found = enumerate(map(self.token_balance, addresses))
        return [{"accountIndex": index, **each} for index, each in found if each]

    def _refusal(self, envelope: Envelope) -> str | None:
        if not self.is_recent(envelope.message.blockhash):
            return "BlockhashNotFound"
        return "AlreadyProcessed" if envelope.message.digest in self._digests else None

    def _commit(self, record: dict[str, Any]) -> None:
        self._journal.append(record)
        self._apply(record)

    def _apply(self, record: dict[str, Any]) -> None:
        self._genesis_at = record.get("genesis_at", self._genesis_at)
        for address, account in record.get("accounts", {}).items():
            self._svm.set_account(
                Pubkey.from_string(address), Account.from_bytes(bytes.fromhex(account))
            )
        if "landed" in record:
            landed = Landed(**record["landed"])
            self.landed[landed.signature] = landed
            self._digests.add(landed.digest)


def _rpc_error(failure: FailedTransactionMetadata) -> Any:
    # An error's own to_json is not the RPC's spelling, but that of a reply which holds it is.
    return json.loads(RpcSimulateTransactionResult(err=failure.err()).to_json())["err"]
