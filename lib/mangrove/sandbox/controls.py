"""The sandbox's HTTP controls: what each of them shares."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any, TypeVar

from pydantic import BeforeValidator, TypeAdapter, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from mangrove.core.errors import MangroveError, UnavailableError, invalid
from mangrove.sandbox.bodies import read_body
from mangrove.sandbox.guard import is_from_another_site, refusal

T = TypeVar("T")

MAX_BODY_BYTES = 256 * 1024

Control = Callable[[bytes], Awaitable[dict[str, Any]]]
"""Takes the request's body and gives the reply, or raises MangroveError."""

_STATUS_OF_CODE = {"NOT_AUTHORIZED": 403, "REQUEST_TOO_LARGE": 413}
_MAX_FIELD_NAME = 40


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


NOT_BOOLEAN = BeforeValidator(_refuse_boolean)


def control_route(method: str, path: str, control: Control, hosts: Collection[str]) -> Route:
    async def endpoint(request: Request) -> Response:
        if is_from_another_site(request.headers, hosts):
            return refusal()
        try:
            return JSONResponse(await control(await _read_body(request)))
        except MangroveError as error:
            usual = 503 if isinstance(error, UnavailableError) else 400
            return JSONResponse(error.envelope, _STATUS_OF_CODE.get(error.code, usual))

    return Route(path, endpoint, methods=[method])


def parse(body: bytes, shape: type[T], example: str) -> T:
    try:
        return TypeAdapter(shape).validate_json(body)
    except ValidationError as error:
        causes = [
            f"{'.'.join(map(str, each['loc']))[:_MAX_FIELD_NAME] or 'body'}: "
            + each["msg"].removeprefix("Value error, ")
            for each in error.errors()[:3]
        ]
        raise invalid("; ".join(causes), f"Send JSON such as {example}.") from None


async def _read_body(request: Request) -> bytes:
    try:
        return await read_body(request, MAX_BODY_BYTES)
    except HTTPException as error:
        raise MangroveError("REQUEST_TOO_LARGE", error.detail, "Send less at a time.") from None
