"""What a tool's specification holds, whether it is printed for a tool or drafted for a new one."""

from enum import StrEnum


class Section(StrEnum):
    NAME = "1. Tool name"
    TIER = "2. Access tier"
    DESCRIPTION = "3. Description"
    PARAMETERS = "4. Parameters"
    SERVICE = "5. Service-layer function"
    RESPONSE = "6. Response shape"
    ERRORS = "7. Error shape"
    EXAMPLE = "8. Example invocation + response"


class Box(StrEnum):
    SERVICE = "The handler leaves the work to a service in its feature's folder"
    MODELS = "Its arguments and reply are models, and every argument is described"
    CATALOGUE = "Its module is in lib/mangrove/catalogue.py, which serves it at `/mcp`"
    EXAMPLE = "It has an example in lib/mangrove/server/reference/examples/"
    SNAPSHOT = "Its snapshot in tests/server/snapshots/ is current"
    TESTS = "A test under tests/ names it"
    DOCS = "Its section in docs/reference/tools/ is current"


ENVELOPE = {
    "error": True,
    "code": "<code>",
    "message": "<the cause>",
    "suggestion": "<what to do next>",
    "correlation_id": "<id>",
}

GENERAL_ERRORS = {
    "VALIDATION_ERROR": "An argument or the tool's name is wrong",
    "AUTH_INVALID_API_KEY": "The key is missing, unknown or revoked",
    "NOT_AUTHORIZED": "You have not proved that the wallet is yours, or the key may not do this",
    "WALLET_NOT_FOUND": "You have no linked wallet",
    "NETWORK_INVALID": "`network` is not one that this call can use",
    "SPENDING_LIMIT_EXCEEDED": "The key's limits do not allow this much of this asset",
    "SEEDS_REFUSED": "This deployment neither takes nor makes seeds. Sign for yourself",
    "RATE_LIMITED": "Wait `retry_after_seconds`",
    "IDEMPOTENCY_KEY_REUSED": "That key went with another tool or other arguments",
    "SERVICE_PAUSED": "The operator must act before this can work",
    "WALLET_BUSY": "The wallet's earlier transactions are in the way. Wait `retry_after_seconds`",
    "STORE_UNAVAILABLE": "The store is down or busy. Retry with the same `idempotency_key`",
    "SDK_ERROR": "Something unexpected. The operator can find it by `correlation_id`",
}
