"""The signing guard for a swap, whose instructions come from Jupiter and are not trusted."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

from mangrove.chains.signing import GuardError, Intent
from mangrove.chains.solana.models import Instruction, Message
from mangrove.chains.solana.networks import (
    ASSOCIATED_TOKEN_PROGRAM,
    COMPUTE_BUDGET_PROGRAM,
    JUPITER_PROGRAM,
    MEMO_PROGRAM,
    TOKEN_PROGRAM,
    TOKEN_PROGRAMS,
    WRAPPED_SOL_MINT,
)
from mangrove.chains.solana.routes import Route, as_route
from mangrove.chains.solana.transactions import (
    as_sol_transfer,
    as_transfer,
    fee_lamports,
    token_account,
)

SWAP = "Swap"

_MAX_OPENED_ACCOUNTS = 5
_CREATE = (b"", b"\x00", b"\x01")
_CLOSE, _SYNC_NATIVE = b"\x09", b"\x11"


@dataclass(frozen=True)
class SwapTerms:
    """An intent holds them as its types: SWAP, then each of these."""

    sell_mint: str
    buy_mint: str
    input_units: int
    min_output_units: int

    def intent(self, wallet: str, fees: dict[str, int], max_fee_lamports: int) -> Intent:
        types = [SWAP, *map(str, vars(self).values())]
        return Intent(account=wallet, types=types, payments=fees, max_fee=max_fee_lamports)

    @classmethod
    def of(cls, intent: Intent) -> Self:
        _, sell_mint, buy_mint, units, least = intent.types
        return cls(sell_mint, buy_mint, int(units), int(least))


def check(message: Message, intent: Intent) -> None:
    wallet, terms = intent.account, SwapTerms.of(intent)
    if message.signers != [wallet]:
        raise GuardError("the wallet is not its only signer")
    if fee_lamports(message) > intent.max_fee:
        raise GuardError(f"its network fee is above the cap of {intent.max_fee} lamports")
    swaps = [each for each in message.instructions if each.program == JUPITER_PROGRAM]
    route = as_route(swaps[0]) if len(swaps) == 1 else None
    if route is None:
        raise GuardError("it is not one exact-input swap by Jupiter's program")
    _check_route(route, wallet, terms)
    _check_the_rest(message, swaps[0], route, intent)


def _check_the_rest(message: Message, swap: Instruction, route: Route, intent: Intent) -> None:
    wallet = intent.account
    wrapped = token_account(wallet, WRAPPED_SOL_MINT)
    unwrap = Instruction(TOKEN_PROGRAM, [wrapped, wallet, wallet], _CLOSE)
    afterwards = message.instructions[message.instructions.index(swap) :]
    if WRAPPED_SOL_MINT in (route.sell_mint, route.buy_mint) and unwrap not in afterwards:
        raise GuardError("it leaves SOL wrapped")
    harmless = [swap, unwrap, Instruction(TOKEN_PROGRAM, [wrapped], _SYNC_NATIVE)]

    paid: Counter[str] = Counter()
    for each in message.instructions:
        if each in harmless or each.program == COMPUTE_BUDGET_PROGRAM:
            continue
        if payment := _payment(each, route):
            paid[payment[0]] += payment[1]
        elif each.program == ASSOCIATED_TOKEN_PROGRAM:
            _check_opening(each, wallet, swap)
        elif each.program != MEMO_PROGRAM:
            raise GuardError("it has an instruction that a swap does not need")
    if len(opened_accounts(message)) > _MAX_OPENED_ACCOUNTS:
        raise GuardError("it opens more token accounts than a swap needs")
    wrapping = {wrapped: route.input_units} if route.sell_mint == WRAPPED_SOL_MINT else {}
    allowed = wrapping | intent.payments
    if any(units > allowed.get(payee, -1) for payee, units in paid.items()):
        raise GuardError("it makes a payment that the call did not ask for")


def opened_accounts(message: Message) -> set[str]:
    """The token accounts that a checked message opens, unless they exist."""
    openings = (each for each in message.instructions if each.program == ASSOCIATED_TOKEN_PROGRAM)
    return {each.accounts[1] for each in openings}


def _check_route(route: Route, wallet: str, terms: SwapTerms) -> None:
    if (route.sell_mint, route.buy_mint) != (terms.sell_mint, terms.buy_mint) or not (
        route.sell_program in TOKEN_PROGRAMS and route.buy_program in TOKEN_PROGRAMS
    ):
        raise GuardError("it trades other tokens than the quote's")
    source = token_account(wallet, route.sell_mint, route.sell_program)
    destination = token_account(wallet, route.buy_mint, route.buy_program)
    if (route.authority, route.source, route.destination) != (wallet, source, destination):
        raise GuardError("it does not trade between the wallet's own token accounts")
    if route.receiver not in (destination, JUPITER_PROGRAM):
        raise GuardError("it sends the output to somebody else")
    if route.input_units > terms.input_units:
        raise GuardError("it sells more than the quote's amount")
    if route.min_output_units < terms.min_output_units:
        raise GuardError("it accepts less than the minimum output")
    if route.takes_a_fee:
        raise GuardError("its route takes a fee that the quote did not name")


def _payment(instruction: Instruction, route: Route) -> tuple[str, int] | None:
    """The payee and units of a transfer of SOL, or of one of the two tokens."""
    transfer = as_transfer(instruction, TOKEN_PROGRAMS)
    if transfer and transfer.source in (route.source, route.destination):
        return transfer.destination, transfer.units
    return as_sol_transfer(instruction)


def _check_opening(opening: Instruction, wallet: str, swap: Instruction) -> None:
    match opening.accounts:
        case [_, account, owner, _, _, program, *_] if (
            opening.data in _CREATE
            and owner == wallet
            and program in TOKEN_PROGRAMS
            and account in swap.accounts
        ):
            return
    raise GuardError("it opens a token account that the swap does not need")
