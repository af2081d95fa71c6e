"""Seeded walks through a listing's stock, an operation and a market."""

import random
from itertools import product

import pytest

from mangrove.core.clock import DAY, HOUR, MINUTE
from mangrove.core.errors import MangroveError
from mangrove.marketplace.listings import rules as listing_rules
from mangrove.marketplace.listings import stock
from mangrove.marketplace.listings.arguments import UpdateListing
from mangrove.marketplace.listings.models import Listing
from mangrove.operations.models import Operation, Outcome, Step
from mangrove.predictions.markets import rules as market_rules
from mangrove.predictions.sources.port import Match
from mangrove.store.transaction import Transaction

KICKOFF = 100 * DAY


def test_a_listing_is_on_sale_exactly_while_a_unit_is_neither_held_nor_sold():
    for seed in range(200):
        dice, tx = random.Random(seed), Transaction(None, 0)
        total, holders, sold = dice.randint(1, 3), [], 0
        words = {"title": "t", "description": "d", "listing_type": "static"}
        listing = Listing.model_construct(
            id="l", state="published", quantity=total, seller_address="r", price_drops=1, **words
        )
        for number in range(30):
            action = dice.choice(("hold", "hold", "give_back", "sell", "restock"))
            dice.shuffle(holders)
            if action == "hold" and listing.status(0) == "active":
                holders.append(f"offer-{number}")
                stock.hold(tx, listing, holders[-1], 1)
            elif action == "give_back" and holders:
                holders.pop()
                stock.give_back(tx, listing, 1)
            elif action == "sell" and holders:
                stock.sell(tx, listing, holders.pop(), 1)
                sold += 1
            elif action == "restock":
                change = UpdateListing(listing_id="l", quantity=dice.randint(1, sold + 3))
                if change.quantity < len(holders) + sold:
                    with pytest.raises(MangroveError, match="QUANTITY_TOO_LOW"):
                        listing_rules.edit(listing, change, 0)
                else:
                    listing_rules.edit(listing, change, 0)
                    total = change.quantity
            left = total - len(holders) - sold
            assert (listing.held, listing.sold, listing.available) == (len(holders), sold, left)
            assert left >= 0
            assert listing.status(0) == (
                "active" if left else "offered" if holders else "completed"
            )


@pytest.mark.parametrize("operator_signs", [False, True])
def test_an_operation_goes_a_step_at_a_time_and_stops_at_its_first_failure(operator_signs):
    for count in (1, 2, 3):
        for endings in product(("succeeded", "failed", "void"), repeat=count):
            steps = [Step(name=str(number), transaction={}) for number in range(count)]
            secret = "operator" if operator_signs else None
            operation = Operation.model_construct(steps=steps, operator_secret=secret)
            for step in [] if operator_signs else steps:
                assert operation.state == "signature_required"
                step.sealed_blob = "sealed"
            for step, ending in zip(steps, endings, strict=True):
                assert operation.state == "pending"
                assert operation.current is step
                step.outcome = Outcome(state=ending, result="code")
                if ending != "succeeded":
                    break
            assert operation.current is None
            assert operation.state == ("done" if set(endings) == {"succeeded"} else "failed")


def a_report(dice, now):
    state = dice.choices(("scheduled", "in_play", "final", "called_off"), (4, 2, 12, 0.3))[0]
    return a_match(
        kickoff_at=KICKOFF + dice.choice((0, 0, 0, -HOUR, DAY)),
        state=state,
        score=dice.choice(((1, 0), (1, 0), (1, 0), (1, 1))) if state == "final" else None,
        reported_at=dice.choice((None, now - MINUTE, now + HOUR)),
    )


def a_match(**fields):
    return Match(id="1", home="Reef United", away="Tide", league="Coast", **fields)


def test_a_market_pays_only_on_a_score_that_stood_and_never_reopens_once_play_began():
    endings = set()
    for seed in range(500):
        dice, now = random.Random(seed), KICKOFF - HOUR
        market = market_rules.new_market("feed", a_match(kickoff_at=KICKOFF, state="scheduled"))
        began, score, score_since, reason = False, None, now, None
        for _ in range(200):
            now += dice.choices((MINUTE, 20 * MINUTE, 3 * DAY), (5, 5, 1))[0]
            if heard := dice.random() < 0.8:
                match = a_report(dice, now) if dice.random() < 0.9 else None
                market_rules.follow_result(market, match, now)
                began |= bool(match and match.state != "scheduled")
                if (match and match.score) != score:
                    score, score_since = match and match.score, now
            assert not (began and market_rules.takes_bets(market, now))
            assert market_rules.real_kickoff_at(market) <= market.kickoff_at
            assert market_rules.come_back_at(market, now) > now
            assert market_rules.due_at(market, now) is not None
            assert reason in (None, market.refund_reason)
            reason = market.refund_reason
            if now >= market.closes_at and market_rules.judge(market, now, confirmed=heard):
                break
        else:
            pytest.fail(f"the market of seed {seed} never settled")
        endings.add(market.refund_reason)
        if market.refund_reason:
            assert market.final is None
        else:
            assert heard
            assert market.final.score == score
            assert now - score_since >= 30 * MINUTE
    assert endings == {None, "called_off", "no_result"}
