import pytest

from mangrove.server.wording import nearest

KNOWN = ["input_token", "output_token", "price_xrp", "price_usdc", "marketId", "listing_id"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("INPUT-TOKEN", {"input_token"}),
        ("ouput_token", {"output_token"}),
        ("markte_id", {"marketId"}),
        ("listing", {"listing_id"}),
        ("token", {"input_token", "output_token"}),
        ("price", {"price_xrp", "price_usdc"}),
    ],
)
def test_every_name_that_is_about_as_near_is_offered(typed, offered):
    assert set(nearest(typed, KNOWN).split(" or ")) == offered


@pytest.mark.parametrize("known", [KNOWN, []])
def test_nothing_is_offered_when_nothing_is_near(known):
    assert nearest("colour", known) is None


@pytest.mark.parametrize(
    ("typed", "other"),
    [
        ("preview", "remove"),
        ("buyer_address", "seller_address"),
        ("sender_address", "seller_address"),
        ("from_token", "output_token"),
        ("min_price", "max_price"),
        ("amount_xrp", "amount"),
        ("price_usdc", "price_xrp"),
    ],
)
def test_a_name_that_means_something_else_is_never_offered(typed, other):
    assert nearest(typed, [other]) is None
