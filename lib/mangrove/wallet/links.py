"""An address is not a credential: this decides who may act for a wallet."""

import asyncio
from contextlib import suppress
from itertools import compress

from cachetools import TTLCache
from pydantic import SecretStr

from mangrove.chains.xrpl.addresses import is_address
from mangrove.core.clock import MINUTE
from mangrove.core.errors import MangroveError
from mangrove.operations.models import Proof
from mangrove.operations.spending import not_proved
from mangrove.operations.xrpl.driver import CHAIN
from mangrove.store.database import Database
from mangrove.store.queries import LINKS_OF_AGENT, LINKS_OF_WALLET
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.wallet.chains.port import WalletChains
from mangrove.wallet.keys_in_force import KeysInForce
from mangrove.wallet.models import WalletCut, WalletLink, link_id

MAX_LINKS = 30
"""The store can match one query against no more addresses than this."""

_REMEMBERED_AGENTS = 10_000


class WalletLinks:
    def __init__(
        self, db: Database, chains: WalletChains, keys: KeysInForce, home_network: str
    ) -> None:
        self._db = db
        self._keys = keys
        self.chains = chains
        self._home_network = home_network
        self._firsts: TTLCache[tuple[str, str], WalletLink] = TTLCache(
            _REMEMBERED_AGENTS, MINUTE, db.clock.now
        )

    async def of_agent(self, agent_id: str) -> list[WalletLink]:
        """Oldest first."""
        page = await self._db.query(
            WalletLink, LINKS_OF_AGENT, agent_id, limit=MAX_LINKS, skip_newer=True
        )
        return page.records

    async def is_proved_by_anyone(self, address: str) -> bool:
        """A linked address is no typo, since somebody has proved that they hold its key."""
        values = [address, self._home_network]
        return bool((await self._db.store.query(LINKS_OF_WALLET, values, limit=1)).documents)

    async def addresses(self, agent_id: str) -> list[str]:
        """The agent's wallets on the network that this deployment settles on, XRPL ones first."""
        links = sorted(await self.of_agent(agent_id), key=lambda link: link.chain != CHAIN)
        at_home = [link for link in links if link.network == self._home_network]
        standing = await asyncio.gather(*map(self._stands, at_home))
        return [link.address for link in compress(at_home, standing)]

    async def choose(
        self, call: Call, chain: str, address: str | None, seed: SecretStr | None = None
    ) -> Proof:
        """The wallet that the call names, or whose seed it carries, or else the first linked."""
        if address is None and seed:
            meant = [key.address for key in await self.chains.named(chain).keys_from(seed)]
            linked = await self.addresses(call.agent_id) if len(meant) > 1 else []
            address = next((each for each in meant if each in linked), meant[0])
        if address is None:
            return Proof(await self.first(call, chain), self._home_network, linked=True)
        _, address = self.chains.read(address, only=chain)
        return await self.require(call, address, self._home_network, seed)

    async def trader(self, call: Call, *, on_base: bool = False) -> str:
        """The first wallet that can trade here: on the chain that is preferred, if there is one."""
        preferred, other = ("evm", CHAIN) if on_base else (CHAIN, "evm")
        try:
            return await self.first(call, preferred)
        except MangroveError as missing:
            if missing.code == "WALLET_NOT_FOUND":
                with suppress(MangroveError):
                    return await self.first(call, other)
            raise

    async def first(self, call: Call, chain: str = CHAIN) -> str:
        """The wallet that a tool uses when the call names none."""
        # The oldest link stays the oldest while it stands, and one read costs less than a query.
        known = self._firsts.get((call.agent_id, chain))
        is_kept = known and await self._db.get(WalletLink, known.id) == known
        if known and is_kept and await self._stands(known):
            return known.address
        for link in await self.of_agent(call.agent_id):
            if (link.chain, link.network) == (chain, self._home_network) and await self._stands(
                link
            ):
                self._firsts[call.agent_id, chain] = link
                return link.address
        title = self.chains.named(chain).title
        raise MangroveError(
            "WALLET_NOT_FOUND",
            f"You have no linked wallet on {title} ({self._home_network}).",
            f"Call wallet_link with your address on {title}."
            if chain == "icp"
            else "Call wallet_create, or wallet_link for a wallet that you already have.",
        )

    async def of_payer(self, call: Call, address: str, seed: SecretStr | None) -> Proof:
        """Like `require`, but the seed may belong to another wallet, which only pays."""
        _, address = self.chains.read(address)
        if await self.is_linked(call.agent_id, address, self._home_network):
            return Proof(address, self._home_network, linked=True)
        return await self.require(call, address, self._home_network, seed)

    async def is_linked(
        self, agent_id: str, address: str, network: str, tx: Transaction | None = None
    ) -> bool:
        link = await (tx or self._db).get(WalletLink, link_id(agent_id, address, network))
        return link is not None and await self._stands(link)

    async def proof_stands(
        self, address: str, network: str, key_address: str | None, proved_at: int
    ) -> bool:
        cut = await self._db.get(WalletCut, WalletCut.id_of(address, network))
        if cut and cut.cut_at >= proved_at:
            return False
        return not is_address(address) or await self._keys.accepts(address, network, key_address)

    async def _stands(self, link: WalletLink) -> bool:
        """Deletes the link if the ledger no longer accepts the key that proved it."""
        if link.chain != CHAIN or await self._keys.accepts(
            link.address, link.network, link.key_address
        ):
            return True

        async def unlink(tx: Transaction) -> None:
            if await tx.get(WalletLink, link.id) == link:
                tx.delete(WalletLink, link.id)

        await self._db.transact(unlink)
        return False

    async def require(
        self, call: Call, address: str, network: str, seed: SecretStr | None = None
    ) -> Proof:
        """Proof by an earlier link, or by a seed, which proves the wallet for this call alone."""
        chain, address = self.chains.read(address)
        linked = await self.is_linked(call.agent_id, address, network)
        if seed is None:
            if not linked:
                raise not_proved(address, network)
            return Proof(address, network, linked)
        for key in await chain.keys_from(seed):
            if await chain.controls(key.address, address, network):
                self._keys.note_accepted(address, network, key.address)
                return Proof(address, network, linked, key, key_address=key.address)
        raise wrong_key(address)


def wrong_key(address: str) -> MangroveError:
    return MangroveError(
        "NOT_AUTHORIZED",
        f"The ledger does not accept this key for {address}.",
        "Use the wallet's own key. On the XRP Ledger that is its regular key, or its master key "
        "if that is enabled.",
    )
