"""Short-lived JWTs that stand for a key. None is stored, and each ends with its key."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import jwt

from mangrove.agents.service import Agents
from mangrove.core.clock import HOUR, SECOND, Clock
from mangrove.core.ids import new_id
from mangrove.secrets.sealing import Sealer
from mangrove.toolkit.call import Caller

PLAIN_PATH, OAUTH_PATH = "/mcp", "/mcp/oauth"
LASTS = HOUR
_ALGORITHM = "HS256"
_PURPOSE = "access tokens"
_LONGEST_TOKEN = 4_000


@dataclass(frozen=True)
class Bearer:
    caller: Caller
    client_id: str


def looks_like_token(text: str) -> bool:
    return text.startswith("eyJ") and text.count(".") == 2 and len(text) <= _LONGEST_TOKEN


class AccessTokens:
    def __init__(self, agents: Agents, sealer: Sealer, clock: Clock, public_url: str) -> None:
        self.issuer = public_url.rstrip("/")
        self._agents = agents
        self._sealer = sealer
        self._clock = clock

    async def issue(self, caller: Caller, client_id: str, paths: Sequence[str]) -> str:
        name, key = next(iter((await self._sealer.keys_for(_PURPOSE)).items()))
        now = self._clock.now()
        claims = {
            "iss": self.issuer,
            "aud": [self.issuer + path for path in paths],
            "sub": caller.agent_id,
            "key_id": caller.key_id,
            "client_id": client_id,
            "jti": new_id(),
            "iat": now // SECOND,
            "exp": (now + LASTS) // SECOND,
        }
        return jwt.encode(claims, key, _ALGORITHM, {"kid": name, "typ": "at+jwt"})

    def claims_to_be_ours(self, text: str) -> bool:
        """A gateway in front of Mangrove may send a JWT of its own."""
        with suppress(jwt.InvalidTokenError):
            if looks_like_token(text):
                unverified = jwt.decode(text, options={"verify_signature": False})
                return unverified.get("iss") == self.issuer
        return False

    async def verify(self, token: str, path: str) -> Bearer | None:
        """None unless it is ours, for that endpoint, in time, and its key still stands."""
        if not looks_like_token(token):
            return None
        try:
            name = str(jwt.get_unverified_header(token).get("kid"))
            key = (await self._sealer.keys_for(_PURPOSE)).get(name)
            if key is None:
                return None
            # The time is checked below, by Mangrove's own clock.
            claims = jwt.decode(
                token,
                key,
                [_ALGORITHM],
                {"verify_exp": False, "verify_iat": False},
                audience=self.issuer + path,
                issuer=self.issuer,
            )
        except jwt.InvalidTokenError:
            return None
        if claims["exp"] * SECOND <= self._clock.now():
            return None
        caller = await self._agents.holder_of(claims["key_id"])
        return Bearer(caller, claims["client_id"]) if caller else None
