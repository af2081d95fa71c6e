"""Reading and building transactions. Whatever loads solders is for `off_loop`."""

import base64
import hashlib
import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mangrove.chains.solana.models import Envelope, Instruction, Message, Transfer
from mangrove.chains.solana.networks import (
    ASSOCIATED_TOKEN_PROGRAM,
    COMPUTE_BUDGET_PROGRAM,
    MEMO_PROGRAM,
    SYSTEM_PROGRAM,
    TOKEN_PROGRAM,
)

if TYPE_CHECKING:
    from solders.transaction import VersionedTransaction

MAX_TRANSACTION_BYTES = 1232
MAX_COMPUTE_UNITS = 1_400_000
LAMPORTS_PER_SIGNATURE = 5_000
MICROLAMPORTS_PER_LAMPORT = 1_000_000

_MAX_BLOB_CHARACTERS = 4 * MAX_TRANSACTION_BYTES

_SET_LIMIT, _LIMIT = 2, struct.Struct("<BI")
_SET_PRICE, _PRICE = 3, struct.Struct("<BQ")
_TRANSFER_CHECKED, _TRANSFER = 12, struct.Struct("<BQB")
_SEND_SOL, _SOL_TRANSFER = 2, struct.Struct("<IQ")


def decode(blob: str) -> "VersionedTransaction":
    """Raises ValueError, whose text completes "The transaction ..."."""
    from solders.transaction import Legacy, SanitizeError, VersionedTransaction

    too_long = ValueError(f"is longer than Solana's {MAX_TRANSACTION_BYTES} bytes")
    if len(blob) > _MAX_BLOB_CHARACTERS:
        raise too_long
    try:
        transaction = VersionedTransaction.from_bytes(base64.b64decode(blob))
        transaction.sanitize()
    except (ValueError, SanitizeError):
        raise ValueError("is not a Solana transaction in base64") from None
    if transaction.version() not in (0, Legacy.Legacy):
        raise ValueError("is of a later version than 0")
    if len(bytes(transaction)) > MAX_TRANSACTION_BYTES:
        raise too_long
    return transaction


def encode(transaction: "VersionedTransaction") -> str:
    return base64.b64encode(bytes(transaction)).decode()


def lookups(blob: str) -> list[tuple[str, int]]:
    """The table and index of each address that it loads, in the order that it numbers them."""
    tables = getattr(decode(blob).message, "address_table_lookups", [])
    writable = [(str(each.account_key), at) for each in tables for at in each.writable_indexes]
    rest = [(str(each.account_key), at) for each in tables for at in each.readonly_indexes]
    return writable + rest


def read(blob: str, loaded: Sequence[str] = ()) -> Envelope:
    """`loaded` is what the chain has for its `lookups`. Raises as `decode` does."""
    from solders.message import to_bytes_versioned

    transaction = decode(blob)
    message = transaction.message
    if len(lookups(blob)) != len(loaded):
        raise ValueError("uses address lookup tables, which hide the accounts that it touches")
    keys = [*map(str, message.account_keys), *loaded]
    signers = keys[: message.header.num_required_signatures]
    instructions = [
        Instruction(keys[each.program_id_index], [keys[at] for at in each.accounts], each.data)
        for each in message.instructions
    ]
    digest = hashlib.sha256(to_bytes_versioned(message)).hexdigest()
    verdicts = zip(signers, transaction.verify_with_results(), strict=True)
    return Envelope(
        blob=encode(transaction),
        message=Message(digest, signers, str(message.recent_blockhash), instructions, keys),
        signed_by=[signer for signer, valid in verdicts if valid],
        uses_durable_nonce=transaction.uses_durable_nonce(),
    )


def without_program(blob: str, program: str) -> str:
    """For looking at only: its signatures no longer fit."""
    from solders.message import MessageV0
    from solders.transaction import VersionedTransaction

    transaction = decode(blob)
    message, keys = transaction.message, transaction.message.account_keys
    rest = [each for each in message.instructions if str(keys[each.program_id_index]) != program]
    shorter = MessageV0(message.header, keys, message.recent_blockhash, rest, [])
    return encode(VersionedTransaction.populate(shorter, transaction.signatures))


def token_account(owner: str, mint: str, program: str = TOKEN_PROGRAM) -> str:
    """The owner's associated token account."""
    from solders.pubkey import Pubkey
    from solders.token.associated import get_associated_token_address

    return str(get_associated_token_address(*map(Pubkey.from_string, (owner, mint, program))))


def build(fee_payer: str, blockhash: str, instructions: list[Instruction], signer: str) -> str:
    """An unsigned transaction. Every account but `signer` and the mints is writable."""
    read_only = {signer, *(each.mint for each in map(as_transfer, instructions) if each)}
    marked = [
        replace(each, writable=frozenset(each.accounts) - read_only, signers=frozenset([signer]))
        for each in instructions
    ]
    return assemble(fee_payer, blockhash, marked, {})


def assemble(
    fee_payer: str, blockhash: str, instructions: list[Instruction], tables: dict[str, list[str]]
) -> str:
    """An unsigned transaction, which takes what addresses it can from the lookup tables."""
    from solders import instruction as sdk
    from solders.address_lookup_table_account import AddressLookupTableAccount
    from solders.hash import Hash
    from solders.message import MessageV0
    from solders.pubkey import Pubkey
    from solders.signature import Signature
    from solders.transaction import VersionedTransaction

    key = Pubkey.from_string
    compiled = [
        sdk.Instruction(
            key(each.program),
            each.data,
            [
                sdk.AccountMeta(key(at), at in each.signers, at in each.writable)
                for at in each.accounts
            ],
        )
        for each in instructions
    ]
    known = [AddressLookupTableAccount(key(at), [*map(key, held)]) for at, held in tables.items()]
    message = MessageV0.try_compile(key(fee_payer), compiled, known, Hash.from_string(blockhash))
    blanks = [Signature.default()] * message.header.num_required_signatures
    return encode(VersionedTransaction.populate(message, blanks))


def transfer_instructions(
    transfer: Transfer, decimals: int, memo: str, compute_units: int
) -> list[Instruction]:
    return [
        *budget_instructions(compute_units, 1),
        token_transfer(transfer, decimals, TOKEN_PROGRAM),
        Instruction(MEMO_PROGRAM, [], memo.encode()),
    ]


def budget_instructions(compute_units: int, microlamports_each: int) -> list[Instruction]:
    return [
        Instruction(COMPUTE_BUDGET_PROGRAM, [], _LIMIT.pack(_SET_LIMIT, compute_units)),
        Instruction(COMPUTE_BUDGET_PROGRAM, [], _PRICE.pack(_SET_PRICE, microlamports_each)),
    ]


def token_transfer(transfer: Transfer, decimals: int, program: str) -> Instruction:
    accounts = [transfer.source, transfer.mint, transfer.destination, transfer.authority]
    data = _TRANSFER.pack(_TRANSFER_CHECKED, transfer.units, decimals)
    writable = frozenset([transfer.source, transfer.destination])
    return Instruction(program, accounts, data, writable, frozenset([transfer.authority]))


def open_token_account(payer: str, owner: str, mint: str, program: str) -> Instruction:
    """It does nothing if the account is open already."""
    account = token_account(owner, mint, program)
    accounts = [payer, account, owner, mint, SYSTEM_PROGRAM, program]
    writable = frozenset([payer, account])
    return Instruction(ASSOCIATED_TOKEN_PROGRAM, accounts, b"\x01", writable, frozenset([payer]))


def sol_transfer(payer: str, payee: str, lamports: int) -> Instruction:
    accounts, data = [payer, payee], _SOL_TRANSFER.pack(_SEND_SOL, lamports)
    return Instruction(SYSTEM_PROGRAM, accounts, data, frozenset(accounts), frozenset([payer]))


def as_sol_transfer(instruction: Instruction) -> tuple[str, int] | None:
    """Its payee and lamports."""
    shape = (instruction.program, len(instruction.accounts), len(instruction.data))
    if shape != (SYSTEM_PROGRAM, 2, _SOL_TRANSFER.size):
        return None
    tag, lamports = _SOL_TRANSFER.unpack(instruction.data)
    return (instruction.accounts[1], lamports) if tag == _SEND_SOL else None


def as_transfer(
    instruction: Instruction, programs: Sequence[str] = (TOKEN_PROGRAM,)
) -> Transfer | None:
    """None for anything but a TransferChecked with a single authority."""
    fields = _fields(instruction, programs, _TRANSFER_CHECKED, _TRANSFER)
    if fields is None or len(instruction.accounts) != 4:
        return None
    source, mint, destination, authority = instruction.accounts
    return Transfer(source, mint, destination, authority, units=fields[0])


def fee_lamports(message: Message) -> int:
    """The most that it costs its fee payer, if it calls no signature-checking program."""
    limit = _budget(message.instructions, _SET_LIMIT, _LIMIT, default=MAX_COMPUTE_UNITS)
    priority = -(-limit * unit_price(message.instructions) // MICROLAMPORTS_PER_LAMPORT)
    return LAMPORTS_PER_SIGNATURE * len(message.signers) + priority


def unit_price(instructions: list[Instruction]) -> int:
    """In microlamports for each compute unit."""
    return _budget(instructions, _SET_PRICE, _PRICE, default=0)


def _budget(instructions: list[Instruction], tag: int, layout: struct.Struct, default: int) -> int:
    found = (_fields(each, [COMPUTE_BUDGET_PROGRAM], tag, layout) for each in instructions)
    return max((fields[0] for fields in found if fields), default=default)


def _fields(
    instruction: Instruction, programs: Sequence[str], tag: int, layout: struct.Struct
) -> tuple[int, ...] | None:
    # Programs ignore bytes after their fields, so such bytes must not hide an instruction here.
    data = instruction.data
    if instruction.program not in programs or len(data) < layout.size or data[0] != tag:
        return None
    return layout.unpack_from(data)[1:]
