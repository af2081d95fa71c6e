import pytest
from eth_account import Account
from solders.keypair import Keypair

from mangrove.sandbox.evm.taps import give_usdc
from tests.support.evm import USDC, require_anvil
from tests.support.listings import create_listing, listing_arguments
from tests.support.sales import STATIC, Sale, buy, file_sale

CID = "bafkreihdwdcefgh4dqkjv67uzcmw7ojee6xedzdetojuzjevtenxquvyku"


async def refused(seller, code, **listing):
    arguments = listing_arguments(seller, **listing)
    return await seller.fails(code, "marketplace_create_listing", **arguments)


async def test_a_uri_that_names_no_file_is_not_listed(seller):
    for uri in (
        "ipfs://nonsense",
        f"ipfs://{CID[:-4]}",
        f"filecoin://{CID}/inside.enc",
        f"https://ipfs.io/ipfs/{CID[:-4]}",
        f"https://{CID[:-4]}.ipfs.dweb.link",
        "ar://short",
        "https://arweave.net/short",
        "http://files.example/x",
        "https://",
    ):
        await refused(seller, "VALIDATION_ERROR", **STATIC | {"storage_uri": uri})


async def test_the_spellings_that_people_use_are_listed_checked_and_fetched(seller, buyer):
    sale = await file_sale(seller, buyer, b"spelt " * 20, holds_key=True)
    cid = sale.goods["storage_uri"].removeprefix("ipfs://")
    for spelling in (
        f"ipfs://ipfs/{cid}",
        f" IPFS://{cid}/ ",
        f"/ipfs/{cid}",
        cid,
        f"https://gateway.pinata.cloud/ipfs/{cid}?filename=a.enc",
        f"http://127.0.0.1:8080/ipfs/{cid}/",
        f"https://{cid}.ipfs.dweb.link/",
    ):
        listing_id = await create_listing(seller, **sale.listing | {"storage_uri": spelling})
        listing = await buyer.call("marketplace_get_listing", listing_id=listing_id)
        assert (listing["storage_uri"], listing["verified"]) == (f"ipfs://{cid}", True), spelling
        goods = sale.goods | {"storage_uri": spelling}
        assert (await buyer.call("marketplace_download", **goods))["size_bytes"] == 120


async def test_a_payload_that_is_no_key_is_refused_whatever_the_uri(seller, buyer):
    await refused(seller, "CONTENT_HASH_MISMATCH", **STATIC, delivery_payload="not a key")
    sale = Sale(seller, buyer, **STATIC)
    await sale.accepted()
    delivery = {**sale.as_seller, "delivery_payload": "not a key"}
    await seller.fails("CONTENT_HASH_MISMATCH", "marketplace_deliver", **delivery)


async def test_an_offer_for_a_file_that_can_never_be_checked_is_refused_at_once(
    start_sandbox, new_agent
):
    system = await start_sandbox(settings={"content_max_bytes": 100})
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    too_large = await file_sale(seller, buyer, b"x" * 200, holds_key=True)
    for listing in (STATIC, STATIC | {"storage_uri": "ar://" + "a" * 43}, too_large.listing):
        offer = {
            "listing_id": await create_listing(seller, **listing),
            "buyer_address": buyer.address,
            "buyer_wallet_seed": buyer.seed,
        }
        refusal = await buyer.fails("FILE_NOT_VERIFIABLE", "marketplace_make_offer", **offer)
        assert "require_verified: false" in refusal["suggestion"]
        await buyer.call("marketplace_make_offer", **offer, require_verified=False)


async def test_by_default_nobody_pays_for_a_key_that_could_not_be_checked(seller, buyer):
    sale = Sale(seller, buyer, "ab" * 32, **STATIC | {"storage_uri": f"ipfs://{CID}"})
    assert (await sale.delivered())["verification"] == "unverified"
    await buyer.fails("DELIVERY_NOT_VERIFIED", "marketplace_confirm_delivery", **sale.as_buyer)


async def test_a_payee_is_checksummed_proved_or_holds_the_token(start_sandbox, new_agent):
    require_anvil()
    system = await start_sandbox(chains=["evm"])
    seller = await new_agent(sandbox=system)
    fresh, proved, holding = (Account.create() for _ in range(3))
    for typed in (fresh.address.lower(), "0x" + fresh.address[2:].upper(), USDC):
        await refused(seller, "VALIDATION_ERROR", price_usdc=1, pay_to_base=typed)
    await refused(seller, "VALIDATION_ERROR", price_usdc=1, pay_to_solana=str(Keypair().pubkey()))
    draft = await create_listing(seller, draft=True)
    typo = {"listing_id": draft, "price_usdc": 1, "pay_to_base": fresh.address.lower()}
    await seller.fails("VALIDATION_ERROR", "marketplace_update_listing", **typo)

    await seller.call("wallet_link", address=proved.address, wallet_seed=proved.key.to_0x_hex())
    await give_usdc(system.parts["evm"].handle.base, holding.address, 1)
    for account, typed in ((fresh, str), (proved, str.lower), (holding, str.lower)):
        listing_id = await create_listing(seller, price_usdc=1, pay_to_base=typed(account.address))
        listing = await seller.call("marketplace_get_listing", listing_id=listing_id)
        assert listing["pay_to_base"] == account.address


@pytest.mark.parametrize("first", ["instantly", "by escrow"])
async def test_buying_an_owned_file_again_gives_that_sale(system, seller, buyer, first):
    sale = await file_sale(seller, buyer, b"once " * 20, holds_key=True, quantity=0)
    await sale.listed()
    if first == "instantly":
        sale.offer_id = (await buy(buyer, sale.listing_id))["offer_id"]
    else:
        await sale.accepted()
        purchase = {"listing_id": sale.listing_id, "wallet_seed": buyer.seed}
        await buyer.fails("OFFER_ALREADY_EXISTS", "marketplace_buy", **purchase)
        await buyer.call("marketplace_confirm_delivery", **sale.as_buyer)
    await system.advance(600)
    before = await buyer.balance_drops()
    again = await buy(buyer, sale.listing_id, idempotency_key="new")
    assert (again["offer_id"], again["delivery_payload"]) == (sale.offer_id, sale.payload)
    offered = await buyer.call("marketplace_make_offer", **sale.offer_arguments)
    assert (offered["offer_id"], offered["already_owned"]) == (sale.offer_id, True)
    assert await buyer.balance_drops() == before
