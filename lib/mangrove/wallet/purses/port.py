"""What balances and transfers need from one chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from mangrove.chains.signing import Intent
from mangrove.core.errors import MangroveError, invalid
from mangrove.core.money import Amount, Asset, Chain
from mangrove.operations.models import Proof, Step
from mangrove.store.transaction import Transaction


@dataclass(frozen=True)
class Transfer:
    asset: Asset
    destination: str
    units: int | None
    """What arrives. None sends all that can go, with the fees taken inside."""
    tag: int | None = None


@dataclass(frozen=True)
class Draft:
    step: Step
    intent: Intent
    cost_units: int
    """All of the asset that leaves, network fees aside."""


class Purse(Protocol):
    @property
    def chain(self) -> Chain: ...

    @property
    def family(self) -> str:
        """The kind of wallet, as WalletLinks names it."""

    @property
    def driver(self) -> str: ...

    @property
    def listed(self) -> Sequence[Asset]:
        """The chain's own coin first."""

    async def draft(
        self, tx: Transaction, operation_id: str, sender: Proof, transfer: Transfer
    ) -> Draft:
        """Refuses what the chain would refuse, or what would be lost."""


def short_of(have: Amount, need_units: int | None, including: str = "") -> MangroveError:
    need = have.asset.amount(need_units).text if need_units else "something to send"
    return MangroveError(
        "INSUFFICIENT_BALANCE",
        f"Not enough {have.asset.symbol} on {have.asset.chain}: have {have.text}, "
        f"need {need}{including}.",
        "Send a smaller amount, pass send_all: true, or fund the wallet first.",
    )


def no_gas(have: Amount, need_units: int | None) -> MangroveError:
    coin = have.asset
    need = f", need {coin.amount(need_units).text}" if need_units else ""
    return MangroveError(
        "INSUFFICIENT_BALANCE",
        f"The network's fee on {coin.chain} is paid in {coin.symbol}: have {have.text}{need}.",
        f"Give the wallet a little {coin.symbol} first.",
    )


def require_no_tokens(holdings: list[Amount]) -> None:
    """With all of the coin gone, nothing would pay to move them."""
    coin, *tokens = holdings
    if held := [each.text for each in tokens if each.units]:
        raise invalid(
            f"Sending all the {coin.asset.symbol} would strand {' and '.join(held)}.",
            "Send each token first, with asset and send_all. To leave them, pass an amount.",
        )


def bad_destination(cause: str) -> MangroveError:
    return MangroveError(
        "INVALID_DESTINATION", f"{cause} Nothing was sent.", "Ask the recipient for its address."
    )


class Readable(Protocol):
    """A purse on a chain with no trust lines, whose balances are those of the listed assets."""

    async def holdings(self, address: str) -> list[Amount]: ...
