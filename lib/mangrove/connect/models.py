"""What a call allows, and this machine's record of what it signed for it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from mangrove.connect.limits import AmountsByAsset
from mangrove.connect.upstream import Json
from mangrove.core.money import Asset


class Pay(BaseModel):
    """One payment, in XRP or else in USDC."""

    kind: Literal["pay"] = "pay"
    chain: str = "xrpl"
    payee: str
    units: int
    destination_tag: int | None = None
    role: str | None = None
    """The name under which a payee that only the server gives, such as custody, is pinned."""


class Lock(BaseModel):
    kind: Literal["escrow"] = "escrow"
    seller: str
    price_drops: int
    top_up_drops: int = 0
    window_hours: int
    is_service: bool = False


class Hold(BaseModel):
    """An escrow in USDC on Base."""

    kind: Literal["hold"] = "hold"
    seller: str
    units: int
    window_hours: int
    is_service: bool


class Send(BaseModel):
    """A plain transfer of anything but XRP."""

    kind: Literal["send"] = "send"
    asset: Asset
    payee: str
    units: int
    destination_tag: int | None


class Trade(BaseModel):
    kind: Literal["trade"] = "trade"
    sell: Asset
    buy: Asset
    input_units: int
    min_output_units: int
    fee_asset: Asset
    max_fee_units: int


class Bet(BaseModel):
    """It counts against the limits, and nothing is signed for it."""

    kind: Literal["bet"] = "bet"


Terms = Annotated[Pay | Lock | Hold | Send | Trade | Bet, Field(discriminator="kind")]


class Mandate(BaseModel):
    terms: Terms
    spend: AmountsByAsset


class CallRecord(BaseModel):
    fingerprint: str
    mandate: Mandate
    made_at: int
    signed: dict[str, list[str]] = {}
    """The blobs for each set of transactions, by its digest."""
    payment: Json | None = None
    bet_charge_id: str | None = None
