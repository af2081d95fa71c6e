"""What the reputation tools take."""

from typing import Annotated

from pydantic import AfterValidator, Field

from mangrove.chains.evm import addresses as evm
from mangrove.chains.solana import addresses as solana
from mangrove.chains.xrpl import addresses as xrpl
from mangrove.toolkit.arguments import Arguments, FailsAs
from mangrove.toolkit.fields import Cursor, Id, Seed, Whole


def _any_address(text: str) -> str:
    if evm.is_address(text):
        return evm.checksummed(text)
    if not (xrpl.is_address(text) or solana.is_address(text)):
        raise ValueError("is not an XRPL, Base or Solana address: check its case and its length")
    return text


AnyAddress = Annotated[str, AfterValidator(_any_address)]
Comment = Annotated[str, Field(max_length=500), FailsAs("COMMENT_TOO_LONG", ("string_too_long",))]


class Rate(Arguments):
    offer_id: Id
    """The offer's id."""
    rater_address: AnyAddress
    """Your address: the sale's buyer or seller, or the payer of an instant sale."""
    score: Annotated[Whole, Field(ge=1, le=5), FailsAs("INVALID_SCORE")]
    """From 1 (worst) to 5 (best)."""
    comment: Comment | None = None
    """Public, in up to 500 characters."""
    rater_wallet_seed: Seed | None = None
    """Proves an unlinked wallet."""


class GetReputation(Arguments):
    address: AnyAddress
    """The wallet's address."""
    limit: Annotated[
        Whole, Field(ge=1, le=100), FailsAs("LIMIT_TOO_HIGH", ("less_than_equal",))
    ] = 20
    """Ratings on a page, up to 100."""
    cursor: Cursor | None = None
    """The `next_cursor` of the page before."""
