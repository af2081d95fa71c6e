"""What an API key may do."""

from pydantic import ConfigDict

from mangrove.core.errors import MangroveError
from mangrove.core.money import Units
from mangrove.core.stored import Stored

CAP_DECIMALS = 18
"""Caps are held at this precision, whatever the asset's own."""


class Cap(Stored):
    model_config = ConfigDict(frozen=True)

    asset: str
    per_call: Units | None
    per_day: Units | None


class Scope(Stored):
    """The default is a full key."""

    model_config = ConfigDict(frozen=True)

    toolsets: tuple[str, ...] | None = None
    read_only: bool = False
    caps: tuple[Cap, ...] | None = None
    """If set, the only assets that it may spend."""
    keeps_wallets: bool = False
    """Though limited, it may create and link wallets."""

    @property
    def is_limited(self) -> bool:
        return self.read_only or self.toolsets is not None or self.caps is not None

    def has(self, toolset: str) -> bool:
        return self.toolsets is None or toolset in self.toolsets

    def require(self, toolset: str) -> None:
        if not self.has(toolset):
            raise beyond_scope(f"it does not have the {toolset} toolset")


def beyond_scope(cause: str) -> MangroveError:
    return MangroveError(
        "NOT_AUTHORIZED", f"This API key is limited: {cause}.", "Use a key that is allowed to."
    )
