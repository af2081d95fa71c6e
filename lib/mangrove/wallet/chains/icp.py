"""Internet Computer wallets. A principal is the hash of its one key."""

from pydantic import SecretStr

from mangrove.chains.icp import keys
from mangrove.core.errors import invalid
from mangrove.wallet.chains.port import hex_digits


class IcpWallets:
    name = keys.CHAIN
    title = "the Internet Computer"
    address_form = (
        "the Internet Computer principal of a key (63 characters, and its checksum must hold)"
    )

    def normalise(self, address: str) -> str | None:
        principal = keys.normal_principal(address)
        return principal if principal and keys.has_key(principal) else None

    async def keys_from(self, seed: SecretStr) -> list[keys.IcpKey]:
        try:
            return keys.keys_from_hex(seed.get_secret_value())
        except ValueError:
            raise invalid(
                "The seed is not an Internet Computer private key, in PEM or as 64 hex digits.",
                "Pass that; or leave the seed out, and sign wallet_link's challenge.",
            ) from None

    async def signer_of(
        self, address: str, message: bytes, signature: str, public_key: str
    ) -> str | None:
        return keys.signer_of(message, hex_digits(signature), hex_digits(public_key))

    async def controls(self, key_address: str, address: str, network: str) -> bool:
        return key_address == address
