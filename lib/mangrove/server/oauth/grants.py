"""From a person's consent to a code, and from a code to tokens that stand for a limited key."""

import hashlib
import hmac
import secrets
from dataclasses import dataclass, field

from mcp.server.auth.provider import TokenError, construct_redirect_uri
from mcp.shared.auth import OAuthToken

from mangrove.agents.access_tokens import LASTS, OAUTH_PATH, AccessTokens
from mangrove.agents.service import Agents, add_key, new_agent
from mangrove.core.clock import DAY, MINUTE, SECOND
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.server.oauth.clients import Clients
from mangrove.server.oauth.models import Asked, Code, RefreshToken
from mangrove.store.database import Database
from mangrove.store.transaction import Transaction
from mangrove.toolkit.call import Caller
from mangrove.toolkit.scope import Scope

_CODE_LASTS = 10 * MINUTE  # A person has to save the recovery key first.
_REFRESH_LASTS = 60 * DAY
_REFRESH_PREFIX = "mgr_"


class AlreadyAnsweredError(Exception):
    pass


@dataclass(frozen=True)
class Consented:
    return_url: str = field(repr=False)
    recovery_key: str | None = field(repr=False)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _refused(cause: str) -> TokenError:
    return TokenError("invalid_grant", cause)


@dataclass(eq=False)
class Grants:
    _db: Database
    _agents: Agents
    _tokens: AccessTokens
    _clients: Clients

    def return_url(self, asked: Asked, **answer: str) -> str:
        return construct_redirect_uri(
            asked.redirect_uri, **answer, state=asked.state, iss=self._tokens.issuer
        )

    async def consent(self, asked: Asked, owner: Caller | None, scope: Scope) -> Consented:
        """With no `owner`, for a new agent."""
        code = f"{asked.id}.{secrets.token_urlsafe(32)}"

        async def record(tx: Transaction) -> str | None:
            if await tx.get(Code, asked.id):
                raise AlreadyAnsweredError
            made = None if owner else new_agent(tx, asked.client_name)
            maker = owner or made
            assert maker
            tx.save(
                Code(
                    id=asked.id,
                    code_hash=_hash(code),
                    asked=asked.model_copy(update={"state": None}),
                    agent_id=maker.agent_id,
                    maker_key_id=maker.key_id,
                    scope=scope.model_copy(update={"keeps_wallets": owner is None}),
                    expires_at=tx.now + _CODE_LASTS,
                    purge_at=tx.now + DAY,
                )
            )
            return made.api_key if made else None

        recovery_key = await self._db.transact(record)
        return Consented(self.return_url(asked, code=code), recovery_key)

    async def find_code(self, code: str) -> Code | None:
        found = await self._db.get(Code, code.partition(".")[0])
        return found if found and hmac.compare_digest(found.code_hash, _hash(code)) else None

    async def redeem(self, code_id: str) -> OAuthToken:
        """Call only once the verifier has been checked: a replay ends what the code granted."""
        refresh_token = _new_refresh_token()

        async def spend(tx: Transaction) -> tuple[Code, bool]:
            code = await tx.require(Code, code_id)
            if code.granted_key_id or tx.now >= code.expires_at:
                return code, False
            maker = Caller(code.agent_id, code.maker_key_id)
            key = await add_key(tx, maker, code.scope, code.asked.client_name)
            code.granted_key_id = key.key_id
            tx.save(code)
            await self._keep(tx, refresh_token, key.key_id, code.asked.client_id)
            return code, True

        try:
            code, is_first = await self._db.transact(spend)
        except UnavailableError:
            raise
        except MangroveError as error:
            raise _refused(error.message) from None
        if code.granted_key_id and is_first:
            return await self._reply(code.granted_key_id, code.asked.client_id, refresh_token)
        if code.granted_key_id:
            await self._agents.end_grant(code.granted_key_id)
        raise _refused("The code has expired, or was used before.")

    async def find_refresh_token(self, token: str) -> RefreshToken | None:
        found = await self._db.get(RefreshToken, _hash(token))
        return found if found and self._db.clock.now() < found.purge_at else None

    async def rotate(self, token: str) -> OAuthToken:
        successor = _new_refresh_token()

        async def spend(tx: Transaction) -> tuple[RefreshToken, bool]:
            old = await tx.require(RefreshToken, _hash(token))
            if old.is_spent:
                return old, False
            old.is_spent = True
            tx.save(old)
            await self._keep(tx, successor, old.key_id, old.client_id)
            return old, True

        old, is_first = await self._db.transact(spend)
        if not is_first:
            # Two parties have held it, and nobody can tell which is the client.
            await self._agents.end_grant(old.key_id)
            raise _refused("The refresh token was used before, so the grant has ended.")
        return await self._reply(old.key_id, old.client_id, successor)

    async def _keep(self, tx: Transaction, token: str, key_id: str, client_id: str) -> None:
        await self._clients.keep(tx, client_id)
        purge_at = tx.now + _REFRESH_LASTS
        tx.save(
            RefreshToken(id=_hash(token), key_id=key_id, client_id=client_id, purge_at=purge_at)
        )

    async def _reply(self, key_id: str, client_id: str, refresh_token: str) -> OAuthToken:
        caller = await self._agents.holder_of(key_id)
        if caller is None:
            raise _refused("The grant has been revoked.")
        return OAuthToken(
            access_token=await self._tokens.issue(caller, client_id, [OAUTH_PATH]),
            expires_in=LASTS // SECOND,
            refresh_token=refresh_token,
        )


def _new_refresh_token() -> str:
    return _REFRESH_PREFIX + secrets.token_urlsafe(32)
