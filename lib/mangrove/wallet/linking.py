"""Making and revoking links between agents and wallets."""

import secrets

from mangrove.agents.inbox import notify
from mangrove.agents.revocations import Revocations
from mangrove.core.clock import MINUTE, iso
from mangrove.core.errors import MangroveError
from mangrove.store.database import Database
from mangrove.store.queries import LINKS_OF_WALLET
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call
from mangrove.toolkit.replies import NextAction
from mangrove.wallet.links import MAX_LINKS, WalletLinks, wrong_key
from mangrove.wallet.models import LinkChallenge, WalletCut, WalletLink, link_id

_CHALLENGE_LASTS = 10 * MINUTE
_CLOCK_SKEW = MINUTE


class Linking:
    def __init__(
        self, db: Database, links: WalletLinks, revocations: Revocations, public_url: str
    ) -> None:
        self._revocations = revocations
        revocations.appliers["cut"] = self._cut_off
        self._db = db
        self._links = links
        self._public_url = public_url

    async def require_room(self, call: Call, address: str | None = None) -> None:
        held = [link.address for link in await self._links.of_agent(call.agent_id)]
        if len(held) >= MAX_LINKS and address not in held:
            raise MangroveError(
                "WALLET_LIMIT_REACHED",
                f"An agent may link at most {MAX_LINKS} wallets.",
                "Use one that you have, or call agent_register for another agent.",
            )

    async def challenge(self, call: Call, address: str, network: str) -> LinkChallenge:
        record_id = link_id(call.agent_id, address, network)

        async def issue(tx: Transaction) -> LinkChallenge:
            challenge = await tx.get(LinkChallenge, record_id)
            if challenge and tx.now < challenge.purge_at - _CHALLENGE_LASTS // 2:
                return challenge
            expires_at = tx.now + _CHALLENGE_LASTS
            text = (
                "Link this wallet to a Mangrove agent.\n"
                f"Host: {self._public_url}\nNetwork: {network}\nAgent: {call.agent_id}\n"
                f"Address: {address}\nExpires: {iso(expires_at)}\nNonce: {secrets.token_hex(16)}"
            )
            challenge = LinkChallenge(id=record_id, text=text, purge_at=expires_at)
            tx.save(challenge)
            return challenge

        return await self._db.transact(issue)

    async def link_new(self, call: Call, address: str, network: str) -> None:
        """Link a wallet that was made just now, and so has no owner to tell."""
        link = self._new_link(call, address, network, address, self._db.clock.now())
        await self._db.write(lambda tx: tx.save(link))

    async def link(
        self,
        call: Call,
        address: str,
        network: str,
        proof: str | tuple[str, str],
        *,
        revoke_others: bool,
    ) -> None:
        """`proof` is the address of a seed's key, or else a signature and its public key."""
        record_id = link_id(call.agent_id, address, network)

        async def save(tx: Transaction) -> None:
            await call.remember(tx, record_id)
            if isinstance(proof, str):
                key_address = proof
            else:
                key_address = await self._use_challenge(tx, record_id, address, network, *proof)
            link = await tx.get(WalletLink, record_id)
            if link is None:
                link = self._new_link(call, address, network, key_address, tx.now)
                _announce(tx, link)
            link.key_address = key_address
            tx.save(link)
            if revoke_others:
                subject = f"{network}.{address}.{call.agent_id}"
                await self._cut_off(tx, subject, tx.now + _CLOCK_SKEW)
                self._revocations.record(tx, "cut", subject)

        await self._db.transact(save)

    def _new_link(
        self, call: Call, address: str, network: str, key_address: str, now: int
    ) -> WalletLink:
        return WalletLink(
            id=link_id(call.agent_id, address, network),
            agent_id=call.agent_id,
            address=address,
            chain=self._links.chains.read(address)[0].name,
            network=network,
            key_address=key_address,
            linked_at=now,
        )

    async def _cut_off(self, tx: Transaction, subject: str, linked_by: int) -> None:
        network, address, kept_agent_id = subject.split(".")
        cut_at, cut_id = min(linked_by, tx.now), WalletCut.id_of(address, network)
        cut = await tx.get(WalletCut, cut_id) or WalletCut(id=cut_id, cut_at=cut_at)
        cut.cut_at = max(cut.cut_at, cut_at)
        tx.save(cut)
        async for other in self._db.scan(WalletLink, LINKS_OF_WALLET, address, network):
            if other.agent_id != kept_agent_id and other.linked_at <= linked_by:
                tx.delete(WalletLink, other.id)

    async def _use_challenge(
        self,
        tx: Transaction,
        record_id: str,
        address: str,
        network: str,
        signature: str,
        public_key: str,
    ) -> str:
        challenge = await tx.get(LinkChallenge, record_id)
        again = "Call wallet_link with only the address, and sign that challenge's UTF-8 bytes."
        if challenge is None or tx.now >= challenge.purge_at:
            raise MangroveError(
                "NOT_AUTHORIZED", "There is no open challenge: it was used, or expired.", again
            )
        chain, _ = self._links.chains.read(address)
        key_address = await chain.signer_of(address, challenge.text.encode(), signature, public_key)
        if key_address is None:
            raise MangroveError(
                "NOT_AUTHORIZED", "The signature is not this key's, over your challenge.", again
            )
        if not await chain.controls(key_address, address, network):
            raise wrong_key(address)
        tx.delete(LinkChallenge, record_id)
        return key_address


def _announce(tx: Transaction, link: WalletLink) -> None:
    cut_off = NextAction(
        tool="wallet_link",
        arguments={"address": link.address, "network": link.network, "revoke_others": True},
        why="Only if agent_id is not one of yours: then somebody else has the wallet's key. "
        "Replace the key or move the funds, and cut that agent off with this.",
    )
    data = {"agent_id": link.agent_id, "network": link.network}
    notify(tx, link.address, "wallet.linked", data, [cut_off])
