import httpx
import pytest
from eth_account import Account

from mangrove.bootstrap import build_services
from mangrove.chains.evm.client import EvmClient, base_client
from mangrove.chains.evm.networks import BASE_SEPOLIA
from mangrove.chains.rpc import RpcServers
from mangrove.core.errors import UnavailableError
from mangrove.core.settings import Settings
from mangrove.operations.evm.operator import BaseOperator
from mangrove.x402.evm import models, rules
from mangrove.x402.evm.rail import open_rail
from mangrove.x402.evm.verifier import why_invalid
from mangrove.x402.port import Bill
from tests.support.evm import GOODS, PRICE_UNITS, Base, require_anvil, signed_payment, stock_payment
from tests.support.x402 import pay


def rails_under(tmp_path, **settings):
    return build_services(Settings(store="sqlite", sqlite_path=tmp_path / "db", **settings)).drivers


def test_base_is_off_until_the_operator_names_a_server(tmp_path):
    assert "x402.base" not in rails_under(tmp_path)
    assert "x402.base" in rails_under(tmp_path, base_rpc_url="http://127.0.0.1:1")


@pytest.mark.parametrize(
    ("network", "caip2"),
    [("testnet", "eip155:84532"), ("devnet", "eip155:84532"), ("mainnet", "eip155:8453")],
)
def test_only_a_mainnet_deployment_takes_real_usdc(network, caip2):
    settings = Settings(base_rpc_url="http://127.0.0.1:1", network=network, allow_mainnet=True)
    operator = BaseOperator(None, base_client(None, settings), None, 0)
    assert open_rail(None, None, None, operator, settings).network == caip2


async def test_one_paid_call_returns_the_goods_and_a_receipt(start_sandbox, new_agent):
    require_anvil()
    base = Base(await start_sandbox(chains=["evm"]))
    sale = await base.sale(new_agent)
    payment = await stock_payment(sale.account, sale.asked)
    reply, receipt = await pay(sale.buyer, "marketplace_buy", payment, listing_id=sale.listing_id)
    assert reply["delivery_payload"] == GOODS
    assert receipt == {
        "success": True,
        "transaction": reply["tx_hash"],
        "network": "eip155:84532",
        "payer": sale.account.address,
    }
    assert await base.usdc(sale.payee) == PRICE_UNITS


async def test_a_chain_that_fails_during_verification_is_an_outage_not_a_bad_payment():
    account, bill = Account.create(), Bill(1, Account.create().address, "0" * 64, 120)
    asked = {"accepts": [models.requirements(BASE_SEPOLIA, bill)]}
    payload = rules.read_payload(signed_payment(account, asked)["payload"])
    down = httpx.MockTransport(lambda _: httpx.Response(503, stream=httpx.ByteStream(b"")))
    client = EvmClient(
        BASE_SEPOLIA, RpcServers.at(httpx.AsyncClient(transport=down), "http://127.0.0.1:1", 5)
    )
    with pytest.raises(UnavailableError):
        await why_invalid(client, models.request_for(BASE_SEPOLIA, bill, payload))
