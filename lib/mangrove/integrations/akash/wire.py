"""The Console API's replies, as far as we read them."""

from decimal import Decimal
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field

T = TypeVar("T")
Dseq = Annotated[str, Field(pattern=r"^[0-9]{1,20}$")]


class Data(BaseModel, Generic[T]):
    data: T


class Coin(BaseModel):
    denom: str
    amount: Decimal = Field(gt=-(10**18), lt=10**18, decimal_places=18)
    """Millionths. A price per block has fractions of one, and an overdrawn escrow is negative."""


class Created(BaseModel):
    dseq: Dseq


class OrderId(BaseModel):
    dseq: Dseq
    gseq: int
    oseq: int
    provider: str


class Bid(BaseModel):
    id: OrderId
    state: str
    price: Coin


class BidEntry(BaseModel):
    bid: Bid


class ServiceStatus(BaseModel):
    available: int | None = None
    total: int | None = None
    uris: list[str] | None = None


class ForwardedPort(BaseModel):
    host: str | None = None
    port: int
    external_port: int = Field(validation_alias="externalPort")


class LeasedIp(BaseModel):
    ip: str = Field(validation_alias="IP")
    port: int = Field(validation_alias="Port")
    external_port: int = Field(validation_alias="ExternalPort")


class LeaseStatus(BaseModel):
    services: dict[str, ServiceStatus] | None = None
    forwarded_ports: dict[str, list[ForwardedPort]] | None = None
    ips: dict[str, list[LeasedIp]] | None = None


class Lease(Bid):
    status: LeaseStatus | None = None


class DeploymentId(BaseModel):
    owner: str
    dseq: Dseq


class Header(BaseModel):
    id: DeploymentId
    state: str


class EscrowState(BaseModel):
    funds: list[Coin] | None = None
    transferred: list[Coin] | None = None


class Escrow(BaseModel):
    state: EscrowState = EscrowState()


class Deployment(BaseModel):
    deployment: Header
    leases: list[Lease]
    escrow_account: Escrow = Escrow()

    @property
    def dseq(self) -> str:
        return self.deployment.id.dseq

    @property
    def is_closed(self) -> bool:
        return self.deployment.state == "closed"


class Pagination(BaseModel):
    has_more: bool = Field(alias="hasMore")


class Deployments(BaseModel):
    deployments: list[Deployment]
    pagination: Pagination


class Closed(BaseModel):
    success: bool


class RuntimeLimit(BaseModel):
    hours: int | None = Field(None, alias="runtimeLimitHours")


class Market(BaseModel):
    price: Decimal = Field(ge=Decimal("0.000001"), lt=10**9)


class Refusal(BaseModel):
    message: str = ""
