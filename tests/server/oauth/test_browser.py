"""The consent page in Chromium."""

import shutil

import pytest
from playwright.async_api import async_playwright
from starlette.responses import HTMLResponse

from tests.support.cloud import serving
from tests.support.oauth import HandClient, query_of

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]

HOSTILE_NAME = '<img src=x onerror="document.title=1">\u202e' + "W" * 100
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]


@pytest.fixture(scope="module")
async def browser():
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
async def app():
    """The client's own site, where the person comes back."""

    async def blank(request):
        return HTMLResponse("<p>Back</p>")

    async with serving(blank) as url:
        yield url


@pytest.fixture
async def client(http, shared_sandboxes, app):
    client = HandClient(http, await shared_sandboxes("sqlite"))
    await client.register(client_name=HOSTILE_NAME, redirect_uris=[app])
    return client


@pytest.mark.parametrize("width", [320, 1280])
async def test_a_person_makes_an_agent_and_connects_it_again(browser, client, app, width):
    page, asked, complaints = (
        await browser.new_page(viewport={"width": width, "height": 800}),
        [],
        [],
    )
    page.on("request", lambda request: asked.append(request.resource_type))
    page.on("console", lambda message: complaints.append(message.text))
    await page.goto(client.authorize_url(redirect_uri=app))
    assert "<img src=x" in await page.get_by_role("heading").inner_text()
    assert "\u202e" not in await page.content()
    assert await page.evaluate("document.documentElement.scrollWidth") == width
    assert await page.evaluate("getComputedStyle(document.body).margin") == "0px"
    assert (set(asked), complaints) == ({"document"}, [])

    await page.get_by_label("XRP at once").fill("3")
    await page.get_by_role("button", name="Allow").click()
    recovery_key = await page.locator("#recovery-key").inner_text()
    assert await page.evaluate("document.documentElement.scrollWidth") == width
    await page.get_by_role("link", name="Continue").click()
    client.tokens = (await client.redeem(query_of(page.url)["code"], redirect_uri=app)).json()
    [grant] = (await client.call("agent_list_keys"))["keys"]
    assert grant["scope"]["limits"][0] == {"asset": "XRP", "per_call": 3, "per_day": 25}

    await page.goto(client.authorize_url(redirect_uri=app))
    await page.get_by_label("Its recovery key").fill(recovery_key)
    await page.keyboard.press("Enter")
    await page.wait_for_url(f"{app}*")
    assert (await client.redeem(query_of(page.url)["code"], redirect_uri=app)).is_success


async def test_another_page_can_call_the_endpoint_but_neither_frame_nor_forge_the_form(
    browser, client, app, http
):
    page = await browser.new_page()
    await page.goto(app)
    ping = """async url => (await fetch(url, {
        method: "POST", body: '{"jsonrpc": "2.0", "id": 1, "method": "ping"}',
        headers: {"content-type": "application/json", "x-api-key": "none"}})).status"""
    assert await page.evaluate(ping, client.sandbox.urls[0]) == 200

    consent = (await http.get(client.authorize_url(redirect_uri=app))).headers["location"]
    await page.set_content(
        f'<iframe src="{consent}"></iframe><form method="post" action="{consent}">'
        f'<input name="request" value="{query_of(consent)["request"]}"><button>Go</button></form>'
    )
    assert await page.frames[1].get_by_text("Allow").count() == 0
    await page.get_by_role("button").click()
    assert "Another site sent this form" in await page.locator("main").inner_text()
