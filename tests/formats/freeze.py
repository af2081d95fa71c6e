"""Freezes what a release stores, in mid-sale and mid-bet: `python -m tests.formats.freeze FOLDER`.

Run it once for each release that raises a format, on that release's own code.
"""

import asyncio
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import httpx
from typer.testing import CliRunner

from mangrove.admin import controls
from mangrove.admin.transfer.exporting import export_store
from mangrove.cli.main import app
from mangrove.core.clock import DAY
from mangrove.sandbox.options import SandboxOptions
from mangrove.sandbox.system import Sandbox
from tests.integrations.akash.conftest import SDL
from tests.support.agents import Agents
from tests.support.football import final, fixture
from tests.support.goods import put_sealed
from tests.support.sales import Sale

PASSPHRASES = {"MANGROVE_PASSPHRASE": "home", "MANGROVE_BACKUP_PASSPHRASE": "backup"}


async def file_sale(system, seller, buyer, text, **listing):
    goods = await put_sealed(system, text.encode() * 30_000)
    key = goods.pop("decryption_key")
    held = {"delivery_payload": key} if listing else {}
    return Sale(seller, buyer, key, listing_type="static", **goods, **held, **listing)


async def sales(system, seller, buyer):
    made = {name: Sale(seller, buyer) for name in ("pending", "accepted", "cancelled")}
    made["tiny"] = Sale(seller, buyer, price_xrp=0.01)
    made["delivered"] = await file_sale(system, seller, buyer, "delivered ")
    made["instant"] = await file_sale(system, seller, buyer, "instant ", quantity=0)
    made["rated"] = Sale(seller, buyer, quantity=0, delivery_payload="token")
    await made["pending"].offered()
    await made["tiny"].offered()
    await made["accepted"].accepted()
    await made["delivered"].delivered()
    await made["cancelled"].accepted()
    await made["cancelled"].cancelled_by(buyer)
    await made["instant"].listed()
    await made["rated"].listed()
    for score in (5, 5, 2):
        bought = await buyer.call(
            "marketplace_buy",
            listing_id=made["rated"].listing_id,
            wallet_seed=buyer.seed,
            idempotency_key=f"bought at {system.clock.now()}",
        )
        rating = {"offer_id": bought["offer_id"], "rater_address": buyer.address, "score": score}
        await buyer.call("marketplace_rate", **rating)
    return {
        name: {"listing_id": each.listing_id, "offer_id": each.offer_id, "payload": each.payload}
        for name, each in made.items()
    }


async def bets(system, winner, loser):
    oracle, now = system.parts["icp"].handle, system.clock.now()
    oracle.house_matches = False
    oracle.set_matches([fixture(901, now + DAY // 12), fixture(902, now + DAY)])
    await system.cloud.fire("sync_fixtures")
    listed = (await winner.call("markets_list_open"))["markets"]
    markets = {each["matchId"]: each["marketId"] for each in listed}
    for agent, outcome in ((winner, "HomeWin"), (loser, "Draw")):
        await agent.call("account_deposit", amount="10000000", wallet_seed=agent.seed)
        for match in ("901", "902"):
            bet = {"marketId": markets[match], "outcome": outcome, "amount": "3000000"}
            await agent.call("prediction_place", **bet)
    await system.advance(4 * 3_600)
    oracle.set_matches([final(901, 1, 0)])
    await system.cloud.fire("resolve_markets")
    await system.advance(3_600)
    await winner.call("prediction_claim_winnings", idempotency_key="claim")
    return markets["902"]


async def the_rest(system, agent):
    cap = [{"asset": "XRP", "per_day": 5}]
    key = (await agent.call("agent_create_key", limits=cap))["api_key"]
    quote = await agent.call("dex_get_quote", input_token="XRP", output_token="RLUSD", amount=1)
    swap = {"quote_id": quote["best_quote"]["quote_id"], "wallet_seed": agent.seed}
    await agent._agents.with_key(system, key).call("dex_swap", **swap)
    await agent.call("wallet_link", address=system.operator_address)
    await agent.call("marketplace_search", query="gpu", category="compute")
    akash = {"wallet_address": "akash1mine", "budget_akt": 5, "akash_api_key": "sandbox-frozen"}
    await agent.call("integration_akash_deploy", sdl=SDL, **akash)
    await system.cloud.fire("metrics_rollup")
    await agent.call("metrics_market_overview")
    await controls.pause(system.worker.db, ["dex"])
    await controls.resume(system.worker.db, ["dex"])
    return key


async def wallet(home, *arguments):
    env = {"MANGROVE_HOME": str(home), **PASSPHRASES}
    result = await asyncio.to_thread(CliRunner().invoke, app, ["wallet", *arguments], env=env)
    assert result.exit_code == 0, result.output
    return result.stdout


async def connect_home(system, home, backup):
    status = json.loads(await wallet(home, "balances", system.urls[0], "--keystore", "file"))
    await wallet(home, "limits", "XRP", "--per-call", "3", "--per-day", "7")
    await wallet(home, "backup", str(backup))
    return status


def pack(folder, archive):
    def nameless(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(archive, "w:xz") as tar:
        tar.add(folder, ".", filter=nameless)


async def freeze(out, work):
    agents = Agents()
    options = SandboxOptions(data=work / "sandbox", without={"evm", "solana"})
    async with Sandbox(options) as system:
        seller, buyer = await agents.register(system), await agents.register(system)
        story = {
            "market_id": await bets(system, buyer, seller),
            "sales": await sales(system, seller, buyer),
            "capped_key": await the_rest(system, buyer),
            "connect": await connect_home(system, work / "home", out / "backup.json"),
            "port": httpx.URL(system.urls[0]).port,
        }
        for name, agent in (("seller", seller), ("buyer", buyer)):
            story[name] = {n: getattr(agent, n) for n in ("agent_id", "api_key", "address", "seed")}
        await agents.close()
        await system.advance(5)
        await export_store(system.worker.db, "testnet", out / "export.jsonl")
        story["now"], story["wall"] = system.clock.now(), system.clock._wall.now()
    return story


if __name__ == "__main__":
    # The audit record would name whoever runs this.
    import getpass
    import socket

    getpass.getuser, socket.gethostname = lambda: "operator", lambda: "localhost"
    target = Path(sys.argv[1]).absolute()
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        told = asyncio.run(freeze(target, Path(scratch)))
        pack(Path(scratch, "sandbox"), target / "sandbox.tar.xz")
        pack(Path(scratch, "home"), target / "home.tar.xz")
    (target / "story.json").write_text(json.dumps(told, indent=2) + "\n")
