"""Settings: Google Cloud."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator, model_validator

from mangrove.core.settings.base import Group


class CloudSettings(Group):
    """Google Cloud"""

    environment: Literal["local", "production"] = "local"
    """In production, missing or unsafe settings stop the start. Cloud Run implies it."""
    traces: Literal["off", "cloud", "otlp"] = "off"
    """Where traces go: to Cloud Trace, or where the standard `OTEL_EXPORTER_OTLP_*` say."""
    project: str = "mangrove-local"
    """The Google Cloud project."""
    region: str = "us-central1"
    """The region of the task queue."""
    store: Literal["sqlite", "firestore"] = "sqlite"
    """Which store holds the data."""
    sqlite_path: Path = Path("mangrove.db")
    """The SQLite store's file."""
    firestore_database: str = "(default)"
    """The Firestore database's name."""
    expects_backups: bool = False
    """Whether that database has a daily backup, whose absence the sweep should report."""
    cloud_emulator_host: str | None = None
    """`host:port` of `mangrove sandbox cloud`, in place of Cloud Tasks, Secret Manager and KMS."""
    kms_key_ring: str = ""
    """A Cloud KMS key ring's full name. `init` and `rotate-key` then make wallet keys there."""
    settlement_queue: str = "settlement"
    """The Cloud Tasks queue that prompts the settlement function."""
    settlement_url: str = ""
    """The settlement function's URL, which is also the audience of its OIDC tokens."""
    sync_fixtures_url: str = ""
    """The same for that scheduled function."""
    resolve_markets_url: str = ""
    """The same for that scheduled function."""
    metrics_rollup_url: str = ""
    """The same for that scheduled function."""
    invoker_service_account: str = ""
    """The service account whose OIDC tokens the workers accept."""
    oidc_keys_url: str = "https://www.googleapis.com/oauth2/v3/certs"
    """Where the keys that sign those tokens are published."""

    @model_validator(mode="before")
    @classmethod
    def _cloud_run_is_production(cls, given: dict[str, Any]) -> dict[str, Any]:
        if os.environ.get("K_SERVICE") and not str(given.get("environment", "")).strip():
            return {**given, "environment": "production"}
        return given

    @field_validator("environment", "traces", "store", mode="before")
    @classmethod
    def _any_case(cls, choice: str) -> str:
        return choice.strip().lower()
