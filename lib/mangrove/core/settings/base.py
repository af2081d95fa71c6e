"""What every group of settings shares."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Network = Literal["testnet", "devnet", "mainnet"]


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]


def url_list(urls: str) -> list[str]:
    """A setting that names a chain's servers, in the order in which they are tried."""
    return list(dict.fromkeys(urls.replace(",", " ").split()))


def _blank_is_unset(folder: object) -> object:
    return (folder.strip() or None) if isinstance(folder, str) else folder


BucketName = Annotated[
    str, AfterValidator(lambda name: name.strip().removeprefix("gs://").rstrip("/"))
]
Folder = Annotated[Path | None, BeforeValidator(_blank_is_unset)]


class Group(BaseSettings):
    """A field's docstring is its line in docs/reference/settings.md."""

    model_config = SettingsConfigDict(
        env_prefix="MANGROVE_", frozen=True, use_attribute_docstrings=True, defer_build=True
    )
