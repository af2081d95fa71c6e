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


async def test_a_payment_with_phantoms_guards_around_the_transfer_buys(new_sale):
    sale, always_passes = await new_sale(), Assembler()
    always_passes.do(Register(0), "=", 0)
    always_passes.exit()
    always_passes.invoke()  # Never reached. The linker needs one call.
    always_passes.exit()
    sale.chain.add_program(LIGHTHOUSE_PROGRAM, always_passes.link())
    good = await sale.payment()
    guard = Instruction(Pubkey.from_string(LIGHTHOUSE_PROGRAM), b"\x01", [])
    instructions = [
        *(set_compute_unit_limit(60_000), set_compute_unit_price(1), guard, guard, guard),
        usdc_transfer(sale.payer.pubkey(), sale.payee.pubkey(), 250_000),
        Instruction(MEMO_PROGRAM_ID, good["accepted"]["extra"]["memo"].encode(), []),
        guard,
    ]
    blob = signed_blob(sale.fee_payer, instructions, sale.solana.blockhash(), sale.payer)
    bought = await sale.buy({**good, "payload": {"transaction": blob}})
    assert bought["delivery_payload"] == PAYLOAD


async def test_a_version_1_transaction_with_our_memo_does_not_hold_up_the_order(
    new_sale, monkeypatch
):
    sale = await new_sale(remote=True)
    payment = await sale.payment()
    memo = Instruction(MEMO_PROGRAM_ID, payment["accepted"]["extra"]["memo"].encode(), [])
    stranger, payer = await sale.solana.wallet(SOL=1, USDC=1), sale.payer.pubkey()
    sale.facilitator.fault = "refuses"
    await sale.pay(payment)
    lookalike = [usdc_transfer(stranger.pubkey(), payer, 1), memo]
    blob = signed_blob(stranger.pubkey(), lookalike, sale.solana.blockhash(), stranger)
    signature = (await sale.solana.rpc("sendTransaction", blob, {"encoding": "base64"}))["result"]
    read, options = methods.METHODS["getTransaction"]

    def with_version_1(chain, *arguments):
        if signature in arguments:
            raise methods.RpcError(-32015, "Transaction version (1) is not supported")
        return read(chain, *arguments)

    monkeypatch.setitem(methods.METHODS, "getTransaction", (with_version_1, options))
    sale.facilitator.fault = None
    assert (await sale.buy(payment))["delivery_payload"] == PAYLOAD


async def test_an_agent_is_told_that_a_blockhash_may_last_30_seconds(new_sale):
    sale = await new_sale()
    payment = await sale.payment()
    sale.chain.advance(200)
    assert "30 s" in (await sale.pay(payment))["message"]
