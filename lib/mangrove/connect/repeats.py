"""Refuses a keyless repeat. The server cannot, since every call from here carries a key."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import BaseModel

from mangrove.connect.limits import DECIMALS
from mangrove.connect.state import Notes, State
from mangrove.connect.upstream import Json, Upstream, is_in_doubt
from mangrove.core.clock import MINUTE
from mangrove.core.errors import MangroveError, UnavailableError
from mangrove.core.ids import digest
from mangrove.core.money import parse_units

_WINDOW = 2 * MINUTE
_SAME_BY = {
    "wallet_send": ("destination", "destination_tag", "amount", "asset", "chain"),
    "marketplace_buy": ("listing_id", "quantity", "pay_with"),
    "marketplace_make_offer": ("listing_id", "quantity", "inputs"),
    "metrics_buy_credits": ("pay_with",),
    "account_deposit": ("amount",),
    "account_withdraw": ("amount",),
    "prediction_place": ("marketId", "outcome", "amount"),
}
"""The arguments that make two calls the same one."""


class _Earlier(BaseModel):
    idempotency_key: str
    operation_id: str | None = None
    """None until the server has named one."""


class Repeats:
    def __init__(self, upstream: Upstream, state: State, network: str) -> None:
        self._upstream = upstream
        self._state = state
        self._kind = f"recent {network} {upstream.endpoint.origin}"

    async def once(
        self, tool: str, given: Json, key: str, send: Callable[[], Awaitable[Json]]
    ) -> Json:
        """`given` is the model's own arguments, and `key` the one that the call goes under."""
        if tool not in _SAME_BY:
            return await send()
        values = {"pay_with": "xrpl", "quantity": 1, "chain": "xrpl", "asset": "XRP"} | given
        values["amount"] = values.pop("amount_xrp", values.get("amount"))
        name = digest(tool, *(_one_spelling(values.get(each)) for each in _SAME_BY[tool]))
        if "idempotency_key" not in given:
            await self._claim(name, key)
        try:
            reply = await send()
        except UnavailableError:
            await self._note(name, _Earlier(idempotency_key=key))
            raise
        except MangroveError:
            await self._forget(name, key)
            raise
        if _has_failed(reply):
            await self._forget(name, key)
        else:
            operation_id = (reply.get("operation") or {}).get("operation_id")
            await self._note(name, _Earlier(idempotency_key=key, operation_id=operation_id))
        return reply

    async def _claim(self, name: str, key: str) -> None:
        def claim(notes: Notes) -> _Earlier:
            if noted := notes.get(self._kind, name):
                return _Earlier(**noted)
            notes.put(self._kind, name, {"idempotency_key": key}, _WINDOW)
            return _Earlier(idempotency_key=key)

        while (earlier := await self._state.transact(claim)).idempotency_key != key:
            if not await self._has_failed_since(earlier):
                raise _possible_duplicate(earlier)
            await self._forget(name, earlier.idempotency_key)

    async def _has_failed_since(self, earlier: _Earlier) -> bool:
        if earlier.operation_id is None:
            return False
        asked = {"operation_id": earlier.operation_id}
        reply = await self._upstream.call("agent_get_operation", asked)
        # Only the error of a failed operation names it.
        return _has_failed(reply) and reply.get("operation_id") == earlier.operation_id

    async def _note(self, name: str, call: _Earlier) -> None:
        await self._state.transact(lambda n: n.put(self._kind, name, call.model_dump(), _WINDOW))

    async def _forget(self, name: str, key: str) -> None:
        def forget(notes: Notes) -> None:
            if (notes.get(self._kind, name) or {}).get("idempotency_key") == key:
                notes.delete(self._kind, name)

        await self._state.transact(forget)


def _has_failed(reply: Json) -> bool:
    return bool(reply.get("error")) and not is_in_doubt(reply)


def _one_spelling(value: object) -> str:
    with suppress(ValueError):
        return str(parse_units(value, DECIMALS))
    return re.sub(r"[\s_-]", "", str(value).casefold())


def _possible_duplicate(earlier: _Earlier) -> MangroveError:
    return MangroveError(
        "POSSIBLE_DUPLICATE",
        "This repeats a call of the last 2 minutes that has not failed, so nothing was sent.",
        "To see how that call went, repeat it with the idempotency_key given here. To do it "
        "again on purpose, add a new idempotency_key of your own.",
        **earlier.model_dump(exclude_none=True),
    )
