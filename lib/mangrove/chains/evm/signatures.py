"""Reading what a wallet signed for itself. The plain functions load the SDK: use `off_loop`."""

from mangrove.chains.evm.abi import view
from mangrove.chains.evm.authorizations import unwrapped
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.signing import ChainTransaction, Signed, off_loop

_IS_VALID = view("isValidSignature", ["bytes32", "bytes"], ["bytes4"])
_YES = (bytes.fromhex("1626ba7e"),)


def message_signer(message: bytes, signature: str) -> str | None:
    """Whose EIP-191 `personal_sign` of the message this is."""
    from eth_account import Account
    from eth_account.messages import encode_defunct
    from eth_keys.exceptions import BadSignature
    from eth_utils.exceptions import ValidationError

    try:
        raw = bytes.fromhex(signature.lower().removeprefix("0x"))
        return str(Account.recover_message(encode_defunct(message), signature=raw))
    except (ValueError, IndexError, BadSignature, ValidationError):
        return None


def message_hash(message: bytes) -> bytes:
    from eth_account.messages import defunct_hash_message

    return bytes(defunct_hash_message(message))


def hash_signer(digest: bytes, signature: bytes) -> str | None:
    """As USDC recovers it: v is 27 or 28, and s is in the lower half."""
    from eth_keys.constants import SECPK1_N
    from eth_keys.datatypes import Signature
    from eth_keys.exceptions import BadSignature
    from eth_utils.exceptions import ValidationError

    if signature[64:] not in (b"\x1b", b"\x1c") or int.from_bytes(signature[32:64]) > SECPK1_N // 2:
        return None
    try:
        parsed = Signature(signature[:64] + bytes([signature[64] - 27]))
        return str(parsed.recover_public_key_from_msg_hash(digest).to_checksum_address())
    except (BadSignature, ValidationError):
        return None


def signing_hash(transaction: ChainTransaction) -> bytes:
    from eth_account.typed_transactions.typed_transaction import TypedTransaction

    fields = {name: value for name, value in transaction.items() if name != "from"}
    return TypedTransaction.from_dict(fields).hash()


def read_signed(blob: str) -> tuple[bytes, str, Signed]:
    """Its signing hash, its sender, and itself. Raises ValueError."""
    from eth_account.typed_transactions.typed_transaction import TypedTransaction
    from eth_keys.datatypes import Signature
    from eth_utils.crypto import keccak
    from hexbytes import HexBytes

    try:
        raw = HexBytes(blob.strip())
        transaction = TypedTransaction.from_bytes(raw)
        digest = transaction.hash()
        key = Signature(vrs=transaction.vrs()).recover_public_key_from_msg_hash(digest)
    except Exception:  # The decoders beneath share no narrower base class.
        raise ValueError("is not a signed EIP-1559 transaction in hex") from None
    signed = Signed(raw.to_0x_hex(), f"0x{keccak(raw).hex()}", key.to_hex())
    return digest, key.to_checksum_address(), signed


async def accepted_signature(
    client: EvmClient, account: str, digest: bytes, signature: str
) -> str | None:
    """The signature without any ERC-6492 wrapper, if the account takes it as its own.

    An account with code speaks for itself, by ERC-1271, even one that also has a key.
    """
    try:
        given = f"0x{bytes.fromhex(signature.strip().lower().removeprefix('0x')).hex()}"
    except ValueError:
        return None
    plain = await off_loop(unwrapped, given) or given
    raw = bytes.fromhex(plain[2:])
    if await client.code(account):
        is_own = await client.read_all([(account, _IS_VALID, [digest, raw])]) == [_YES]
    else:
        is_own = await off_loop(hash_signer, digest, raw) == account
    return plain if is_own else None
