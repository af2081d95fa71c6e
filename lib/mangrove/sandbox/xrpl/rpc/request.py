"""One call's parameters, and the ledger that they select."""

import re
from dataclasses import dataclass
from typing import Any, TypeGuard

from mangrove.chains.xrpl.addresses import is_address
from mangrove.sandbox.xrpl.chain import LedgerChain
from mangrove.sandbox.xrpl.errors import RpcError
from mangrove.sandbox.xrpl.history import FIRST_INDEX, ClosedLedger
from mangrove.sandbox.xrpl.ledger.view import Json, Reader

MAX_UINT32 = 2**32 - 1
_HASH = re.compile(r"[0-9A-Fa-f]{64}")
_DIGITS = re.compile(r"[0-9]{1,10}")


def is_hash(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and _HASH.fullmatch(value) is not None


def is_account(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and value == value.strip() and is_address(value)


def as_uint32(value: object) -> int | None:
    if isinstance(value, str) and _DIGITS.fullmatch(value):
        value = int(value)
    return value if type(value) is int and 0 <= value <= MAX_UINT32 else None


def invalid_field(name: str) -> RpcError:
    return RpcError("invalidParams", f"Invalid field '{name}'.")


@dataclass(frozen=True)
class Selected:
    index: int
    read: Reader
    closed: ClosedLedger | None

    @property
    def fields(self) -> Json:
        if self.closed is None:
            return {"ledger_current_index": self.index, "validated": False}
        return {"ledger_hash": self.closed.hash, "ledger_index": self.index, "validated": True}


@dataclass(frozen=True)
class Request:
    chain: LedgerChain
    params: Json
    api_version: int
    now: int  # In ledger time.

    def required(self, name: str) -> Any:
        if name not in self.params:
            raise RpcError("invalidParams", f"Missing field '{name}'.")
        return self.params[name]

    def text(self, name: str) -> str:
        value = self.required(name)
        if not isinstance(value, str):
            raise invalid_field(name)
        return value

    def flag(self, name: str) -> bool:
        value = self.params.get(name, False)
        if self.api_version > 1 and not isinstance(value, bool):
            raise invalid_field(name)
        return bool(value)

    def number(self, name: str, default: int) -> int:
        value = self.params.get(name, default)
        if type(value) is not int or not 0 <= value <= MAX_UINT32:
            raise invalid_field(name)
        return value

    def ledger(self) -> Selected:
        chain = self.chain
        index = self._ledger_index()
        if index == chain.open.index:
            return Selected(index, chain.open.get, None)
        if not chain.history.first_served <= index < chain.open.index:
            raise RpcError("lgrNotFound", "ledgerNotFound")
        closed = chain.history.ledger(index)
        return Selected(index, lambda key: chain.history.entry(key, index), closed)

    def _ledger_index(self) -> int:
        history = self.chain.history
        if "ledger_hash" in self.params:
            wanted = self.params["ledger_hash"]
            if not is_hash(wanted):
                raise RpcError("invalidParams", "ledgerHashMalformed")
            hinted = int(wanted[-8:], 16)
            is_closed = FIRST_INDEX <= hinted <= history.last.index
            if not is_closed or history.ledger(hinted).hash != wanted.upper():
                raise RpcError("lgrNotFound", "ledgerNotFound")
            return hinted
        named = self.params.get("ledger_index")
        if named in (None, "", "current"):
            return self.chain.open.index
        if named in ("validated", "closed"):
            return history.last.index
        index = as_uint32(named)
        if index is None:
            raise RpcError("invalidParams", "ledgerIndexMalformed")
        return index
