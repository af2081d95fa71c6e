"""Which chain and which asset a call means."""

from collections.abc import Sequence

from mangrove.chains.xrpl.amounts import token_id
from mangrove.core.errors import MangroveError, invalid
from mangrove.core.money import Asset, Chain
from mangrove.wallet.chains.port import WalletChains
from mangrove.wallet.purses.port import Purse


class Purses:
    def __init__(self, chains: WalletChains, purses: Sequence[Purse]) -> None:
        """`purses` are those of the chains that this deployment has a server for."""
        self._chains = chains
        self._purses = purses

    def of_driver(self, driver: str) -> Purse:
        return next(each for each in self._purses if each.driver == driver)

    def named(self, chain: Chain) -> Purse:
        if purse := next((each for each in self._purses if each.chain == chain), None):
            return purse
        raise _not_served(chain)

    def holding(self, address: str, chain: Chain | None) -> tuple[list[Purse], str]:
        """The chains that the address could be on, and its one spelling."""
        if chain:
            purse = self.named(chain)
            return [purse], self._chains.read(address, only=purse.family)[1]
        family, address = self._chains.read(address)
        if found := [each for each in self._purses if each.family == family.name]:
            return found, address
        raise _not_served(family.title)

    def sending_from(self, address: str, chain: Chain | None) -> Purse:
        purses, _ = self.holding(address, chain)
        if chain is None and purses[0].family == "evm":
            raise invalid(
                "This address is on both Base and Ethereum, and a recipient may watch only one.",
                'Pass chain: "base" or "ethereum".',
            )
        return purses[0]

    def destination(self, purse: Purse, text: str, sender: str) -> str:
        family = self._chains.named(purse.family)
        if (address := family.normalise(text)) is None:
            cause = f"destination is not {family.address_form}."
        elif address == sender:
            cause = "The destination is the sender."
        else:
            return address
        raise MangroveError("INVALID_DESTINATION", cause, "Name another wallet on this chain.")


def asset_named(listed: Sequence[Asset], text: str | None) -> Asset:
    """A ticker or an id, in any case. The default is the chain's own coin."""
    if text is None:
        return listed[0]
    wanted = (token_id(text) or text).removeprefix("$").upper()
    found = [each for each in listed if wanted in (each.symbol.upper(), each.id.upper())]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(each.id if found else each.symbol for each in found or listed)
    raise MangroveError(
        "TOKEN_AMBIGUOUS" if found else "ASSET_NOT_SUPPORTED",
        f"On {listed[0].chain}, asset "
        + ("could mean several tokens." if found else "is not a listed token."),
        f"Pass one of: {choices}.",
    )


def _not_served(chain: str) -> MangroveError:
    return MangroveError(
        "NETWORK_INVALID",
        f"This deployment keeps no wallets on {chain}.",
        "See dex_supported_venues for its chains.",
    )
