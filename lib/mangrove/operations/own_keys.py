"""The operator's and custody's keys.

A secret lists keys, the newest first, with spaces between. Each is a seed or the name of a version
in Cloud KMS. On the XRP Ledger the account's address may come before them.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

from cachetools import LRUCache

from mangrove.chains.evm.keys import EvmKey
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.icp.keys import IcpKey, keys_from_hex
from mangrove.chains.signing import (
    ChainTransaction,
    Intent,
    RemoteKey,
    Signed,
    SigningKey,
    off_loop,
)
from mangrove.chains.solana.keys import SolanaKey
from mangrove.chains.xrpl.addresses import is_address
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.errors import UnavailableError
from mangrove.secrets.kms import Kms, is_version_name
from mangrove.secrets.port import Secrets

K = TypeVar("K")


@dataclass(frozen=True)
class XrplAccountKeys:
    address: str
    keys: list[XrplKey]


class OwnKeys:
    """Only the settlement function and the operator's commands can read these secrets."""

    def __init__(self, secrets: Secrets, kms: Kms) -> None:
        self._secrets = secrets
        self._kms = kms
        self._opened: LRUCache[tuple[str, str], Any] = LRUCache(32)

    async def close(self) -> None:
        await self._kms.aclose()

    async def xrpl(self, secret: str, *, fresh: bool = False) -> XrplAccountKeys:
        return await self.xrpl_in(secret, await self._secrets.get(secret, fresh=fresh))

    async def xrpl_in(self, secret: str, value: str) -> XrplAccountKeys:
        first, *others = entries = value.split() or [""]
        names_account = is_address(first) and bool(others)
        keys = [
            await self._open(secret, each, XrplKey.from_seed, XrplKey.remote)
            for each in (others if names_account else entries)
        ]
        return XrplAccountKeys(first if names_account else keys[0].address, keys)

    async def evm(self, secret: str, network: EvmNetwork, *, fresh: bool = False) -> list[EvmKey]:
        return await self.evm_in(secret, await self._secrets.get(secret, fresh=fresh), network)

    async def evm_in(self, secret: str, value: str, network: EvmNetwork) -> list[EvmKey]:
        opening = partial(EvmKey, network=network)
        return [await self._open(secret, each, opening, opening) for each in value.split() or [""]]

    async def solana(self, secret: str) -> SolanaKey:
        return await self.solana_in(secret, await self._secrets.get(secret))

    async def solana_in(self, secret: str, value: str) -> SolanaKey:
        return await self._open(secret, value, SolanaKey.from_seed, SolanaKey.remote)

    async def icp(self, secret: str) -> list[IcpKey]:
        return await self.icp_in(secret, await self._secrets.get(secret))

    async def icp_in(self, secret: str, value: str) -> list[IcpKey]:
        """One for each curve that the key may be on."""
        return await self._open(secret, value, keys_from_hex, lambda key: [IcpKey.remote(key)])

    async def _open(
        self, secret: str, entry: str, of_seed: Callable[[str], K], of_kms: Callable[[RemoteKey], K]
    ) -> K:
        if (secret, entry) not in self._opened:
            try:
                if is_version_name(entry):
                    key = await off_loop(of_kms, await self._kms.key(entry))
                else:
                    key = await off_loop(of_seed, entry)
            except ValueError:
                raise not_a_key(secret) from None
            self._opened[secret, entry] = key
        return cast(K, self._opened[secret, entry])


def not_a_key(secret: str) -> UnavailableError:
    return UnavailableError(
        "SERVICE_PAUSED", f"The secret {secret} does not hold a key of its kind."
    )


async def sign(key: SigningKey, transaction: ChainTransaction, intent: Intent) -> Signed:
    """Not on the SDK's one thread, where a wait for Cloud KMS would hold up all other work."""
    return (await asyncio.to_thread(key.sign_all, [transaction], intent))[0]
