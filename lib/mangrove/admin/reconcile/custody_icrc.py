"""Custody's transfers in an ICRC ledger's blocks. Custody signed each: it pulls its deposits."""

import re
from collections.abc import AsyncIterator
from uuid import UUID

from mangrove.admin.reconcile.models import CustodyTransfer, Difference
from mangrove.admin.transfer.models import Restored
from mangrove.chains.icp.icrc import IcrcLedger
from mangrove.chains.icp.icrc_guard import IcrcTransfer
from mangrove.chains.icp.icrc_log import LoggedTransfer, transfers_since
from mangrove.chains.icp.keys import CHAIN, normal_principal
from mangrove.core.clock import HOUR
from mangrove.operations.models import Operation
from mangrove.predictions.funds.icrc import block_claim_id, outcome_in_block
from mangrove.predictions.funds.icrc_driver import IcrcDriver
from mangrove.registry import Services
from mangrove.secrets.port import CUSTODY_ICP_KEY

_OUR_MEMO = re.compile(rb"[0-9a-f]{32}")
_CLOCKS_DIFFER_BY = HOUR
_TERMS = ("ledger", "method", "payer", "payee", "units")


def token_ledger(services: Services) -> IcrcLedger:
    driver = services.drivers[CHAIN]
    assert isinstance(driver, IcrcDriver)
    return driver.ledger


async def icrc_transfers(services: Services, restored: Restored) -> AsyncIterator[CustodyTransfer]:
    """Newest first."""
    ledger = token_ledger(services)
    custody = normal_principal(services.settings.custody_address)
    async for logged in transfers_since(ledger, await _known_until(services, restored)):
        if logged.payer == logged.payee or not _OUR_MEMO.fullmatch(logged.memo):
            continue
        if logged.payer == custody:
            yield _transfer(logged, ledger.canister_id, is_deposit=False)
        elif logged.payee == logged.spender == custody:
            yield _transfer(logged, ledger.canister_id, is_deposit=True)


async def unproved_transfers(services: Services, restored: Restored) -> list[Difference]:
    """For a ledger whose blocks cannot be read."""
    found = "This transfer was unfinished in the export, and may have been made since."
    remedy = (
        "Look in the ledger's blocks for its id, without dashes, as a memo. "
        "Book what you find with `mangrove admin settle-transfer`."
    )
    return [
        Difference("transfer_unproved", operation.id, found, remedy, may_pay_twice=True)
        async for operation in _restored_operations(services, restored)
        if operation.current
    ]


async def _known_until(services: Services, restored: Restored) -> int:
    """An export of a backup is newer than what it holds, so its last transfer counts too."""
    earliest, last = restored.exported_at, 0
    async for operation in _restored_operations(services, restored):
        last = max(last, operation.created_at)
        if operation.current:
            earliest = min(earliest, operation.created_at)
    return min(earliest, last or earliest) - _CLOCKS_DIFFER_BY


async def _restored_operations(services: Services, restored: Restored) -> AsyncIterator[Operation]:
    async for operation in services.db.every(Operation):
        if is_restored_transfer(operation, restored):
            yield operation


def is_restored_transfer(operation: Operation, restored: Restored) -> bool:
    is_icrc = operation.operator_secret == CUSTODY_ICP_KEY
    return is_icrc and operation.created_at <= restored.imported_at


def _transfer(logged: LoggedTransfer, canister_id: str, *, is_deposit: bool) -> CustodyTransfer:
    block_index = str(logged.block_index)
    made = IcrcTransfer(
        ledger=canister_id,
        method="icrc2_transfer_from" if is_deposit else "icrc1_transfer",
        payer=logged.payer,
        payee=logged.payee,
        units=logged.units,
        fee_units=logged.fee_units,
        memo=logged.memo.hex(),
        created_at=logged.created_at,
    ).model_dump()
    return CustodyTransfer(
        id=block_claim_id(canister_id, block_index),
        is_deposit=is_deposit,
        tx_hash=block_index,
        operation_id=str(UUID(logged.memo.decode())),
        wallet_address=logged.payer if is_deposit else logged.payee,
        delivered_units=logged.units,
        fee_units=logged.fee_units,
        transaction=made,
        outcome=outcome_in_block(block_index, made),
        carries_out=lambda planned: all(planned.get(name) == made[name] for name in _TERMS),
    )
