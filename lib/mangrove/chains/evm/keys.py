"""A private key, held to one chain. It imports the SDK, so use it through `off_loop`."""

import re
import secrets
from collections.abc import Sequence
from typing import Any

from mangrove.chains.evm import guard, hold_guard, holds
from mangrove.chains.evm.authorizations import Authorization, typed_data
from mangrove.chains.evm.networks import EvmNetwork
from mangrove.chains.signing import ChainTransaction, GuardError, Intent, RemoteKey, Signed

_SEED = re.compile(r"\s*(?:0[xX])?([0-9a-fA-F]{64})\s*")
_CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141


def is_seed(text: str) -> bool:
    return _SEED.fullmatch(text) is not None


def new_seed() -> str:
    return f"0x{secrets.token_hex(32)}"


class EvmKey:
    def __init__(self, seed: str | RemoteKey, network: EvmNetwork) -> None:
        """Raises a ValueError that does not repeat the seed."""
        from eth_account import Account

        self._key = _private_key(seed) if isinstance(seed, str) else _remote_key(seed)
        self._account = Account()
        self._network = network
        self.address: str = self._key.public_key.to_checksum_address()

    def sign_all(self, transactions: Sequence[ChainTransaction], intent: Intent) -> list[Signed]:
        self._require_own(intent)
        if intent.hold:
            return [self._sign_hold(each, intent) for each in transactions]
        guard.check(transactions, intent, self._network)
        signed = (self._account.sign_transaction(each, self._key) for each in transactions)
        public_key = self._key.public_key.to_hex()
        return [
            Signed(each.raw_transaction.to_0x_hex(), each.hash.to_0x_hex(), public_key)
            for each in signed
        ]

    def authorize(self, authorization: Authorization, intent: Intent) -> str:
        """The signature of a USDC transfer from this key's account."""
        self._require_own(intent)
        guard.check_authorization(authorization, intent)
        signed = self._account.sign_typed_data(
            self._key, **typed_data(authorization, self._network)
        )
        return str(signed.signature.to_0x_hex())

    def _sign_hold(self, unsigned: ChainTransaction, intent: Intent) -> Signed:
        hold_guard.check_payer(unsigned, intent, self._network)
        signature = self._account.sign_typed_data(
            self._key, full_message=unsigned
        ).signature.to_0x_hex()
        payment_hash = holds.terms_in(unsigned).hash(self._network.chain_id)
        return Signed(signature, payment_hash, self.address)

    def _require_own(self, intent: Intent) -> None:
        if intent.account.lower() != self.address.lower():
            raise GuardError("the key is another account's")


def _private_key(seed: str) -> Any:
    from eth_keys.datatypes import PrivateKey

    digits = _SEED.fullmatch(seed)
    if not (digits and 0 < int(digits[1], 16) < _CURVE_ORDER):
        raise ValueError("is not a private key: 0x and 64 hex digits")
    return PrivateKey(bytes.fromhex(digits[1]))


def _remote_key(remote: RemoteKey) -> Any:
    """The SDK's own kind of key, so that it builds and encodes all that is signed."""
    from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
    from eth_keys.datatypes import PrivateKey, PublicKey, Signature

    if len(remote.public_bytes) != 64:
        raise ValueError("is not a secp256k1 key")

    class Remote(PrivateKey):
        def __init__(self) -> None:
            self.public_key, self._raw_key = PublicKey(remote.public_bytes), b""

        def sign_msg_hash(self, message_hash: bytes) -> Signature:
            r, s = decode_dss_signature(remote.sign(message_hash))
            # The answer has no parity, so both are tried.
            both = (Signature(vrs=(v, r, min(s, _CURVE_ORDER - s))) for v in (0, 1))
            return next(
                each
                for each in both
                if each.recover_public_key_from_msg_hash(message_hash) == self.public_key
            )

    return Remote()
