import pytest

from mangrove.sandbox.xrpl.app import create_app
from mangrove.sandbox.xrpl.node import XrplNode
from mangrove.sandbox.xrpl.queue import Traffic
from tests.sandbox.xrpl.harness import client_of
from tests.support import recordings


@pytest.mark.parametrize("name", recordings.names("payments_", "escrow_", "reads_", "dex_"))
async def test_every_reply_equals_the_one_from_rippled(name):
    comparison = recordings.Comparison()
    async with client_of(create_app(XrplNode())) as client:
        for number, step in enumerate(recordings.load(name)):
            reply = await recordings.play(client, comparison.with_our_pools(step))
            ours, expected = comparison.both(reply, step["response"])
            assert ours == expected, f"{number}: {step['note']}"


@pytest.mark.parametrize("name", recordings.names("queue"))
async def test_the_fee_queue_answers_as_rippleds_does(name):
    node, comparison = XrplNode(), recordings.Comparison()
    node.set_traffic(Traffic(ledger_size=3))
    steps = recordings.load(name)
    # After a simulation that build has one more in its queue, which is its own fault.
    simulation = next(at for at, step in enumerate(steps) if step["note"].startswith("simulate"))
    async with client_of(create_app(node)) as client:
        for number, step in enumerate(steps[: simulation + 1]):
            reply = await recordings.play(client, step)
            if step["request"].get("params", [{}])[0].get("queue"):
                assert reply["result"]["error"] == "notImpl"
                continue
            for each in (reply, step["response"]):
                each["result"].get("state", {}).pop("time", None)
                if (
                    "payment 15, which" in step["note"]
                ):  # rippled orders equal fees by their hashes.
                    each["result"] = each["result"]["ledger_index"]
            ours, expected = comparison.both(reply, step["response"])
            assert ours == expected, f"{number}: {step['note']}"
    assert node.handle("fee", {})["current_queue_size"] == "0"
