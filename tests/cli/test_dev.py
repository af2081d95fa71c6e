import json
import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from tests.support.sandbox import MANGROVE
from tests.support.seeds import seeds_in

pytestmark = pytest.mark.slow


async def test_everything_survives_kill_9_and_no_secret_is_left_about(start_dev, new_agent):
    dev = await start_dev("--instances", "2")
    agent = await new_agent(instance=1, sandbox=dev)
    listed = await agent.call(
        "marketplace_create_listing",
        seller_address=agent.address,
        title="Tide tables",
        description="For a year.",
        category="data",
        listing_type="service",
        price_xrp=1,
    )
    await dev.fund(agent.address, 8_200_000)
    await dev.advance(86_400)
    before = await described(dev)

    await dev.restart()

    after = await described(dev)
    assert after["now"] >= before["now"]
    assert after["treasury_address"] == before["treasury_address"]
    await agent.call("marketplace_get_listing", listing_id=listed["listing_id"])
    sent = await agent.call(
        "wallet_send",
        sender_address=agent.address,
        sender_seed=agent.seed,
        destination=dev.treasury_address,
        amount_xrp=105,
    )
    assert sent["operation"]["state"] == "done"

    assert await dev.stop(signal.SIGINT) == 0
    assert "Traceback" not in dev.output
    files = [path for path in dev.data.rglob("*") if path.is_file()]
    written = dev.output.encode() + b"".join(path.read_bytes() for path in files)
    assert agent.api_key.encode() not in written
    assert seeds_in(agent.seed.encode())
    assert not seeds_in(written)


async def described(dev):
    async with httpx.AsyncClient() as http:
        return (await http.get(f"{dev.origin}/sandbox")).json()


async def test_dev_prints_a_client_configuration_and_stops_on_sigterm(start_dev):
    dev = await start_dev()
    configuration = json.loads(re.search(r"^\{$.*?^\}$", dev.output, re.M | re.S)[0])
    assert configuration["mcpServers"]["mangrove"]["url"] == dev.urls[0]
    assert f"{MANGROVE} demo --url {dev.urls[0]}" in dev.output
    assert await dev.stop(signal.SIGTERM) == 0


@pytest.mark.parametrize(
    ("flags", "env", "message"),
    [
        (["--store", "Firestore"], {"FIRESTORE_EMULATOR_HOST": ""}, "FIRESTORE_EMULATOR_HOST"),
        ([], {"MANGROVE_MARKETPLACE_FEE_BPS": "1%"}, "MANGROVE_MARKETPLACE_FEE_BPS"),
        ([], {"MANGROVE_SANDBOX_HOUSE_MATCHES": "some"}, "MANGROVE_SANDBOX_HOUSE_MATCHES"),
    ],
)
def test_a_mistake_gets_one_plain_line(tmp_path, flags, env, message):
    command = [MANGROVE, "dev", "--port", "0", "--data", tmp_path, *flags]
    done = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True)
    assert done.returncode == 1
    assert re.fullmatch(rf"Error: .*{message}.*\n", done.stderr)


@pytest.mark.parametrize("name", ["ledger.jsonl", "oracle.jsonl", "akash.json"])
def test_a_damaged_file_gets_one_plain_line(tmp_path, name):
    (tmp_path / name).write_text("not json\n")
    command = [MANGROVE, "dev", "--port", "0", "--data", tmp_path, "--without", "liquidity"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert re.fullmatch(rf"Error: .*{name} is damaged.*\n", done.stderr)


def test_the_command_loads_nothing_heavy_until_it_runs():
    script = "import sys, mangrove.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"mangrove.sandbox", "mcp", "grpc", "xrpl", "pydantic"} & set(loaded)
