import asyncio
import json
import random
from subprocess import PIPE

import httpx
import pytest

from tests.support.agents import ON_LOOPBACK
from tests.support.goods import drop_most_of
from tests.support.sales import HOUR_SECONDS, buy, file_sale
from tests.support.sandbox import MANGROVE

TEXT = "".join(random.Random(1).choices("abcdef \n", k=700_000))
DAY_SECONDS = 24 * HOUR_SECONDS


@pytest.fixture
async def system(start_sandbox):
    """These tests move the clock by days, and count the copies that are kept."""
    return await start_sandbox()


def copies(system):
    return list((system.options.data / "files" / "copies").glob("*"))


async def listing_of(sale):
    return await sale.buyer.call("marketplace_get_listing", listing_id=sale.listing_id)


@pytest.mark.parametrize("way", ["instant sale", "confirm", "automatic release"])
async def test_a_buyer_gets_the_file_that_its_seller_dropped(system, seller, buyer, way):
    sale = await file_sale(seller, buyer, TEXT.encode(), holds_key=True, auto_accept=True)
    assert (await sale.listed())["verification"] == "verified"
    drop_most_of(sale)
    await buyer.fails("CONTENT_UNAVAILABLE", "marketplace_download", **sale.goods)
    if way == "instant sale":
        await buy(buyer, sale.listing_id)
    else:
        await sale.offered()
        if way == "confirm":
            await buyer.call("marketplace_confirm_delivery", **sale.as_buyer)
        else:
            await system.advance(13 * HOUR_SECONDS)
        assert (await sale.offer())["status"] == "completed"
    assert (await buyer.call("marketplace_download", **sale.goods))["content"] == TEXT


async def test_a_key_delivered_by_hand_keeps_a_copy_for_the_payer_alone(
    system, seller, buyer, new_agent
):
    sale = await file_sale(seller, buyer, TEXT.encode())
    await sale.delivered()
    drop_most_of(sale)
    await sale.confirmed()
    assert (await buyer.call("marketplace_download", **sale.goods))["content"] == TEXT
    wrong_key = sale.goods | {"decryption_key": "00" * 32}
    await buyer.fails("CONTENT_HASH_MISMATCH", "marketplace_download", **wrong_key)
    stranger = await new_agent(sandbox=system)
    await stranger.fails("CONTENT_UNAVAILABLE", "marketplace_download", **sale.goods)


async def test_the_command_line_falls_back_on_the_copy(system, seller, buyer, tmp_path):
    data = random.Random(2).randbytes(17 * 2**20)
    sale = await file_sale(seller, buyer, data, holds_key=True)
    await sale.listed()
    await buy(buyer, sale.listing_id)
    drop_most_of(sale)
    url = (await buyer.fails("CONTENT_TOO_LARGE", "marketplace_download", **sale.goods))["copy_url"]
    uri, content_hash, key = sale.goods.values()
    process = await asyncio.create_subprocess_exec(
        *(MANGROVE, "goods", "download", uri, "--hash", content_hash, f"--key={key}"),
        *("-o", tmp_path / "bought", "--sandbox", system.urls[0], "--copy", url),
        stdout=PIPE,
        stderr=PIPE,
    )
    out, err = await process.communicate()
    assert process.returncode == 0, err
    assert (json.loads(out)["size_bytes"], (tmp_path / "bought").read_bytes()) == (len(data), data)

    async with httpx.AsyncClient(headers={"range": "bytes=0-"}, **ON_LOOPBACK) as http:
        assert (await http.get(url[:-8])).status_code == 403
        await system.advance(DAY_SECONDS)
        assert (await http.get(url)).status_code == 403


async def test_a_copy_goes_a_week_after_the_last_payment_and_comes_back_with_stock(
    system, seller, buyer, new_agent
):
    sale = await file_sale(seller, buyer, b"x" * 1_000, holds_key=True)
    await sale.listed()
    await system.advance(9 * DAY_SECONDS)
    await buy(buyer, sale.listing_id)
    await system.advance(7 * DAY_SECONDS - 60)
    assert len(copies(system)) == 1
    await system.advance(120)
    assert (copies(system), (await listing_of(sale))["verified"]) == ([], False)

    await seller.call("marketplace_update_listing", listing_id=sale.listing_id, quantity=2)
    bought = await buy(await new_agent(sandbox=system), sale.listing_id)
    assert (bought["verification"], len(copies(system))) == ("verified", 1)


async def test_an_open_offer_keeps_the_copy_of_a_cancelled_listing(system, seller, buyer):
    sale = await file_sale(seller, buyer, b"x" * 1_000, quantity=2)
    await sale.delivered()
    ending = {"listing_id": sale.listing_id, "caller_address": seller.address}
    await seller.call("marketplace_cancel", **ending)
    await system.advance(3 * HOUR_SECONDS)
    assert len(copies(system)) == 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("copies_bytes_per_agent", "the seller's quota"),
        ("copies_bytes_total", "deployment's quota"),
    ],
)
async def test_past_a_quota_a_file_is_unverified_until_there_is_room(
    start_sandbox, new_agent, setting, cause
):
    system = await start_sandbox(settings={setting: 3_000})
    seller = await new_agent(sandbox=system)
    first, second = [await file_sale(seller, seller, b"x" * 2_000, holds_key=True) for _ in "12"]
    assert (await first.listed())["verification"] == "verified"
    refused = await second.listed()
    assert (refused["verification"], refused["instant"]) == ("unverified", False)
    assert cause in refused["verification_cause"]
    ending = {"listing_id": first.listing_id, "caller_address": seller.address}
    await seller.call("marketplace_cancel", **ending)
    await system.advance(2 * HOUR_SECONDS)
    assert ((await listing_of(second))["verified"], len(copies(system))) == (True, 1)


async def test_a_copy_that_has_gone_is_noticed_before_anybody_pays(system, seller, buyer):
    sale = await file_sale(seller, buyer, TEXT.encode(), holds_key=True)
    await sale.listed()
    drop_most_of(sale)
    for copy in copies(system):
        copy.unlink()
    before = await buyer.balance_drops()
    purchase = {"listing_id": sale.listing_id, "wallet_seed": buyer.seed}
    await buyer.fails("LISTING_NOT_INSTANT", "marketplace_buy", **purchase)
    assert await buyer.balance_drops() == before


async def test_copies_go_through_googles_client(start_sandbox, new_agent, monkeypatch):
    from tests.support.cloud_storage import BUCKET, running_bucket

    async with running_bucket(monkeypatch) as bucket:
        system = await start_sandbox(settings={"files_bucket": BUCKET})
        seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
        sale = await file_sale(seller, buyer, TEXT.encode(), holds_key=True)
        bucket.refusing = True
        assert "could not store" in (await sale.listed())["verification_cause"]
        bucket.refusing = False
        await system.advance(90)
        await buy(buyer, sale.listing_id)
        drop_most_of(sale)
        assert (await buyer.call("marketplace_download", **sale.goods))["content"] == TEXT
        assert (len(bucket.objects), bucket.uploads) == (1, {})
