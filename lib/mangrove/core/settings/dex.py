"""Settings: swaps, and each venue."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from mangrove.core.settings.base import CommaList, Group
from mangrove.core.settings.chains import EvmAddress

_TOKEN = re.compile(r"[\w.-]{1,20}:0[xX][0-9a-fA-F]{40}:([12]?\d|3[0-6])", re.ASCII)


class DexSettings(Group):
    """Swaps"""

    dex_fee_bps: int = Field(5, ge=0, le=100)
    """The fee on a swap, in hundredths of a percent."""
    dex_timeout_seconds: float = Field(1.8, gt=0)
    """How long a venue has to give a quote."""


class XpmarketSettings(Group):
    """The xpmarket venue"""

    xrpl_tokens: CommaList = Field([], max_length=30)
    """More tokens to know by their ticker on `network`, each as `CODE.ISSUER`."""
    xrpl_built_in_tokens: bool = True
    """Whether the token list starts with the network's well-known issuers."""
    xrpl_usd: str = "RLUSD"
    """What plain "USD" means on the XRP Ledger: a listed token's ticker or `CODE.ISSUER`."""


def _tokens(entries: list[str]) -> list[str]:
    tidy = [":".join(part.strip() for part in entry.split(":")) for entry in entries]
    for position, entry in enumerate(tidy, start=1):
        if not _TOKEN.fullmatch(entry):
            raise ValueError(f"entry {position} is not SYMBOL:ADDRESS:DECIMALS")
    return tidy


_Tokens = Annotated[CommaList, AfterValidator(_tokens), Field(max_length=30)]


class UniswapSettings(Group):
    """The uniswap venue"""

    uniswap_deadline_seconds: int = Field(300, ge=30, le=1800)
    """How long a swap has to be signed and mined. After that, the router refuses it."""
    uniswap_ethereum_tokens: _Tokens = []
    """More tokens for the list on Ethereum, each as `SYMBOL:ADDRESS:DECIMALS`."""
    uniswap_ethereum_factory: EvmAddress = ""
    """The v3 factory on Ethereum. Empty means Uniswap's own."""
    uniswap_ethereum_quoter: EvmAddress = ""
    """QuoterV2 on Ethereum. Empty means Uniswap's own."""
    uniswap_ethereum_router: EvmAddress = ""
    """SwapRouter02 on Ethereum. Empty means Uniswap's own."""
    uniswap_base_tokens: _Tokens = []
    """More tokens for the list on Base, each as `SYMBOL:ADDRESS:DECIMALS`."""
    uniswap_base_factory: EvmAddress = ""
    """The v3 factory on Base. Empty means Uniswap's own."""
    uniswap_base_quoter: EvmAddress = ""
    """QuoterV2 on Base. Empty means Uniswap's own."""
    uniswap_base_router: EvmAddress = ""
    """SwapRouter02 on Base. Empty means Uniswap's own."""


class JupiterSettings(Group):
    """The jupiter venue"""

    jupiter_url: str | None = None
    """The base URL of Jupiter's swap API, version 2. Default: Jupiter's own on mainnet, and none
    elsewhere, since it has no devnet. Empty switches the venue off."""
    jupiter_api_key_secret: str = ""
    """The name of the secret that holds a Jupiter API key. Empty uses the keyless rate limit."""
    jupiter_timeout_seconds: float = Field(4, gt=0)
    """The time limit of one request to Jupiter."""
    jupiter_max_priority_fee_lamports: int = Field(1_000_000, ge=0)
    """The most that a swap pays for priority, whatever Jupiter suggests."""
    jupiter_tokens: CommaList = Field([])
    """Further tokens to list, each as `SYMBOL:MINT:DECIMALS`."""
