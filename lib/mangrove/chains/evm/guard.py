"""The signing guard: nothing is signed for Ethereum or Base unless it passes here."""

import re
from collections import Counter
from collections.abc import Sequence

from mangrove.chains.evm import hold_guard, swap_guard
from mangrove.chains.evm.abi import decode_call
from mangrove.chains.evm.authorizations import (
    RELAY_CONTRACT_SIGNED,
    RELAY_KEY_SIGNED,
    Authorization,
)
from mangrove.chains.evm.models import number
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.evm.tokens import TRANSFER
from mangrove.chains.signing import ChainTransaction, GuardError, Intent, check_payments

AUTHORIZE = "authorize"
"""An intent's type: sign an authorisation over the account's own USDC."""
RELAY = "relay"
"""An intent's type: pay the gas of somebody's authorisation."""

SEND = "send"
"""An intent's type: transfer the account's own ETH, or the intent's token."""

_COUNTS = {"chainId", "nonce", "gas"}
_WEI = {"maxFeePerGas", "maxPriorityFeePerGas", "value"}
_HEX_NUMBER = re.compile("0x[0-9a-f]+")
_FIELDS = _COUNTS | _WEI | {"from", "to", "data"}


def check_authorization(authorization: Authorization, intent: Intent) -> None:
    if AUTHORIZE not in intent.types:
        raise GuardError("the call did not ask for an authorisation")
    if authorization.payer != intent.account.lower():
        raise GuardError("it is for another account")
    _check_payments(Counter({authorization.payee: authorization.units}), intent)


def check(transactions: Sequence[ChainTransaction], intent: Intent, network: EvmNetwork) -> None:
    for transaction in transactions:
        _check_envelope(transaction, intent, network)
    if swap_guard.SWAP in intent.types:
        swap_guard.check(transactions, intent, network)
        return
    paid: Counter[str] = Counter()
    for transaction in transactions:
        if hold_guard.OPERATE in intent.types:
            hold_guard.check_operator(transaction, intent)
            continue
        payee, units = (
            _own_transfer(transaction, intent)
            if SEND in intent.types
            else _relayed_transfer(transaction, intent, network)
        )
        paid[payee] += units
    _check_payments(paid, intent)


def _check_envelope(transaction: ChainTransaction, intent: Intent, network: EvmNetwork) -> None:
    if not _is_plain(transaction):
        raise GuardError("it is not a plain EIP-1559 transaction")
    if transaction["chainId"] != network.chain_id:
        raise GuardError("it is for another chain")
    if transaction["from"].lower() != intent.account.lower():
        raise GuardError("it is for another account")
    if transaction["gas"] * number(transaction["maxFeePerGas"]) > intent.max_fee:
        raise GuardError(f"its network fee is above the cap of {intent.max_fee} wei")


def _is_plain(transaction: ChainTransaction) -> bool:
    return transaction.keys() == _FIELDS and all(
        type(transaction[name]) is int
        or (name in _WEI and _HEX_NUMBER.fullmatch(str(transaction[name])))
        for name in _COUNTS | _WEI
    )


def _own_transfer(transaction: ChainTransaction, intent: Intent) -> tuple[str, int]:
    to, data, wei = transaction["to"].lower(), transaction["data"], number(transaction["value"])
    if intent.token is None and data == "0x":
        return to, wei
    terms = decode_call(TRANSFER, data)
    if terms is None or wei or to != (intent.token or "").lower():
        raise GuardError("it is not a plain transfer of the asset that the call named")
    return terms[0].lower(), terms[1]


def _relayed_transfer(
    transaction: ChainTransaction, intent: Intent, network: EvmNetwork
) -> tuple[str, int]:
    data = transaction["data"]
    terms = decode_call(RELAY_KEY_SIGNED, data) or decode_call(RELAY_CONTRACT_SIGNED, data)
    if RELAY not in intent.types or terms is None:
        raise GuardError("the call did not ask for a transaction of its type")
    if transaction["to"].lower() != network.usdc.lower():
        raise GuardError("it calls a contract other than USDC")
    if number(transaction["value"]):
        raise GuardError("it also sends ETH")
    return terms[1].lower(), terms[2]


def _check_payments(paid: Counter[str], intent: Intent) -> None:
    check_payments(paid, {payee.lower(): units for payee, units in intent.payments.items()})
