import base58
import pytest
from solders.compute_budget import set_compute_unit_price
from solders.hash import Hash
from solders.keypair import Keypair
from solders.system_program import transfer

from mangrove.chains.signing import GuardError, Intent
from mangrove.chains.solana import guard, transactions
from mangrove.chains.solana.keys import SolanaKey
from tests.support.solana import signed_blob, usdc_account, usdc_transfer

KEYPAIR = Keypair.from_seed(bytes(32))
OWNER, PAYEE = KEYPAIR.pubkey(), Keypair.from_seed(b"\1" * 32).pubkey()
PAYMENT = usdc_transfer(OWNER, PAYEE, 10)
INTENT = Intent(
    account=str(OWNER),
    types=[guard.TRANSFER],
    payments={str(usdc_account(PAYEE)): 10},
    max_fee=10_000,
)


def sign(instructions, **changes):
    unsigned = {"transaction": signed_blob(OWNER, instructions, str(Hash.default()))}
    key = SolanaKey.from_seed(str(KEYPAIR))
    return key.sign_all([unsigned], INTENT.model_copy(update=changes))[0]


def test_a_key_signs_what_the_call_asked_for():
    assert transactions.read(sign([PAYMENT]).blob).signed_by == [str(OWNER)]


@pytest.mark.parametrize(
    ("cause", "instructions", "changes"),
    [
        ("pays more", [PAYMENT, PAYMENT], {}),
        ("did not name", [usdc_transfer(OWNER, OWNER, 1)], {}),
        ("above the cap", [set_compute_unit_price(10_000), PAYMENT], {}),
        ("not need", [transfer({"from_pubkey": OWNER, "to_pubkey": PAYEE, "lamports": 1})], {}),
        ("signing account", [PAYMENT], {"types": []}),
        ("another account", [PAYMENT], {"account": str(PAYEE)}),
    ],
)
def test_the_guard_refuses_anything_beyond_the_intent(cause, instructions, changes):
    with pytest.raises(GuardError, match=cause):
        sign(instructions, **changes)


@pytest.mark.parametrize(
    "seed", ["", "0x12", "é", str(OWNER), base58.b58encode(b"\1" * 64).decode()]
)
def test_a_bad_seed_is_refused_without_being_quoted(seed):
    with pytest.raises(
        ValueError, match=r"^(is not 64 bytes[a-zJSON58, ]+|has a public half[a-z ]+)$"
    ):
        SolanaKey.from_seed(seed)
