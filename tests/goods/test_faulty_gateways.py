"""Gateways that fail or lie, and URIs that try to steer the fetch."""

import asyncio
import io
import os

import pytest
from starlette.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse

from mangrove.core.errors import MangroveError
from mangrove.goods.cipher import new_key
from mangrove.goods.ipfs.cid import DAG_PB, RAW, Cid
from mangrove.sandbox.ipfs.app import car
from tests.support.goods import seal

CAR = "application/vnd.ipld.car"
AR = "ar://" + "A-_b" * 10 + "xyz"
CID = Cid.of(b"hello world", 1, RAW)


def sending(body, media_type=None):
    return lambda request: Response(body, media_type=media_type)


@pytest.fixture(params=[(1_000, 0), (1_000, 1), (700_000, 0), (700_000, 1)], ids=str)
def file(request, blocks):
    """The sealed bytes, their CID, and the arguments of a check."""
    size, version = request.param
    sealed, goods = seal(os.urandom(size))
    cid = blocks.add(io.BytesIO(sealed), version).cid
    return sealed, cid, (f"ipfs://{cid}", *goods.values())


@pytest.fixture
async def wire():
    """A server that writes these bytes and hangs up."""
    servers = []

    async def start(reply):
        async def answer(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(reply)
            writer.close()

        servers.append(await asyncio.start_server(answer, "127.0.0.1", 0))
        return f"http://127.0.0.1:{servers[-1].sockets[0].getsockname()[1]}"

    yield start
    for server in servers:
        server.close()


async def test_a_faulty_gateway_is_passed_over_and_never_a_mismatch(
    file, blocks, serve, wire, stand_in, through
):
    sealed, cid, named = file
    tree = [(each, block) for each, block, _ in blocks.walk(cid)]
    forged = b"".join(car(cid, [*tree[:-1], (tree[-1][0], os.urandom(100))], True))
    for faulty in [
        await wire(b""),
        await wire(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n" % len(sealed) + sealed[:500]),
        await wire(b"HTTP/1.1 200 OK\r\n\r\n" + sealed[:500]),
        await serve(lambda request: Response(status_code=502)),
        await serve(lambda request: HTMLResponse("<html>Sorry, try again in a while</html>")),
        await serve(lambda request: RedirectResponse(f"{stand_in}/ipfs/{cid}")),
        await serve(sending(os.urandom(len(sealed)))),
        await serve(sending(forged, CAR)),
        await serve(sending(b"".join(car(cid, tree, True))[:-10], CAR)),
        await serve(sending(b"\xff" * 100, CAR)),
    ]:
        assert (await through(faulty).check(*named)).verdict == "unverified"
        assert (await through(faulty, stand_in).check(*named)).verdict == "verified"
        opened = io.BytesIO()
        await through(faulty, stand_in).download(*named, opened, max_bytes=len(sealed))
        assert len(opened.getvalue()) == len(sealed) - 28


async def test_a_lie_in_the_sellers_favour_verifies_nothing(file, serve, stand_in, through):
    promised, goods = seal(b"what the listing promises")
    liar, named = await serve(sending(promised)), (file[2][0], *goods.values())
    assert (await through(liar).check(*named)).verdict == "unverified"
    assert (await through(liar, f"{liar}/again").check(*named)).verdict == "unverified"
    assert (await through(liar, stand_in).check(*named)).verdict == "mismatch"


async def test_a_block_does_not_pass_for_the_file_that_it_describes(serve, through):
    sealed, goods = seal(b"goods")
    gateways = through(await serve(sending(sealed)))
    check = await gateways.check(f"ipfs://{Cid.of(sealed, 1, DAG_PB)}", *goods.values())
    assert check.verdict == "unverified"


@pytest.mark.parametrize("status_for_a_format", [200, 400])
async def test_one_plain_gateway_is_enough(file, serve, through, status_for_a_format):
    sealed, _, named = file
    plain = await serve(lambda get: Response(sealed, status_for_a_format if get.url.query else 200))
    assert (await through(plain).check(*named)).verdict == "verified"
    assert (await through(plain).check(*named[:2], new_key())).verdict == "mismatch"
    assert await through(plain).is_fetchable(named[0])


@pytest.mark.parametrize("uri", [AR, f"ipfs://{Cid.of(b'another layout', 1, DAG_PB)}"])
async def test_unproved_bytes_take_two_gateways_that_agree(uri, serve, wire, through):
    sealed, goods = seal(b"goods" * 100)
    right, wrong = (uri, *goods.values()), (uri, goods["content_hash"], new_key())
    one, two = [await serve(sending(sealed)) for _ in range(2)]
    liar = await serve(sending(os.urandom(100)))
    for named, verdict in ((right, "verified"), (wrong, "mismatch")):
        assert (await through(one, liar).check(*named)).verdict == "unverified"
        assert (await through(one, liar, two).check(*named)).verdict == verdict

    pages = [await serve(sending(b'{"error": "not found, try again later"}')) for _ in range(2)]
    cuts = [await wire(b"HTTP/1.1 200 OK\r\n\r\n" + sealed[:100]) for _ in range(2)]
    assert (await through(*pages, *cuts).check(*right)).verdict == "unverified"
    assert not await through(*pages).is_fetchable(uri)


@pytest.mark.parametrize("limit", [{"gateway_idle_seconds": 0.3}, {"content_timeout_seconds": 2}])
async def test_a_gateway_that_stalls_leaves_time_for_the_next(serve, through, limit):
    async def stall():
        yield b"x"
        await asyncio.Event().wait()

    sealed, goods = seal(b"goods")
    urls = await serve(lambda request: StreamingResponse(stall())), await serve(sending(sealed))
    check = await through(*urls, **limit).check(f"ipfs://{Cid.of(sealed, 1, RAW)}", *goods.values())
    assert check.verdict == "verified"


async def test_an_endless_reply_is_cut_at_the_size_limit(serve, through):
    async def endless():
        while True:
            yield bytes(65_536)
            await asyncio.sleep(0)

    gateways = through(await serve(lambda _: StreamingResponse(endless())), content_max_bytes=100)
    assert "size limit" in (await gateways.check(AR, "0" * 64, new_key())).cause


async def test_checks_past_the_bound_wait_their_turn(serve, through):
    sealed, goods = seal(b"goods")
    events = []

    async def answer(request):
        events.append(1)
        await asyncio.sleep(0.02)
        events.append(-1)
        return Response(sealed)

    gateways = through(await serve(answer), content_concurrent_checks=1)
    named = (f"ipfs://{Cid.of(sealed, 1, RAW)}", *goods.values())
    checks = await asyncio.gather(*(gateways.check(*named) for _ in range(3)))
    assert [check.verdict for check in checks] == ["verified"] * 3
    assert events == [1, -1] * 3


async def test_nothing_is_fetched_for_a_steering_uri_or_a_text_that_is_no_key(serve, through):
    asked = []
    origin = await serve(lambda request: asked.append(request.url.path) or Response(b"", 404))
    gateways = through(origin)
    for uri in [
        f"{origin}/files/{CID}",
        f"ipns://{CID}",
        "ipfs://name.invalid",
        "ipfs://",
        f"ipfs://{CID}/file",
        f"ipfs://{CID}/../../api/v0/add",
        f"ipfs://{CID}@{origin.removeprefix('http://')}",
        f"{AR}/file",
        "ar://name",
    ]:
        assert (await gateways.check(uri, "0" * 64, new_key())).verdict == "unverified"
        assert not await gateways.is_fetchable(uri)
    assert (await gateways.check(f"ipfs://{CID}", "0" * 64, "no key")).verdict == "mismatch"
    assert asked == []
    await gateways.check(AR, "0" * 64, new_key())
    await gateways.check(f"https://elsewhere.invalid/ipfs/{CID}?format=tar", "0" * 64, new_key())
    assert set(asked) == {f"/raw/{AR[5:]}", f"/ipfs/{CID}"}


async def test_a_download_needs_no_second_gateway_but_blame_does(serve, through):
    sealed, goods = seal(b"goods")
    gateways, opened = through(await serve(sending(sealed))), io.BytesIO()
    await gateways.download(AR, *goods.values(), opened, max_bytes=5)
    assert opened.getvalue() == b"goods"
    with pytest.raises(MangroveError, match="CONTENT_UNAVAILABLE") as refusal:
        await gateways.download(AR, goods["content_hash"], new_key(), opened, max_bytes=5)
    assert "Check the key" in refusal.value.suggestion


async def test_a_file_that_is_no_longer_held_is_not_fetchable(file, blocks, stand_in, through):
    _, cid, named = file
    assert await through(stand_in).is_fetchable(named[0])
    blocks.remove(cid)
    assert not await through(stand_in).is_fetchable(named[0])


async def test_a_gateway_that_hangs_does_not_hide_one_that_has_the_file(
    blocks, serve, stand_in, through
):
    released = asyncio.Event()

    async def hang(_request):
        await released.wait()
        return Response(status_code=504)

    cid = blocks.add(io.BytesIO(seal(b"goods")[0]), 1).cid
    gateways = through(await serve(hang), stand_in, gateway_idle_seconds=600)
    try:
        async with asyncio.timeout(60):
            assert await gateways.is_fetchable(f"ipfs://{cid}")
    finally:
        released.set()
