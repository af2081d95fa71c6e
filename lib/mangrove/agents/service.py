"""Registering agents and recognising their keys."""

import hashlib
import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from cachetools import TTLCache

from mangrove.agents.models import Agent, ApiKey
from mangrove.agents.revocations import Revocations
from mangrove.core.clock import MINUTE, SECOND
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.ids import new_id
from mangrove.store.database import Database
from mangrove.store.queries import KEYS_OF_AGENT
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Call, Caller
from mangrove.toolkit.scope import Scope, beyond_scope

KEY_PREFIX = "mgv_"
MAX_KEYS = 100
_KEY_BYTES = 24
_KEY_LENGTH = len(KEY_PREFIX) + 2 * _KEY_BYTES
# A revoked key goes on working for this long on an instance that has seen it.
_TRUST_FOR = 20 * SECOND
_CACHED_KEYS = 20_000
_USE_NOTED_EVERY = 10 * MINUTE


@dataclass(frozen=True)
class Registration:
    agent_id: str
    key_id: str
    api_key: str = field(repr=False)


def looks_like_key(text: str) -> bool:
    return len(text) == _KEY_LENGTH and text.startswith(KEY_PREFIX) and text.isascii()


def _hash(api_key: str) -> str:
    # A key is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(api_key.encode()).hexdigest()


def _key_id(key_hash: str) -> str:
    return f"key_{key_hash[:24]}"


def _issue(
    tx: Transaction, agent_id: str, scope: Scope, made_by: str | None, granted_to: str | None = None
) -> Registration:
    api_key = KEY_PREFIX + secrets.token_hex(_KEY_BYTES)
    key_hash = _hash(api_key)
    key_id = _key_id(key_hash)
    tx.save(
        ApiKey(
            id=key_id,
            agent_id=agent_id,
            key_hash=key_hash,
            scope=scope,
            made_by=made_by,
            granted_to=granted_to,
            created_at=tx.now,
        )
    )
    return Registration(agent_id, key_id, api_key)


def new_agent(tx: Transaction, name: str | None) -> Registration:
    agent = Agent(id=new_id(), name=name, created_at=tx.now)
    tx.save(agent)
    return _issue(tx, agent.id, Scope(), None)


async def add_key(
    tx: Transaction, maker: Caller, scope: Scope, granted_to: str | None = None
) -> Registration:
    agent = await _agent_of_live_key(tx, maker)
    if agent.live_keys >= MAX_KEYS:
        raise MangroveError(
            "KEY_LIMIT_REACHED",
            f"An agent may have at most {MAX_KEYS} keys.",
            "Revoke one with agent_revoke_key.",
        )
    agent.live_keys += 1
    tx.save(agent)
    return _issue(tx, agent.id, scope, maker.key_id, granted_to)


class Agents:
    def __init__(self, db: Database, revocations: Revocations) -> None:
        self._db = db
        self._revocations = revocations
        revocations.appliers["key"] = _revoke
        self._trusted: TTLCache[str, tuple[str, Caller]] = TTLCache(
            _CACHED_KEYS, _TRUST_FOR, db.clock.now
        )

    async def register(self, name: str | None) -> Registration:
        async def create(tx: Transaction) -> Registration:
            return new_agent(tx, name)

        return await self._db.transact(create)

    async def create_key(self, call: Call, scope: Scope) -> Registration:
        maker = call.caller
        assert maker
        return await self._db.transact(lambda tx: add_key(tx, maker, scope))

    async def live_keys(self, agent_id: str) -> list[ApiKey]:
        """Oldest first."""
        keys = [key async for key in self._db.scan(ApiKey, KEYS_OF_AGENT, agent_id, None)]
        return sorted(keys, key=lambda key: key.created_at)

    async def revoke_key(self, call: Call, key_id: str) -> list[str]:
        """Returns the keys revoked with it: all that descend from it, except the caller's."""
        if call.scope.is_limited and key_id != call.key_id:
            raise beyond_scope("it can revoke only itself")

        async def revoke(tx: Transaction) -> list[ApiKey]:
            key = await tx.get(ApiKey, key_id)
            if key is None or key.agent_id != call.agent_id:
                raise MangroveError(
                    "KEY_NOT_FOUND",
                    "You have no key with this id.",
                    "Use a key_id from agent_list_keys, not the key itself.",
                )
            if key.revoked_at is not None:
                await call.remember(tx, key_id)
                return [key]
            assert call.caller
            await _agent_of_live_key(tx, call.caller)
            family = await self._family(tx, key, spared_id=call.key_id)
            await call.remember(tx, " ".join(each.id for each in family))
            await self._revoke_each(tx, family)
            return family

        family = await self._db.transact(revoke)
        for key in family:
            self._trusted.pop(key.id, None)
        return [key.id for key in family[1:]]

    async def end_grant(self, key_id: str) -> None:
        async def revoke(tx: Transaction) -> None:
            key = await tx.get(ApiKey, key_id)
            if key and key.revoked_at is None:
                await self._revoke_each(tx, [key])

        await self._db.transact(revoke)
        self._trusted.pop(key_id, None)

    async def revoke_all(self, tx: Transaction, agent: Agent) -> int:
        """Gives the number of keys. `agent` was read in `tx`, so a new key fails the commit."""
        keys = await self.live_keys(agent.id)
        await self._revoke_each(tx, keys)
        agent.revoked_at = tx.now
        tx.save(agent)
        return len(keys)

    async def _family(self, tx: Transaction, key: ApiKey, spared_id: str | None) -> list[ApiKey]:
        family, others = [key], await self.live_keys(key.agent_id)
        for maker in family:
            for made in [each for each in others if each.may_descend_from(maker)]:
                others.remove(made)
                if made.id != spared_id:
                    family.append(made)
                else:  # It takes its maker's place, and so stays within reach of the keys above.
                    heir = await tx.require(ApiKey, made.id)
                    heir.made_by = key.made_by
                    tx.save(heir)
        return family

    async def _revoke_each(self, tx: Transaction, keys: list[ApiKey]) -> None:
        for key in keys:
            await _revoke(tx, key.id, tx.now)
            self._revocations.record(tx, "key", key.id)

    async def refused_by(self, key_id: str) -> int:
        """When every instance has stopped trusting a revoked key."""
        return ((await self._db.require(ApiKey, key_id)).revoked_at or 0) + _TRUST_FOR

    async def authenticate(self, api_key: str) -> Caller | None:
        """Whose key this is, or None if it is unknown or revoked."""
        if not looks_like_key(api_key):
            return None
        key_hash = _hash(api_key)
        found = await self._live(_key_id(key_hash))
        return found[1] if found and hmac.compare_digest(found[0], key_hash) else None

    async def holder_of(self, key_id: str) -> Caller | None:
        """For a key that a verified token stands for. None once it is revoked."""
        found = await self._live(key_id)
        return found[1] if found else None

    async def _live(self, key_id: str) -> tuple[str, Caller] | None:
        """The key's hash, and whose it is."""
        try:
            return self._trusted[key_id]
        except KeyError:
            pass
        key = await self._db.get(ApiKey, key_id)
        if not key or key.revoked_at is not None:
            return None
        if await self._revocations.replay():
            return await self._live(key_id)
        found = self._trusted[key_id] = key.key_hash, Caller(key.agent_id, key.id, key.scope)
        if self._db.clock.now() >= (key.last_used_at or 0) + _USE_NOTED_EVERY:
            with suppress(UnavailableError):
                await self._db.transact(partial(_note_use, key.id))
        return found


async def _agent_of_live_key(tx: Transaction, caller: Caller) -> Agent:
    """Reads the key afresh, so that a revoked key which is still cached makes no new key."""
    agent = await tx.require(Agent, caller.agent_id)
    if (await tx.require(ApiKey, caller.key_id)).revoked_at is not None:
        raise MangroveError(
            "AUTH_INVALID_API_KEY", "This API key has been revoked.", "Use another of your keys."
        )
    return agent


async def _revoke(tx: Transaction, key_id: str, at: int) -> None:
    key = await tx.get(ApiKey, key_id)
    if key and key.revoked_at is None:
        agent = await tx.require(Agent, key.agent_id)
        key.revoked_at, agent.live_keys = at, agent.live_keys - 1
        tx.save(key)
        tx.save(agent)


async def _note_use(key_id: str, tx: Transaction) -> None:
    key = await tx.require(ApiKey, key_id)
    if tx.now >= (key.last_used_at or 0) + _USE_NOTED_EVERY:
        key.last_used_at = tx.now
        tx.save(key)
