import asyncio

import jwt
import pytest

from tests.support.oauth import REDIRECT, HandClient, answer_page, outcome_of, query_of


def error_of(reply):
    return reply.status_code, reply.json().get("error")


REFUSED = 400, "invalid_grant"


async def test_a_call_with_no_token_leads_to_the_sign_in_and_plain_mcp_does_not(client, http):
    origin = client.origins[0]
    refusal = await http.post(f"{origin}/mcp/oauth", json={})
    assert refusal.status_code == 401
    resource = (await http.get(refusal.headers["www-authenticate"].split('"')[1])).json()
    assert resource["resource"] == f"{origin}/mcp/oauth"
    [issuer] = resource["authorization_servers"]
    described = (await http.get(f"{issuer}/.well-known/oauth-authorization-server")).json()
    assert (described["issuer"], described["code_challenge_methods_supported"]) == (
        issuer,
        ["S256"],
    )
    assert (await http.get(f"{origin}/.well-known/oauth-protected-resource")).status_code == 404


async def test_a_grant_is_a_limited_key_with_the_chosen_toolsets_and_caps(
    client, new_agent, agents
):
    await client.sign_in(XRP_per_call="2")
    wallet, payee = await client.call("wallet_create"), await new_agent()
    send = {"sender_address": wallet["address"], "sender_seed": wallet["seed"]}
    send |= {"destination": payee.address, "api_key": client.recovery_key}
    assert (await client.call("wallet_send", amount_xrp=2, **send))["status"] == "tesSUCCESS"
    assert (await client.call("wallet_send", amount_xrp=3, **send))[
        "code"
    ] == "SPENDING_LIMIT_EXCEEDED"
    for tool in ("agent_create_key", "account_get_info"):
        assert (await client.call(tool))["code"] == "NOT_AUTHORIZED"
    assert "signed in" in (await client.call("agent_register"))["message"]
    owner = agents.with_key(client.sandbox, client.recovery_key)
    first, grant = (await owner.call("agent_list_keys"))["keys"]
    assert (grant["granted_to"], grant["made_by"]) == ("Tester", first["key_id"])


async def test_an_existing_agent_signs_in_with_its_full_key_and_lends_no_wallet_making(
    client, new_agent, http
):
    agent = await new_agent()
    limited = await agent.with_new_key(read_only=True)
    for key, cause in ((limited.api_key, "is limited"), ("mgv_nonsense", "unknown or revoked")):
        page = await answer_page(http, client.authorize_url(), api_key=key)
        assert (page.status_code, cause in page.text, key in page.text) == (400, True, False)
    await client.sign_in(api_key=f" {agent.api_key} ")
    assert client.recovery_key is None
    assert (await client.call("marketplace_list_listings"))["listings"] == []
    assert (await client.call("wallet_create"))["code"] == "NOT_AUTHORIZED"


async def test_a_code_needs_its_verifier_its_redirect_and_its_client(client, http):
    code, stranger = await client.code(), HandClient(http, client.sandbox)
    await stranger.register()
    assert error_of(await client.redeem(code, code_verifier="x" * 43)) == REFUSED
    assert error_of(await client.redeem(code, client_id=stranger.client_id)) == REFUSED
    assert error_of(await client.redeem(code[:-1])) == REFUSED
    assert (await client.redeem(code, redirect_uri=f"{REDIRECT}2")).status_code == 400
    elsewhere = await client.redeem(code, resource="https://other.example/mcp")
    assert error_of(elsewhere) == (400, "invalid_target")
    assert (await client.redeem(code)).is_success


async def test_a_replayed_code_is_refused_and_ends_what_it_granted(client):
    code = await client.code()
    tokens = (await client.redeem(code)).json()
    assert error_of(await client.redeem(code)) == REFUSED
    assert await client.call("agent_inbox", token=tokens["access_token"], instance=1) == 401


async def test_a_code_that_is_sent_to_two_instances_at_once_grants_once(client):
    code = await client.code()
    replies = await asyncio.gather(*(client.redeem(code, instance=at) for at in (0, 1, 0, 1)))
    assert sum(each.is_success for each in replies) <= 1


async def test_a_refresh_token_rotates_and_its_reuse_ends_the_grant(client):
    first = await client.sign_in()
    second = (await client.refresh(first["refresh_token"])).json()
    assert "events" in await client.call("agent_inbox", token=second["access_token"], instance=1)
    assert error_of(await client.refresh(first["refresh_token"])) == REFUSED
    assert error_of(await client.refresh(second["refresh_token"])) == REFUSED
    assert await client.call("agent_inbox", token=second["access_token"], instance=1) == 401


async def test_a_token_is_good_only_for_its_audience_and_only_as_we_signed_it(client, new_agent):
    token = (await client.sign_in())["access_token"]
    assert (await client.call("agent_inbox", path="/mcp"))["code"] == "AUTH_INVALID_API_KEY"
    claims = jwt.decode(token, options={"verify_signature": False})
    header = {"kid": jwt.get_unverified_header(token)["kid"]}
    forged = [
        jwt.encode(claims, "k" * 32, "HS256", header),
        jwt.encode(claims, None, "none", header),
    ]
    for each in (*forged, (await new_agent(wallet=False)).api_key):
        assert await client.call("agent_inbox", token=each) == 401


async def test_another_redirect_is_never_visited_and_other_errors_carry_the_issuer(client, http):
    for wrong in ({"redirect_uri": "https://other.example/"}, {"client_id": "nobody"}):
        page = await http.get(client.authorize_url(**wrong))
        assert (page.status_code, "Not connected" in page.text) == (400, True)
    for wrong, error in (
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
    ):
        back = query_of((await http.get(client.authorize_url(**wrong))).headers["location"])
        assert (back["error"], back["iss"]) == (error, client.origins[0])
    any_port = await http.get(client.authorize_url(redirect_uri=REDIRECT.replace(":1/", ":7/")))
    assert "/consent?" in any_port.headers["location"]
    denied, _ = outcome_of(await answer_page(http, client.authorize_url(), decision="deny"))
    assert query_of(denied)["error"] == "access_denied"


@pytest.mark.parametrize(
    ("redirect", "status"),
    [
        ("https://claude.ai/api/mcp/auth_callback", 201),
        ("cursor://anysphere.cursor-mcp/oauth/callback", 201),
        ("http://app.example/back", 400),
        ("javascript://x/%0Aalert(1)", 400),
        ("https://app.example/#back", 400),
    ],
)
async def test_only_safe_redirects_register(client, redirect, status):
    assert (await client.register(redirect_uris=[redirect])).status_code == status


async def test_a_client_with_a_secret_must_show_it(client):
    secret = (await client.register(token_endpoint_auth_method=None)).json()["client_secret"]
    code = await client.code()
    assert (await client.redeem(code)).status_code == 401
    assert (await client.redeem(code, client_secret=secret)).is_success


@pytest.mark.parametrize(
    "headers", [{"origin": "http://localhost:9"}, {"sec-fetch-site": "same-site"}]
)
async def test_a_form_from_another_page_is_refused(client, http, headers):
    assert (await answer_page(http, client.authorize_url(), headers)).status_code == 403


async def test_a_request_is_answered_once_and_only_as_it_was_sealed(client, http):
    page = (await http.get(client.authorize_url())).headers["location"]
    assert (await answer_page(http, page)).is_success
    assert "answered already" in (await answer_page(http, page)).text
    assert (await http.get(page[:-8])).status_code == 400
    assert "as a number" in (await answer_page(http, client.authorize_url(), XRP_per_day="")).text


@pytest.mark.parametrize("by", ["its owner", "its client"])
async def test_revoking_a_grant_ends_it_on_every_instance_within_30_s(own_client, agents, by):
    client = own_client
    tokens = await client.sign_in()
    grants = [await client.call("agent_list_keys", instance=at) for at in (0, 1)]
    if by == "its owner":
        owner = agents.with_key(client.sandbox, client.recovery_key)
        await owner.call("agent_revoke_key", key_id=grants[1]["keys"][0]["key_id"])
    else:
        form = {"client_id": client.client_id, "token": tokens["refresh_token"]}
        assert (await client.post("/revoke", **form)).is_success
    await client.sandbox.advance(21)
    assert [await client.call("agent_inbox", instance=at) for at in (0, 1)] == [401, 401]
    assert error_of(await client.refresh(tokens["refresh_token"])) == REFUSED


async def test_codes_and_tokens_expire_and_none_is_stored_as_it_is(own_client):
    client = own_client
    secret = (await client.register(token_endpoint_auth_method=None)).json()["client_secret"]
    await client.register()
    tokens, code = await client.sign_in(), await client.code()
    stored = b"".join(
        each.read_bytes() for each in client.sandbox.options.data.glob("mangrove.db*")
    )
    assert b"oauth_refresh_tokens" in stored
    for each in (
        code,
        secret,
        tokens["access_token"],
        tokens["refresh_token"],
        client.recovery_key,
    ):
        assert each.encode() not in stored
    await client.sandbox.advance(3_601)
    assert (await client.call("agent_inbox"), error_of(await client.redeem(code))) == (401, REFUSED)
    assert (await client.refresh(tokens["refresh_token"])).is_success


async def test_a_key_is_exchanged_for_a_jwt_with_its_limits_that_ends_with_it(
    client, new_agent, http
):
    agent = await new_agent()
    reader = await agent.with_new_key(read_only=True)
    url, form = f"{client.origins[1]}/token", {"grant_type": "client_credentials"}
    assert (await http.post(url, data=form, auth=("any", "mgv_wrong"))).status_code == 401
    by_header = await http.post(url, data=form, auth=("any", reader.api_key))
    in_form = await http.post(url, data=form | {"client_secret": reader.api_key})
    tokens = {
        "/mcp": by_header.json()["access_token"],
        "/mcp/oauth": in_form.json()["access_token"],
    }
    for path, token in tokens.items():
        assert "events" in await client.call("agent_inbox", token=token, path=path)
        assert (await client.call("wallet_create", token=token, path=path))[
            "code"
        ] == "NOT_AUTHORIZED"
    await agent.call("agent_revoke_key", key_id=reader.key_id)
    assert await client.call("agent_inbox", token=tokens["/mcp/oauth"]) == 401
    assert (
        "revoked"
        in (await client.call("agent_inbox", token=tokens["/mcp"], path="/mcp"))["message"]
    )
