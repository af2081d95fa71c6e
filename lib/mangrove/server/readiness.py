"""What stops a component from starting. A cause names its variable, and never quotes a value."""

import difflib
import ipaddress
import logging
import os
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from pydantic import ValidationError

from mangrove.chains.xrpl.addresses import is_address
from mangrove.core.logs import configure_logging
from mangrove.core.settings import Settings
from mangrove.core.settings.base import url_list
from mangrove.secrets import port as secrets

COMPONENTS = ("mcp_entry", "settlement", "sync_fixtures", "resolve_markets", "metrics_rollup")
BAD_SETTINGS_STATUS = 78
"""EX_CONFIG, from sysexits.h."""

_PREFIX = "MANGROVE_"
_WALLET_KEYS = (
    secrets.OPERATOR_XRPL_SEED,
    secrets.OPERATOR_EVM_KEY,
    secrets.OPERATOR_SOLANA_KEY,
    secrets.CUSTODY_XRPL_SEED,
    secrets.CUSTODY_ICP_KEY,
)
_EMULATOR_VARIABLES = ("FIRESTORE_EMULATOR_HOST", "STORAGE_EMULATOR_HOST")

_log = logging.getLogger(__name__)


def settings_or_exit(component: str) -> Settings:
    """Reads the settings and sets up logging, or logs every cause and ends the process."""
    configure_logging("INFO")
    try:
        settings = Settings()
    except ValidationError as error:
        causes = [
            f"{_variable(str(each['loc'][0]))} is not valid: {each['msg']}."
            for each in error.errors()
        ]
        # The defaults stand in for what cannot be read, so that the other causes show too.
        unread = {str(each["loc"][0]) for each in error.errors()}
        settings = Settings(**{name: Settings.model_fields[name].default for name in unread})
        named = tuple(f"{_variable(name)} " for name in unread)
        causes += [each for each in problems(settings, component) if not each.startswith(named)]
    else:
        causes = problems(settings, component)
    if settings.environment == "local":
        for typo in _unknown_variables(settings, near_misses_only=True):
            _log.warning(typo)
    for cause in causes:
        _log.critical("%s cannot start: %s", component, cause)
    if causes:
        raise SystemExit(BAD_SETTINGS_STATUS)
    configure_logging(settings.log_level)
    return settings


def problems(settings: Settings, component: str) -> list[str]:
    """Every missing or unsafe setting of a production component. Locally there are none."""
    if component not in COMPONENTS:
        raise ValueError(f"a component is one of {', '.join(COMPONENTS)}")
    if settings.environment != "production":
        return []
    return [
        *_unknown_variables(settings, near_misses_only=False),
        *_cloud(settings, component),
        *_urls(settings, component),
        *_money(settings, component),
        *(_endpoint(settings) if component == "mcp_entry" else ()),
    ]


def _variable(setting: str) -> str:
    return _PREFIX + setting.upper()


def _secret_variable(secret: str) -> str:
    return secret.upper().replace("-", "_")


def _unknown_variables(settings: Settings, *, near_misses_only: bool) -> Iterator[str]:
    named = [value for name, value in settings if name.endswith("_secret") and value]
    held = [*_WALLET_KEYS, secrets.SEALING_KEYS, secrets.FOOTBALL_DATA_TOKEN, *named]
    known = [*map(_variable, Settings.model_fields), *map(_secret_variable, held)]
    endings = [name.removeprefix(_PREFIX) for name in known]
    for name in sorted(os.environ):
        if not name.upper().startswith(_PREFIX) or name.upper() in known:
            continue
        ending, cutoff = name.upper().removeprefix(_PREFIX), 0.8 if near_misses_only else 0.5
        if nearest := difflib.get_close_matches(ending, endings, 1, cutoff):
            yield f"{name} is not a setting. Did you mean {_PREFIX}{nearest[0]}?"
        elif not near_misses_only:
            yield f"{name} is not a setting. Unset it."


def _cloud(settings: Settings, component: str) -> Iterator[str]:
    if settings.store != "firestore":
        yield "MANGROVE_STORE must be firestore: a SQLite file is lost with its instance."
    if settings.project.strip() in ("", Settings.model_fields["project"].default):
        yield "MANGROVE_PROJECT must name the Google Cloud project."
    if component in ("mcp_entry", "settlement") and not settings.files_bucket:
        yield "MANGROVE_FILES_BUCKET must be set: a folder is lost with its instance."
    if settings.cloud_emulator_host:
        yield "MANGROVE_CLOUD_EMULATOR_HOST points at an emulator. Unset it."
    for name in _EMULATOR_VARIABLES:
        if os.environ.get(name):
            yield f"{name} points at an emulator. Unset it."
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", settings.invoker_service_account):
        yield "MANGROVE_INVOKER_SERVICE_ACCOUNT must be the email of the account that runs tasks."
    for name in map(_secret_variable, _WALLET_KEYS):
        if component != "settlement" and os.environ.get(name):
            yield f"{name} is a wallet key, which only settlement may hold. Unset it."


def _urls(settings: Settings, component: str) -> Iterator[str]:
    own = ["public_url"] if component == "mcp_entry" else [f"{component}_url", "oidc_keys_url"]
    needed = {"settlement_url", f"xrpl_{settings.network}_url", *own}
    for name, value in settings:
        # Only the entrypoint uses its own address, so the others may keep the local default.
        if not name.endswith(("_url", "_gateways")) or (name == "public_url" and name not in own):
            continue
        if not value:
            if name in needed:
                yield f"{_variable(name)} must be set."
            continue
        urls = value.values() if isinstance(value, dict) else value
        if not all(map(_is_public_https, url_list(value) if isinstance(value, str) else urls)):
            yield f"{_variable(name)} must be an https:// URL, and not on loopback."


def _is_public_https(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    host = (parts.hostname or "").rstrip(".")
    if parts.scheme != "https" or not host or host.rpartition(".")[2] == "localhost":
        return False
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return True
    return not (address.is_loopback or address.is_unspecified)


def _money(settings: Settings, component: str) -> Iterator[str]:
    treasury, custody = settings.treasury_address, settings.custody_address
    if settings.xrpl_standalone:
        yield "MANGROVE_XRPL_STANDALONE is for a sandbox. Unset it."
    if settings.network == "mainnet" and not settings.allow_mainnet:
        yield "MANGROVE_NETWORK is mainnet, which also needs MANGROVE_ALLOW_MAINNET=true."
    if component in ("sync_fixtures", "resolve_markets"):
        return
    if not _is_xrpl_address(treasury):
        yield "MANGROVE_TREASURY_ADDRESS must be the XRPL address (r...) that receives fees."
    if custody and custody == treasury:
        yield "MANGROVE_CUSTODY_ADDRESS must differ from MANGROVE_TREASURY_ADDRESS."
    if component == "metrics_rollup" or not settings.betting_is_on:
        return
    if not custody:
        yield "MANGROVE_CUSTODY_ADDRESS must be set while betting is on (MANGROVE_BETTING)."
    elif settings.betting_token == "xrp" and not _is_xrpl_address(custody):
        yield "MANGROVE_CUSTODY_ADDRESS must be an XRPL address (r...)."
    if settings.betting_token == "icrc" and not settings.icrc_ledger_canister:
        yield "MANGROVE_ICRC_LEDGER_CANISTER must be set to bet in an ICRC token."


def _is_xrpl_address(text: str) -> bool:
    return text == text.strip() and is_address(text)


def _endpoint(settings: Settings) -> Iterator[str]:
    if not settings.rate_limits:
        yield "MANGROVE_RATE_LIMITS must be true on a public endpoint."
    if not settings.trusted_proxies:
        yield (
            "MANGROVE_TRUSTED_PROXIES must count the proxies in front (1 on Cloud Run), "
            "or all callers share one address's limits."
        )
