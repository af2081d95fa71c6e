"""Signatures of an account that may be a contract, by ERC-1271."""

from mangrove.chains.evm.abi import view
from mangrove.chains.evm.authorizations import unwrapped
from mangrove.chains.evm.client import EvmClient
from mangrove.chains.evm.signatures import hash_signer
from mangrove.chains.signing import off_loop

_IS_VALID = view("isValidSignature", ["bytes32", "bytes"], ["bytes4"])
_YES = (bytes.fromhex("1626ba7e"),)


async def accepted_signature(
    client: EvmClient, account: str, digest: bytes, signature: str
) -> str | None:
    """The signature without any ERC-6492 wrapper, if the account takes it as its own.

    An account with code speaks for itself, even one that also has a key.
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
