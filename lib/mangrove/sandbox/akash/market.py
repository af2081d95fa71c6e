"""The stand-in's accounts, deployments, bids and leases. No container runs."""

import base64
import hashlib
import json
from typing import Any

from pydantic import BaseModel

from mangrove.core.clock import HOUR
from mangrove.core.errors import MangroveError
from mangrove.sandbox.akash.providers import PROVIDERS
from mangrove.sandbox.akash.sdl.models import Sdl
from mangrove.sandbox.akash.sdl.rules import judge

OPENING_BALANCE_UACT = 100_000_000
OPENING_DEPOSIT_UACT = 500_000
_BLOCK_MS = 6_000
_BIDS_LAPSE_MS = 300_000

Json = dict[str, Any]


class RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def manifest_of(text: str) -> tuple[Sdl, str]:
    try:
        sdl = judge(text)
    except MangroveError as error:
        raise RefusedError(400, f"Invalid SDL: {error.message}") from None
    services = sdl.model_dump(mode="json")["services"]
    groups = [
        {"name": name, "services": [{"name": each, **services[each]} for each in members]}
        for name, members in sdl.groups.items()
    ]
    return sdl, json.dumps(groups, sort_keys=True)


def hash_of(manifest: str) -> str:
    return base64.b64encode(hashlib.sha256(manifest.encode()).digest()).decode()


def _coin(uact: int) -> Json:
    return {"denom": "uact", "amount": f"{uact}.{'0' * 18}"}


class Group(BaseModel):
    replicas: dict[str, int]
    bids_uact: dict[str, int]
    provider: str | None = None


def groups_of(sdl: Sdl) -> list[Group]:
    """Each provider bids if it has the GPUs and its price is within the SDL's."""
    groups = []
    for name, members in sdl.groups.items():
        pricing = sdl.profiles.placement[name].pricing
        ceiling = sum(pricing[each.profile].amount * each.count for each in members.values())
        needs = [(sdl.profiles.compute[m.profile].resources, m.count) for m in members.values()]
        gpus = sum(each.gpu.units * count for each, count in needs)
        cores = -(-sum(each.cpu.millicores * count for each, count in needs) // 1_000)
        prices = {
            provider.address: provider.uact_per_core * (cores + 100 * gpus)
            for provider in PROVIDERS
            if provider.online and (provider.gpu or not gpus)
        }
        groups.append(
            Group(
                replicas={service: each.count for service, each in members.items()},
                bids_uact={address: price for address, price in prices.items() if price <= ceiling},
            )
        )
    return groups


class Deployment(BaseModel):
    owner: str
    dseq: int
    hash: str
    deposit_uact: int
    groups: list[Group]
    leased_at: int | None = None
    closed_at: int | None = None
    delivered: bool = False
    auto_top_up: bool = True
    """Off only in a folder from when it could be switched off. The deposit is then the limit."""
    limit_hours: int | None = None

    @property
    def ends_at(self) -> int | None:
        if self.leased_at is None or self.limit_hours is None:
            return None
        return self.leased_at + self.limit_hours * HOUR

    def spent_uact(self, now: int) -> int:
        if self.leased_at is None:
            return 0
        rate = sum(group.bids_uact[group.provider] for group in self.groups if group.provider)
        blocks = (min(self.closed_at or now, self.ends_at or now) - self.leased_at) // _BLOCK_MS
        return blocks * rate if self.auto_top_up else min(blocks * rate, self.deposit_uact)

    def funds_uact(self, now: int) -> int:
        """The Console keeps the escrow filled."""
        if not self.is_open(now):
            return 0
        return self.deposit_uact - (0 if self.auto_top_up else self.spent_uact(now))

    def is_open(self, now: int) -> bool:
        is_funded = self.auto_top_up or self.spent_uact(now) < self.deposit_uact
        return self.closed_at is None and is_funded and now < (self.ends_at or now + 1)

    def takes_leases(self, now: int) -> bool:
        return self.is_open(now) and self.leased_at is None and now < self.dseq + _BIDS_LAPSE_MS

    def bids(self, now: int) -> list[Json]:
        state = "open" if self.takes_leases(now) else "closed"
        return [
            {
                "bid": {**self._order(gseq, provider), "state": state, "resources_offer": []},
                "escrow_account": self._escrow(now),
            }
            for gseq, group in enumerate(self.groups, start=1)
            for provider in group.bids_uact
        ]

    def to_json(self, now: int) -> Json:
        state = "active" if self.is_open(now) else "closed"
        return {
            "deployment": {
                "id": {"owner": self.owner, "dseq": str(self.dseq)},
                "state": state,
                "hash": self.hash,
                "created_at": str(self.dseq // _BLOCK_MS),
            },
            "leases": [
                {
                    **self._order(gseq, group.provider),
                    "state": state,
                    "closed_on": str((self.closed_at or 0) // _BLOCK_MS),
                    "status": self._running(group)
                    if self.delivered and self.is_open(now)
                    else None,
                }
                for gseq, group in enumerate(self.groups, start=1)
                if group.provider
            ],
            "escrow_account": self._escrow(now),
        }

    def _order(self, gseq: int, provider: str) -> Json:
        order = {"owner": self.owner, "dseq": str(self.dseq), "gseq": gseq, "oseq": 1}
        return {
            "id": {**order, "provider": provider, "bseq": 0},
            "price": _coin(self.groups[gseq - 1].bids_uact[provider]),
            "created_at": str(self.dseq // _BLOCK_MS),
        }

    def _running(self, group: Group) -> Json:
        counts = ("available", "total", "replicas")
        counts_too = ("updated_replicas", "ready_replicas", "available_replicas")
        services = {
            name: {
                **dict.fromkeys((*counts, *counts_too), count),
                "name": name,
                "uris": [f"{name}.{self.dseq}.sandbox.invalid"],
                "observed_generation": 1,
            }
            for name, count in group.replicas.items()
        }
        return {"services": services, "forwarded_ports": {}, "ips": {}}

    def _escrow(self, now: int) -> Json:
        spent, is_open = self.spent_uact(now), self.is_open(now)
        return {
            "id": {"scope": "deployment", "xid": f"{self.owner}/{self.dseq}"},
            "state": {
                "owner": self.owner,
                "state": "open" if is_open else "closed",
                "transferred": [_coin(spent)],
                "settled_at": str(now // _BLOCK_MS),
                "funds": [_coin(self.funds_uact(now))],
                "deposits": [],
            },
        }


class Market(BaseModel):
    deployments: list[Deployment] = []

    def owned_by(self, owner: str) -> list[Deployment]:
        return [each for each in self.deployments if each.owner == owner]

    def find(self, owner: str, dseq: str) -> Deployment:
        for each in self.owned_by(owner):
            if str(each.dseq) == dseq:
                return each
        raise RefusedError(404, "Deployment not found")

    def balance_uact(self, owner: str, now: int) -> int:
        return OPENING_BALANCE_UACT - sum(
            each.funds_uact(now) + each.spent_uact(now) for each in self.owned_by(owner)
        )
