"""What each spending tool may spend, from its arguments and what the model was shown. No I/O."""

import math
from collections import Counter
from fractions import Fraction
from typing import assert_never

from mangrove.catalogue import TOOLS
from mangrove.chains.signing import GuardError
from mangrove.chains.xrpl import amounts
from mangrove.connect.limits import scaled
from mangrove.connect.local_view import LocalView
from mangrove.connect.models import Bet, Hold, Lock, Mandate, Pay, Send, Trade
from mangrove.connect.own_wallets import chain_of_send, is_true
from mangrove.connect.seen_terms import SANDBOX_TOKENS, SeenTerms
from mangrove.connect.upstream import Json
from mangrove.core.errors import invalid
from mangrove.core.money import BASIS_POINTS, XRP, Asset, parse_units, share
from mangrove.dex.tokens import plain_name
from mangrove.escrow.rules import fee_for
from mangrove.escrow.xrpl.rules import LEAST_FEE_DROPS
from mangrove.toolkit.declaration import Spends
from mangrove.wallet.purses.choosing import asset_named

MAX_SWAP_FEE_BPS = 100
_DECLARED = {tool.name: tool.spends for tool in TOOLS}
_DECIMALS = 6  # Of XRP, and of USDC.
_LONGEST_WINDOW_HOURS = 168
_USUAL_SALE_FEE_BPS = 100
_FLOAT_ERROR = Fraction(1, 10**14)


def spends_of(tool: str) -> Spends | None:
    """By this machine's own copy of the tools. The server's word is not taken for it."""
    return _DECLARED.get(tool)


def pays_by_x402(tool: str) -> bool:
    return spends_of(tool) in (Spends.LISTED_PRICE, Spends.CHALLENGED_PRICE)


def mandate_for(
    tool: str, arguments: Json, chain: str, seen: SeenTerms, local: LocalView
) -> Mandate:
    """`chain` is the one that an offer or an x402 tool pays on."""
    spends = spends_of(tool)
    assert spends
    match spends:
        case Spends.TRANSFER:
            return _sending(arguments, seen, local)
        case Spends.DEPOSIT:
            custody = seen.require("custody", "account_get_info")["address"]
            return _paying(
                Pay(payee=custody, units=_number(arguments, "amount", 0), role="custody")
            )
        case Spends.BET:
            stake = scaled(_number(arguments, "amount", 0), _DECIMALS)
            return Mandate(terms=Bet(), spend={"XRP": stake})
        case Spends.SWAP:
            quoted = seen.require(f"quote {_id(arguments, 'quote_id')}", "dex_get_quote")
            return _trading(quoted["asked"], quoted["quote"], _slippage_bps(arguments), local)
        case Spends.CHALLENGED_PRICE:
            return _paying(Pay(**seen.require(f"{tool} {chain}", tool)))
        case Spends.LISTED_PRICE | Spends.ESCROW:
            subject = f"listing {_id(arguments, 'listing_id')}"
            listing = seen.require(subject, "marketplace_get_listing")
            count = _number({"quantity": 1} | arguments, "quantity", 0)
            return (
                _offering(listing, count, chain)
                if spends is Spends.ESCROW
                else _buying(listing, count, chain)
            )
        case _:
            assert_never(spends)


def _sending(arguments: Json, seen: SeenTerms, local: LocalView) -> Mandate:
    chain, named = chain_of_send(arguments), arguments.get("asset")
    listed = [each for each in local.assets if each.chain == chain]
    if chain == "xrpl" and local.trusts_sandbox:
        # A sandbox issues its own tokens, which take the place of those with their tickers.
        listed += [Asset(**each) for each in (seen.get(SANDBOX_TOKENS) or {}).values()]
        listed = list({each.symbol: each for each in listed}.values())
    asset = asset_named(listed, None if named is None else str(named).strip())
    if is_true(arguments.get("send_all")):
        held = seen.require(f"balance {chain}", "wallet_balance")
        units = _number({"amount": held.get(asset.id, 0)}, "amount", asset.decimals)
    else:
        name = "amount_xrp" if "amount_xrp" in arguments else "amount"
        units = _number(arguments, name, asset.decimals)
    payee = str(arguments.get("destination")).strip()
    tag = _number(arguments, "destination_tag", 0) if "destination_tag" in arguments else None
    if asset == XRP:
        return _paying(Pay(payee=payee, units=units, destination_tag=tag))
    terms = Send(asset=asset, payee=payee, units=units, destination_tag=tag)
    return Mandate(terms=terms, spend={_limit_name(asset): scaled(units, asset.decimals)})


def _paying(terms: Pay) -> Mandate:
    asset = "XRP" if terms.chain == "xrpl" else "USDC"
    return Mandate(terms=terms, spend={asset: scaled(terms.units, _DECIMALS)})


def _buying(listing: Json, count: int, chain: str) -> Mandate:
    payee = listing["seller_address" if chain == "xrpl" else f"pay_to_{chain}"]
    price = "price_xrp" if chain == "xrpl" else "price_usdc"
    if not (payee and listing[price]):
        raise invalid(f"This listing takes no payment on {chain}.", "Choose another pay_with.")
    return _paying(Pay(chain=chain, payee=payee, units=count * _number(listing, price, _DECIMALS)))


def _offering(listing: Json, count: int, chain: str) -> Mandate:
    window_hours = min(listing["delivery_window_hours"] or math.inf, _LONGEST_WINDOW_HOURS)
    is_service = listing.get("listing_type") == "service"
    if not listing["pay_to_base" if chain == "base" else "price_xrp"]:
        raise invalid(f"This listing takes no escrow on {chain}.", "Choose the other asset.")
    if chain == "base":
        units, seller = count * _number(listing, "price_usdc", _DECIMALS), listing["pay_to_base"]
        hold = Hold(seller=seller, units=units, window_hours=window_hours, is_service=is_service)
        return Mandate(terms=hold, spend={"USDC": scaled(units, _DECIMALS)})
    price_drops = count * _number(listing, "price_xrp", _DECIMALS)
    terms = Lock(
        seller=listing["seller_address"],
        price_drops=price_drops,
        top_up_drops=fee_for(price_drops, _USUAL_SALE_FEE_BPS, LEAST_FEE_DROPS)[1],
        window_hours=window_hours,
        is_service=is_service,
    )
    return Mandate(terms=terms, spend={"XRP": scaled(price_drops + terms.top_up_drops, _DECIMALS)})


def _trading(asked: Json, quote: Json, slippage_bps: int, local: LocalView) -> Mandate:
    sell, buy = (_asset(asked, quote, side, local) for side in ("input", "output"))
    if is_true(asked.get("sell_all")):
        whole = _exact(quote["input_amount"], sell)
        input_units = math.ceil(whole) + math.floor(whole * _FLOAT_ERROR) + 1
    else:
        input_units = _number(asked, "amount", sell.decimals)
    # A quote's amounts are floats, which may be off in their last digit.
    output = _exact(quote["output_amount"], buy) * (1 - _FLOAT_ERROR)
    least = max(1, math.floor(output * (BASIS_POINTS - slippage_bps) / BASIS_POINTS))
    from_input = sell.chain == "solana" and quote["fee_token"] == quote["input_token"]
    fee_asset = XRP if sell.chain == "xrpl" else sell if from_input else buy
    fee_units = round(_exact(quote["mangrove_fee"], fee_asset))
    traded = {sell: input_units, buy: math.ceil(output) + fee_units}
    if fee_asset in traded and fee_units > share(traded[fee_asset], MAX_SWAP_FEE_BPS) + 1:
        raise GuardError(f"the quote's fee is above {MAX_SWAP_FEE_BPS / 100:g}% of the trade")
    spend = Counter({_limit_name(sell): scaled(input_units, sell.decimals)})
    # On XRPL the fee is a payment of its own, which could land without the swap.
    if fee_units and (from_input or sell.chain == "xrpl"):
        spend[_limit_name(fee_asset)] += scaled(fee_units, fee_asset.decimals)
    terms = Trade(
        sell=sell,
        buy=buy,
        input_units=input_units,
        min_output_units=least,
        fee_asset=fee_asset,
        max_fee_units=fee_units,
    )
    return Mandate(terms=terms, spend=dict(spend))


def _asset(asked: Json, quote: Json, side: str, local: LocalView) -> Asset:
    """The quote's asset, if it is what the model's own words mean by this machine's lists."""
    chain, asset_id = quote["chain"], quote[f"{side}_asset"]
    named = plain_name(str(asked[f"{side}_token"]).strip())
    meant = {named.upper(), *(("RLUSD", "USDC") if named.upper() == "USD" else ())}
    exactly = chain == "xrpl" and amounts.token_id(named) == asset_id
    for asset in local.assets:
        is_named = exactly or meant & {asset.symbol.upper(), asset.id.upper()}
        if (asset.chain, asset.id) == (chain, asset_id) and is_named:
            return asset
    if chain == "xrpl" and amounts.token_id(asset_id) == asset_id:
        ticker = amounts.ticker(asset_id)
        if exactly or (local.trusts_sandbox and ticker.upper() in meant):
            symbol = ticker if local.trusts_sandbox else asset_id
            return Asset(chain="xrpl", id=asset_id, symbol=symbol, decimals=amounts.TOKEN_DECIMALS)
    raise GuardError(
        f"this machine does not know the quote's {side}_asset as the token that you named "
        "(on XRPL, name it as CODE.ISSUER; a sandbox's tokens need --trust-sandbox)"
    )


def _limit_name(asset: Asset) -> str:
    return asset.id if asset.symbol == asset.id else asset.symbol.upper()


def _exact(amount: float, asset: Asset) -> Fraction:
    if amount < 0:
        raise GuardError("the quote has a negative amount")
    return Fraction(str(amount)) * int(10**asset.decimals)


def _slippage_bps(arguments: Json) -> int:
    percent = str(arguments.get("slippage_percent", 1)).strip().removesuffix("%")
    return _number({"slippage_percent": percent}, "slippage_percent", 2)


def _id(arguments: Json, name: str) -> str:
    if name not in arguments:
        raise invalid(f"{name} is required.", "Add it, and call again.")
    return str(arguments[name]).strip().lower()


def _number(fields: Json, name: str, decimals: int) -> int:
    try:
        if (units := parse_units(fields.get(name), decimals)) < 0:
            raise ValueError("must not be negative")
    except ValueError as error:
        raise invalid(f"{name} {error}.", "Correct it, and call again.") from None
    return units
