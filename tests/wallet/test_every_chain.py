"""Creating, reading and sending on each chain, and selling all of an asset."""

import httpx
import pytest
from eth_account import Account

from mangrove.chains.solana.transactions import token_account
from tests.support.agents import ON_LOOPBACK, anew
from tests.support.evm import USDC, require_anvil

COINS = {"base": "ETH", "ethereum": "ETH", "solana": "SOL", "xrpl": "XRP"}


class Wallet:
    def __init__(self, agent, chain, created):
        self.agent, self.chain, self.created = agent, chain, created
        self.address, self.seed = created["address"], created["seed"]

    async def fund(self, token, amount):
        url = self.agent.sandbox.urls[0].replace("/mcp", "/sandbox/fund")
        body = {"chain": self.chain, "address": self.address, "token": token, "amount": amount}
        async with httpx.AsyncClient(**ON_LOOPBACK) as http:
            (await http.post(url, json=body)).raise_for_status()

    async def held(self):
        reply = await self.agent.call("wallet_balance", address=self.address, chain=self.chain)
        return {each["symbol"]: each["exact_balance"] for each in reply["balances"]}

    async def send(self, to, **arguments):
        own = {"sender_address": self.address, "sender_seed": self.seed, "chain": self.chain}
        return await self.agent.attempt("wallet_send", **own | {"destination": to} | arguments)

    async def swap(self, sell, buy, **amount):
        trade = {"input_token": sell, "output_token": buy, "chain": self.chain}
        quote = (await self.agent.call("dex_get_quote", **trade, **amount))["best_quote"]
        return await self.agent.attempt(
            "dex_swap", quote_id=quote["quote_id"], wallet_seed=self.seed
        )


@pytest.fixture
async def new_wallet(module_sandbox, new_agent):
    require_anvil()
    system = await module_sandbox(chains=["evm", "solana"])

    async def make(chain, usdc=0):
        agent = await new_agent(sandbox=system, wallet=False)
        wallet = Wallet(agent, chain, await agent.call("wallet_create", chain=chain.upper()))
        if usdc and chain == "xrpl":
            await wallet.swap("XRP", "USDC", amount=2 * usdc)
        elif usdc:
            await wallet.fund(COINS[chain], 1)
            await wallet.fund("USDC", usdc)
        return wallet

    return make


@pytest.mark.parametrize("chain", ["base", "ethereum", "solana"])
async def test_a_new_wallet_is_empty_and_says_how_to_get_funds(new_wallet, chain):
    wallet = await new_wallet(chain)
    assert "/sandbox/fund" in wallet.created["how_to_get_funds"]
    assert await wallet.held() == {COINS[chain]: "0"}
    error = await wallet.send((await new_wallet(chain)).address, amount=1)
    assert (error["code"], "/sandbox/fund" in error["suggestion"]) == ("INSUFFICIENT_BALANCE", True)


@pytest.mark.parametrize("chain", ["base", "ethereum", "solana"])
async def test_a_token_and_the_coin_are_sent_exactly_and_once(new_wallet, chain):
    wallet, payee = await new_wallet(chain, usdc=10), await new_wallet(chain)
    key = anew()
    sent = await wallet.send(payee.address, asset="usdc", amount="2.5", **key)
    assert (sent["asset"], sent["amount"], sent["operation"]["state"]) == ("USDC", 2.5, "done")
    assert await wallet.send(payee.address, asset="usdc", amount="2.5", **key) == sent
    assert not (await wallet.send(payee.address, amount=0.25)).get("error")
    assert (await wallet.send(payee.address, amount=0.25))["code"] == "POSSIBLE_DUPLICATE"
    assert await payee.held() == {COINS[chain]: "0.25", "USDC": "2.5"}
    error = await wallet.send(payee.address, asset="USDC", amount=8)
    assert "have 7.5 USDC, need 8 USDC" in error["message"]


@pytest.mark.parametrize("chain", ["base", "ethereum", "solana"])
async def test_the_coin_goes_last_and_the_statement_has_each_send(new_wallet, chain):
    wallet, payee = await new_wallet(chain, usdc=10), await new_wallet(chain)
    assert "strand 10 USDC" in (await wallet.send(payee.address, send_all=True))["message"]
    await wallet.send(payee.address, asset="USDC", send_all=True)
    coin = await wallet.send(payee.address, send_all=True)
    lines = (await wallet.agent.call("agent_get_statement"))["lines"]
    assert [(each["kind"], each["asset"], float(each["net"])) for each in lines] == [
        ("transfer", "USDC", -10),
        ("transfer", COINS[chain], -coin["amount"]),
    ]


@pytest.mark.parametrize("chain", ["base", "solana"])
async def test_a_token_with_no_gas_asks_for_the_coin(new_wallet, chain):
    wallet, payee = await new_wallet(chain), await new_wallet(chain)
    await wallet.fund("USDC", 5)
    error = await wallet.send(payee.address, asset="USDC", amount=1)
    assert f"is paid in {COINS[chain]}: have 0" in error["message"]


async def test_a_token_on_the_xrp_ledger_arrives_whole_though_its_issuer_charges(new_wallet):
    wallet, payee, lineless = [await new_wallet("xrpl", usdc) for usdc in (10, 1, 0)]
    before = float((await payee.held())["USDC"])
    assert (await wallet.send(payee.address, asset="USDC", amount=2))["amount_xrp"] is None
    assert float((await payee.held())["USDC"]) == pytest.approx(before + 2, abs=1e-12)
    assert (await wallet.send(lineless.address, asset="USDC", amount=1))[
        "code"
    ] == "INVALID_DESTINATION"
    assert not (await wallet.send(payee.address, asset="USDC", amount="all")).get("error")
    assert float((await wallet.held()).get("USDC", 0)) < 1e-13
    await wallet.send(payee.address, send_all=True)
    assert (await wallet.agent.call("wallet_balance", address=wallet.address))["available_xrp"] == 0


async def test_what_would_be_lost_or_is_unclear_is_refused(new_wallet):
    wallet, on_solana = await new_wallet("base", usdc=10), await new_wallet("solana", usdc=10)
    payee = Account.create().address
    for code, to, arguments in [
        ("VALIDATION_ERROR", payee, {"chain": None, "amount": 0.1}),
        ("VALIDATION_ERROR", payee, {"amount_xrp": 0.1}),
        ("VALIDATION_ERROR", payee, {"amount": 0.1, "send_all": True}),
        ("VALIDATION_ERROR", payee, {"amount": -1}),
        ("VALIDATION_ERROR", payee, {"asset": "USDC", "amount": "0.0000001"}),
        ("ASSET_NOT_SUPPORTED", payee, {"asset": "DOGE", "amount": 1}),
        ("INVALID_DESTINATION", USDC, {"asset": "USDC", "amount": 1}),
        ("INVALID_DESTINATION", f"0x{'0' * 40}", {"amount": 0.1}),
        ("INVALID_DESTINATION", wallet.address.lower(), {"amount": 0.1}),
        ("INVALID_DESTINATION", on_solana.address, {"amount": 0.1}),
    ]:
        assert (await wallet.send(to, **arguments)).get("code") == code, arguments
    mint = (await on_solana.agent.call("wallet_balance", address=on_solana.address))["balances"][1]
    for to in (mint["asset"], token_account(on_solana.address, mint["asset"])):
        assert (await on_solana.send(to, asset="USDC", amount=1))["code"] == "INVALID_DESTINATION"
    assert await wallet.held() == {"ETH": "1", "USDC": "10"}


async def test_a_send_counts_against_the_cap_of_its_own_asset(new_wallet):
    wallet, payee = await new_wallet("base", usdc=10), Account.create().address
    wallet.agent = await wallet.agent.with_new_key(limits=[{"asset": "USDC", "per_day": 3}])
    for arguments in ({"amount": 0.001}, {"asset": "USDC", "send_all": True}):
        assert (await wallet.send(payee, **arguments))["code"] == "SPENDING_LIMIT_EXCEEDED"
    assert (await wallet.send(payee, asset="USDC", amount=3))["amount"] == 3


async def test_two_like_transfers_that_share_a_nonce_are_not_both_reported_as_sent(new_wallet):
    wallet, payee = await new_wallet("base", usdc=10), await new_wallet("base")
    asked = [await wallet.send(payee.address, amount=0.1, sender_seed=None, **anew()) for _ in "12"]
    replies = []
    for each in asked:
        blob = Account.sign_transaction(each["unsigned_transactions"][0], wallet.seed)
        replies.append(
            await wallet.agent.attempt(
                "wallet_submit_signed",
                operation_id=each["operation"]["operation_id"],
                signed_transactions=[blob.raw_transaction.to_0x_hex()],
            )
        )
    assert [each.get("code") for each in replies] == [None, "POSSIBLE_DUPLICATE"]
    assert await payee.held() == {"ETH": "0.1"}


@pytest.mark.parametrize("chain", COINS)
@pytest.mark.parametrize("typed", [False, True])
async def test_a_tokens_whole_balance_sells_with_the_fees_inside(new_wallet, chain, typed):
    wallet = await new_wallet(chain, usdc=7)
    amount = {"amount": (await wallet.held())["USDC"]} if typed else {"sell_all": True}
    assert (await wallet.swap("USDC", COINS[chain], **amount)).get("status") == "confirmed"
    assert float((await wallet.held()).get("USDC", 0)) < 1e-13


async def test_too_much_on_jupiter_is_refused_with_figures_and_nothing_has_no_quote(new_wallet):
    wallet = await new_wallet("solana", usdc=7)
    assert (
        "needs 8.004 USDC, and the wallet has 7 USDC"
        in (await wallet.swap("USDC", "SOL", amount=8))["message"]
    )
    empty = await new_wallet("solana")
    await empty.agent.fails(
        "INSUFFICIENT_BALANCE",
        "dex_get_quote",
        input_token="SOL",
        output_token="USDC",
        sell_all=True,
    )
