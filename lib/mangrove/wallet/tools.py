"""The wallet toolset."""

from typing import cast

from mangrove.core.clock import iso
from mangrove.core.errors import invalid
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Keys, Spends, Toolset, tool
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.arguments import (
    BalanceArguments,
    CreateArguments,
    LinkArguments,
    SendArguments,
    TransactionsArguments,
)
from mangrove.wallet.replies import (
    BalanceReply,
    CreatedWalletReply,
    LinkReply,
    SendReply,
    TransactionsReply,
)
from mangrove.wallet.sending import Sending
from mangrove.wallet.service import Wallets

_READ_ERRORS = ("ACCOUNT_NOT_FOUND", "NETWORK_INVALID", "NETWORK_ERROR")

# On the other chains, the address or the signature gives the key.
_NEED_PUBLIC_KEY = ("xrpl", "icp")


@tool(
    Toolset.WALLET,
    Effect.ISSUES_CREDENTIAL,
    keys=Keys.WALLET_KEEPERS,
    errors=("FAUCET_FAILED", "NETWORK_INVALID", "NETWORK_ERROR", "WALLET_LIMIT_REACHED"),
)
async def wallet_create(wallets: Wallets, call: Call, args: CreateArguments) -> CreatedWalletReply:
    """Create a wallet. On a test network it comes linked to you, and on XRPL funded too. The seed
    is shown only once."""
    return await wallets.create(call, args.chain, args.network)


@tool(Toolset.WALLET, Effect.READS, errors=_READ_ERRORS)
async def wallet_balance(wallets: Wallets, call: Call, args: BalanceArguments) -> BalanceReply:
    """Get any wallet's coin and tokens. On XRPL, also its reserve and what it can spend."""
    return await wallets.balance(args.address, args.chain, args.network)


@tool(
    Toolset.WALLET,
    Effect.COMMITS,
    errors=(
        "INSUFFICIENT_BALANCE",
        "INVALID_DESTINATION",
        "ASSET_NOT_SUPPORTED",
        "TOKEN_AMBIGUOUS",
        "POSSIBLE_DUPLICATE",
        "TRANSACTION_FAILED",
        "NETWORK_INVALID",
        "NETWORK_ERROR",
    ),
    spends=Spends.TRANSFER,
    replay=Sending.send_again,
)
async def wallet_send(sending: Sending, call: Call, args: SendArguments) -> SendReply:
    """Send a coin or a token from your wallet. It cannot be undone: pass idempotency_key so that
    a retry does not pay twice."""
    return cast(SendReply, await sending.send(call, args))


@tool(Toolset.WALLET, Effect.READS, errors=_READ_ERRORS)
async def wallet_transactions(
    wallets: Wallets, call: Call, args: TransactionsArguments
) -> TransactionsReply:
    """List any XRPL account's validated transactions, newest first."""
    return await wallets.transactions(args.address, args.network, args.limit, args.tx_type)


async def _link_status(
    wallets: Wallets, call: Call, args: LinkArguments, _link_id: str = ""
) -> LinkReply:
    network = wallets.networks.get(args.network).network
    _, address = wallets.links.chains.read(args.address)
    linked = await wallets.links.is_linked(call.agent_id, address, network)
    return LinkReply(address=address, network=network, linked=linked)


@tool(
    Toolset.WALLET,
    Effect.CHANGES,
    finishes=True,
    keys=Keys.WALLET_KEEPERS,
    errors=("WALLET_LIMIT_REACHED", "NETWORK_INVALID", "NETWORK_ERROR"),
    replay=_link_status,
)
async def wallet_link(wallets: Wallets, call: Call, args: LinkArguments) -> LinkReply:
    """Prove that you control a wallet, to act for it and get back its listings, offers and inbox.
    Pass its seed; or call with only the address, sign the challenge, and call again."""
    network = wallets.networks.get(args.network).network
    chain, address = wallets.links.chains.read(args.address)
    await wallets.linking.require_room(call, address)
    proof: str | tuple[str, str]
    if args.wallet_seed:
        by_seed = await wallets.links.require(call, address, network, args.wallet_seed)
        proof = by_seed.key_address or address
    elif args.signature and (args.public_key or chain.name not in _NEED_PUBLIC_KEY):
        proof = (args.signature, args.public_key or "")
    elif args.signature or args.public_key:
        raise invalid("signature and public_key go together.", "Pass both, or neither.")
    else:
        return await _challenge(wallets, call, args)
    await wallets.linking.link(call, address, network, proof, revoke_others=args.revoke_others)
    return LinkReply(address=address, network=network, linked=True)


async def _challenge(wallets: Wallets, call: Call, args: LinkArguments) -> LinkReply:
    reply = await _link_status(wallets, call, args)
    challenge = await wallets.linking.challenge(call, reply.address, reply.network)
    reply.challenge, reply.expires_at = challenge.text, iso(challenge.purge_at)
    reply.next_actions = [
        NextAction(
            tool="wallet_link",
            arguments={
                "address": reply.address,
                "network": reply.network,
                "revoke_others": args.revoke_others,
            },
            why="Sign the challenge's UTF-8 bytes (EVM: personal_sign) and add signature, with "
            "public_key for XRPL or a principal.",
        )
    ]
    return reply
