"""What a data folder is tied to for life: its store, its ledger and the platform's accounts."""

import hashlib
import secrets
from collections.abc import Callable, Mapping

from pydantic import BaseModel
from xrpl import CryptoAlgorithm
from xrpl.core.addresscodec import encode_seed

from mangrove.chains.xrpl.keys import XrplKey
from mangrove.sandbox.folder import StateFile
from mangrove.sandbox.options import SandboxError, SandboxOptions
from mangrove.secrets.port import Secrets

OPERATOR_ROOT = "mangrove-sandbox-operator-root"


class Identity(BaseModel):
    format: int = 1
    project: str
    """Its own for each folder, so that sandboxes can share a Firestore emulator."""
    store: str
    ledger: str
    betting_token: str
    treasury_address: str
    """Its seed is kept nowhere: Mangrove never spends from it."""


def load_identity(options: SandboxOptions) -> Identity:
    file = StateFile(options.data / "sandbox.json", Identity)
    ledger = options.network or ("standalone" if options.xrpl_url else "stand-in")
    identity = file.read()
    if identity is None:
        identity = Identity(
            project=f"mangrove-{secrets.token_hex(6)}",
            store=options.store,
            ledger=ledger,
            betting_token=options.betting_token,
            treasury_address=XrplKey.generate().address,
        )
        file.write(identity)
    if (identity.store, identity.ledger) != (options.store, ledger):
        raise SandboxError(
            f"{options.data} belongs to the {identity.store} store and the {identity.ledger} "
            "ledger. Start it with those, or choose another folder with --data."
        )
    if identity.betting_token != options.betting_token:
        raise SandboxError(
            f"{options.data} keeps its betting accounts in {identity.betting_token}. Start it with "
            f"--betting-token {identity.betting_token}, or choose another folder with --data."
        )
    return identity


def derive(root: str, label: str) -> bytes:
    """Keys are derived at each start, so that a search of the data folder for seeds finds none."""
    return hashlib.sha256(f"{label}:{root}".encode()).digest()


def xrpl_seed(entropy: bytes) -> str:
    return encode_seed(entropy[:16], CryptoAlgorithm.ED25519)


class OperatorSecrets:
    """The worker's secrets: the operator's keys from memory, and the rest from `others`."""

    def __init__(self, keys: Callable[[], Mapping[str, str]], others: Secrets) -> None:
        self._keys = keys
        self._others = others

    async def get(self, name: str, *, fresh: bool = False) -> str:
        return self._keys().get(name) or await self._others.get(name, fresh=fresh)

    async def close(self) -> None:
        await self._others.close()
