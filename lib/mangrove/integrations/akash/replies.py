"""What the deployment tools answer."""

from decimal import Decimal
from typing import Literal

from mangrove.integrations.akash import rules, wire
from mangrove.integrations.akash.models import Attempt
from mangrove.toolkit.replies import NextAction, Reply

Status = Literal["pending", "active", "closed"]


class LeaseReply(Reply):
    group: int
    provider: str
    state: str
    cost_per_block_usd: float | None
    workload: wire.LeaseStatus | None
    """Services, their URIs and ports, in the provider's own words."""


class BudgetReply(Reply):
    budget_akt: float
    budget_usd: float
    runtime_limit_hours: int | None
    """The Console closes the deployment this long after its lease."""
    auto_top_up_stopped: bool
    """Whether funding stops by itself, at that limit."""
    exceeded: bool | None
    """Whether more than the budget has been spent."""
    enforcement: str


class DeploymentReply(Reply):
    deployment_id: str | None
    """Akash's dseq. Null while the outcome of the create is unknown."""
    status: Status
    waiting_for: Literal["create", "lease", "workload"] | None
    closed_for_no_bids: bool
    provider: str | None
    """Of the first group. `leases` has them all."""
    cost_per_block_akt: float | None
    estimated_monthly_akt: float | None
    estimated_monthly_usd: float | None
    akt_price_usd: float | None
    """The rate behind the AKT figures. Akash charges in dollars."""
    escrow_usd: float | None
    spent_usd: float | None
    """As of the escrow's last settlement."""
    payer_address: str | None
    """The API key's wallet, whatever wallet_address said."""
    budget: BudgetReply | None
    leases: list[LeaseReply]
    network: str
    next_actions: list[NextAction]


def describe(
    network: str, deployment: wire.Deployment | None, attempt: Attempt | None, price: int | None
) -> DeploymentReply:
    """`price` is one AKT in uact."""
    leases = sorted(deployment.leases, key=lambda each: each.id.gseq) if deployment else []
    paid = [each for each in leases if each.state != "closed"] or leases
    per_block = rules.total_uact([each.price for each in paid] or None, price)
    monthly = None if per_block is None else per_block * rules.BLOCKS_PER_MONTH
    escrow = deployment.escrow_account.state if deployment else wire.EscrowState()
    funds = rules.total_uact(escrow.funds, price)
    spent = rules.total_uact(escrow.transferred, price)
    status, waiting_for = _progress(deployment, attempt)
    return DeploymentReply(
        deployment_id=deployment.dseq if deployment else None,
        status=status,
        waiting_for=waiting_for,
        closed_for_no_bids=attempt is not None and attempt.stage == "no_bids",
        provider=paid[0].id.provider if paid else None,
        cost_per_block_akt=_ratio(per_block, price),
        estimated_monthly_akt=_ratio(monthly, price),
        estimated_monthly_usd=_ratio(monthly),
        akt_price_usd=_ratio(price),
        escrow_usd=_ratio(funds),
        spent_usd=_ratio(spent),
        payer_address=deployment.deployment.id.owner if deployment else None,
        budget=_budget(attempt, spent) if attempt else None,
        leases=[
            LeaseReply(
                group=each.id.gseq,
                provider=each.id.provider,
                state=each.state,
                cost_per_block_usd=_ratio(rules.total_uact([each.price], price)),
                workload=each.status,
            )
            for each in leases
        ],
        network=network,
        next_actions=[] if status == "closed" else _next(network, deployment, attempt),
    )


def _ratio(uact: Decimal | int | None, unit_uact: int | None = rules.MICRO) -> float | None:
    return None if uact is None or unit_uact is None else float(Decimal(uact) / unit_uact)


def _progress(
    deployment: wire.Deployment | None, attempt: Attempt | None
) -> tuple[Status, Literal["create", "lease", "workload"] | None]:
    if deployment is None:
        return "pending", "create"
    if deployment.is_closed:
        return "closed", None
    leases = [each for each in deployment.leases if each.state != "closed"]
    if not leases or (attempt and attempt.stage == "bidding"):
        return "pending", "lease"
    reports = [each.status.services if each.status else None for each in leases]
    if all(services and all(each.available for each in services.values()) for services in reports):
        return "active", None
    return "pending", "workload"


def _budget(attempt: Attempt, spent_uact: Decimal | None) -> BudgetReply:
    budget = rules.budget_uact(attempt.budget_uakt, attempt.akt_price_uact)
    if attempt.limit_hours:
        enforcement = f"The Console closes it {attempt.limit_hours} h after its lease began."
    elif attempt.stage == "delivered":
        enforcement = "It was leased with no runtime limit. Watch spent_usd, and close it."
    else:
        enforcement = "Nothing is leased until the Console has a limit that the budget pays for."
    return BudgetReply(
        budget_akt=attempt.budget_uakt / rules.MICRO,
        budget_usd=budget / rules.MICRO,
        runtime_limit_hours=attempt.limit_hours,
        auto_top_up_stopped=attempt.limit_hours is not None,
        exceeded=None if spent_uact is None else spent_uact > budget,
        enforcement=enforcement,
    )


def _next(
    network: str, deployment: wire.Deployment | None, attempt: Attempt | None
) -> list[NextAction]:
    if deployment is None:
        why = (
            "Repeat this call with all the same arguments. It finds the deployment, or creates it "
            "once 3 minutes have shown that there is none."
        )
        return [
            NextAction(tool="integration_akash_deploy", arguments={"network": network}, why=why)
        ]
    arguments = {"deployment_id": deployment.dseq, "network": network}
    why = "Add akash_api_key, to see the services' addresses and what has been spent."
    if attempt and attempt.stage == "bidding":
        why = (
            "Add akash_api_key, and call now: nothing is leased or started between calls, and "
            "bids lapse in about 5 minutes."
        )
    elif attempt and attempt.has_work:
        why = "Add akash_api_key, and call now: the runtime limit is still short of the budget."
    return [
        NextAction(tool="integration_akash_status", arguments=arguments, why=why),
        NextAction(
            tool="integration_akash_close",
            arguments=arguments,
            why="Add akash_api_key, to stop paying and get the rest of the deposit back.",
        ),
    ]
