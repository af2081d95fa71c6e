"""What a wallet holds of one token."""

from mangrove.chains.signing import off_loop
from mangrove.chains.solana.accounts import TOKEN_HEAD_BYTES
from mangrove.chains.solana.client import SolanaClient
from mangrove.chains.solana.networks import TOKEN_PROGRAM, TOKEN_PROGRAMS
from mangrove.chains.solana.transactions import token_account


async def token_holding(client: SolanaClient, owner: str, mint: str) -> tuple[int, str]:
    """The units in its associated account, and the program that keeps them."""
    addresses = await off_loop(lambda: [token_account(owner, mint, at) for at in TOKEN_PROGRAMS])
    for account in (await client.accounts(addresses, TOKEN_HEAD_BYTES)).values():
        if account and account.holding:
            return account.holding.units, account.program
    return 0, TOKEN_PROGRAM
