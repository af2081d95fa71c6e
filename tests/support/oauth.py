"""An OAuth client that does each step by hand, so that a test can spoil any."""

import base64
import hashlib
import html
import re
import secrets
from urllib.parse import parse_qsl, urlsplit

REDIRECT = "http://127.0.0.1:1/back"
CHOICES = {
    "decision": "allow",
    "toolsets": ["marketplace", "wallet"],
    "XRP_per_call": "10",
    "XRP_per_day": "25",
    "USDC_per_call": "10",
    "USDC_per_day": "25",
}


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


async def answer_page(http, authorize_url, headers=None, **choices):
    """What a person does. Gives the form's response."""
    page = await http.get(authorize_url, follow_redirects=True)
    request = html.unescape(re.search(r'name="request" value="([^"]+)"', page.text)[1])
    form = {"request": request, **CHOICES, **choices}
    return await http.post(page.url.copy_with(query=None), data=form, headers=headers)


def outcome_of(response):
    """Where the person is sent back to, and the recovery key if one was shown."""
    if response.is_redirect:
        return response.headers["location"], None
    link, key = (re.search(each, response.text) for each in (r'href="([^"]+)"', r"mgv_\w+"))
    return html.unescape(link[1]), key[0]


class HandClient:
    def __init__(self, http, sandbox):
        self.http, self.sandbox = http, sandbox
        self.origins = [url.removesuffix("/mcp") for url in sandbox.urls]
        self.verifier = secrets.token_urlsafe(40)
        self.client_id = self.recovery_key = self.tokens = None

    async def post(self, path, instance=-1, **form):
        return await self.http.post(self.origins[instance] + path, data=form)

    async def register(self, **metadata):
        usual = {"client_name": "Tester", "token_endpoint_auth_method": "none"}
        body = {**usual, "redirect_uris": [REDIRECT], **metadata}
        reply = await self.http.post(f"{self.origins[0]}/register", json=body)
        self.client_id = reply.json().get("client_id")
        return reply

    def authorize_url(self, **changes):
        digest = hashlib.sha256(self.verifier.encode()).digest()
        params = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": REDIRECT,
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
            "state": "a b&c",
            "resource": f"{self.origins[0]}/mcp/oauth",
        }
        return str(
            self.http.build_request(
                "GET", f"{self.origins[0]}/authorize", params=params | changes
            ).url
        )

    async def code(self, **choices):
        url, key = outcome_of(await answer_page(self.http, self.authorize_url(), **choices))
        self.recovery_key, back = key or self.recovery_key, query_of(url)
        assert (back["state"], back["iss"]) == ("a b&c", self.origins[0])
        return back["code"]

    async def redeem(self, code, **changes):
        form = {
            "client_id": self.client_id,
            "redirect_uri": REDIRECT,
            "code_verifier": self.verifier,
        }
        return await self.post(
            "/token", grant_type="authorization_code", code=code, **form | changes
        )

    async def refresh(self, token):
        form = {"client_id": self.client_id, "refresh_token": token}
        return await self.post("/token", grant_type="refresh_token", **form)

    async def sign_in(self, **choices):
        self.tokens = (await self.redeem(await self.code(**choices))).raise_for_status().json()
        return self.tokens

    async def call(self, tool, /, *, token=None, path="/mcp/oauth", instance=0, **arguments):
        """The reply or the envelope, or the HTTP status if that is not 200."""
        params = {"name": tool, "arguments": arguments}
        reply = await self.http.post(
            self.origins[instance] + path,
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            headers={"authorization": f"Bearer {token or self.tokens['access_token']}"},
        )
        return (
            reply.json()["result"]["structuredContent"] if reply.is_success else reply.status_code
        )
