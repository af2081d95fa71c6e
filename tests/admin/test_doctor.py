import re

from mangrove.chains.xrpl.keys import XrplKey
from mangrove.core.clock import DAY
from mangrove.store import queries
from mangrove.store.port import StoreUnavailableError
from mangrove.store.sqlite import SqliteStore
from tests.support.admin import admin
from tests.support.football import fixture
from tests.support.icrc import Holder


def checks(output, verdict):
    return set(re.findall(rf"^{verdict} +(.+)$", output, re.MULTILINE))


async def test_a_sound_deployment_passes(start_sandbox, shared_store):
    system = await start_sandbox(store=shared_store, chains=["icp", "solana"])
    await Holder(system).control("POST", "/sandbox/matches", [fixture(7, system.clock.now() + DAY)])
    passed = checks(await admin(system, "doctor"), "ok")
    assert passed >= {"indexes", "queue", "chain solana", "wallet solana", "treasury", "oracle"}
    assert re.search(r"^Alerts +none$", await admin(system, "status"), re.MULTILINE)


async def test_each_fault_is_named_with_its_remedy(start_sandbox, monkeypatch):
    system = await start_sandbox()
    wrong = {
        "settlement_queue": "missing",
        "treasury_address": XrplKey.generate().address,
        "custody_address": system.treasury_address,
        "operator_refund_floor_drops": 10**12,
    }
    system.worker.settings = system.worker.settings.model_copy(update=wrong)
    query = SqliteStore.query

    async def lacking_an_index(store, declared, *values, **paging):
        if declared is queries.STATEMENT:
            raise StoreUnavailableError("lacks an index")
        return await query(store, declared, *values, **paging)

    monkeypatch.setattr(SqliteStore, "query", lacking_an_index)
    output = await admin(system, "doctor", status=1)
    assert checks(output, "FAIL") == {
        "queue",
        "treasury",
        "secret mangrove-custody-xrpl-seed",
        "wallet xrpl",
        "indexes",
    }
    assert len(re.findall(r"^FAIL .+\n {6}\S.+\n {6}\S", output, re.MULTILINE)) == 5
    assert "Failed: statement." in output


async def test_a_ledger_that_is_down_fails_only_what_needs_it(start_sandbox, faulty_ledger):
    system = await start_sandbox(ledger_through=faulty_ledger)
    with faulty_ledger.down():
        output = await admin(system, "doctor", status=1)
    assert "chain xrpl" in checks(output, "FAIL")
    assert {"indexes", "queue"} <= checks(output, "ok")
