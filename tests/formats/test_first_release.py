"""What the first release stored opens whole, and what it had begun is finished."""

import json
import tarfile
from pathlib import Path

import pytest

from mangrove.admin.migration import record_kinds
from mangrove.core.clock import SystemClock
from mangrove.metrics.models import Activity
from mangrove.store.port import Document, Key
from tests.formats.freeze import wallet
from tests.support.admin import admin
from tests.support.football import final
from tests.support.goods import drop_most_of
from tests.support.restoring import deployment  # noqa: F401
from tests.support.sales import HOUR_SECONDS, XRP, Sale, buy

pytestmark = pytest.mark.slow

FROZEN = Path(__file__).with_name("1")
STORY = json.loads((FROZEN / "story.json").read_text())


def unpack(name, folder):
    with tarfile.open(FROZEN / name) as tar:
        tar.extractall(folder, filter="data")


def documents():
    for line in map(json.loads, (FROZEN / "export.jsonl").read_text().splitlines()[1:-1]):
        yield Document(Key(line["collection"], line["id"]), line["data"], "", line["committed_at"])


def kind_of(key):
    kinds = (each for each in record_kinds() if each.collection == key.collection)
    return next(each for each in kinds if getattr(each, "ID", key.id) == key.id)


@pytest.fixture
async def old(deployment, tmp_path, monkeypatch):  # noqa: F811
    """The frozen sandbox, ten seconds after it was frozen, however long ago that is."""
    real = SystemClock().now
    shift = STORY["wall"] + 10_000 - real()
    frozen = type("Frozen", (), {"now": lambda _: real() + shift})
    monkeypatch.setattr("mangrove.sandbox.system.SystemClock", frozen)
    unpack("sandbox.tar.xz", tmp_path / "data")
    return await deployment.start(chains=["icp"])


def people(system, agents):
    for name in ("seller", "buyer"):
        agent = agents.with_key(system, STORY[name]["api_key"])
        vars(agent).update(STORY[name])
        yield agent


def sales(seller, buyer):
    made = {name: Sale(seller, buyer) for name in STORY["sales"]}
    for name, sale in made.items():
        for field, value in STORY["sales"][name].items():
            setattr(sale, field, value)
    return made


async def with_goods(sale):
    listing = await sale.seller.call("marketplace_get_listing", listing_id=sale.listing_id)
    sale.goods = {name: listing[name] for name in ("storage_uri", "content_hash")}
    sale.goods["decryption_key"] = sale.payload
    return sale


MONEY_FIELDS = (
    *("price_drops", "fee_drops", "payment", "escrows", "funded", "funding_operation_id"),
    *("lock_operation_id", "release_operation_id", "release_wanted", "expires_at", "cancel_after"),
)


def as_format_1(offer):
    """The money's fields of a current offer, back where the first release had them."""
    price, escrow, payment = offer["price"], offer["escrow"], offer["payment"]
    in_xrp = price["asset"]["id"] == "XRP"
    fields = dict.fromkeys(MONEY_FIELDS) | {"price_drops": int(price["units"]) if in_xrp else 0}
    if payment:
        paid = {name: payment[name] for name in ("network", "payer", "tx_hash")}
        paid |= {"chain": price["asset"]["chain"], "asset": price["asset"]["symbol"]}
        paid |= {"units": int(price["units"]), "fee_units": int(payment["fee_units"])}
        return fields | {
            **dict.fromkeys(("expires_at", "cancel_after"), offer["created_at"]),
            "fee_drops": paid["fee_units"] if in_xrp else 0,
            "payment": paid,
            "escrows": [],
            "funded": True,
            "funding_operation_id": payment["operation_id"],
            "release_wanted": False,
        }
    escrows = [dict(share) for share in escrow["shares"]]
    for each in escrows:
        each |= each.pop("details")
        each["amount_drops"], each["create_tx_hash"] = (
            int(each.pop("units")),
            each.pop("lock_tx_hash"),
        )
    return fields | {
        **{name: escrow[name] for name in MONEY_FIELDS if name in escrow},
        "fee_drops": sum(each["amount_drops"] for each in escrows[1:]),
        "escrows": escrows,
        "funded": escrow["is_signed"],
        "expires_at": escrow["lock_by"],
        "cancel_after": escrow["deadline"],
    }


def test_every_document_opens_and_loses_no_field():
    for document in documents():
        written = kind_of(document.key).from_document(document).to_data()
        if document.key.collection == "offers":
            written |= as_format_1(written)
            assert {name: written[name] for name in MONEY_FIELDS} == {
                name: document.data[name] for name in MONEY_FIELDS
            }
        assert written.keys() >= document.data.keys(), document.key


def test_each_side_of_a_stored_swap_becomes_an_amount():
    side = {"chain": "xrpl", "id": "XRP", "symbol": "XRP", "decimals": 6, "units": "5"}
    swap = {"kind": "swap", "occurred_at": 1, "swap_id": "s", "venue_id": "v", "sold": side}
    data = {"format": 1, "events": [swap | {"bought": side | {"units": "7"}}], "purge_at": 1}
    [event] = Activity.from_document(Document(Key("activity", "a"), data, 1, 1)).events
    assert (event.sold.units, event.bought.units, event.sold.asset.id) == (5, 7, "XRP")


@pytest.mark.parametrize("way", ["as it is", "migrated", "from its export"])
async def test_sales_and_bets_under_way_are_finished(old, agents, way):
    if way == "migrated":
        await admin(old, "migrate")
    elif way == "from its export":
        await old.restore(FROZEN / "export.jsonl")
        assert not (await old.reconcile()).differences
        await old.resume()
    seller, buyer = people(old, agents)
    sale, before = sales(seller, buyer), await seller.balance_drops()
    assert await sale["pending"].listing_status() == "offered"
    await old.advance(HOUR_SECONDS)
    assert await sale["pending"].listing_status() == "offered"
    sale["accepted"]._taken = {"accepted"}
    sale["delivered"]._taken = {"accepted", "delivered"}
    for name in ("pending", "tiny", "accepted", "delivered"):
        assert (await sale[name].confirmed())["delivery_payload"] == sale[name].payload
    assert await seller.balance_drops() == before + 3 * 8_118_000 + 10_000
    assert (await buy(buyer, sale["instant"].listing_id))["verification"] == "verified"
    for name in ("delivered", "instant"):
        drop_most_of(await with_goods(sale[name]))
        content = (await buyer.call("marketplace_download", **sale[name].goods))["content"]
        assert content == f"{name} " * 30_000

    await old.advance(24 * HOUR_SECONDS)
    old.parts["icp"].handle.set_matches([final(902, 2, 0)])
    await old.advance(25 * HOUR_SECONDS)
    claimed = await buyer.call("prediction_claim_winnings", marketId=STORY["market_id"])
    assert (claimed["amount_claimed"], claimed["new_balance"]) == (str(6 * XRP), str(16 * XRP))
    await buyer.call("account_withdraw", amount=str(16 * XRP))
    assert (await sale["cancelled"].offer())["escrow_refunded"]
    assert not (await old.reconcile()).differences


@pytest.mark.parametrize("way", ["confirm", "automatic release"])
async def test_a_file_that_was_verified_with_no_copy_is_not_paid_for_once_gone(old, agents, way):
    seller, buyer = people(old, agents)
    delivered, instant = [
        await with_goods(sales(seller, buyer)[n]) for n in ("delivered", "instant")
    ]
    drop_most_of(delivered)
    drop_most_of(instant)
    purchase = {"listing_id": instant.listing_id, "wallet_seed": buyer.seed}
    await buyer.fails("LISTING_NOT_INSTANT", "marketplace_buy", **purchase)
    if way == "confirm":
        await buyer.fails(
            "DELIVERY_NOT_VERIFIED", "marketplace_confirm_delivery", **delivered.as_buyer
        )
    await old.advance(49 * HOUR_SECONDS)
    assert (await delivered.offer())["escrow_refunded"]


async def test_an_offer_for_a_service_keeps_its_terms_and_its_listing_refunds_silence(old, agents):
    sale = sales(*people(old, agents))
    silent, cancelled, new = sale["accepted"], sale["pending"], sale["cancelled"]
    for each in (silent, cancelled):
        offer = await each.offer()
        assert (offer["review_by"], offer["terms"]) == (None, None)
    await cancelled.accepted()
    silent._taken = {"accepted"}
    assert (await silent.delivered())["auto_release_at"] is None
    await old.advance(HOUR_SECONDS)

    assert (await cancelled.cancelled_by(cancelled.buyer))["offer_status"] == "cancelled"
    rejection = {"offer_id": silent.offer_id, "reason": "Junk."}
    await silent.buyer.fails("CANNOT_REJECT", "marketplace_reject_delivery", **rejection)
    await old.advance(48 * HOUR_SECONDS)
    assert (await silent.offer())["escrow_refunded"]
    assert (await new.offered())["on_silence"] == "refund"


async def test_migrate_recounts_ratings_keeps_copies_and_has_nothing_to_do_twice(old, agents):
    seller, buyer = people(old, agents)
    assert "ratings: 3" in await admin(old, "migrate")
    assert "Records rewritten: 0" in await admin(old, "migrate")
    await old.advance(5)
    [listing] = (await buyer.call("marketplace_search", verified=True))["listings"]
    assert (listing["seller_rating"], listing["seller_rating_count"]) == (2, 1)
    assert (await seller.call("metrics_market_overview"))["total_transactions"] == 3


async def test_old_keys_work_and_go_with_an_older_full_key(old, agents):
    _, buyer = people(old, agents)
    capped, successor = agents.with_key(old, STORY["capped_key"]), await buyer.with_new_key()
    await capped.call("agent_inbox")
    first = (await buyer.call("agent_list_keys"))["keys"][0]
    await successor.call("agent_revoke_key", key_id=first["key_id"])
    await capped.fails("AUTH_INVALID_API_KEY", "agent_inbox")
    await successor.call("agent_inbox")


async def test_connects_home_and_backup_open(tmp_path):
    unpack("home.tar.xz", tmp_path / "home")
    limits = json.loads(await wallet(tmp_path / "home", "limits"))
    [xrp] = [each for each in limits if each["asset"] == "XRP"]
    assert (xrp["per_call"], xrp["per_day"]) == ("3", "7")
    await wallet(tmp_path / "home", "backup", str(tmp_path / "again"))
    restored = [
        await wallet(tmp_path / name, "import", "--backup", str(file), "--keystore", "file")
        for name, file in (("a", FROZEN / "backup.json"), ("b", tmp_path / "again"))
    ]
    addresses = [each["address"] for each in STORY["connect"]["wallets"]]
    assert restored[0] == restored[1]
    assert all(address in restored[0] for address in addresses)
