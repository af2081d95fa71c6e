import json
import re

import httpx
import jsonschema


def as_json_schema(node):
    """OpenAPI 3.0 spells null its own way, and the extract's digit pattern lost its backslash."""
    if not isinstance(node, dict):
        return node
    schema = {name: as_json_schema(value) for name, value in node.items()}
    if schema.get("pattern") == "^d+$":
        schema["pattern"] = r"^\d+$"
    return {"anyOf": [schema, {"type": "null"}]} if schema.pop("nullable", False) else schema


def validate(value, described):
    jsonschema.validate(value, as_json_schema(described["content"]["application/json"]["schema"]))


async def test_requests_and_replies_fit_the_published_openapi(
    agent, relay, deploy_arguments, key, akash_data
):
    paths = json.loads((akash_data / "console-openapi-extract.json").read_text())["paths"]
    await relay.sandbox.advance(61)
    relay.lose_reply("POST /v1/leases")
    await agent.call("integration_akash_deploy", **deploy_arguments, idempotency_key="first")
    reply = await agent.call("integration_akash_deploy", **deploy_arguments)
    await agent.call("integration_akash_close", deployment_id=reply["deployment_id"], **key)
    await agent.call("integration_nodes_status")
    met = set()
    for exchange in relay.exchanges:
        request = exchange.request
        path = re.sub(r"/\d+$", "/{dseq}", request.url.path).replace("/akt", "/{coin?}")
        # The extract is older than runtime limits, and than leases without a manifest.
        if "settings" in path:
            continue
        operation = paths[path][request.method.lower()]
        met.add((request.method, path))
        query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
        required = {each["name"] for each in query if each.get("required")}
        assert required <= set(request.url.params) <= {each["name"] for each in query}
        assert bool(request.headers["x-api-key"]) == bool(operation.get("security"))
        if "requestBody" in operation:
            body = json.loads(request.content)
            body.get("data", body).update({"deposit": 1} if "data" in body else {"manifest": ""})
            validate(body, operation["requestBody"])
        validate(exchange.json(), operation["responses"][str(exchange.status_code)])
    assert len(met) == 8


async def test_the_stand_in_refuses_what_it_does_not_model(relay):
    described = relay.sandbox.parts["akash"].description
    async with httpx.AsyncClient(
        base_url=described["akash_url"],
        headers={"x-api-key": described["akash_api_key"]},
        verify=False,
        trust_env=False,
    ) as http:
        assert (await http.get("/v1/deployments")).json()["sandbox"] is True
        assert (await http.get("/v1/gpu")).status_code == 404
        assert (await http.get("/v1/providers?scope=trial")).status_code == 400
        assert (await http.post("/v1/deployments", json={"sdl": "x"})).status_code == 400
