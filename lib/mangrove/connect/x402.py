"""Reads x402 challenges, and makes USDC payments. XRP is paid as any other transaction is."""

import secrets

from mangrove.chains.evm.authorizations import Authorization
from mangrove.chains.evm.guard import AUTHORIZE
from mangrove.chains.evm.keys import EvmKey
from mangrove.chains.signing import GuardError, Intent, off_loop
from mangrove.chains.solana import transactions
from mangrove.chains.solana.guard import TRANSFER
from mangrove.chains.solana.keys import SolanaKey
from mangrove.chains.solana.models import Transfer
from mangrove.chains.xrpl.client import NETWORK_IDS
from mangrove.connect.keys import Wallets
from mangrove.connect.local_view import LocalView
from mangrove.connect.models import Pay
from mangrove.connect.signer import refusing_malformed
from mangrove.connect.upstream import Json
from mangrove.core.clock import SECOND
from mangrove.core.errors import invalid
from mangrove.core.money import USDC_DECIMALS

RAILS = ("xrpl", "base", "solana")

_MAX_VALID_SECONDS = 600
_MIN_COMPUTE_UNITS = 30_000


def offer_on(challenge: Json, chain: str, local: LocalView) -> Json:
    """The challenge's entry for this machine's own network and asset on a chain."""
    base = local.evm["base"].network
    wanted = {
        "xrpl": (f"xrpl:{NETWORK_IDS[local.network]}", "XRP"),
        "base": (base.caip2, base.usdc),
        "solana": (local.cluster.caip2, local.cluster.usdc_mint),
    }[chain]
    with refusing_malformed():
        for each in challenge["accepts"]:
            is_wanted = (each["scheme"], each["network"], each["asset"]) == ("exact", *wanted)
            if is_wanted and int(each["amount"]) > 0 and isinstance(each["payTo"], str):
                return dict(each)
    raise invalid(f"This cannot be paid on {chain}.", "Choose another pay_with.")


async def pay_usdc(terms: Pay, accepted: Json, wallets: Wallets, local: LocalView) -> Json:
    with refusing_malformed():
        if terms.chain == "base":
            now = await local.base_time()
            payload = await off_loop(_on_base, terms, accepted, wallets, local, now)
        else:
            blockhash = (await local.solana.latest_blockhash()).blockhash
            payload = await off_loop(_on_solana, terms, accepted, wallets, local, blockhash)
    return {"x402Version": 2, "accepted": accepted, "payload": payload}


def _on_base(terms: Pay, accepted: Json, wallets: Wallets, local: LocalView, now: int) -> Json:
    wallet = wallets["evm"]
    authorization = Authorization.model_validate(
        {
            "from": wallet.address,
            "to": accepted["payTo"],
            "value": int(accepted["amount"]),
            "validAfter": 0,
            "validBefore": now // SECOND + min(accepted["maxTimeoutSeconds"], _MAX_VALID_SECONDS),
            "nonce": f"0x{secrets.token_hex(32)}",
        }
    )
    payments = {terms.payee: terms.units}
    intent = Intent(account=wallet.address, types=[AUTHORIZE], payments=payments, max_fee=0)
    signature = EvmKey(wallet.seed, local.evm["base"].network).authorize(authorization, intent)
    return {"authorization": authorization.to_json(), "signature": signature}


def _on_solana(
    terms: Pay, accepted: Json, wallets: Wallets, local: LocalView, blockhash: str
) -> Json:
    wallet, mint, extra = wallets["solana"], local.cluster.usdc_mint, accepted["extra"]
    if extra["feePayer"] == wallet.address:
        raise GuardError("it makes this wallet pay the facilitator's network fee")
    source, destination, allowed = (
        transactions.token_account(owner, mint)
        for owner in (wallet.address, accepted["payTo"], terms.payee)
    )
    # Two like purchases within one block would otherwise be one message, which pays once.
    compute_units = _MIN_COMPUTE_UNITS + secrets.randbelow(2**16)
    transfer = Transfer(source, mint, destination, wallet.address, int(accepted["amount"]))
    instructions = transactions.transfer_instructions(
        transfer, USDC_DECIMALS, extra["memo"], compute_units
    )
    unsigned = transactions.build(extra["feePayer"], blockhash, instructions, wallet.address)
    intent = Intent(
        account=wallet.address,
        types=[TRANSFER],
        payments={allowed: terms.units},
        max_fee=local.settings.solana_max_fee_lamports,
    )
    [signed] = SolanaKey.from_seed(wallet.seed).sign_all([{"transaction": unsigned}], intent)
    return {"transaction": signed.blob}
