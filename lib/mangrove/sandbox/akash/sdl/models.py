"""The parts of an SDL, and the chain's limits on each."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from mangrove.integrations.akash.sdl import models as outline

_QUANTITY = re.compile(r"(\d{1,20}(?:\.\d{1,18})?) ?([a-z]{0,3})", re.ASCII)
_BYTES = {"": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgtpe", start=1)
    for suffix, base in (("", 1000), ("b", 1000), ("i", 1024), ("ib", 1024))
}


def _quantity(units: dict[str, int], low: int, high: int, cause: str) -> BeforeValidator:
    def parse(value: object) -> int:
        match = _QUANTITY.fullmatch(str(value).lower())
        if match and match[2] in units and low <= Decimal(match[1]) * units[match[2]] <= high:
            return int(Decimal(match[1]) * units[match[2]])
        raise ValueError(cause)

    return BeforeValidator(parse)


def _matching(pattern: str, cause: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(cause)
        return text

    return AfterValidator(check)


def _as_text(change: Callable[[str], str] = str) -> BeforeValidator:
    return BeforeValidator(lambda value: change(str(value)))


Text = Annotated[str, Field(min_length=1)]
Port = Annotated[int, Field(ge=1, le=65_535, strict=True)]
Timeout = Annotated[
    str, _as_text(), _matching(r"\d{1,10}(ms|s|m|h)?", "must be milliseconds, or a time such as 5m")
]
NextCase = Literal["error", "timeout", "403", "404", "429", "500", "502", "503", "504", "off"]


class Section(outline.Section):
    model_config = ConfigDict(extra="forbid")


class Target(Section):
    service: str | None = None
    is_global: bool = Field(False, alias="global")
    ip: Text | None = None

    @model_validator(mode="after")
    def _leased_ip_is_public(self) -> Self:
        if self.ip and not self.is_global:
            raise ValueError("names an ip, so it needs global: true")
        return self


class HttpOptions(Section):
    max_body_size: int = Field(0, ge=0, le=100 * 2**20)
    proxy_buffer_size: int = Field(0, ge=0, le=2**20)
    read_timeout: Timeout = "0"
    send_timeout: Timeout = "0"
    proxy: dict[str, Any] = {}
    next_tries: int = Field(0, ge=0)
    next_timeout: int = Field(0, ge=0)
    next_cases: list[Annotated[NextCase, _as_text()]] = []

    @model_validator(mode="after")
    def _off_stands_alone(self) -> Self:
        if "off" in self.next_cases and len(self.next_cases) > 1:
            raise ValueError("has off among other next_cases")
        return self


class Exposure(Section):
    port: Port
    outer_port: Port | None = Field(None, alias="as")
    proto: Annotated[Literal["tcp", "udp"], _as_text(str.lower)] = "tcp"
    accept: list[str] = []
    to: list[Target] = []
    http_options: HttpOptions | None = None


class Credentials(Section):
    host: Text
    username: Text
    password: str = Field(min_length=6, repr=False)
    email: str | None = Field(None, min_length=5)


class Mount(Section):
    mount: Annotated[str, _matching("/.*", "must be an absolute path")] | None = None
    read_only: bool = Field(False, alias="readOnly")


class Permissions(Section):
    read: list[Literal["deployment", "logs", "events"]] = []


class Params(Section):
    storage: dict[str, Mount] = {}
    permissions: Permissions | None = None
    tee: Literal["cpu", "cpu-gpu"] | None = None


class Dependency(Section):
    service: str


class Service(Section):
    image: Text
    command: list[str] = []
    args: list[str] = []
    env: list[str] = Field([], repr=False)
    expose: list[Exposure] = []
    credentials: Credentials | None = None
    params: Params = Field(default_factory=Params)
    dependencies: list[Dependency] = []
    depends_on: list[str] = []
    """Not in Akash's schema, but in its published templates."""


class Cpu(Section):
    millicores: Annotated[
        int, _quantity({"": 1000, "m": 1}, 10, 384_000, "must be from 10m to 384 cores")
    ] = Field(alias="units")
    attributes: dict[str, Any] = {}


class Memory(Section):
    size: Annotated[int, _quantity(_BYTES, 2**20, 2 * 2**40, "must be a size from 1Mi to 2Ti")]


class VolumeAttributes(Section):
    persistent: bool = False
    storage_class: str | None = Field(None, alias="class")

    @model_validator(mode="after")
    def _class_suits_persistence(self) -> Self:
        if self.storage_class == "ram" and self.persistent:
            raise ValueError("has class ram, which cannot be persistent")
        if self.storage_class not in (None, "ram") and not self.persistent:
            raise ValueError("has a disk class, which needs persistent: true")
        return self


class Volume(Section):
    name: str = "default"
    size: Annotated[int, _quantity(_BYTES, 5 * 2**20, 32 * 2**40, "must be from 5Mi to 32Ti")]
    attributes: VolumeAttributes = Field(default_factory=VolumeAttributes)


class GpuModel(Section):
    model: Annotated[str, _as_text()] | None = None
    ram: str | None = None
    interface: Literal["pcie", "sxm"] | None = None


class GpuAttributes(Section):
    vendor: dict[Literal["nvidia"], list[GpuModel] | None] = Field(min_length=1)
    interconnect: Any = None


class Gpu(Section):
    units: int = Field(0, ge=0, le=24)
    attributes: GpuAttributes | None = None

    @model_validator(mode="after")
    def _vendor_goes_with_units(self) -> Self:
        if bool(self.units) != bool(self.attributes):
            raise ValueError("needs both units above 0 and attributes.vendor, or neither")
        return self


class Resources(Section):
    cpu: Cpu
    memory: Memory
    storage: Annotated[
        list[Volume], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
    ] = Field(min_length=1)
    gpu: Gpu = Field(default_factory=Gpu)


class Compute(Section):
    resources: Resources


class Price(Section):
    denom: Literal["uakt", "uact"]
    amount: Decimal = Field(ge=0, le=10_000_000)


class Auditors(Section):
    all_of: list[str] = Field([], alias="allOf")
    any_of: list[str] = Field([], alias="anyOf")


class Placement(Section):
    pricing: dict[str, Price]
    attributes: dict[str, Any] = {}
    signed_by: Auditors | None = Field(None, alias="signedBy")


class Profiles(Section):
    compute: dict[str, Compute]
    placement: dict[str, Placement]


class Replicas(Section):
    profile: str
    count: int = Field(ge=1, le=50, strict=True)


class Endpoint(Section):
    kind: Literal["ip"]


class Reclamation(Section):
    min_window: Annotated[
        str, _matching(r"[1-9]\d*[smh]", "must be a whole number above 0 and s, m or h, as in 24h")
    ]


EndpointName = Annotated[
    str, _matching(r"[a-z][a-z\d_-]+", "must be a lower-case name that starts with a letter")
]


class Sdl(Section):
    version: Annotated[Literal["2.0", "2.1"], _as_text()]
    services: dict[str, Service] = Field(min_length=1)
    profiles: Profiles
    deployment: dict[str, Annotated[dict[str, Replicas], Field(min_length=1)]]
    endpoints: dict[EndpointName, Endpoint] = {}
    reclamation: Reclamation | None = None
    include: list[str] = []

    @property
    def groups(self) -> dict[str, dict[str, Replicas]]:
        """Each placement in use, with its services. One provider leases a whole group."""
        groups: dict[str, dict[str, Replicas]] = {}
        for service, placements in self.deployment.items():
            for placement, replicas in placements.items():
                groups.setdefault(placement, {})[service] = replicas
        return dict(sorted(groups.items()))
