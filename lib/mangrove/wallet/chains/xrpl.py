"""XRPL wallets. An account's keys can change, so the ledger is asked."""

from pydantic import SecretStr

from mangrove.chains.signing import off_loop
from mangrove.chains.xrpl.addresses import is_address, read_x_address
from mangrove.chains.xrpl.keys import XrplKey, address_of, is_signed_by
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import invalid
from mangrove.operations.xrpl.driver import CHAIN
from mangrove.wallet.chains.port import hex_digits


class XrplWallets:
    name = CHAIN
    title = "the XRP Ledger"
    address_form = (
        "an XRPL classic address (it starts with r, its case matters, and its checksum must hold)"
    )

    def __init__(self, networks: XrplNetworks) -> None:
        self._networks = networks

    def normalise(self, address: str) -> str | None:
        if (packed := read_x_address(address)) and packed.tag is None:
            return packed.classic
        return address if is_address(address) else None

    async def keys_from(self, seed: SecretStr) -> list[XrplKey]:
        return await keys_from(seed)

    async def signer_of(
        self, address: str, message: bytes, signature: str, public_key: str
    ) -> str | None:
        public_key = hex_digits(public_key)
        if not is_signed_by(message, hex_digits(signature), public_key):
            return None
        return await off_loop(address_of, public_key)

    async def controls(self, key_address: str, address: str, network: str) -> bool:
        account = await self._networks.get(network).account(address)
        return account.accepts_key(key_address) if account else key_address == address


async def keys_from(seed: SecretStr) -> list[XrplKey]:
    try:
        return await off_loop(XrplKey.each_from, seed.get_secret_value())
    except ValueError:
        raise invalid(
            "The seed is not an XRPL seed: it starts with s, and its checksum must hold.",
            "Pass the seed exactly as wallet_create gave it.",
        ) from None
