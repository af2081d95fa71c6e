"""The signing guard: no Solana transaction is signed unless it passes here.

An intent's payees are token accounts, each of which holds one mint, so it fixes the token too.
"""

from collections import Counter
from collections.abc import Sequence

from mangrove.chains.signing import GuardError, Intent, check_payments
from mangrove.chains.solana import swap_guard
from mangrove.chains.solana.models import Instruction, Message
from mangrove.chains.solana.networks import (
    COMPUTE_BUDGET_PROGRAM,
    LIGHTHOUSE_PROGRAM,
    MEMO_PROGRAM,
    TOKEN_PROGRAMS,
)
from mangrove.chains.solana.transactions import (
    as_sol_transfer,
    as_transfer,
    fee_lamports,
    open_token_account,
    token_account,
)

TRANSFER = "TransferChecked"
"""The type that lets the account send its own tokens. Without it, it can only pay the fee."""

SEND = "send"
"""The type of a plain transfer of SOL or of the intent's token. Its payees are wallets."""

_MOVE_NO_TOKENS = {COMPUTE_BUDGET_PROGRAM, MEMO_PROGRAM, LIGHTHOUSE_PROGRAM}


def check(messages: Sequence[Message], intent: Intent) -> None:
    if SEND in intent.types:
        _check_send(messages, intent)
    elif swap_guard.SWAP not in intent.types:
        _check_transfers(messages, intent)
    elif len(messages) == 1:
        swap_guard.check(messages[0], intent)
    else:
        raise GuardError("a swap is one transaction")


def _check_send(messages: Sequence[Message], intent: Intent) -> None:
    if [message.signers for message in messages] != [[intent.account]]:
        raise GuardError("it is not one transaction of this account alone")
    if fee_lamports(messages[0]) > intent.max_fee:
        raise GuardError(f"its network fee is above the cap of {intent.max_fee} lamports")
    mint, paid = intent.token, Counter[str]()
    places = [(to, program) for to in intent.payments for program in TOKEN_PROGRAMS if mint]
    owners = {token_account(to, mint or "", program): to for to, program in places}
    openings = [open_token_account(intent.account, to, mint or "", at) for to, at in places]
    harmless = [(each.program, each.accounts, each.data) for each in openings]
    for each in messages[0].instructions:
        transfer, in_sol = as_transfer(each, TOKEN_PROGRAMS), as_sol_transfer(each)
        if transfer and transfer.mint == mint:
            paid[owners.get(transfer.destination, "")] += transfer.units
        elif in_sol and mint is None:
            paid[in_sol[0]] += in_sol[1]
        elif each.program not in (COMPUTE_BUDGET_PROGRAM, MEMO_PROGRAM) and (
            (each.program, each.accounts, each.data) not in harmless
        ):
            raise GuardError("it has an instruction that a plain transfer does not need")
    check_payments(paid, intent.payments)


def _check_transfers(messages: Sequence[Message], intent: Intent) -> None:
    paid: Counter[str] = Counter()
    for message in messages:
        if intent.account not in message.signers:
            raise GuardError("it is for another account")
        if fee_lamports(message) > intent.max_fee:
            raise GuardError(f"its network fee is above the cap of {intent.max_fee} lamports")
        for instruction in message.instructions:
            _check_instruction(instruction, intent)
            if transfer := as_transfer(instruction):
                paid[transfer.destination] += transfer.units
    check_payments(paid, intent.payments)


def _check_instruction(instruction: Instruction, intent: Intent) -> None:
    is_transfer = as_transfer(instruction) is not None
    if not is_transfer and instruction.program not in _MOVE_NO_TOKENS:
        raise GuardError("it has an instruction that a plain transfer does not need")
    # A signature lends its authority to every instruction that names the account.
    if intent.account in instruction.accounts and not (is_transfer and TRANSFER in intent.types):
        raise GuardError("it uses the signing account for more than the call asked for")
