"""Which provider a storage key is for, by its form, so that it is sent to no other."""

import re

from mangrove.core.settings.goods import UploadProvider

# Loose on purpose: a wallet's key with one character lost is still a secret.
_WALLET_KEY = re.compile(
    r"\[.*"  # Solana's JSON array
    r"|[A-Za-z0-9]{80,}"  # Solana's base58
    r"|(0x)?[0-9a-fA-F]{60,}"  # an EVM key
    r"|s[1-9A-HJ-NP-Za-km-z]{26,31}"  # an XRPL seed
    r"|([A-Za-z]{3,8}\s+){11,}[A-Za-z]{3,8}",  # a recovery phrase
    re.DOTALL,
)
_JWT = re.compile(r"[\w-]+\.[\w-]+\.[\w-]+")
_LIGHTHOUSE_KEY = re.compile(r"[\w-]+\.[\w-]+")
_SCHEME = re.compile("^bearer +", re.IGNORECASE)


def is_wallet_key(key: str) -> bool:
    return _WALLET_KEY.fullmatch(_bare(key)) is not None


def provider_of(key: str) -> UploadProvider | None:
    """Only Turbo takes a wallet's key, and it is used to sign, never sent."""
    if is_wallet_key(key):
        return "turbo"
    if _JWT.fullmatch(_bare(key)):
        return "pinata"
    return "lighthouse" if _LIGHTHOUSE_KEY.fullmatch(_bare(key)) else None


def _bare(key: str) -> str:
    return _SCHEME.sub("", key.strip().strip("\"'"))
