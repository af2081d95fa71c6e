"""SOL and tokens on Solana."""

from collections.abc import Sequence

from mangrove.chains.signing import Intent, off_loop
from mangrove.chains.solana import guard, transactions
from mangrove.chains.solana.client import SolanaClient
from mangrove.chains.solana.holdings import token_holding
from mangrove.chains.solana.models import Instruction
from mangrove.chains.solana.models import Transfer as TokenTransfer
from mangrove.chains.solana.networks import MEMO_PROGRAM, SYSTEM_PROGRAM
from mangrove.core.errors import MangroveError
from mangrove.core.money import Amount, Asset, Chain
from mangrove.operations.models import Proof, Step
from mangrove.operations.solana.driver import CHAIN, Unsigned
from mangrove.operations.solana.outcomes import result_of
from mangrove.store.transaction import Transaction
from mangrove.wallet.purses.port import (
    Draft,
    Transfer,
    bad_destination,
    no_gas,
    require_no_tokens,
    short_of,
)

_COMPUTE_UNITS, _MICROLAMPORTS_EACH = 100_000, 20_000
_FEE_LAMPORTS = (
    transactions.LAMPORTS_PER_SIGNATURE
    + _COMPUTE_UNITS * _MICROLAMPORTS_EACH // transactions.MICROLAMPORTS_PER_LAMPORT
)


class SolanaPurse:
    chain: Chain = "solana"
    family = driver = CHAIN

    def __init__(self, client: SolanaClient, listed: Sequence[Asset]) -> None:
        self.listed = listed
        self._client = client

    async def holdings(self, address: str) -> list[Amount]:
        return [asset.amount((await self._holding(address, asset))[0]) for asset in self.listed]

    async def draft(
        self, tx: Transaction, operation_id: str, sender: Proof, transfer: Transfer
    ) -> Draft:
        client, wallet, to = self._client, sender.address, transfer.destination
        payee = (await client.accounts([to], 0))[to]
        if to == SYSTEM_PROGRAM or (payee and payee.program != SYSTEM_PROGRAM):
            raise bad_destination("The destination is a program or a token account, not a wallet.")
        is_coin = transfer.asset == self.listed[0]
        held, program = await self._holding(wallet, transfer.asset)
        if is_coin and transfer.units is None:
            require_no_tokens(await self.holdings(wallet))
        fee = _FEE_LAMPORTS if is_coin else 0
        if not 0 < (units := transfer.units or held - fee) <= held - fee:
            need = transfer.units and transfer.units + fee
            raise short_of(transfer.asset.amount(held), need, ", its fee included" * is_coin)
        tip = await client.finalized_tip()
        blockhash = await client.latest_blockhash(tip.slot)

        def assemble() -> str:
            moves = (
                [transactions.sol_transfer(wallet, to, units)]
                if is_coin
                else _token_moves(wallet, to, transfer.asset.amount(units), program)
            )
            budget = transactions.budget_instructions(_COMPUTE_UNITS, _MICROLAMPORTS_EACH)
            memo = Instruction(MEMO_PROGRAM, [], operation_id.encode())
            return transactions.assemble(wallet, blockhash.blockhash, [*budget, *moves, memo], {})

        blob = await off_loop(assemble)
        if (error := await client.simulate(blob)) is not None:
            if result_of(error).strip('"') == "AccountNotFound":
                raise no_gas(self.listed[0].amount(0), None)
            raise _refused(result_of(error))
        unsigned = Unsigned(
            transaction=blob,
            loaded_addresses=[],
            last_valid_block_height=blockhash.last_valid_height,
        )
        intent = Intent(
            account=wallet,
            types=[guard.SEND],
            payments={to: units},
            token=None if is_coin else transfer.asset.id,
            max_fee=_FEE_LAMPORTS,
        )
        step = Step(name="payment", transaction=unsigned.model_dump(), built_at_height=tip.slot)
        return Draft(step, intent, units)

    async def _holding(self, owner: str, asset: Asset) -> tuple[int, str]:
        """Its units, and the program that keeps them."""
        if asset == self.listed[0]:
            account = (await self._client.accounts([owner], 0))[owner]
            return account.lamports if account else 0, SYSTEM_PROGRAM
        return await token_holding(self._client, owner, asset.id)


def _token_moves(wallet: str, to: str, amount: Amount, program: str) -> list[Instruction]:
    mint = amount.asset.id
    source, destination = (transactions.token_account(at, mint, program) for at in (wallet, to))
    transfer = TokenTransfer(source, mint, destination, wallet, amount.units)
    return [
        transactions.open_token_account(wallet, to, mint, program),
        transactions.token_transfer(transfer, amount.asset.decimals, program),
    ]


def _refused(result: str) -> MangroveError:
    is_short = any(each in result for each in ("Insufficient", '"Custom":1}'))
    return MangroveError(
        "INSUFFICIENT_BALANCE" if is_short else "TRANSACTION_FAILED",
        f"The transfer fails in simulation ({result}), so nothing was sent.",
        "Each wallet must be left with no SOL or at least 0.00089088. A token also needs SOL for "
        "the network fee, and about 0.002 if the recipient has no account for it.",
    )
