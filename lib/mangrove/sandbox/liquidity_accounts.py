"""The sandbox's own issuers and market maker."""

import asyncio

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from xrpl.core.binarycodec import encode, encode_for_signing

from mangrove.chains.xrpl.keys import address_of, transaction_hash
from mangrove.core.errors import MangroveError
from mangrove.sandbox.ledgers import LocalLedger
from mangrove.sandbox.xrpl.engine import SUCCESS
from mangrove.sandbox.xrpl.ledger.accounts import BASE_FEE_DROPS
from mangrove.sandbox.xrpl.ledger.view import Json

_POLLS = 600
_POLL_SECONDS = 0.05


class Actor:
    """An account that sends what Mangrove's own signing guard has no reason to allow."""

    def __init__(self, ledger: LocalLedger, entropy: bytes) -> None:
        self.ledger = ledger
        self._key = Ed25519PrivateKey.from_private_bytes(entropy)
        self._public_key = "ED" + self._key.public_key().public_bytes_raw().hex().upper()
        self._sending = asyncio.Lock()
        self.address = address_of(self._public_key)

    async def send(self, *bodies: Json, or_result: str = SUCCESS) -> None:
        """Returns once all are validated."""
        client = self.ledger.client
        async with self._sending:
            account = await client.account(self.address, "current")
            assert account
            for sequence, body in enumerate(bodies, account.sequence):
                blob = self._sign({"Fee": str(BASE_FEE_DROPS), **body, "Sequence": sequence})
                if (result := (await client.submit(blob))[0]) not in (SUCCESS, or_result):
                    raise _failed(f"refused the sandbox's {body['TransactionType']}: {result}")
            await self.ledger.hurry()
        for _ in range(_POLLS):
            if await client.landed(transaction_hash(blob)):
                return
            await asyncio.sleep(_POLL_SECONDS)
        raise _failed("did not validate the sandbox's transaction in time")

    def _sign(self, body: Json) -> str:
        fields = body | {"Account": self.address, "SigningPubKey": self._public_key}
        signature = self._key.sign(bytes.fromhex(encode_for_signing(fields)))
        return encode(fields | {"TxnSignature": signature.hex()})


def _failed(cause: str) -> MangroveError:
    return MangroveError(
        "FAUCET_FAILED", f"The ledger {cause}.", "Check that the account accepts plain payments."
    )
