"""The wallet toolset."""

from typing import Annotated, Any, cast

from pydantic import BeforeValidator, Field, model_validator

from mangrove.chains.xrpl.addresses import read_x_address
from mangrove.core.clock import iso
from mangrove.core.errors import invalid
from mangrove.toolkit.arguments import Arguments, FailsAs
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Keys, Spends, Toolset, tool
from mangrove.toolkit.fields import Drops, NetworkName, Seed, Whole, XrplAddress
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.replies import (
    BalanceReply,
    CreatedWalletReply,
    LinkReply,
    SendReply,
    TransactionsReply,
)
from mangrove.wallet.sending import Sending, with_classic_destination
from mangrove.wallet.service import Wallets

_READ_ERRORS = ("ACCOUNT_NOT_FOUND", "NETWORK_INVALID", "NETWORK_ERROR")

# On the other chains, the address or the signature gives the key.
_NEED_PUBLIC_KEY = ("xrpl", "icp")
_Encoded = Annotated[str, Field(max_length=8_000)]


def _account_of(address: object) -> object:
    packed = read_x_address(address) if isinstance(address, str) else None
    return packed.classic if packed else address


class CreateArguments(Arguments):
    network: NetworkName | None = None
    """Default: testnet."""


class BalanceArguments(Arguments):
    address: Annotated[XrplAddress, BeforeValidator(_account_of)]
    """An XRPL address."""
    network: NetworkName | None = None
    """Default: testnet."""


class TransactionsArguments(BalanceArguments):
    limit: Annotated[Whole, Field(ge=1, le=100)] = 20
    """How many to return."""
    tx_type: Annotated[str, Field(max_length=50)] | None = None
    """Such as Payment or EscrowCreate. Looks through the latest 1,000 transactions."""


class SendArguments(Arguments):
    sender_address: XrplAddress
    """Your wallet."""
    sender_seed: Seed | None = None
    """Used for this call only. Leave it out to sign for yourself."""
    destination: Annotated[XrplAddress, FailsAs("INVALID_DESTINATION")]
    """The recipient's XRPL address."""
    amount_xrp: Drops
    """Up to 6 decimals."""
    network: NetworkName | None = None
    """Default: testnet."""
    destination_tag: Annotated[Whole, Field(ge=0, le=2**32 - 1)] | None = None
    """If the recipient needs one."""

    @model_validator(mode="before")
    @classmethod
    def _unpacked(cls, given: dict[str, Any]) -> dict[str, Any]:
        return with_classic_destination(given)


class LinkArguments(Arguments):
    address: Annotated[str, Field(max_length=100)]
    """On XRPL, Ethereum, Base or Solana, or an Internet Computer principal."""
    wallet_seed: Seed | None = None
    """Used for this call only. For EVM or a principal, the private key in hex."""
    signature: _Encoded | None = None
    """In hex (Solana: or base58), over the challenge that a call with only `address` returns."""
    public_key: _Encoded | None = None
    """In hex. Only XRPL and principals need it."""
    challenge: Annotated[str, Field(max_length=1_000)] | None = None
    """Optional: the signature is checked against your open challenge."""
    revoke_others: bool = False
    """Cut every other agent off from this wallet."""
    network: NetworkName | None = None
    """Default: testnet."""


@tool(
    Toolset.WALLET,
    Effect.ISSUES_CREDENTIAL,
    keys=Keys.WALLET_KEEPERS,
    errors=("FAUCET_FAILED", "NETWORK_INVALID", "NETWORK_ERROR", "WALLET_LIMIT_REACHED"),
)
async def wallet_create(wallets: Wallets, call: Call, args: CreateArguments) -> CreatedWalletReply:
    """Create an XRPL wallet. On a test network it comes funded and linked to you. The seed is
    shown once and never stored."""
    return await wallets.create(call, args.network)


@tool(Toolset.WALLET, Effect.READS, errors=_READ_ERRORS)
async def wallet_balance(wallets: Wallets, call: Call, args: BalanceArguments) -> BalanceReply:
    """Get any XRPL account's balance, reserve and spendable amount."""
    return await wallets.balance(args.address, args.network)


@tool(Toolset.WALLET, Effect.READS, errors=_READ_ERRORS)
async def wallet_transactions(
    wallets: Wallets, call: Call, args: TransactionsArguments
) -> TransactionsReply:
    """List any XRPL account's validated transactions, newest first."""
    return await wallets.transactions(args.address, args.network, args.limit, args.tx_type)


async def _send_again(
    sending: Sending, call: Call, args: SendArguments, operation_id: str
) -> SendReply:
    proof = await sending.prove(call, args.sender_address, args.network, args.sender_seed)
    return cast(SendReply, await sending.operations.resume(call, operation_id, proof))


@tool(
    Toolset.WALLET,
    Effect.COMMITS,
    errors=(
        "INSUFFICIENT_BALANCE",
        "INVALID_DESTINATION",
        "POSSIBLE_DUPLICATE",
        "TRANSACTION_FAILED",
        "NETWORK_INVALID",
        "NETWORK_ERROR",
    ),
    spends=Spends.TRANSFER,
    replay=_send_again,
)
async def wallet_send(sending: Sending, call: Call, args: SendArguments) -> SendReply:
    """Send XRP from your wallet. It cannot be undone: pass idempotency_key so that a retry does
    not pay twice."""
    proof = await sending.prove(call, args.sender_address, args.network, args.sender_seed)
    payment = (args.destination, args.amount_xrp, args.destination_tag)
    async with sending.operations.repeats.refusing(
        call, "send", proof.network, proof.address, *payment
    ):
        return cast(SendReply, await sending.send(call, proof, *payment))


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


TOOLS = (wallet_create, wallet_balance, wallet_send, wallet_transactions, wallet_link)
