"""What the ledger tells us."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from mangrove.chains.signing import ChainTransaction
from mangrove.chains.xrpl import amounts
from mangrove.core.clock import SECOND

_RIPPLE_EPOCH_SECONDS = 946_684_800

_REQUIRE_DESTINATION_TAG = 0x0002_0000
_REQUIRE_AUTH = 0x0004_0000
_DISALLOW_XRP = 0x0008_0000
_DISABLE_MASTER = 0x0010_0000
_GLOBAL_FREEZE = 0x0040_0000
_DEPOSIT_AUTH = 0x0100_0000
_TRANSFER_RATE_UNITS = 10**9
_FIRST_LEDGER = 2


def to_ledger_time(instant: int) -> int:
    return instant // SECOND - _RIPPLE_EPOCH_SECONDS


def from_ledger_time(seconds: int) -> int:
    return (seconds + _RIPPLE_EPOCH_SECONDS) * SECOND


@dataclass(frozen=True)
class LedgerState:
    """The latest validated ledger."""

    index: int
    closed_at: int
    base_reserve_drops: int
    owner_reserve_drops: int
    base_fee_drops: int
    queue_fee_drops: int
    """The least with which a plain transaction is let in, if only to the fee queue."""
    is_full: bool
    """Whether a transaction at that fee waits in the queue for a later ledger."""
    first_index: int
    """The server has every ledger from this one on."""

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        ledger, usual = state["validated_ledger"], state["load_base"]
        # `load_factor` itself is the price of skipping the queue, often 500 times as much.
        load = max(
            Fraction(state.get("load_factor_server", usual), usual),
            Fraction(
                state.get("load_factor_fee_queue", 1), state.get("load_factor_fee_reference", 1)
            ),
        )
        first = str(state.get("complete_ledgers", "")).rpartition(",")[2].partition("-")[0]
        return cls(
            index=ledger["seq"],
            closed_at=from_ledger_time(ledger["close_time"]),
            base_reserve_drops=ledger["reserve_base"],
            owner_reserve_drops=ledger["reserve_inc"],
            base_fee_drops=ledger["base_fee"],
            queue_fee_drops=math.ceil(ledger["base_fee"] * load),
            is_full=Fraction(state["load_factor"], usual) > load,
            first_index=int(first) if first.isdigit() else ledger["seq"],
        )

    @property
    def has_all_history(self) -> bool:
        return self.first_index <= _FIRST_LEDGER


@dataclass(frozen=True)
class Account:
    address: str
    balance_drops: int
    sequence: int
    owner_count: int
    flags: int
    regular_key: str | None
    transfer_rate: Fraction = Fraction(1)
    """What it costs to pass on one of the tokens that it issues."""
    ticket_count: int = 0

    @classmethod
    def from_root(cls, root: dict[str, Any]) -> Self:
        return cls(
            root["Account"],
            int(root["Balance"]),
            root["Sequence"],
            root["OwnerCount"],
            root["Flags"],
            root.get("RegularKey"),
            Fraction(root.get("TransferRate") or _TRANSFER_RATE_UNITS, _TRANSFER_RATE_UNITS),
            root.get("TicketCount", 0),
        )

    @property
    def requires_destination_tag(self) -> bool:
        return bool(self.flags & _REQUIRE_DESTINATION_TAG)

    @property
    def disallows_xrp(self) -> bool:
        """The ledger does not enforce this: it is the sender's to honour."""
        return bool(self.flags & _DISALLOW_XRP)

    @property
    def requires_deposit_authorisation(self) -> bool:
        return bool(self.flags & _DEPOSIT_AUTH)

    @property
    def requires_authorised_holders(self) -> bool:
        return bool(self.flags & _REQUIRE_AUTH)

    @property
    def has_frozen_its_tokens(self) -> bool:
        return bool(self.flags & _GLOBAL_FREEZE)

    def accepts_key(self, key_address: str) -> bool:
        if key_address == self.address and not self.flags & _DISABLE_MASTER:
            return True
        return key_address == self.regular_key

    def reserve_drops(self, ledger: LedgerState) -> int:
        return ledger.base_reserve_drops + self.owner_count * ledger.owner_reserve_drops

    def available_drops(self, ledger: LedgerState) -> int:
        return max(0, self.balance_drops - self.reserve_drops(ledger))


@dataclass(frozen=True)
class Landed:
    """A transaction in a validated ledger. It may still have failed, with a `tec` result."""

    tx_hash: str
    ledger_index: int
    closed_at: int
    transaction: ChainTransaction
    meta: dict[str, Any]

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> Self:
        reported = entry["tx_json"]
        # Lower-case fields are the server's notes, and API version 2 renames a Payment's Amount.
        transaction = {
            "Amount" if name == "DeliverMax" else name: value
            for name, value in reported.items()
            if name[0].isupper()
        }
        closed_at = from_ledger_time(reported["date"])
        return cls(entry["hash"], entry["ledger_index"], closed_at, transaction, entry["meta"])

    @property
    def result(self) -> str:
        return str(self.meta["TransactionResult"])

    @property
    def opened_an_account(self) -> bool:
        created = (node.get("CreatedNode", {}) for node in self.meta["AffectedNodes"])
        return any(node.get("LedgerEntryType") == "AccountRoot" for node in created)

    @property
    def succeeded(self) -> bool:
        return self.result == "tesSUCCESS"

    @property
    def delivered_drops(self) -> int | None:
        """The only amount to trust: a partial payment names more than it delivers."""
        delivered = self.meta.get("delivered_amount")
        return int(delivered) if isinstance(delivered, str) and delivered.isdigit() else None

    def spent_units(self, asset: str) -> int:
        """How far the sender's holding of an asset fell, the network fee aside."""
        sender = self.transaction["Account"]
        for affected in self.meta["AffectedNodes"]:
            for node in affected.values():
                before = node.get("PreviousFields", {}).get("Balance")
                if before and (side := _side(node, sender, asset)):
                    after = node["FinalFields"]["Balance"]
                    fall = side * (amounts.read_amount(before)[1] - amounts.read_amount(after)[1])
                    return int(fall) - (int(self.transaction["Fee"]) if asset == amounts.XRP else 0)
        return 0

    def changes_of(self, holder: str) -> dict[str, int]:
        """How far each of an account's balances rose, by asset, with any network fee taken off."""
        changes: dict[str, int] = {}
        for node in (each for affected in self.meta["AffectedNodes"] for each in affected.values()):
            fields = node.get("FinalFields") or node.get("NewFields") or {}
            before = node.get("PreviousFields", {}).get("Balance")
            if "Balance" not in fields or not (before or "NewFields" in node):
                continue
            for asset in _assets_in(fields):
                if side := _side({**node, "FinalFields": fields}, holder, asset):
                    earlier = amounts.read_amount(before)[1] if before else 0
                    changes[asset] = int(
                        side * (amounts.read_amount(fields["Balance"])[1] - earlier)
                    )
        return {asset: units for asset, units in changes.items() if units}

    def final_fields(self, entry_type: str) -> list[dict[str, Any]]:
        """The ledger entries of one type that it changed or removed, as it left them."""
        return [
            node["FinalFields"]
            for affected in self.meta["AffectedNodes"]
            for node in affected.values()
            if node["LedgerEntryType"] == entry_type and "FinalFields" in node
        ]


def _assets_in(fields: dict[str, Any]) -> list[str]:
    """What an entry's Balance may be in, by whose side it is seen from."""
    if "LowLimit" not in fields:
        return [amounts.XRP]
    return [
        f"{fields['Balance']['currency']}.{fields[side]['issuer']}"
        for side in ("LowLimit", "HighLimit")
    ]


def _side(node: dict[str, Any], holder: str, asset: str) -> int:
    """The sign that turns an entry's Balance into the holder's asset, or 0 if it is another's."""
    fields = node["FinalFields"]
    if node["LedgerEntryType"] == "AccountRoot":
        return int(asset == amounts.XRP and fields["Account"] == holder)
    if node["LedgerEntryType"] != "RippleState":
        return 0
    code, low, high = (
        fields["Balance"]["currency"],
        fields["LowLimit"]["issuer"],
        fields["HighLimit"]["issuer"],
    )
    return {(low, f"{code}.{high}"): 1, (high, f"{code}.{low}"): -1}.get((holder, asset), 0)
