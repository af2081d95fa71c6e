"""Looks for a secret in all that a sandbox's process leaves behind."""

import base64

from mangrove.secrets import port


def spellings(secret):
    """Plain, hex, and base64 at each of its three alignments."""
    raw = secret.encode()
    yield from (raw, raw.hex().encode(), raw.hex().upper().encode())
    for skipped in range(3):
        yield base64.b64encode(raw[skipped:])[:-4]


def all_that_is_kept(dev):
    files = [path for path in dev.data.rglob("*") if path.is_file()]
    return {"the output": dev.output.encode()} | {path.name: path.read_bytes() for path in files}


KMS_ALGORITHMS = {
    port.OPERATOR_XRPL_SEED: "EC_SIGN_ED25519",
    port.CUSTODY_XRPL_SEED: "EC_SIGN_ED25519",
    port.CUSTODY_ICP_KEY: "EC_SIGN_ED25519",
    port.OPERATOR_SOLANA_KEY: "EC_SIGN_ED25519",
    port.OPERATOR_EVM_KEY: "EC_SIGN_SECP256K1_SHA256",
}
