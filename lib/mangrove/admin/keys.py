"""Makes the operator's keys, and rotates the one that seals."""

import asyncio
import os
import secrets
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

from mangrove.admin.audit import audit
from mangrove.chains.evm import keys as evm_keys
from mangrove.chains.evm.networks import BASE
from mangrove.chains.solana import keys as solana_keys
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.errors import invalid
from mangrove.operations.own_keys import OwnKeys, not_a_key
from mangrove.registry import Services
from mangrove.secrets import port
from mangrove.secrets.kms import Kms
from mangrove.secrets.sealing import key_ids, merge_keyrings, new_keyring, rotate_keyring
from mangrove.secrets.secret_manager import variable_of
from mangrove.secrets.versions import SecretVersions


@dataclass(frozen=True)
class KeyKind:
    secret: str
    generate: Callable[[], str]
    readings: Callable[[OwnKeys, str, str], Awaitable[list[str]]]
    """The public names that a secret's value may have, the usual one first."""

    async def names(self, services: Services, value: str) -> list[str]:
        return await self.readings(services.get(OwnKeys), self.secret, value)

    async def make(self, services: Services) -> str:
        """A seed, or the name of a new version in Cloud KMS, whose key has the secret's name."""
        ring = services.settings.kms_key_ring
        if not ring or self is SEALING:
            return await asyncio.to_thread(self.generate)
        async with aclosing(Kms(services.settings)) as kms:
            return await kms.new_version(f"{ring}/cryptoKeys/{self.secret}")


async def _sealing_ids(_keys: OwnKeys, secret: str, value: str) -> list[str]:
    try:
        return key_ids(value)
    except ValueError:
        raise not_a_key(secret) from None


async def _xrpl_account(keys: OwnKeys, secret: str, value: str) -> list[str]:
    return [(await keys.xrpl_in(secret, value)).address]


async def _principals(keys: OwnKeys, secret: str, value: str) -> list[str]:
    return [key.address for key in await keys.icp_in(secret, value)]


async def _evm_addresses(keys: OwnKeys, secret: str, value: str) -> list[str]:
    return [key.address for key in await keys.evm_in(secret, value, BASE)]


async def _fee_payer(keys: OwnKeys, secret: str, value: str) -> list[str]:
    return [(await keys.solana_in(secret, value)).address]


SEALING = KeyKind(port.SEALING_KEYS, new_keyring, _sealing_ids)
OPERATOR_XRPL = KeyKind(port.OPERATOR_XRPL_SEED, lambda: XrplKey.generate().seed, _xrpl_account)
CUSTODY_XRPL = replace(OPERATOR_XRPL, secret=port.CUSTODY_XRPL_SEED)
CUSTODY_ICP = KeyKind(port.CUSTODY_ICP_KEY, secrets.token_hex, _principals)
OPERATOR_EVM = KeyKind(port.OPERATOR_EVM_KEY, evm_keys.new_seed, _evm_addresses)
OPERATOR_SOLANA = KeyKind(port.OPERATOR_SOLANA_KEY, solana_keys.new_seed, _fee_payer)


def refuse_variable(secret: str) -> None:
    if os.environ.get(variable := variable_of(secret), "").strip():
        raise invalid(
            f"{variable} is set, and wins over the secret in Secret Manager.", "Unset it first."
        )


async def rotate_sealing_key(services: Services) -> list[str]:
    """Gives the ids of the keys, the new one first."""
    name = port.SEALING_KEYS
    refuse_variable(name)
    async with aclosing(SecretVersions(services.settings)) as versions:
        number, keyring = await versions.read(name)
        keyring = rotate_keyring(keyring)
        key_id = key_ids(keyring)[0]
        # No commit spans both services. The record goes first, so that no change lacks one.
        await services.db.write(lambda tx: audit(tx, "rotate-sealing-key", key_id=key_id))
        while (added := await versions.add(name, keyring)) != number + 1:
            # A twin run came in between, and its key may already have sealed something.
            missed = [(await versions.read(name, each)).value for each in range(number + 1, added)]
            if (merged := merge_keyrings(keyring, *missed)) == keyring:
                break
            number, keyring = added, merged
        return key_ids(keyring)
