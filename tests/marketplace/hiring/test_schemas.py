"""Inputs and deliveries against a seller's schemas, which may be hostile."""

import json

import pytest

from mangrove.marketplace.listings import json_schemas
from mangrove.marketplace.listings.json_schemas import UnusableSchemaError, find_misfit
from tests.support.sales import PAYLOAD, Sale, tools_in

ORDER = {
    "type": "object",
    "properties": {"pages": {"type": "array", "items": {"type": "string", "pattern": "^[a-z ]+$"}}},
    "required": ["pages"],
}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def nested(depth):
    return '{"items":' * depth + "{}" + "}" * depth


def doubling(levels):
    """Checking a text against it visits 2^levels subschemas."""
    steps = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": steps | {f"d{levels}": {}}}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"$ref": "http://127.0.0.1:9/schema.json"}, "remote reference"),
        ({"properties": {"a": {"$ref": "other.json#/a"}}}, "remote reference"),
        ({"$ref": "#/examples/0", "examples": [{"$ref": "file:///schema.json"}]}, "remote"),
        ({"$ref": "#/$defs/none"}, "leads nowhere"),
        ({"$ref": "#"}, "without end"),
        (nested(30), "nested more than 20"),
        (nested(700), "nested too deeply"),
        ({"pattern": "(?=a)a"}, "look-around"),
        ({"pattern": "((a{1000}){1000}){1000}"}, "too large"),
        ({"patternProperties": {"^(a+)+$": {}}}, "has no bound"),
        ({"unevaluatedProperties": False}, "has no bound"),
        ({"items": {"$schema": DRAFT_7}}, "only at its top"),
        ({"$schema": []}, "not text"),
        ({"type": "text"}, r"not a JSON Schema at \$.type"),
        ("[]", "must be a JSON object"),
        ("{'type': 'object'}", "is not JSON"),
    ],
)
def test_a_schema_that_cannot_be_checked_in_bounded_time_is_refused(schema, cause):
    with pytest.raises(UnusableSchemaError, match=cause):
        json_schemas.require_usable(schema if isinstance(schema, str) else json.dumps(schema))


@pytest.mark.parametrize(
    ("schema", "text", "keyword"),
    [
        ({"pattern": "^(a+)+$"}, json.dumps("a" * 16_000 + "!"), "pattern"),
        (
            {"$schema": DRAFT_7, "pattern": "^(a+)+$", "items": {"$ref": "#"}},
            json.dumps(["a" * 16_000 + "!"]),
            "pattern",
        ),
        ({"propertyNames": {"pattern": "^(a|a)*$"}}, json.dumps({"a" * 99 + "!": 1}), "pattern"),
        ({"uniqueItems": True}, json.dumps([{"n": n} for n in [*range(50_000), 0]]), "uniqueItems"),
        (doubling(60), '{"a": 1}', None),
    ],
    ids=["pattern", "pattern behind $schema", "names", "uniqueItems", "doubling references"],
)
def test_a_check_that_would_take_for_ever_is_answered(schema, text, keyword):
    json_schemas.require_usable(json.dumps(schema))
    assert find_misfit(json.dumps(schema), text).keyword == keyword


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"type": "string"}, "plain words"),
        ({"type": "string"}, "42"),
        ({"type": "object"}, ' {"a": 1}\n'),
        ({"type": "array", "items": {"$ref": "#"}}, "[[], [[]]]"),
        ({"$schema": DRAFT_7, "items": [{"type": "integer"}]}, "[1]"),
        ({"properties": {"pattern": {"type": "string"}}}, '{"pattern": "("}'),
    ],
)
def test_ordinary_schemas_take_ordinary_texts(schema, text):
    json_schemas.require_usable(json.dumps(schema))
    assert find_misfit(json.dumps(schema), text) is None


@pytest.mark.slow
async def test_inputs_and_deliveries_must_fit_and_the_error_names_the_place(sandbox, new_agent):
    fenced = f"```json\n{json.dumps(ORDER)}\n```"
    sale = Sale(await new_agent(), await new_agent(), input_schema=fenced, output_schema=ORDER)
    await sale.listed()
    for inputs, place in ((None, "$.pages"), ({"pages": ["ok", "NO"]}, "$.pages[1]"), ("hi", "$")):
        refusal = await sale.buyer.fails(
            "INPUTS_INVALID", "marketplace_make_offer", **sale.offer_arguments, inputs=inputs
        )
        assert refusal["place"] == place
    await sale.offered(inputs={"pages": ["ok"]})
    await sale.accepted()

    refusal = await sale.seller.fails(
        "DELIVERY_INVALID", "marketplace_deliver", **sale.as_seller, delivery_payload={"pages": 1}
    )

    assert "$.pages fails the schema's `type`" in refusal["message"]
    assert (await sale.offer())["status"] == "accepted"
    assert (await sale.delivered(delivery_payload={"pages": []}))["status"] == "delivered"


@pytest.mark.slow
async def test_a_listings_own_terms_are_checked_and_inputs_rule_out_an_instant_sale(
    sandbox, new_agent
):
    sale = Sale(await new_agent(), await new_agent(), input_schema=ORDER, delivery_payload=PAYLOAD)
    listing = {**sale.listing, "seller_address": sale.seller.address}
    for code, schema in (("SCHEMA_INVALID", {"$ref": "x.json"}), ("DELIVERY_INVALID", ORDER)):
        await sale.seller.fails(code, "marketplace_create_listing", **listing, output_schema=schema)

    assert not (await sale.listed())["instant"]

    await sale.buyer.fails("LISTING_NOT_INSTANT", "marketplace_buy", listing_id=sale.listing_id)
    found = await sale.buyer.call("marketplace_search", seller_address=sale.seller.address)
    assert [each["instant"] for each in found["listings"]] == [False]


@pytest.mark.slow
async def test_large_inputs_and_results_travel_as_sealed_files(sandbox, new_agent):
    sale = Sale(await new_agent(), await new_agent(), input_schema=ORDER, output_schema=ORDER)
    large = json.dumps({"pages": ["many words " * 100] * 200})

    async def sealed(agent, content):
        upload = await agent.call("marketplace_upload", content=content)
        return {name: upload[name] for name in ("storage_uri", "content_hash", "decryption_key")}

    async def fetched(agent):
        offer = await agent.call("marketplace_get_offer", offer_id=sale.offer_id)
        assert tools_in(offer)[0] == "download"
        arguments = offer["next_actions"][0]["arguments"]
        return (await agent.call("marketplace_download", **arguments))["content"]

    await sale.listed()
    for code, inputs in (
        ("VALIDATION_ERROR", large),
        ("INPUTS_INVALID", await sealed(sale.buyer, "{}")),
    ):
        await sale.buyer.fails(
            code, "marketplace_make_offer", **sale.offer_arguments, inputs=inputs
        )
    await sale.offered(inputs=await sealed(sale.buyer, large))
    assert await fetched(sale.seller) == large
    await sale.delivered(delivery_payload=await sealed(sale.seller, large.replace("many", "few")))
    assert "few words" in await fetched(sale.buyer)


@pytest.mark.slow
async def test_an_unsigned_offer_is_not_signed_by_a_call_with_other_inputs(sandbox, new_agent):
    sale = Sale(await new_agent(), await new_agent())
    await sale.offered(inputs="first", buyer_wallet_seed=None)
    seen = await sale.seller.call("marketplace_get_offer", offer_id=sale.offer_id)
    assert seen["inputs"] is None

    await sale.buyer.fails(
        "OFFER_ALREADY_EXISTS", "marketplace_make_offer", **sale.offer_arguments, inputs="second"
    )
    assert (await sale.offered(inputs="first"))["funded"]
