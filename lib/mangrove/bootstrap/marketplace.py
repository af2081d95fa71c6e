"""Builds the marketplace."""

from functools import partial

from mangrove.agents.revocations import Revocations
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.escrow.base.driver import FORGOTTEN_REFUND, HoldDriver
from mangrove.escrow.base.rail import BaseEscrowRail
from mangrove.escrow.models import FUNDING_KIND, MOVE_KINDS
from mangrove.escrow.port import Rail
from mangrove.escrow.service import Escrows
from mangrove.escrow.xrpl.rail import XrplEscrowRail
from mangrove.escrow.xrpl.reserve import OperatorReserve
from mangrove.fees.debts import COUNT_PAID_JOB, Debts
from mangrove.fees.relays import Relays
from mangrove.fees.service import FeePayments
from mangrove.goods.gateways import Gateways
from mangrove.goods.service import Goods
from mangrove.marketplace.downloads.jobs import Retention
from mangrove.marketplace.downloads.service import PaidCopies
from mangrove.marketplace.instant.prices import InstantPrices
from mangrove.marketplace.instant.service import InstantSales
from mangrove.marketplace.listings.checking import Checker
from mangrove.marketplace.listings.copies import DELETE_JOB, RETAIN_JOB, Copies
from mangrove.marketplace.listings.ending import CLOSE_LISTING_JOB
from mangrove.marketplace.listings.models import Listing
from mangrove.marketplace.listings.payees import Payees
from mangrove.marketplace.listings.payloads import Payloads
from mangrove.marketplace.listings.service import Listings
from mangrove.marketplace.listings.succession import ANNOUNCE_SUCCESSOR_JOB
from mangrove.marketplace.listings.taking_down import TAKE_DOWN_JOB, TakeDowns
from mangrove.marketplace.meaning.files import model_folder
from mangrove.marketplace.meaning.service import Embedder
from mangrove.marketplace.messages.service import Messages
from mangrove.marketplace.offers.auto_accept import AutoAccept
from mangrove.marketplace.offers.briefs import Briefs
from mangrove.marketplace.offers.cancelling import Cancelling
from mangrove.marketplace.offers.challenges import Challenges
from mangrove.marketplace.offers.counting import count_paid_sales
from mangrove.marketplace.offers.disputes import Disputes
from mangrove.marketplace.offers.jobs import Deliveries
from mangrove.marketplace.offers.lifecycle import Lifecycle
from mangrove.marketplace.offers.models import Offer
from mangrove.marketplace.offers.newcomers import NEXT_NEWCOMER_JOB
from mangrove.marketplace.offers.offering import Offering
from mangrove.marketplace.offers.parties import Parties
from mangrove.marketplace.offers.pricing import Pricing
from mangrove.marketplace.offers.purchases import Purchases
from mangrove.marketplace.offers.service import Sales
from mangrove.marketplace.offers.settlement import OFFER_JOB, Settlement
from mangrove.marketplace.offers.successors import announce_successor
from mangrove.marketplace.offers.views import Views
from mangrove.marketplace.ratings.service import Reputations
from mangrove.marketplace.search.jobs import SnapshotWriter
from mangrove.marketplace.search.service import Search
from mangrove.marketplace.search.snapshots import BLOB_NAME, Snapshots
from mangrove.metrics.activity import ActivityLog
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.port import OperationHandler
from mangrove.operations.service import Operations
from mangrove.registry import Services
from mangrove.secrets.sealing import Sealer
from mangrove.store.blobs import Blob, FileBlob
from mangrove.store.blobs_cloud import CloudBlobs
from mangrove.tasks.jobs import Jobs
from mangrove.wallet.links import WalletLinks
from mangrove.x402.service import Payments


def build(services: Services) -> None:
    add, get, db, settings = services.add, services.get, services.db, services.settings
    jobs, sealer, links, files = get(Jobs), get(Sealer), get(WalletLinks), services.files
    embedder = Embedder(model_folder(settings))
    add(Search(db, add(ActivityLog(db)), embedder, _snapshots(services)))
    gateways = add(Gateways(services.http, settings))
    copies = Copies(db, jobs, files, gateways, settings)
    purchases = add(Purchases(db, links, get(Operations)))
    paid_copies = add(PaidCopies(db, files, purchases, sealer, settings.public_url))
    add(Goods(services.http, gateways, settings, paid_copies.find))
    checker = add(Checker(db, jobs, gateways, copies, sealer))
    payloads = add(Payloads(db, jobs, sealer, checker, copies, settings.operation_wait_seconds))
    payees = add(Payees(links, get(Payments), settings))
    limit = settings.max_active_listings
    add(Listings(db, jobs, links, payloads, payees, embedder, settings.network, limit))
    add(Reputations(db, links, purchases, settings))
    add(Debts(db, jobs, settings))
    add(Lifecycle(db, jobs))
    services.job_handlers |= {
        Listing.check_job: payloads.check,
        RETAIN_JOB: Retention(db, jobs, copies).look,
        DELETE_JOB: copies.delete_blob,
        TAKE_DOWN_JOB: add(TakeDowns(db, jobs, links, get(Revocations))).run,
        ANNOUNCE_SUCCESSOR_JOB: partial(announce_successor, db, jobs),
        COUNT_PAID_JOB: partial(count_paid_sales, db, jobs),
    }
    _build_escrowed_sales(services, gateways)
    _build_instant_sales(services, gateways)


def _build_escrowed_sales(services: Services, gateways: Gateways) -> None:
    add, get, db, settings = services.add, services.get, services.db, services.settings
    jobs, sealer, operations, debts = get(Jobs), get(Sealer), get(Operations), get(Debts)
    lifecycle, views, purchases = get(Lifecycle), Views(db, sealer), get(Purchases)
    xrpl = XrplEscrowRail(db, get(XrplNetworks), sealer, get(OperatorReserve), debts, settings)
    rails: list[Rail] = [xrpl]
    if settings.base_rpc_url:
        rails.append(BaseEscrowRail(db, get(BaseOperator), settings))
        services.drivers[BaseEscrowRail.driver] = HoldDriver(get(BaseOperator), sealer)
    escrows = add(Escrows(operations, rails, settings.marketplace_fee_bps))
    parties = add(Parties(db, get(WalletLinks), purchases, views, settings))
    settlement = Settlement(db, jobs, lifecycle, escrows, debts, views)
    wait = settings.operation_wait_seconds
    sales = Sales(
        db,
        operations,
        sealer,
        parties,
        escrows,
        debts,
        lifecycle,
        settlement,
        views,
        get(Goods),
        wait,
    )
    auto_accept = AutoAccept(db, jobs, add(sales), settings.max_open_sales_to_newcomers)
    add(Disputes(db, sealer, parties, escrows, settlement, views, wait))
    add(Messages(db, sealer, get(WalletLinks), parties, settlement))
    pricing = Pricing(get(Payees), escrows, settings)
    briefs = Briefs(db, get(WalletLinks), get(Goods), sealer, settings.network)
    offering = Offering(
        db,
        operations,
        parties,
        pricing,
        purchases,
        get(Payloads),
        gateways,
        escrows,
        debts,
        settlement,
        briefs,
        auto_accept,
        views,
        settings.max_open_offers,
    )
    links = get(WalletLinks)
    add(Challenges(db, operations, escrows, offering, briefs, pricing, links, settings.network))
    operations.register(FUNDING_KIND, offering)
    operations.register(FORGOTTEN_REFUND, OperationHandler())
    for kind in MOVE_KINDS.values():
        operations.register(kind, settlement)
    services.job_handlers |= {
        OFFER_JOB: settlement.look,
        NEXT_NEWCOMER_JOB: auto_accept.take_next,
        Offer.check_job: Deliveries(db, escrows, lifecycle, settlement, get(Checker)).run,
        CLOSE_LISTING_JOB: add(Cancelling(db, jobs, parties, settlement, wait)).close_listing,
    }


def _build_instant_sales(services: Services, gateways: Gateways) -> None:
    get, db, settings = services.get, services.db, services.settings
    debts, relays = get(Debts), Relays(db, settings)
    prices = InstantPrices(get(WalletLinks), debts, relays, get(Payees), gateways, settings)
    sales = InstantSales(
        db,
        get(Lifecycle),
        get(Jobs),
        get(Sealer),
        get(Payloads),
        get(Purchases),
        prices,
        debts,
        relays,
        settings,
    )
    get(Payments).sell(services.add(sales))
    get(Payments).sell(FeePayments(debts, settings))


def _snapshots(services: Services) -> Snapshots | None:
    db, settings = services.db, services.settings
    blob: Blob
    if settings.snapshot_bucket:
        blob = CloudBlobs(settings.project, settings.snapshot_bucket).named(BLOB_NAME)
    elif settings.snapshot_folder:
        blob = FileBlob(settings.snapshot_folder / BLOB_NAME)
    else:
        return None
    snapshots = Snapshots(db, blob, settings.snapshot_max_bytes)
    services.rollup_steps.append(services.add(SnapshotWriter(db, snapshots, settings)).refresh)
    return snapshots
