"""The guard's part for AuthCaptureEscrow: what a payer may sign, and what the operator may send."""

from mangrove.chains.evm import holds
from mangrove.chains.evm.abi import decode_call
from mangrove.chains.evm.authorizations import is_wrapped
from mangrove.chains.evm.models import number
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.signing import ChainTransaction, GuardError, Intent

OPERATE = "operate"
"""An intent's type: authorise, capture or void a hold, as its operator."""


def check_payer(unsigned: ChainTransaction, intent: Intent, network: EvmNetwork) -> None:
    if (limits := intent.hold) is None:
        raise GuardError("the call did not ask for an escrow")
    info = holds.terms_in(unsigned)
    faults = {
        "what it signs is not the terms that it shows": unsigned != holds.to_sign(info, network),
        "it is for another account": info.payer.lower() != intent.account.lower(),
        "it locks a token other than USDC": info.token != network.usdc,
        "another key would operate it": info.operator.lower() != limits.operator.lower(),
        "it pays somebody whom the call did not name": (
            info.receiver.lower() != limits.payee.lower()
        ),
        "it pays more than the call asked for": info.max_amount > limits.max_units,
        "it allows a larger fee than the call does": info.max_fee_bps > limits.max_fee_bps,
        # With no fee receiver, the contract lets the operator name any.
        "its fee could go to anybody": info.max_fee_bps > 0 and info.fee_receiver == holds.NOBODY,
        "its fee goes to another address": info.fee_receiver.lower() != limits.fee_payee.lower(),
        # A fee receiver that USDC has blocked would then block the seller too.
        "its fee could not be waived": info.min_fee_bps > 0,
        "it stays valid for too long": info.pre_approval_expiry > limits.lock_by_seconds,
        "it locks the USDC for longer than the listing said": (
            info.authorization_expiry > limits.deadline_seconds
        ),
    }
    if fault := next((cause for cause, holds_true in faults.items() if holds_true), None):
        raise GuardError(fault)


def check_operator(transaction: ChainTransaction, intent: Intent) -> None:
    data = transaction["data"]
    if transaction["to"] != holds.ESCROW or number(transaction["value"]):
        raise GuardError("it is not a plain call of the escrow")
    if locking := decode_call(holds.AUTHORIZE, data):
        if locking[2].lower() != holds.COLLECTOR.lower() or is_wrapped(locking[3].hex()):
            raise GuardError("it would run code of the payer's choosing")
    elif paying := decode_call(holds.CAPTURE, data):
        (_, _, receiver, *_), units = paying[:2]
        allowed = {payee.lower(): most for payee, most in intent.payments.items()}
        if units > allowed.get(receiver.lower(), 0):
            raise GuardError("it pays more than the call asked for")
    elif not decode_call(holds.VOID, data):
        raise GuardError("the call did not ask for a transaction of its type")
