"""Requests and arguments as real clients and wallets send them."""

import json

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from solders.keypair import Keypair
from xrpl.constants import CryptoAlgorithm
from xrpl.core.addresscodec import classic_address_to_xaddress, decode_seed, encode_seed
from xrpl.wallet import Wallet

from mangrove.catalogue import TOOLS
from mangrove.chains.icp.keys import IcpKey
from mangrove.server.schemas import input_schema
from tests.integrations.akash.conftest import SDL
from tests.support.agents import ON_LOOPBACK, anew, ledger_call
from tests.support.listings import create_listing
from tests.support.sales import PAYLOAD

EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
SCHEMAS = {tool.name: input_schema(tool) for tool in TOOLS}


def filled(tool, **given):
    return {name: EMPTY[each["type"]] for name, each in SCHEMAS[tool]["properties"].items()} | given


@pytest.fixture
async def sandbox(shared_sandboxes):
    return await shared_sandboxes("sqlite")


pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("method", "empty"),
    [("resources/list", "resources"), ("resources/templates/list", "resourceTemplates")],
)
async def test_a_probe_with_no_accept_header_gets_an_empty_list(sandbox, method, empty):
    async with httpx.AsyncClient(**ON_LOOPBACK) as http:
        del http.headers["accept"]
        reply = await http.post(sandbox.urls[0], json={"jsonrpc": "2.0", "id": 1, "method": method})
    assert reply.json()["result"][empty] == []


@pytest.mark.parametrize(
    ("origin", "status"), [("http://localhost:6274", 200), ("https://a.example", 403)]
)
async def test_the_sandbox_answers_a_preflight_only_from_loopback(sandbox, origin, status):
    asking = {"origin": origin, "access-control-request-method": "POST"}
    async with httpx.AsyncClient(**ON_LOOPBACK) as http:
        for url in (sandbox.urls[0], f"{sandbox.urls[0]}/oauth"):
            assert (await http.options(url, headers=asking)).status_code == status


async def test_the_market_can_be_browsed_with_no_key_but_a_draft_cannot(sandbox, new_agent, agents):
    seller, visitor = await new_agent(), agents.with_key(sandbox)
    listing_id, draft_id = await create_listing(seller), await create_listing(seller, draft=True)
    found = await visitor.call("marketplace_search", seller_address=seller.address)
    assert [each["listing_id"] for each in found["listings"]] == [listing_id]
    await visitor.call("marketplace_get_listing", listing_id=listing_id, api_key="YOUR_KEY")
    await visitor.fails("LISTING_NOT_FOUND", "marketplace_get_listing", listing_id=draft_id)
    await visitor.call("marketplace_get_reputation", address=seller.address)
    await visitor.call("dex_supported_pairs", venue_id="xpmarket")
    for tool in ("markets_list_open", "dex_supported_venues"):
        await visitor.call(tool)
    await visitor.fails("MARKET_NOT_FOUND", "markets_get", marketId="1")
    await visitor.fails("AUTH_INVALID_API_KEY", "marketplace_list_listings")


async def test_browsing_with_no_key_is_limited_for_each_address(start_sandbox, agents):
    system = await start_sandbox(rate_limits=True, settings={"keyless_calls_per_minute": 2})
    codes = [
        (await agents.with_key(system).attempt("marketplace_search")).get("code") for _ in range(3)
    ]
    assert codes == [None, None, "RATE_LIMITED"]


async def test_a_client_that_fills_every_argument_gets_what_a_tidy_one_does(sandbox, new_agent):
    seller, buyer = await new_agent(), await new_agent()
    terms = {"title": "A", "description": "B", "category": "data", "listing_type": "service"}
    terms |= {"seller_address": seller.address, "price_xrp": 1, "tags": ["kept"]}
    made = filled("marketplace_create_listing", delivery_payload=PAYLOAD, **terms)
    item = {"listing_id": (await seller.call("marketplace_create_listing", **made))["listing_id"]}
    await seller.call(
        "marketplace_update_listing", **filled("marketplace_update_listing", title="C", **item)
    )
    listing = await buyer.call("marketplace_get_listing", toolCallId="call_1", **item)
    assert (listing["title"], listing["tags"], listing["quantity_available"]) == ("C", ["kept"], 1)

    mine = {"seller_address": seller.address}
    for search in (filled("marketplace_search", **mine), {"max_price": 0, "limit": 0, **mine}):
        assert (await buyer.call("marketplace_search", **search))["total_count"] == 1
    assert not (await buyer.call("marketplace_search", instant=False, **mine))["total_count"]
    bought = await buyer.call(
        "marketplace_buy", payment={}, quantity=0, wallet_seed=buyer.seed, **item
    )
    assert bought["delivery_payload"] == PAYLOAD


async def test_an_empty_value_never_widens_a_key(sandbox, new_agent):
    agent = await new_agent(wallet=False)
    await agent.call("agent_create_key", **filled("agent_create_key"))
    scope = (await agent.call("agent_list_keys"))["keys"][1]["scope"]
    assert (scope["toolsets"], scope["limits"]) == ([], [])


async def test_an_x_address_pays_with_its_tag_and_a_filled_in_zero_is_no_tag(sandbox, new_agent):
    payer, payee = await new_agent(), await new_agent()
    send = {"sender_address": classic_address_to_xaddress(payer.address, None, True)}
    send |= {"sender_seed": payer.seed, "amount_xrp": 1}
    tagged = classic_address_to_xaddress(payee.address, 77, True)

    async def tag_of(**arguments):
        sent = await payer.call("wallet_send", **arguments | anew())
        return (await ledger_call(sandbox, "tx", transaction=sent["tx_hash"]))["tx_json"].get(
            "DestinationTag"
        )

    assert await tag_of(destination=tagged, **send) == 77
    assert await tag_of(destination=tagged, destination_tag=0, **send) == 77
    assert await tag_of(destination=payee.address, destination_tag=0, **send) == 0
    assert await tag_of(**filled("wallet_send", destination=payee.address, **send)) is None
    clash = await payer.fails(
        "VALIDATION_ERROR", "wallet_send", destination=tagged, destination_tag=5, **send
    )
    assert "differs from the tag" in clash["message"]
    assert (await payer.call("wallet_balance", address=tagged))["address"] == payee.address


def exported_keys():
    edwards, koblitz = Wallet.create(), Wallet.create(CryptoAlgorithm.SECP256K1)
    solana, icp = Keypair(), ec.generate_private_key(ec.SECP256K1())
    pem = icp.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
    plain_seed = encode_seed(decode_seed(edwards.seed)[0], CryptoAlgorithm.SECP256K1)
    return {
        "plain seed of an Ed25519 account": (edwards.address, plain_seed),
        "Ed25519 private key": (edwards.address, edwards.private_key),
        "secp256k1 private key": (koblitz.address, koblitz.private_key.lower()),
        "Solana file": (str(solana.pubkey()), json.dumps(list(bytes(solana)))),
        "Solana list": (str(solana.pubkey()), list(bytes(solana))),
        "dfx file": (IcpKey.of(icp).address, pem),
    }


@pytest.mark.parametrize("form", exported_keys())
async def test_a_key_links_as_its_wallet_exports_it(sandbox, new_agent, form):
    address, key = exported_keys()[form]
    agent = await new_agent(wallet=False)
    assert (await agent.call("wallet_link", address=address, wallet_seed=key))["linked"]


async def test_an_ed25519_accounts_plain_seed_buys(sandbox, new_agent):
    seller, buyer = await new_agent(), await new_agent()
    listing_id = await create_listing(seller, delivery_payload=PAYLOAD)
    plain = encode_seed(decode_seed(buyer.seed)[0], CryptoAlgorithm.SECP256K1)
    bought = await buyer.call("marketplace_buy", listing_id=listing_id, wallet_seed=plain)
    assert bought["delivery_payload"] == PAYLOAD


@pytest.mark.parametrize(
    ("chain", "coin", "names"),
    [
        ("base", "ETH", [f"0x{'0' * 40}", "0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE"]),
        ("solana", "SOL", ["1" * 32, f"So{'1' * 41}"]),
        ("xrpl", "XRP", ["rrrrrrrrrrrrrrrrrrrrrhoLvTp"]),
    ],
)
async def test_a_chains_coin_goes_by_its_usual_addresses(
    module_sandbox, new_agent, chain, coin, names
):
    system = await module_sandbox(chains=["evm", "solana"], settings={"dex_timeout_seconds": 30})
    agent = await new_agent(sandbox=system, wallet=False)
    for name in names:
        asked = {"input_token": name, "output_token": "USD", "amount": 1, "chain": chain}
        quote = (await agent.call("dex_get_quote", **asked))["best_quote"]
        assert (quote["input_token"], quote["output_token"]) == (
            coin,
            "RLUSD" if chain == "xrpl" else "USDC",
        )


async def test_an_sdl_in_a_markdown_fence_deploys(sandbox, new_agent):
    agent = await new_agent(wallet=False)
    deploy_arguments = {
        "wallet_address": "akash1mine",
        "budget_akt": 1,
        "akash_api_key": "sandbox-fenced",
    }
    reply = await agent.call(
        "integration_akash_deploy", sdl=f"```yaml\n{SDL}```\n", **deploy_arguments
    )
    assert reply["status"] == "active"
