"""The real command, driven by the stock client."""

import re
import shlex

import pytest
from mcp import Client, StdioServerParameters

from mangrove.connect.keys import Keys
from mangrove.connect.state import State
from mangrove.connect.upstream import Endpoint
from mangrove.connect.vault import FileVault
from mangrove.core.clock import DAY, SystemClock
from tests.support.agents import balance_drops
from tests.support.football import fixture
from tests.support.sandbox import MANGROVE

pytestmark = pytest.mark.slow

SWAPS = (("xrpl", "XRP", "RLUSD", 5), ("base", "USDC", "ETH", 10), ("solana", "SOL", "USDC", 0.1))


def recorded(folder, url):
    command = shlex.join([MANGROVE, "connect", url, "--trust-sandbox"])
    environment = {"MANGROVE_HOME": str(folder / "home"), "MANGROVE_PASSPHRASE": "open sesame"}
    arguments = ["-c", f"tee in.log | {command} 2>err.log | tee out.log"]
    return StdioServerParameters(command="sh", args=arguments, env=environment, cwd=folder)


async def test_a_sale_swaps_a_bet_and_purchases_leak_no_seed(relay, seller, listing_id, tmp_path):
    match = fixture(77, relay.sandbox.clock.now() + DAY, home="Stdio United")
    (await relay.http.post(f"{relay.origin}/sandbox/matches", json=[match])).raise_for_status()
    assert (await seller.bridge.upstream.call("wallet_create", {}))["code"] == "SEEDS_REFUSED"
    before = await balance_drops(relay.sandbox, seller.address())

    async with Client(recorded(tmp_path, relay.url)) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.structured_content
            return result.structured_content

        assert "agent_inbox" in client.instructions
        tools = (await client.list_tools()).tools
        assert not {"agent_register", "wallet_create", "wallet_link"} & {t.name for t in tools}
        assert not re.search('seed|api_key"|"payment"', "".join(t.model_dump_json() for t in tools))
        hosted = (await seller.bridge.upstream.request("prompts/list", {}))["prompts"]
        prompts = (await client.list_prompts()).prompts
        assert [each.name for each in prompts] == [each["name"] for each in hosted]

        own = {each["chain"]: each["address"] for each in (await call("wallet_status"))["wallets"]}
        for chain, coin in (("base", "ETH"), ("solana", "SOL")):
            await relay.fund(chain, own[chain], coin, 1)
            await relay.fund(chain, own[chain], "USDC", 50)

        await call("marketplace_get_listing", listing_id=listing_id)
        offer = await call("marketplace_make_offer", listing_id=listing_id)
        sold = await call("marketplace_confirm_delivery", offer_id=offer["offer_id"])
        assert sold["status"] == "completed"
        assert await balance_drops(relay.sandbox, seller.address()) == before + 8_118_000

        for chain, sell, buy, amount in SWAPS:
            asked = {"input_token": sell, "output_token": buy, "amount": amount, "chain": chain}
            quote = (await call("dex_get_quote", **asked))["best_quote"]
            assert (await call("dex_swap", quote_id=quote["quote_id"]))["status"] == "confirmed"

        await call("account_get_info")
        await call("account_deposit", amount="2000000")
        [market] = (await call("markets_list_open", team="Stdio United"))["markets"]
        stake = {"marketId": market["marketId"], "outcome": "Draw", "amount": "1500000"}
        assert (await call("prediction_place", **stake))["new_balance"] == "500000"

        for chain in ("xrpl", "base", "solana"):
            bought = await call("marketplace_buy", listing_id=listing_id, pay_with=chain)
            assert bought["receipt"]["payer"] == own[chain]
            assert "t0k3n" in bought["delivery_payload"]

        spent = {each["asset"]: each["spent"] for each in (await call("wallet_status"))["limits"]}
        assert (spent["XRP"], spent["USDC"]) == ("25.502628", "16")

    home = tmp_path / "home"
    keys = Keys(State(home, SystemClock()), FileVault(home / "keys", lambda _: "open sesame"))
    seeds = [each.removeprefix("0x").lower() for each in keys.export()["testnet"]]
    api_key = keys.identity(Endpoint(relay.url).origin)["api_key"]
    stdio = "".join((tmp_path / f"{name}.log").read_text() for name in ("in", "out", "err"))
    http, files = "".join(relay.traffic), [each for each in home.rglob("*") if each.is_file()]
    on_disk = "".join(each.read_text("latin-1") for each in files)
    assert (len(seeds), offer["offer_id"] in stdio, api_key in http) == (3, True, True)
    assert not [seed for seed in seeds if seed in (stdio + http + on_disk).lower()]
    assert api_key not in stdio + on_disk
    assert {each.stat().st_mode & 0o777 for each in files} == {0o600}


async def test_toolsets_narrow_the_list(relay, tmp_path):
    async with Client(recorded(tmp_path, f"{relay.url}?toolsets=dex")) as client:
        names = {each.name for each in (await client.list_tools()).tools}
    assert {"dex_swap", "wallet_status"} <= names
    assert "marketplace_buy" not in names
