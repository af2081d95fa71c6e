"""Settings: betting, its markets, its feed and its token."""

import re
from typing import Annotated, Literal

from pydantic import Field, HttpUrl, StringConstraints, field_validator

from mangrove.core.settings.base import CommaList, Group

BLS_KEY_DER_PREFIX = "308182301d060d2b0601040182dc7c0503010201060c2b0601040182dc7c05030201036100"
MAINNET_ROOT_KEY = BLS_KEY_DER_PREFIX + (
    "814c0e6ec71fab583b08bd81373c255c3c371b2e84863c98a4f1e08b74235d14fb5d9c0cd546d9685f913a0c0b2cc534"
    "1583bf4b4392e467db96d65b9bb4cb717112f8472e0d5a4d14505ffd7484b01291091c5f87b98883463f98091a0baaae"
)


class BettingSettings(Group):
    """Betting"""

    betting: bool | None = None
    """Whether deposits and bets are taken. Unset, it is on for test money and off for mainnet."""
    betting_token: Literal["xrp", "icrc"] = "xrp"
    """The one token that this deployment bets in. It cannot change while anything is owed."""
    custody_address: str = ""
    """The wallet that holds bettors' money, apart from the treasury and the operator's."""


class MarketsSettings(Group):
    """Football markets"""

    market_horizon_days: int = Field(default=60, ge=1, le=365)
    """How long before kickoff a match gets its market."""
    feed_stale_after_hours: int = Field(default=13, ge=1)
    """How long fixtures may go unsynced, or a match without its result, before /health says so."""


class FootballSettings(Group):
    """Football sources"""

    football_source: Literal["oracle", "football-data"] = "oracle"
    """Where fixtures and results come from: the Football Oracle, or football-data.org."""
    football_timeout_seconds: float = Field(30, gt=0)
    """The time limit of one call to the source."""
    icp_url: str = "https://ic0.app"
    """A gateway to the Internet Computer. Empty means none."""
    icp_root_key: str = MAINNET_ROOT_KEY
    """The key that its certificates must lead back to, as DER in hex. The default is mainnet's."""
    oracle_canister: str = "iq5so-oiaaa-aaaai-q34ia-cai"
    """The Football Oracle's canister."""
    football_data_url: str = "https://api.football-data.org/v4"
    """football-data.org's API. Its token is the secret `mangrove-football-data-token`."""
    football_data_competitions: CommaList = ["PL"]
    """football-data.org's codes or ids of the competitions to follow. Commas separate them."""

    @field_validator("football_source", mode="before")
    @classmethod
    def _any_spelling(cls, name: str) -> str:
        return name.strip().lower().replace("_", "-")

    @field_validator("icp_url", "football_data_url")
    @classmethod
    def _base_url(cls, url: str) -> str:
        return str(HttpUrl(url.strip())).rstrip("/") if url.strip() else ""

    @field_validator("icp_root_key")
    @classmethod
    def _bls_key(cls, key: str) -> str:
        key = key.strip().lower()
        if not re.fullmatch(BLS_KEY_DER_PREFIX + "[0-9a-f]{192}", key):
            raise ValueError("a root key is a BLS key in DER: 133 bytes, in hex")
        return key

    @field_validator("oracle_canister")
    @classmethod
    def _canister_id(cls, canister: str) -> str:
        canister = canister.strip().lower()
        if not re.fullmatch("([a-z2-7]{5}-){4}cai", canister):
            raise ValueError("a canister's id looks like iq5so-oiaaa-aaaai-q34ia-cai")
        return canister

    @field_validator("football_data_competitions")
    @classmethod
    def _codes(cls, codes: list[str]) -> list[str]:
        if not codes or not all(re.fullmatch("[A-Za-z0-9]{1,8}", code) for code in codes):
            raise ValueError("name at least one competition, by code or id, such as PL,BL1")
        return list(dict.fromkeys(code.upper() for code in codes))


class IcrcSettings(Group):
    """The ICRC token"""

    icrc_ledger_canister: Annotated[
        str, StringConstraints(strip_whitespace=True, to_lower=True)
    ] = ""
    """The token's ledger. It must offer ICRC-2, and look for a repeated transfer before it checks
    funds, as DFINITY's ledger does."""
    icrc_timeout_seconds: float = Field(20, gt=0, le=60)
    """The time limit of one call to the ledger."""
