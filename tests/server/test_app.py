import json
import logging

import jsonschema
import pytest
from mcp import MCPError

from mangrove.core.clock import MINUTE
from mangrove.core.logs import JsonFormatter
from tests.server.harness import SEED

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_replies_and_errors_come_as_structure_and_text_that_fit_the_schema(site, mode):
    instance = await site.serve(decorate_reply=lambda reply: {**reply, "sandbox": True})
    async with instance.client(await instance.register(), mode=mode) as client:
        schemas = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
        good = await client.call_tool("echo", {"title": "é"})
        bad = await client.call_tool("echo")
    assert (good.is_error, bad.is_error) == (False, True)
    assert good.structured_content["sandbox"] is True
    assert " ".join(bad.structured_content) == "error code message suggestion correlation_id"
    for result in (good, bad):
        assert json.loads(result.content[0].text) == result.structured_content
        jsonschema.validate(result.structured_content, schemas["echo"])
    jsonschema.validate({"x402Version": 2, "error": "pay", "accepts": []}, schemas["echo"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"seen": {}, "agent_id": 1}, schemas["echo"])


async def test_a_crash_is_logged_by_type_and_place_under_the_id_that_the_agent_gets(site, caplog):
    instance = await site.serve()
    key = await instance.register()
    caplog.handler.setFormatter(JsonFormatter())
    with caplog.at_level(logging.INFO, "mangrove"):
        fine = await instance.call("echo", key, title="t", payload=SEED)
        reply = await instance.call("echo", key, title="crash", payload=SEED)
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    ok, crash = (line for line in lines if line.get("tool") == "echo")
    assert (ok["outcome"], ok["agent_id"]) == ("ok", fine["agent_id"])
    assert reply["code"] == crash["outcome"] == "SDK_ERROR"
    assert reply["correlation_id"] == crash["correlation_id"] != ok["correlation_id"]
    assert (crash["severity"], crash["exception"]) == ("ERROR", "RuntimeError")
    assert crash["stack"][-1].endswith("in echo")
    assert SEED not in caplog.text + json.dumps(reply)


async def test_a_store_that_is_down_gives_a_cause_and_a_time_to_retry(site):
    instance = await site.serve()
    key = await instance.register()
    instance.store.down = True
    reply = await instance.call("echo", key, title="t")
    assert (reply["code"], reply["retry_after_seconds"]) == ("STORE_UNAVAILABLE", 2)


@pytest.mark.parametrize(
    ("path", "others"),
    [
        ("/mcp/", {"echo", "book", "rebook"}),
        ("/mcp?toolsets=", {"echo", "book", "rebook"}),
        ("/mcp?toolsets=Marketplace,%20dex,", {"echo"}),
        ("/mcp?toolsets=predictions,metrics&toolsets=integrations", set()),
    ],
)
async def test_toolsets_narrow_the_list_and_agent_tools_stay(site, path, others):
    async with (await site.serve()).client(path=path) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
    assert {name for name in names if not name.startswith("agent_")} == others
    assert "agent_register" in names


async def test_an_unknown_toolset_is_named(site):
    async with (await site.serve()).client(path="/mcp?toolsets=walet") as client:
        with pytest.raises(MCPError, match=r"walet\. Did you mean wallet"):
            await client.list_tools()
        assert (await client.call_tool("agent_register")).is_error


@pytest.mark.parametrize(
    ("public_url", "headers", "status"),
    [
        ("https://shop.example", {"host": "shop.example"}, 200),
        ("https://shop.example", {"host": "alias.example:443"}, 200),
        ("https://shop.example", {"host": "localhost:8080"}, 421),
        ("https://shop.example", {"host": "shop.example", "origin": "https://other.example"}, 200),
        ("http://127.0.0.1:8080", {"host": "localhost:8080", "origin": "https://a.example"}, 403),
        ("http://127.0.0.1:8080", {"host": "localhost:8080"}, 200),
        ("http://127.0.0.1:8080", {"host": "other.example"}, 421),
    ],
)
async def test_only_the_deployments_own_hosts_are_answered(site, public_url, headers, status):
    instance = await site.serve(public_url=public_url, extra_hosts=["alias.example"])
    reply = await instance.request("POST", "/mcp", json=PING, headers=headers)
    assert reply.status_code == status


async def test_health_reports_the_store_without_reading_it_each_time(site):
    instance = await site.serve()
    for _ in range(3):
        reply = await instance.request("GET", "/health")
    assert reply.json() == {
        "status": "ok",
        "timestamp": "2027-01-15T08:00:00Z",
        "checks": {"store": "ok"},
        "problems": {},
    }
    assert instance.store.uses["get"] == 1
    instance.store.down = True
    site.clock.instant += MINUTE
    reply = await instance.request("GET", "/health")
    assert (reply.status_code, reply.json()["checks"]) == (503, {"store": "failing"})


@pytest.mark.parametrize(
    ("origin", "status"), [("https://app.example", 200), ("https://b.example", 403)]
)
async def test_a_deployment_can_name_the_origins_that_may_call_it(site, origin, status):
    instance = await site.serve(
        public_url="https://shop.example", cors_origins=["https://App.example/"]
    )
    asking = {"origin": origin, "access-control-request-method": "POST"}
    reply = await instance.request("OPTIONS", "/mcp", headers=asking)
    allowed = reply.headers.get("access-control-allow-origin")
    assert (reply.status_code, allowed) == (status, origin if status == 200 else None)
