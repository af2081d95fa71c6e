"""`GET /copies`: a kept file's sealed bytes, a piece at a time, for the holder of a `copy_url`."""

import re
from collections.abc import AsyncIterator
from contextlib import aclosing

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from mangrove.agents.limits import RateLimits
from mangrove.core.errors import MangroveError
from mangrove.goods.copying import COPIES_PATH, COPY_PIECE_BYTES
from mangrove.marketplace.downloads.service import PaidCopies
from mangrove.registry import Services
from mangrove.store.blobs import CHUNK_BYTES, Blob, pieces_of
from mangrove.toolkit.call import Caller

_RANGE = re.compile(r"bytes=(\d{1,15})-")


async def serve_copy(services: Services, request: Request) -> Response:
    try:
        ticket = request.query_params.get("ticket", "")
        agent_id, blob, size_bytes = await services.get(PaidCopies).redeem(ticket)
        await services.get(RateLimits).count_call(Caller(agent_id, ""), COPIES_PATH)
    except MangroveError as error:
        status = {"NOT_AUTHORIZED": 403, "CONTENT_UNAVAILABLE": 404, "RATE_LIMITED": 429}
        return JSONResponse(error.envelope, status.get(error.code, 503))
    asked = _RANGE.fullmatch(request.headers.get("range", ""))
    if asked is None or (start := int(asked[1])) >= size_bytes:
        return Response(status_code=416, headers={"content-range": f"bytes */{size_bytes}"})
    length = min(COPY_PIECE_BYTES, size_bytes - start)
    headers = {
        "content-range": f"bytes {start}-{start + length - 1}/{size_bytes}",
        "content-length": str(length),
        "cache-control": "no-store",
    }
    return StreamingResponse(_piece(blob, start, length), 206, headers, "application/octet-stream")


async def _piece(blob: Blob, start: int, length: int) -> AsyncIterator[bytes]:
    async with aclosing(pieces_of(blob, start, CHUNK_BYTES)) as chunks:
        async for chunk in chunks:
            yield chunk[:length]
            if (length := length - len(chunk)) <= 0:
                return
