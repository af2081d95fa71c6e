"""Payments that are refused before anything is sent."""

from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.system_program import advance_nonce_account, transfer
from spl.memo.constants import MEMO_PROGRAM_ID

from tests.support.solana import QUIET_X402, signed_blob, usdc_transfer

pytestmark = QUIET_X402

PRICE = 250_000


async def test_a_spoilt_payment_is_refused_with_its_cause_and_never_sent(new_sale, remote):
    sale = await new_sale(remote)
    good = await sale.payment()
    ours, payer, payee = sale.fee_payer, sale.payer.pubkey(), sale.payee.pubkey()
    text, other = good["accepted"]["extra"]["memo"].encode(), Keypair()

    def blob(fee_payer=ours, keys=(sale.payer,), age=0, **changes):
        parts = {
            "limit": set_compute_unit_limit(40_000),
            "price": set_compute_unit_price(1),
            "transfer": usdc_transfer(payer, payee, PRICE),
            "memo": Instruction(MEMO_PROGRAM_ID, text, []),
            **changes,
        }
        blockhash = sale.chain.blockhash(sale.chain.height - age)
        return signed_blob(fee_payer, list(filter(None, parts.values())), blockhash, *keys)

    def memo_signed_by(signer):
        return Instruction(MEMO_PROGRAM_ID, text, [AccountMeta(signer, True, False)])

    nonce = advance_nonce_account({"nonce_pubkey": other.pubkey(), "authorized_pubkey": payer})
    takes_sol = transfer({"from_pubkey": ours, "to_pubkey": payer, "lamports": 1})
    for cause, transaction in [
        ("exactly", blob(transfer=usdc_transfer(payer, payee, PRICE - 1))),
        ("exactly", blob(transfer=usdc_transfer(payer, payee, PRICE + 1))),
        ("payTo", blob(transfer=usdc_transfer(payer, other.pubkey(), PRICE))),
        ("itself", blob(transfer=usdc_transfer(payee, payee, PRICE), keys=[sale.payee])),
        ("own wallet", blob(transfer=usdc_transfer(ours, payee, PRICE))),
        ("extra.memo", blob(memo=None)),
        ("extra.memo", blob(memo=Instruction(MEMO_PROGRAM_ID, b"\xff", []))),
        ("signing account", blob(memo=memo_signed_by(ours))),
        ("no signer", blob(memo=memo_signed_by(other.pubkey()), keys=[sale.payer, other])),
        ("valid signature", blob(keys=[])),
        ("in that order", blob(extra=takes_sol)),
        ("above the cap", blob(price=set_compute_unit_price(5_000_000))),
        ("extra.feePayer", blob(fee_payer=payer)),
        ("durable nonce", blob(limit=nonce)),
        ("expired", blob(age=151)),
        ("simulated", blob(limit=set_compute_unit_limit(500))),
        ("base64", "nonsense"),
        ("base64", 7),
        ("longer", "A" * 10_000),
    ]:
        reply = await sale.pay({**good, "payload": {"transaction": transaction}})
        assert reply["code"] == "PAYMENT_INVALID", cause
        assert cause in reply["message"]
    assert not sale.chain.landed
    assert (await sale.buy({**good, "payload": {"transaction": blob()}}))["status"] == "completed"


async def test_a_missing_token_account_or_a_low_balance_is_named(new_sale):
    sale = await new_sale()
    await sale.solana.spend_elsewhere(sale.payer, 900_000)
    assert "has 0.1 USDC" in (await sale.pay(await sale.payment()))["message"]
    payee, sale.payer = Keypair(), await sale.solana.wallet(USDC=1)
    await sale.seller.call("wallet_link", address=str(payee.pubkey()), wallet_seed=str(payee))
    await sale.relist(payee)
    assert "no USDC token account" in (await sale.pay(await sale.payment()))["message"]
