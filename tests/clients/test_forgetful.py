"""An agent that has forgotten every id finishes from the inbox and next_actions alone."""

import pytest

from mangrove.core.clock import DAY, HOUR, SECOND, iso
from tests.support.goods import put_sealed, seal
from tests.support.sales import Sale

XRP = 1_000_000
FAUCET = 100 * XRP
NETWORK_FEE = 12
FILE = "city,millimetres\nLima,13\n"
MAX_CALLS = 12


class Forgetful:
    """Knows no tool but the inbox. It keeps its API key and what only it can know, and tells from
    an action's `why` and the tool's schema where that goes."""

    def __init__(self, agent, **knows):
        self._attempt = agent.attempt
        self._client = agent.client
        self.knows = knows

    async def wake(self, *, newest_only=False):
        """Reads the inbox from its start, and gives each (tool, reply) that this led to."""
        tools = (await (await self._client()).list_tools()).tools
        required = {tool.name: set(tool.input_schema.get("required", [])) for tool in tools}
        events = (await self._attempt("agent_inbox"))["events"]
        calls = []
        for event in events[-1:] if newest_only else events:
            await self._follow(event, required, calls, came_by=[])
        return calls

    async def _follow(self, reply, required, calls, came_by):
        for action in reply.get("next_actions", []):
            tool, why = action["tool"], action["why"]
            added = {name: value for name, value in self.knows.items() if name in why}
            arguments = action["arguments"] | added
            is_a_choice = why.startswith("Only if") or required[tool] - set(arguments)
            if tool == "agent_inbox" or is_a_choice:
                continue
            assert (tool, arguments) not in came_by, f"next_actions go in a circle at {tool}"
            assert len(came_by) < MAX_CALLS
            answer = await self._attempt(tool, **arguments)
            calls.append((tool, answer))
            if answer.get("code") == "CONTENT_HASH_MISMATCH":
                continue  # It has no better key until it wakes again.
            await self._follow(answer, required, calls, [*came_by, (tool, arguments)])


def replies(calls, tool):
    return [reply for name, reply in calls if name == tool and not reply.get("error")]


@pytest.fixture(params=[False, True], ids=["every event", "newest event"])
def wake(request):
    return lambda forgetful: forgetful.wake(newest_only=request.param)


@pytest.fixture
async def system(start_sandbox, monkeypatch):
    monkeypatch.setenv("MANGROVE_SANDBOX_HOUSE_MATCHES", "false")
    return await start_sandbox(chains=["icp"])


@pytest.fixture
async def sale(system, new_agent):
    """A file with an offer on it."""
    goods = await put_sealed(system, FILE.encode())
    key = goods.pop("decryption_key")
    seller, buyer = await new_agent(sandbox=system), await new_agent(sandbox=system)
    sale = Sale(seller, buyer, key, listing_type="static", **goods)
    await sale.offered()
    return sale


async def rating_of(agent, role):
    record = await agent.call("marketplace_get_reputation", address=agent.address)
    return record[f"{role}_rating"]


async def test_a_buyer_and_a_seller_get_from_an_offer_to_their_ratings(sale, wake):
    seller = Forgetful(sale.seller, delivery_payload=sale.payload, score=4)
    buyer = Forgetful(sale.buyer, score=5)

    await wake(seller)
    bought = await wake(buyer)
    await wake(seller)

    assert replies(bought, "marketplace_download")[0]["content"] == FILE
    assert await sale.seller.balance_drops() == FAUCET + 8_118_000
    assert await rating_of(sale.seller, "seller") == 5
    assert await rating_of(sale.buyer, "buyer") == 4


async def test_old_events_change_nothing_and_a_rated_sale_asks_for_nothing(sale):
    seller = Forgetful(sale.seller, delivery_payload=sale.payload, score=4)
    buyer = Forgetful(sale.buyer, score=5)
    for forgetful in (seller, buyer, seller):
        await forgetful.wake()
    finished = await sale.offer()

    stale = [*await seller.wake(), *await buyer.wake()]

    assert await sale.offer() == finished
    refused = [reply for _, reply in stale if reply.get("error")]
    assert {each["code"] for each in refused} == {
        "OFFER_NOT_PENDING",
        "OFFER_NOT_ACCEPTED",
        "ALREADY_RATED",
    }
    assert not any(each.get("next_actions") for each in refused)
    assert [each["tool"] for each in finished["next_actions"]] == ["marketplace_download"]


async def test_a_seller_whose_key_was_wrong_is_told_so_and_delivers_again(sale, wake):
    seller = Forgetful(sale.seller, delivery_payload=seal(b"other")[1]["decryption_key"])
    buyer = Forgetful(sale.buyer)

    _, refusal = (await wake(seller))[-1]
    assert "did not open the file (tries left: 4)" in refusal["next_actions"][0]["why"]
    assert await wake(buyer) == []
    seller.knows["delivery_payload"] = sale.payload
    await wake(seller)

    assert replies(await wake(buyer), "marketplace_download")[0]["content"] == FILE


async def test_a_buyer_who_slept_through_the_payment_still_gets_the_file(system, sale, wake):
    seller = Forgetful(sale.seller, delivery_payload=sale.payload, score=4)
    await wake(seller)
    await system.advance(13 * HOUR / SECOND)
    await wake(seller)

    bought = await wake(Forgetful(sale.buyer, score=5))

    assert replies(bought, "marketplace_download")[0]["content"] == FILE
    assert await rating_of(sale.seller, "seller") == 5
    assert sale.payload not in str(await sale.buyer.call("agent_inbox"))


async def test_a_refund_needs_nothing_of_the_buyer_and_ends_at_the_listing(system, sale, wake):
    await sale.accepted()
    await system.advance(84 * HOUR / SECOND)
    late_seller = Forgetful(sale.seller, delivery_payload=sale.payload)

    for forgetful in (late_seller, Forgetful(sale.buyer)):
        assert replies(await wake(forgetful), "marketplace_get_listing")[0]["status"] == "active"
    assert await sale.buyer.balance_drops() == FAUCET - 3 * NETWORK_FEE


@pytest.mark.parametrize(
    ("ending", "home_gain"),
    [
        ({"status": "Final", "home_score": 2, "away_score": 0}, XRP),
        ({"status": "Cancelled"}, 0),
    ],
    ids=["one wins and one loses", "called off"],
)
async def test_bettors_take_home_all_that_is_theirs(system, new_agent, ending, home_gain):
    oracle = system.parts["icp"].handle
    kickoff = iso(system.clock.now() + DAY)
    oracle.set_matches([{"id": 1, "home": "Mock City", "away": "Testnet Town", "kickoff": kickoff}])
    await system.advance(12 * HOUR / SECOND)
    home, away = await new_agent(sandbox=system), await new_agent(sandbox=system)
    for agent, outcome in ((home, "HomeWin"), (away, "AwayWin")):
        await agent.call("account_deposit", amount=5 * XRP, wallet_seed=agent.seed)
        await agent.call("prediction_place", marketId="oracle-1", outcome=outcome, amount=XRP)
    await system.advance(14 * HOUR / SECOND)
    oracle.set_matches([{"id": 1, **ending}])
    for _ in ("the result is seen", "it has stood long enough"):
        await system.advance(HOUR / SECOND)

    for agent, gain in ((home, home_gain), (away, -home_gain)):
        [withdrawal] = replies(await Forgetful(agent).wake(), "account_withdraw")
        [(_, last_word)] = await Forgetful(agent).wake()

        assert last_word["next_actions"] == []
        assert await agent.balance_drops() == FAUCET + gain - NETWORK_FEE - int(withdrawal["fee"])
