"""The node's JSON-RPC endpoint, which can also run alone."""

import json

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from mangrove.sandbox.bodies import read_object
from mangrove.sandbox.guard import guarded
from mangrove.sandbox.loopback import HOST, Port
from mangrove.sandbox.xrpl.node import XrplNode, is_api_version


def create_app(node: XrplNode) -> Starlette:
    async def call(request: Request) -> Response:
        body = await read_object(request)
        method, listed = body.get("method"), body.get("params") or [{}]
        if not isinstance(method, str) or not method:
            raise HTTPException(400, "'method' must be a method's name.")
        if not isinstance(listed, list) or len(listed) != 1 or not isinstance(listed[0], dict):
            raise HTTPException(400, "'params' must be a list of one object.")
        if not is_api_version(listed[0].get("api_version", 1)):
            raise HTTPException(400, "invalid_API_version\r\n")
        try:
            reply = json.dumps({"result": node.handle(method, listed[0])})
        except RecursionError:
            raise HTTPException(400, "'params' is nested too deeply.") from None
        return Response(reply, media_type="application/json")

    return Starlette(routes=[Route("/", call, methods=["POST"])])


def serve(port: int) -> None:
    # The guard must know the port beforehand, also when the system picks it.
    free = Port(port)
    free.socket.close()
    app = guarded(create_app(XrplNode()), free.hosts)
    uvicorn.run(app, host=HOST, port=free.number, access_log=False)
