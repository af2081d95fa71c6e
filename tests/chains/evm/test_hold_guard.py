import pytest

from mangrove.chains.evm import hold_guard, holds
from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.networks import BASE, BASE_SEPOLIA
from mangrove.chains.signing import GuardError, HoldLimits, Intent

OPERATOR, PAYER, SELLER, TREASURY, OTHER = (f"0x{digit * 40}" for digit in "12345")
INFO = holds.PaymentInfo(
    operator=OPERATOR,
    payer=PAYER,
    receiver=SELLER,
    token=BASE_SEPOLIA.usdc,
    max_amount=1_000,
    pre_approval_expiry=100,
    authorization_expiry=200,
    refund_expiry=200,
    min_fee_bps=0,
    max_fee_bps=100,
    fee_receiver=TREASURY,
    salt=f"0x{'ab' * 32}",
)
LIMITS = HoldLimits(
    operator=OPERATOR,
    payee=SELLER,
    max_units=1_000,
    fee_payee=TREASURY,
    max_fee_bps=100,
    lock_by_seconds=100,
    deadline_seconds=200,
)


def check(unsigned, **limits):
    intent = Intent(account=PAYER, types=[], max_fee=0, hold=LIMITS.model_copy(update=limits))
    hold_guard.check_payer(unsigned, intent, BASE_SEPOLIA)


def with_terms(**changes):
    return holds.to_sign(INFO.model_copy(update=changes), BASE_SEPOLIA)


@pytest.mark.parametrize(
    "change",
    [
        *({name: OTHER} for name in ("operator", "payer", "receiver", "token", "fee_receiver")),
        {"max_amount": 1_001},
        {"pre_approval_expiry": 101},
        {"authorization_expiry": 201},
        {"min_fee_bps": 1},
        {"max_fee_bps": 101},
    ],
)
def test_each_term_is_checked_whether_it_is_shown_or_hidden_in_the_nonce(change):
    check(with_terms())
    for unsigned in (
        with_terms(**change),
        with_terms(**change) | {"paymentInfo": INFO.model_dump()},
    ):
        with pytest.raises(GuardError):
            check(unsigned)


def test_a_fee_that_could_go_to_anybody_and_another_chain_are_refused():
    with pytest.raises(GuardError, match="anybody"):
        check(with_terms(fee_receiver=holds.NOBODY), fee_payee=holds.NOBODY)
    with pytest.raises(GuardError):
        check(holds.to_sign(INFO, BASE))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (holds.AUTHORIZE, (1_000, holds.COLLECTOR, bytes.fromhex("6492" * 16))),
        (holds.AUTHORIZE, (1_000, OTHER, bytes(65))),
        (holds.CAPTURE, (501, 100, TREASURY)),
        (holds.RECLAIM, ()),
    ],
)
def test_the_operator_sends_no_wrapper_and_no_more_than_is_due(function, arguments):
    intent = Intent(account=OPERATOR, types=[hold_guard.OPERATE], payments={SELLER: 500}, max_fee=0)
    call = {
        "to": holds.ESCROW,
        "value": 0,
        "data": encode_call(function, INFO.values(), *arguments),
    }
    with pytest.raises(GuardError):
        hold_guard.check_operator(call, intent)
