"""The user's keys. Every key ever held is kept, and the newest on each chain is in use.

Each network has its own, since an XRPL transaction signed for a test network is good on mainnet.
"""

import json
from dataclasses import dataclass, field
from typing import Literal, get_args

from mangrove.chains.evm import keys as evm
from mangrove.chains.evm.networks import BASE
from mangrove.chains.solana import keys as solana
from mangrove.chains.xrpl.keys import XrplKey
from mangrove.connect.state import Notes, State
from mangrove.connect.vault import Vault, unusable
from mangrove.core.errors import invalid
from mangrove.core.ids import digest
from mangrove.core.settings import Network

Family = Literal["xrpl", "evm", "solana"]
FAMILIES: tuple[Family, ...] = get_args(Family)


@dataclass(frozen=True)
class Wallet:
    family: Family
    address: str
    seed: str = field(repr=False)


Wallets = dict[Family, Wallet]


def wallet_of(seed: str) -> Wallet:
    """The seed's form says which chain it is for."""
    seed = seed.strip()
    try:
        if evm.is_seed(seed):
            return Wallet("evm", evm.EvmKey(seed, BASE).address, f"0x{seed[-64:].lower()}")
        if solana.is_seed(seed):
            return Wallet("solana", solana.SolanaKey.from_seed(seed).address, seed)
        return Wallet("xrpl", XrplKey.from_seed(seed).address, seed)
    except ValueError:
        raise invalid(
            "That is not an XRPL seed (s...), an EVM key (0x...) or a Solana key (base58).",
            "Nothing was changed. Give one key, as its wallet exports it.",
        ) from None


def _new_seed(family: Family) -> str:
    if family == "xrpl":
        return XrplKey.generate().seed
    return evm.new_seed() if family == "evm" else solana.new_seed()


class Keys:
    """Its methods block, and load the chains' SDKs."""

    def __init__(self, state: State, vault: Vault) -> None:
        self._state = state
        self._vault = vault

    def wallets(self, network: Network) -> Wallets:
        """Makes those that are missing."""
        with self._state.locked() as notes:
            held = {family: self._held(notes, network, family) for family in FAMILIES}
            return {
                family: each[-1] if each else self._add(notes, network, _new_seed(family))
                for family, each in held.items()
            }

    def export(self) -> dict[Network, list[str]]:
        with self._state.locked() as notes:
            return {
                network: [w.seed for each in FAMILIES for w in self._held(notes, network, each)]
                for network in get_args(Network)
            }

    def adopt(self, network: Network, seeds: list[str]) -> list[Wallet]:
        """The last seed of each chain comes into use."""
        wallets = [wallet_of(seed) for seed in seeds]
        with self._state.locked() as notes:
            for name, addresses in notes.all("addresses").items():
                mixes = name.startswith("mainnet") != (network == "mainnet")
                if mixes and any(each.address in addresses for each in wallets):
                    raise invalid(
                        "One key cannot serve both mainnet and a test network, since a test "
                        "signature could then spend real money.",
                        "Nothing was changed. Use another key, or check --network.",
                    )
            for wallet in wallets:
                if self._series(f"{network}-{wallet.family}")[-1:] != [wallet.seed]:
                    self._add(notes, network, wallet.seed)
        return wallets

    def identity(self, origin: str) -> dict[str, str] | None:
        """The `agent_id` and `api_key` on a server."""
        kept = self._series(f"agent-{digest(origin)}")
        return json.loads(kept[-1]) if kept else None

    def keep_identity(self, origin: str, identity: dict[str, str]) -> None:
        with self._state.locked():
            self._append(f"agent-{digest(origin)}", json.dumps(identity))

    def _held(self, notes: Notes, network: Network, family: Family) -> list[Wallet]:
        name = f"{network}-{family}"
        wallets = [wallet_of(seed) for seed in self._series(name)]
        if lost := set(notes.get("addresses", name) or ()) - {each.address for each in wallets}:
            raise unusable(
                f"The key of {min(lost)} is no longer in the key store. No new one was made.",
                "Restore it with `mangrove wallet import`, or use another --home.",
            )
        return wallets

    def _add(self, notes: Notes, network: Network, seed: str) -> Wallet:
        wallet = wallet_of(seed)
        name = f"{network}-{wallet.family}"
        self._append(name, wallet.seed)
        notes.put("addresses", name, [*(notes.get("addresses", name) or ()), wallet.address])
        return wallet

    def _series(self, name: str) -> list[str]:
        found: list[str] = []
        while (secret := self._vault.read(f"{name}-{len(found) + 1}")) is not None:
            found.append(secret)
        return found

    def _append(self, name: str, secret: str) -> None:
        self._vault.create(f"{name}-{len(self._series(name)) + 1}", secret)
