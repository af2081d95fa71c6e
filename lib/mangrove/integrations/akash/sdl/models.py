"""The parts of an SDL that Mangrove relies on. Akash judges the rest, and may add to it."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

Path = tuple[str | int, ...]
Problem = tuple[Path, str]


class Section(BaseModel):
    model_config = ConfigDict(extra="ignore", hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if value is not None}


class Exposure(Section):
    port: int = Field(ge=1, le=65_535)


class Service(Section):
    image: str = Field(min_length=1)
    expose: list[Exposure] = []


class Placement(Section):
    pricing: dict[str, Any]


class Profiles(Section):
    compute: dict[str, Any]
    placement: dict[str, Placement]


class Replicas(Section):
    profile: str
    count: int = Field(ge=1)


class Outline(Section):
    version: str | float
    services: dict[str, Service] = Field(min_length=1)
    profiles: Profiles
    deployment: dict[str, Annotated[dict[str, Replicas], Field(min_length=1)]]

    @property
    def groups(self) -> set[str]:
        """Each placement in use. One provider leases a whole group."""
        return {name for placements in self.deployment.values() for name in placements}

    def problems(self) -> Iterator[Problem]:
        """The names that lead nowhere."""
        for name in sorted(self.services.keys() - self.deployment.keys()):
            yield ("services", name), "has no entry under deployment"
        for name in sorted(self.deployment.keys() - self.services.keys()):
            yield ("deployment", name), "is not under services"
        for service, placements in self.deployment.items():
            for name, replicas in placements.items():
                if name not in self.profiles.placement:
                    yield ("deployment", service, name), "is not under profiles.placement"
                elif replicas.profile not in self.profiles.compute:
                    yield ("deployment", service, name, "profile"), "is not under profiles.compute"
                elif replicas.profile not in self.profiles.placement[name].pricing:
                    price = "profiles", "placement", name, "pricing", replicas.profile
                    yield price, "is required"
