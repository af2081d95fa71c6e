"""What the watchdog reports."""

from dataclasses import dataclass
from typing import Literal, get_args

Alert = Literal[
    "stuck_settlement",
    "escrow_near_deadline",
    "dispute_unruled",
    "stale_oracle",
    "low_operator_wallet",
    "insolvent",
    "stale_backup",
]
ALERTS: tuple[Alert, ...] = get_args(Alert)
"""The values of a log line's `alert`. Each has an alert policy and a runbook."""


@dataclass(frozen=True)
class Finding:
    alert: Alert
    subject: str
    """The id of an operation, a job or an offer; an address; or a feed's or database's name."""
    cause: str
