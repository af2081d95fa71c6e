"""Builds the football markets, and the betting accounts on the deployment's token."""

from typing import cast

from mangrove.chains.icp.client import IcpClient
from mangrove.chains.icp.icrc import IcrcLedger
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.operations.own_keys import OwnKeys
from mangrove.operations.service import Operations
from mangrove.operations.xrpl.upkeep import Upkeep
from mangrove.predictions.bettors import Bettors
from mangrove.predictions.funds.custody_watch import CustodyWatch
from mangrove.predictions.funds.icrc import IcrcToken
from mangrove.predictions.funds.icrc_driver import IcrcDriver
from mangrove.predictions.funds.icrc_watch import IcrcCustodyWatch
from mangrove.predictions.funds.service import Funds
from mangrove.predictions.funds.token import Token
from mangrove.predictions.funds.xrp import XrpToken
from mangrove.predictions.markets.betting.bets import Bets
from mangrove.predictions.markets.betting.board import Board
from mangrove.predictions.markets.betting.claims import Claims
from mangrove.predictions.markets.betting.overview import KnownToken, Overview
from mangrove.predictions.markets.feed import FeedHealth
from mangrove.predictions.markets.jobs import OracleSync
from mangrove.predictions.markets.resolution.lifecycle import Lifecycle
from mangrove.predictions.markets.resolution.settlement import SETTLE_JOB, Settlement
from mangrove.predictions.sources.opening import open_source
from mangrove.registry import Services
from mangrove.secrets.port import CUSTODY_XRPL_SEED
from mangrove.tasks.jobs import Jobs
from mangrove.wallet.links import WalletLinks


def build(services: Services) -> None:
    token = _build_accounts(services)
    add, get, db, settings = services.add, services.get, services.db, services.settings
    bettors, currency = get(Bettors), get(Funds).currency
    add(Board(db, currency))
    add(Bets(db, bettors, get(Operations), currency))
    add(Claims(db, bettors, currency))
    add(Overview(db, bettors, currency, KnownToken(token, db.clock)))

    settlement = add(Settlement(db, get(Jobs)))
    services.job_handlers[SETTLE_JOB] = settlement.run
    lifecycle = add(Lifecycle(db, settlement))
    source = open_source(services.http, services.secrets, settings)
    health = add(FeedHealth(db, source.name, settings.feed_stale_after_hours))
    add(OracleSync(db, source, lifecycle, health, settings.market_horizon_days))
    if settings.betting_is_on:
        services.health_checks["oracle"] = health.problem


def _build_accounts(services: Services) -> Token:
    get, settings = services.get, services.settings
    is_icrc = settings.betting_token == "icrc"
    token = _icrc_token(services) if is_icrc else XrpToken(get(XrplNetworks), settings)
    bettors = services.add(Bettors(get(WalletLinks), get(XrplNetworks), token.chain, settings))
    funds = services.add(Funds(services.db, get(Operations), bettors, token, settings.network))
    if is_icrc:
        ledger = cast(IcrcDriver, services.drivers[IcrcToken.chain]).ledger
        in_blocks = IcrcCustodyWatch(services.db, ledger, funds.currency, settings.custody_address)
        services.rollup_steps.append(in_blocks.catch_up)
    else:
        watch = CustodyWatch(services.db, get(XrplNetworks), funds.currency, settings)
        services.rollup_steps.append(watch.catch_up)
        if settings.custody_address:
            get(Upkeep).accounts[CUSTODY_XRPL_SEED] = watch.spare_drops
    return token


def _icrc_token(services: Services) -> Token:
    settings, custody = services.settings, services.settings.custody_address
    client = IcpClient(
        services.http, settings.icp_url, settings.icp_root_key, settings.icrc_timeout_seconds
    )
    ledger = IcrcLedger(client, settings.icrc_ledger_canister, services.clock)
    services.drivers[IcrcToken.chain] = IcrcDriver(
        services.db, ledger, services.get(OwnKeys), custody
    )
    return IcrcToken(ledger, custody)
