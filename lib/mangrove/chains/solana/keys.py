"""A Solana key, which signs only what the guard lets through. All of it is for `off_loop`."""

import json
from collections.abc import Callable, Sequence
from typing import Self

import base58

from mangrove.chains.signing import ChainTransaction, GuardError, Intent, RemoteKey, Signed
from mangrove.chains.solana import guard, transactions

_KEYPAIR_BYTES = 64
_MAX_SEED_CHARACTERS = 500


def _keypair_bytes(text: str) -> bytes | None:
    """As wallets export it, in base58, or as Solana's own tools do, in a JSON list."""
    text = text.strip()
    try:
        if len(text) > _MAX_SEED_CHARACTERS:
            return None
        pair = bytes(list(json.loads(text))) if text.startswith("[") else base58.b58decode(text)
    except (ValueError, TypeError):
        return None
    return pair if len(pair) == _KEYPAIR_BYTES else None


def is_seed(text: str) -> bool:
    """Loads no SDK."""
    return _keypair_bytes(text) is not None


def new_seed() -> str:
    from solders.keypair import Keypair

    return base58.b58encode(bytes(Keypair())).decode()


def is_signed_by(message: bytes, signature: bytes, address: str) -> bool:
    from solders.pubkey import Pubkey
    from solders.signature import Signature

    return Signature.from_bytes(signature).verify(Pubkey.from_string(address), message)


class SolanaKey:
    def __init__(self, public_bytes: bytes, sign: Callable[[bytes], bytes]) -> None:
        from solders.pubkey import Pubkey

        self._public_key = Pubkey(public_bytes)
        self._sign_message = sign
        self.address = str(self._public_key)

    @classmethod
    def remote(cls, key: RemoteKey) -> Self:
        return cls(key.public_bytes, key.sign)

    @classmethod
    def from_seed(cls, seed: str) -> Self:
        """Raises ValueError, which never quotes the seed."""
        from solders.keypair import Keypair

        if (pair := _keypair_bytes(seed)) is None:
            raise ValueError("is not 64 bytes, in base58 or as a JSON list")
        keypair = Keypair.from_seed(pair[:32])
        if bytes(keypair) != pair:
            raise ValueError("has a public half that does not belong to its secret half")
        return cls(pair[32:], lambda message: bytes(keypair.sign_message(message)))

    def sign_all(self, unsigned: Sequence[ChainTransaction], intent: Intent) -> list[Signed]:
        """Each is `{"transaction": base64}`, with `loaded_addresses` if it uses lookup tables,
        and keeps the signatures that it has.

        A transaction is named by its fee payer's signature, so `tx_hash` is blank (all ones)
        until the fee payer has signed.
        """
        blobs = [each["transaction"] for each in unsigned]
        if intent.account != self.address:
            raise GuardError("it is for another account")
        loaded = [each.get("loaded_addresses", ()) for each in unsigned]
        guard.check([each.message for each in map(transactions.read, blobs, loaded)], intent)
        return [self._sign(blob) for blob in blobs]

    def _sign(self, blob: str) -> Signed:
        from solders.message import to_bytes_versioned
        from solders.signature import Signature
        from solders.transaction import VersionedTransaction

        transaction = transactions.decode(blob)
        message, signatures = transaction.message, list(transaction.signatures)
        position = message.account_keys.index(self._public_key)
        signatures[position] = Signature.from_bytes(self._sign_message(to_bytes_versioned(message)))
        signed = VersionedTransaction.populate(message, signatures)
        return Signed(transactions.encode(signed), str(signatures[0]), self.address)
