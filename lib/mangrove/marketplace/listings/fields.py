"""The argument types that describe a listing, for the tools that write one or look for one."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from mangrove.chains.evm import addresses as evm
from mangrove.chains.evm.networks import NETWORKS
from mangrove.chains.solana import addresses as solana
from mangrove.chains.solana.networks import DEVNET, MAINNET
from mangrove.core.categories import Category
from mangrove.core.money import USDC_DECIMALS, parse_units
from mangrove.goods.locations import normal_uri
from mangrove.goods.service import parse_content_hash
from mangrove.marketplace.listings.models import ListingType, OnSilence
from mangrove.toolkit.arguments import FailsAs, Verbatim
from mangrove.toolkit.fields import Drops, Whole, any_spelling, unfenced

MAX_TAGS = 10
MAX_TAG_LENGTH = 50
MAX_PAYLOAD_CHARACTERS = 16_384
MAX_PRICE_USDC = 1_000_000_000


def label_key(label: str) -> str:
    """What two spellings of one tag or subcategory have in common."""
    return unicodedata.normalize("NFKC", label).casefold()


def _tidy(label: str) -> str:
    return " ".join(label.split())


def _tags(sent: list[str]) -> list[str]:
    first_spellings: dict[str, str] = {}
    for tag in filter(None, map(_tidy, sent)):
        if len(tag) > MAX_TAG_LENGTH:
            raise ValueError(f"has a tag of more than {MAX_TAG_LENGTH} characters")
        first_spellings.setdefault(label_key(tag), tag)
    if len(first_spellings) > MAX_TAGS:
        raise ValueError(f"has more than {MAX_TAGS} different tags")
    return list(first_spellings.values())


def _usdc_units(value: object) -> int:
    units = parse_units(value, USDC_DECIMALS)
    if not 0 < units <= MAX_PRICE_USDC * 10**USDC_DECIMALS:
        raise ValueError(f"must be more than 0 and at most {MAX_PRICE_USDC}")
    return units


def _base_payee(text: str) -> str:
    if not evm.is_address(text):
        raise ValueError(
            "is not a Base address: 0x and 40 hexadecimal digits, whose EIP-55 checksum must "
            "hold if their case is mixed"
        )
    if not int(text, 16):
        raise ValueError("is the zero address, which cannot receive USDC")
    if text.lower() in {network.usdc.lower() for network in NETWORKS}:
        raise ValueError("is the USDC contract itself, from which nobody gets money back")
    return text


def _solana_payee(text: str) -> str:
    if not solana.is_address(text):
        raise ValueError("is not a Solana address: 32 bytes in base58, whose case matters")
    if text in (MAINNET.usdc_mint, DEVNET.usdc_mint):
        raise ValueError("is the USDC mint itself, from which nobody gets money back")
    return text


Title = Annotated[
    str, Field(min_length=1, max_length=200), FailsAs("TITLE_TOO_LONG", ("string_too_long",))
]
Description = Annotated[
    str,
    Field(min_length=1, max_length=2_000),
    FailsAs("DESCRIPTION_TOO_LONG", ("string_too_long",)),
]
Preview = Annotated[str, Field(max_length=4_000), Verbatim()]
CategoryName = Annotated[Category, any_spelling(Category), FailsAs("INVALID_CATEGORY")]
Subcategory = Annotated[str, Field(max_length=100), AfterValidator(_tidy)]
Tags = Annotated[
    list[Annotated[str, Field(max_length=200)]], Field(max_length=100), AfterValidator(_tags)
]
ListingTypeName = Annotated[ListingType, any_spelling(ListingType)]
Price = Annotated[Drops, FailsAs("INVALID_PRICE")]
StorageUri = Annotated[str, Field(max_length=2_000), AfterValidator(normal_uri)]
ContentHash = Annotated[str, Field(max_length=100), AfterValidator(parse_content_hash)]
Quantity = Annotated[Whole, Field(ge=0, le=1_000_000)]
QuantityBought = Annotated[Whole, Field(ge=1, le=1_000_000)]
WindowHours = Annotated[Whole, Field(ge=4, le=168)]
Payload = Annotated[str, Field(max_length=MAX_PAYLOAD_CHARACTERS), Verbatim()]
SchemaText = Annotated[str, Field(max_length=8_000), Verbatim(), BeforeValidator(unfenced)]
Silence = Annotated[OnSilence, any_spelling(OnSilence)]
UsdcPrice = Annotated[
    int, BeforeValidator(_usdc_units), WithJsonSchema({"type": "number"}), FailsAs("INVALID_PRICE")
]
BasePayee = Annotated[str, AfterValidator(_base_payee)]
SolanaPayee = Annotated[str, AfterValidator(_solana_payee)]
