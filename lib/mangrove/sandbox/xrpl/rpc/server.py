"""The server's account of itself: a lone rippled."""

from mangrove.sandbox.xrpl.ledger.accounts import (
    BASE_FEE_DROPS,
    BASE_RESERVE_DROPS,
    OWNER_RESERVE_DROPS,
)
from mangrove.sandbox.xrpl.ledger.times import human_time
from mangrove.sandbox.xrpl.ledger.view import Json
from mangrove.sandbox.xrpl.queue import MEDIAN_LEVEL, REFERENCE_LEVEL
from mangrove.sandbox.xrpl.rpc.request import Request

# Clients choose features by it, so it names the release whose rules are modelled.
_BUILD_VERSION = "3.1.1"
_DROPS_PER_XRP = 1_000_000


def ping(request: Request) -> Json:
    return {"role": "admin"}


def fee(request: Request) -> Json:
    chain, queue = request.chain, request.chain.queue
    levels = {"median": MEDIAN_LEVEL, "minimum": queue.least_level, "open_ledger": chain.open_level}
    drops = {name: -(-level * BASE_FEE_DROPS // REFERENCE_LEVEL) for name, level in levels.items()}
    return {
        "current_ledger_size": str(len(chain.open_transactions)),
        "current_queue_size": str(queue.capacity if queue.traffic.fills_queue else len(queue)),
        "drops": {
            f"{name}_fee": str(each) for name, each in (drops | {"base": BASE_FEE_DROPS}).items()
        },
        "expected_ledger_size": str(queue.traffic.ledger_size),
        "ledger_current_index": chain.open.index,
        "levels": {
            f"{name}_level": str(each)
            for name, each in (levels | {"reference": REFERENCE_LEVEL}).items()
        },
        "max_queue_size": str(queue.capacity),
    }


def server_info(request: Request) -> Json:
    last = request.chain.history.last
    validated = {
        "age": max(0, request.now - last.close_time),
        "base_fee_xrp": BASE_FEE_DROPS / _DROPS_PER_XRP,
        "hash": last.hash,
        "reserve_base_xrp": BASE_RESERVE_DROPS // _DROPS_PER_XRP,
        "reserve_inc_xrp": OWNER_RESERVE_DROPS / _DROPS_PER_XRP,
        "seq": last.index,
    }
    load_factor = request.chain.open_level / REFERENCE_LEVEL
    return {"info": _status(request) | {"load_factor": load_factor, "validated_ledger": validated}}


def server_state(request: Request) -> Json:
    last = request.chain.history.last
    validated = {
        "base_fee": BASE_FEE_DROPS,
        "close_time": last.close_time,
        "hash": last.hash,
        "reserve_base": BASE_RESERVE_DROPS,
        "reserve_inc": OWNER_RESERVE_DROPS,
        "seq": last.index,
    }
    unloaded = ("load_base", "load_factor_fee_reference", "load_factor_server")
    load = dict.fromkeys(unloaded, REFERENCE_LEVEL) | {
        "load_factor": request.chain.open_level,
        "load_factor_fee_escalation": request.chain.open_level,
        "load_factor_fee_queue": request.chain.queue.least_level,
    }
    return {"state": _status(request) | load | {"validated_ledger": validated}}


def _status(request: Request) -> Json:
    oldest, newest = request.chain.history.first_served, request.chain.history.last.index
    status = {
        "build_version": _BUILD_VERSION,
        "complete_ledgers": f"{oldest}-{newest}" if newest > oldest else str(newest),
        "peers": 0,
        "server_state": "full",
        "time": human_time(request.now, decimals=6),
        "validation_quorum": 0,
    }
    if request.chain.network_id is not None:
        status["network_id"] = request.chain.network_id
    return status
