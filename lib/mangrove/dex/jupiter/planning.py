"""Turns Jupiter's instructions into one transaction, which is checked and simulated."""

from dataclasses import dataclass

from mangrove.chains.signing import GuardError, Intent, off_loop
from mangrove.chains.solana import routes, swap_guard, transactions
from mangrove.chains.solana.accounts import TOKEN_HEAD_BYTES
from mangrove.chains.solana.balances import Accounts
from mangrove.chains.solana.client import SolanaClient
from mangrove.chains.solana.models import Blockhash, Instruction, Message, Transfer
from mangrove.chains.solana.networks import MEMO_PROGRAM, SOL_DECIMALS
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.money import format_units
from mangrove.dex.adapter import SWAP_STEP, FailureCode, Plan
from mangrove.dex.jupiter import rules
from mangrove.dex.jupiter.models import Built, FeeAccount
from mangrove.dex.jupiter.tokens import SOL, mint_of
from mangrove.dex.models import Quote
from mangrove.operations.models import Step
from mangrove.operations.solana.driver import Unsigned
from mangrove.operations.solana.outcomes import result_of

_MAX_ACCOUNTS = 64
_COMPUTE_MARGIN_PERCENT = 130
_EXPIRY_NOTE = (
    "The transaction may expire in 30 seconds. If it has not landed by then, nothing is traded: "
    "get a new quote."
)


@dataclass(frozen=True)
class _Draft:
    """All of a transaction but its compute budget."""

    intent: Intent
    instructions: list[Instruction]
    tables: dict[str, list[str]]
    blockhash: Blockhash
    least_changes: dict[str, int]

    def checked(self, compute_units: int, unit_price: int) -> tuple[Unsigned, Message]:
        instructions = transactions.budget_instructions(compute_units, unit_price)
        instructions += self.instructions
        named = {at for each in instructions for at in (each.program, *each.accounts)}
        if len(named) > _MAX_ACCOUNTS:
            raise _too_large()
        wallet, blockhash = self.intent.account, self.blockhash
        blob = transactions.assemble(wallet, blockhash.blockhash, instructions, self.tables)
        try:
            loaded = [self.tables[table][at] for table, at in transactions.lookups(blob)]
        except ValueError:
            raise _too_large() from None
        message = transactions.read(blob, loaded).message
        swap_guard.check(message, self.intent)
        unsigned = Unsigned(
            transaction=blob,
            loaded_addresses=loaded,
            last_valid_block_height=blockhash.last_valid_height,
        )
        return unsigned, message


class Planner:
    def __init__(self, client: SolanaClient, max_priority_fee_lamports: int) -> None:
        self._client = client
        self._max_priority_lamports = max_priority_fee_lamports

    async def plan(
        self, built: Built, operation_id: str, wallet: str, quote: Quote, min_output_units: int
    ) -> Plan:
        sell, buy, pricing = mint_of(quote.sell), mint_of(quote.buy), quote.pricing
        fee_in_output = pricing.fee_units if pricing.fee_asset == quote.buy else 0
        terms = swap_guard.SwapTerms(sell, buy, quote.input_units, min_output_units + fee_in_output)
        if built.out_amount < terms.min_output_units:
            raise _refused("SLIPPAGE_EXCEEDED")
        payments, fee = await off_loop(_fee, wallet, quote)
        cleanup = [built.cleanup_instruction] if built.cleanup_instruction else []
        max_fee = transactions.LAMPORTS_PER_SIGNATURE + self._max_priority_lamports
        tip = await self._client.finalized_tip()
        draft = _Draft(
            intent=terms.intent(wallet, payments, max_fee),
            instructions=[
                *(each.plain() for each in built.setup_instructions),
                routes.with_minimum(built.swap_instruction.plain(), terms.min_output_units),
                *(each.plain() for each in cleanup + built.other_instructions),
                *fee,
                Instruction(MEMO_PROGRAM, [], operation_id.encode()),
            ],
            tables=await self._client.lookup_tables(list(built.tables or ())),
            blockhash=await self._client.latest_blockhash(tip.slot),
            least_changes={sell: -pricing.total_cost_units, buy: min_output_units},
        )
        _, used, _ = await self._rehearse(draft, transactions.MAX_COMPUTE_UNITS, 0)
        limit = min(used * _COMPUTE_MARGIN_PERCENT // 100 + 1, transactions.MAX_COMPUTE_UNITS)
        price = min(
            transactions.unit_price([each.plain() for each in built.compute_budget_instructions]),
            self._max_priority_lamports * transactions.MICROLAMPORTS_PER_LAMPORT // limit,
        )
        unsigned, _, rent = await self._rehearse(draft, limit, price)
        notes = [_EXPIRY_NOTE]
        if rent:
            notes.append(
                f"New token accounts take {format_units(rent, SOL_DECIMALS)} SOL in rent, which "
                "comes back if you close them."
            )
        step = Step(name=SWAP_STEP, transaction=unsigned.model_dump(), built_at_height=tip.slot)
        return Plan([step], draft.intent, notes)

    async def _rehearse(self, draft: _Draft, limit: int, price: int) -> tuple[Unsigned, int, int]:
        """The transaction, the compute units that it uses, and the rent that it puts down."""
        wallet = draft.intent.account
        unsigned, message = await off_loop(draft.checked, limit, price)
        before = await self._holdings(wallet, message)
        if rules.falls_short(before, draft.least_changes):
            raise _refused("INSUFFICIENT_BALANCE")
        run = await self._client.preview(unsigned.transaction, list(before))
        if run.err is not None:
            raise _refused(rules.failure_code(result_of(run.err)), chain_result=result_of(run.err))
        network_fee = transactions.fee_lamports(message)
        try:
            rules.check_effects(wallet, before, run.accounts, draft.least_changes, network_fee)
        except GuardError:
            if await self._holdings(wallet, message) != before:
                raise UnavailableError(
                    "NETWORK_ERROR", "The wallet's balances changed while the swap was checked.", 1
                ) from None
            raise
        return unsigned, run.compute_units, rules.new_rent_lamports(wallet, before, run.accounts)

    async def _holdings(self, wallet: str, message: Message) -> Accounts:
        """The wallet, and each token account of its that the message names or opens."""
        own = {wallet, *swap_guard.opened_accounts(message)}
        found = await self._client.accounts(message.accounts, TOKEN_HEAD_BYTES)
        return {
            at: each
            for at, each in found.items()
            if at in own or (each and each.holding and each.holding.owner == wallet)
        }


def _fee(wallet: str, quote: Quote) -> tuple[dict[str, int], list[Instruction]]:
    asset, units = quote.pricing.fee_asset, quote.pricing.fee_units
    if not units:
        return {}, []
    payee = FeeAccount(**quote.pricing.details)
    if asset == SOL:
        payment = transactions.sol_transfer(wallet, payee.address, units)
    else:
        source = transactions.token_account(wallet, asset.id, payee.program)
        transfer = Transfer(source, asset.id, payee.address, wallet, units)
        payment = transactions.token_transfer(transfer, asset.decimals, payee.program)
    return {payee.address: units}, [payment]


def _refused(code: FailureCode, **details: str) -> MangroveError:
    requote = "Call dex_get_quote for a new quote."
    cause, suggestion = {
        "SLIPPAGE_EXCEEDED": ("The price has moved past slippage_percent", requote),
        "INSUFFICIENT_BALANCE": (
            "The wallet cannot cover the swap",
            "It needs total_cost, and SOL for the network fee and about 0.002 for each token "
            "account that the swap opens, wrapped SOL's included.",
        ),
        "SWAP_FAILED": ("The swap fails in simulation", requote),
    }[code]
    return MangroveError(code, f"{cause}, so nothing was sent.", suggestion, **details)


def _too_large() -> MangroveError:
    return MangroveError(
        "SWAP_FAILED",
        "Jupiter's route does not fit in one transaction, so nothing was sent.",
        "Try again, or swap a smaller amount.",
    )
