"""Builds what every feature stands on: agents, wallets and the operation path."""

from mangrove.agents.access_tokens import AccessTokens
from mangrove.agents.inbox import InboxReader
from mangrove.agents.limits import RateLimits
from mangrove.agents.revocations import LOG_JOB, Revocations
from mangrove.agents.service import Agents
from mangrove.agents.waiters import Waiters
from mangrove.chains.evm.client import base_client
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.escrow.xrpl.reserve import OperatorReserve
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.follower import FOLLOW_JOB
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.pauses import Pauses
from mangrove.operations.service import Operations
from mangrove.operations.xrpl import driver as xrpl
from mangrove.operations.xrpl.tickets import UPKEEP_JOB
from mangrove.operations.xrpl.upkeep import Upkeep
from mangrove.registry import Services
from mangrove.secrets.kms import Kms
from mangrove.secrets.sealing import Sealer
from mangrove.tasks.jobs import Jobs
from mangrove.tasks.port import TaskQueue
from mangrove.wallet.chains.evm import EvmWallets
from mangrove.wallet.chains.icp import IcpWallets
from mangrove.wallet.chains.port import WalletChains
from mangrove.wallet.chains.solana import SolanaWallets
from mangrove.wallet.chains.xrpl import XrplWallets
from mangrove.wallet.keys_in_force import KeysInForce
from mangrove.wallet.links import WalletLinks


def build(services: Services, queue: TaskQueue) -> None:
    add, db, settings, secrets = services.add, services.db, services.settings, services.secrets
    sealer = add(Sealer(secrets))
    jobs = add(Jobs(add(queue)))
    networks = add(XrplNetworks(services.http, settings))

    keys = add(OwnKeys(secrets, Kms(settings)))
    base = base_client(services.http, settings) if settings.base_rpc_url else None
    if base:
        add(BaseOperator(db, base, keys, settings.base_max_fee_wei))
    chains = WalletChains(XrplWallets(networks), IcpWallets(), EvmWallets(base), SolanaWallets())
    links = add(WalletLinks(db, chains, KeysInForce(networks, db.clock), settings.network))
    revocations = add(Revocations(db, jobs, services.files))
    services.job_handlers[LOG_JOB] = revocations.write
    add(OperatorReserve(db, networks, keys, settings))
    add(Pauses(db))
    add(AccessTokens(add(Agents(db, revocations)), sealer, db.clock, settings.public_url))
    add(RateLimits(db, settings))
    add(InboxReader(db, links.addresses, Waiters(db.store, settings.max_waiting_calls)))

    services.drivers[xrpl.CHAIN] = xrpl.XrplDriver(networks, keys, sealer, jobs, db.clock, settings)
    wait_seconds = settings.operation_wait_seconds
    operations = add(Operations(db, jobs, sealer, links, services.drivers, wait_seconds))
    services.job_handlers[FOLLOW_JOB] = operations.follower.run
    upkeep = add(Upkeep(db, jobs, operations, networks, keys, settings))
    services.job_handlers[UPKEEP_JOB] = upkeep.run

    async def ledger_problem() -> None:
        await networks.get(settings.network).state()

    services.health_checks["ledger"] = ledger_problem
