"""Tokens, order books and pools on a local XRP Ledger, made by real transactions."""

import asyncio
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from mangrove.chains.xrpl import amounts, transactions
from mangrove.chains.xrpl.addresses import is_address
from mangrove.chains.xrpl.amounts import XRP
from mangrove.chains.xrpl.lines import read_lines
from mangrove.core.errors import invalid
from mangrove.core.money import DROPS_PER_XRP
from mangrove.core.settings import Settings
from mangrove.sandbox.control_fund import Tap
from mangrove.sandbox.ledgers import LocalLedger
from mangrove.sandbox.liquidity_accounts import Actor
from mangrove.sandbox.parts import Part, Site
from mangrove.sandbox.xrpl.ledger.view import Json

_TOKENS_PER_XRP = Fraction(1, 2)
_USDC_TRANSFER_RATE = 1_002_000_000
_POOL_TOKENS = 100_000
_POOL_FEE = 200
"""In the ledger's thousandths of a percent."""
_OFFER_TOKENS = 1_000
_OFFER_SPREADS = (Fraction(1, 1000), Fraction(5, 1000))
_MAKER_TOKENS = 1_000_000
_MAKER_DROPS = 1_000_000 * DROPS_PER_XRP
_ISSUER_DROPS = 100 * DROPS_PER_XRP
_DEFAULT_RIPPLE = 8
_TAP_DECIMALS = 6
_TAP_MAX_TOKENS = 1_000_000


@dataclass(frozen=True)
class Liquidity:
    maker: Actor
    issuers: dict[str, Actor]
    """By the token's id."""

    @property
    def tokens(self) -> dict[str, str]:
        """Ids by ticker."""
        return {amounts.ticker(token): token for token in self.issuers}


async def start(site: Site) -> Part:
    ledger = site.ledger
    if not isinstance(ledger, LocalLedger):
        return Part()
    maker, plain, charging = (
        Actor(ledger, site.entropy(f"liquidity-{role}")) for role in ("maker", "plain", "charging")
    )
    issuers = {
        str(amounts.token_id(f"{code}.{issuer.address}")): issuer
        for code, issuer in (("USD", plain), ("RLUSD", plain), ("USDC", charging))
    }
    liquidity = Liquidity(maker, issuers)
    await _seed(ledger, liquidity)
    most = _TAP_MAX_TOKENS * 10**_TAP_DECIMALS
    return Part(
        settings={"xrpl_tokens": [*issuers, *Settings().xrpl_tokens]},
        taps=[
            Tap("xrpl", ticker, _TAP_DECIMALS, most, is_address, partial(_give, issuers[id_], id_))
            for ticker, id_ in (liquidity.tokens | {"USD": liquidity.tokens["RLUSD"]}).items()
        ],
        description={
            "xrpl_tokens": [
                {"token": ticker, **amounts.issue(id_), "asset": id_}
                for ticker, id_ in liquidity.tokens.items()
            ]
        },
        handle=liquidity,
    )


async def _seed(ledger: LocalLedger, liquidity: Liquidity) -> None:
    """Done once its last pool exists. A start that was cut short does it all again, harmlessly."""
    maker, issuers = liquidity.maker, liquidity.issuers
    usd, rlusd, usdc = issuers
    pairs = [(XRP, usd), (XRP, rlusd), (XRP, usdc), (usd, rlusd)]
    owner_reserve_drops = (await ledger.client.state()).owner_reserve_drops
    last_pool = {"asset": amounts.issue(usd), "asset2": amounts.issue(rlusd)}
    if await ledger.client.request("amm_info", last_pool, dict, absent="actNotFound"):
        return
    await asyncio.gather(
        ledger.fund(maker.address, _MAKER_DROPS),
        *(ledger.fund(issuers[token].address, _ISSUER_DROPS) for token in (usd, usdc)),
    )
    rippling = {"TransactionType": "AccountSet", "SetFlag": _DEFAULT_RIPPLE}
    await issuers[usd].send(rippling)
    await issuers[usdc].send(rippling | {"TransferRate": _USDC_TRANSFER_RATE})
    limit_units = 10 ** (12 + amounts.TOKEN_DECIMALS)
    await maker.send(*(transactions.trust_set(token, limit_units) for token in issuers))
    for token, issuer in issuers.items():
        await issuer.send(_payment(maker.address, _worth(token, _MAKER_TOKENS)))
    await maker.send(
        *(offer for token in (usd, rlusd) for offer in _offers(token)),
        *(_pool(*pair) | {"Fee": str(owner_reserve_drops)} for pair in pairs),
        or_result="tecDUPLICATE",
    )


def _worth(asset: str, tokens: Fraction | int) -> amounts.LedgerAmount:
    whole = tokens / _TOKENS_PER_XRP if asset == XRP else tokens
    return amounts.to_amount(asset, int(whole * 10 ** amounts.decimals_of(asset)))


def _offers(token: str) -> list[Json]:
    return [
        {
            "TransactionType": "OfferCreate",
            "TakerGets": _worth(gives, _OFFER_TOKENS),
            "TakerPays": _worth(takes, _OFFER_TOKENS * (1 + spread)),
        }
        for spread in _OFFER_SPREADS
        for gives, takes in ((token, XRP), (XRP, token))
    ]


def _pool(one: str, other: str) -> Json:
    return {
        "TransactionType": "AMMCreate",
        "Amount": _worth(one, _POOL_TOKENS),
        "Amount2": _worth(other, _POOL_TOKENS),
        "TradingFee": _POOL_FEE,
    }


def _payment(address: str, amount: amounts.LedgerAmount) -> Json:
    return {"TransactionType": "Payment", "Destination": address, "Amount": amount}


async def _give(issuer: Actor, token: str, address: str, tap_units: int) -> None:
    units = tap_units * 10 ** (amounts.TOKEN_DECIMALS - _TAP_DECIMALS)
    lines = await read_lines(issuer.ledger.client, address, issuer=issuer.address)
    line = lines.by_asset.get(token)
    if line is None or line.limit_units - line.balance_units < units:
        raise invalid(
            f"{address} has no trust line for {token} with room for this amount.",
            "Send a TrustSet from it, or swap a little XRP for the token, which opens the line.",
        )
    await issuer.send(_payment(address, amounts.to_amount(token, units)))
