"""What wallets and the cluster do today."""

from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.instruction import Instruction
from solders.pubkey import Pubkey
from spl.memo.constants import MEMO_PROGRAM_ID

from mangrove.chains.solana.networks import LIGHTHOUSE_PROGRAM
from mangrove.sandbox.solana import methods
from mangrove.sandbox.solana.jupiter.sbpf import Assembler, Register
from tests.support.sales import PAYLOAD
from tests.support.solana import QUIET_X402, signed_blob, usdc_transfer

pytestmark = QUIET_X402


async def test_a_payment_with_phantoms_guards_around_the_transfer_buys(open_shop):
    shop, always_passes = await open_shop(), Assembler()
    always_passes.do(Register(0), "=", 0)
    always_passes.exit()
    always_passes.invoke()  # Never reached. The linker needs one call.
    always_passes.exit()
    shop.chain.add_program(LIGHTHOUSE_PROGRAM, always_passes.link())
    good = await shop.payment()
    guard = Instruction(Pubkey.from_string(LIGHTHOUSE_PROGRAM), b"\x01", [])
    instructions = [
        *(set_compute_unit_limit(60_000), set_compute_unit_price(1), guard, guard, guard),
        usdc_transfer(shop.payer.pubkey(), shop.payee.pubkey(), 250_000),
        Instruction(MEMO_PROGRAM_ID, good["accepted"]["extra"]["memo"].encode(), []),
        guard,
    ]
    blob = signed_blob(shop.fee_payer, instructions, shop.solana.blockhash(), shop.payer)
    bought = await shop.buy({**good, "payload": {"transaction": blob}})
    assert bought["delivery_payload"] == PAYLOAD


async def test_a_version_1_transaction_with_our_memo_does_not_hold_up_the_order(
    open_shop, monkeypatch
):
    shop = await open_shop(remote=True)
    payment = await shop.payment()
    memo = Instruction(MEMO_PROGRAM_ID, payment["accepted"]["extra"]["memo"].encode(), [])
    stranger, payer = await shop.solana.wallet(SOL=1, USDC=1), shop.payer.pubkey()
    shop.facilitator.fault = "refuses"
    await shop.pay(payment)
    lookalike = [usdc_transfer(stranger.pubkey(), payer, 1), memo]
    blob = signed_blob(stranger.pubkey(), lookalike, shop.solana.blockhash(), stranger)
    signature = (await shop.solana.rpc("sendTransaction", blob, {"encoding": "base64"}))["result"]
    read, options = methods.METHODS["getTransaction"]

    def with_version_1(chain, *arguments):
        if signature in arguments:
            raise methods.RpcError(-32015, "Transaction version (1) is not supported")
        return read(chain, *arguments)

    monkeypatch.setitem(methods.METHODS, "getTransaction", (with_version_1, options))
    shop.facilitator.fault = None
    assert (await shop.buy(payment))["delivery_payload"] == PAYLOAD


async def test_an_agent_is_told_that_a_blockhash_may_last_30_seconds(open_shop):
    shop = await open_shop()
    payment = await shop.payment()
    shop.chain.advance(200)
    assert "30 s" in (await shop.pay(payment))["message"]
