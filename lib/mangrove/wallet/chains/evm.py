"""Wallets on Ethereum and Base. One key has the same address on both."""

from collections.abc import Sequence

from pydantic import SecretStr

from mangrove.chains.evm.addresses import checksummed, is_address
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.keys import EvmKey
from mangrove.chains.evm.networks import NETWORKS
from mangrove.chains.evm.signatures import accepted_signature, message_hash, message_signer
from mangrove.chains.signing import ChainTransaction, GuardError, Intent, Signed, off_loop
from mangrove.core.errors import invalid


class _KeyOnAnyChain:
    def __init__(self, seed: str) -> None:
        self._keys = {network.chain_id: EvmKey(seed, network) for network in NETWORKS}
        self.address = self._keys[NETWORKS[0].chain_id].address

    def sign_all(self, transactions: Sequence[ChainTransaction], intent: Intent) -> list[Signed]:
        first = transactions[0]
        if key := self._keys.get(first.get("domain", first)["chainId"]):
            return key.sign_all(transactions, intent)
        raise GuardError("it is for another chain")


class EvmWallets:
    name = "evm"
    title = "Ethereum or Base"
    address_form = (
        "an Ethereum or Base address (0x and 40 hex digits; in mixed case, its checksum must hold)"
    )

    def __init__(self, base: EvmClient | None) -> None:
        self._base = base

    def normalise(self, address: str) -> str | None:
        return checksummed(address) if is_address(address) else None

    async def keys_from(self, seed: SecretStr) -> list[_KeyOnAnyChain]:
        try:
            return [await off_loop(_KeyOnAnyChain, seed.get_secret_value())]
        except ValueError:
            raise invalid(
                "The seed is not an Ethereum or Base private key, which is 0x and 64 hex digits.",
                "Pass that; or leave the seed out, and sign for yourself.",
            ) from None

    async def signer_of(
        self, address: str, message: bytes, signature: str, public_key: str
    ) -> str | None:
        signer = await off_loop(message_signer, message, signature)
        if signer == address or self._base is None:
            return signer
        digest = await off_loop(message_hash, message)
        is_own = await accepted_signature(self._base, address, digest, signature)
        return address if is_own else signer

    async def controls(self, key_address: str, address: str, network: str) -> bool:
        return key_address == address
