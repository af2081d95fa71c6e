"""An upgrade and its rollback, as real processes of two releases on one store."""

import asyncio
import shutil
from pathlib import Path

import pytest

import mangrove
from mangrove.marketplace.offers.models import Offer
from mangrove.sandbox.system import TREASURY_DROPS
from mangrove.sandbox.workers import SWEEP
from tests.support.deployment import Deployment
from tests.support.sales import FEE_DROPS, PAYLOAD, SELLER_DROPS, XRP, Sale, treasury_drops

pytestmark = pytest.mark.slow

MARKED = {
    "marketplace/offers/models.py": "    look_at: int | None = None\n",
    "escrow/models.py": "    failed_attempts: int = 0\n",
    "operations/models.py": "    built_at_height: int = 0\n",
    "tasks/jobs.py": "    failures: int = 0\n",
}


def next_release(folder):
    """This one, with a new field at each depth of a sale's records. It fills each at random."""
    library = folder / "mangrove"
    shutil.copytree(Path(mangrove.__file__).parent, library)
    made = "__import__('pydantic').Field(default_factory=lambda: __import__('uuid').uuid4().hex)"
    for name, line in MARKED.items():
        source = (library / name).read_text()
        assert source.count(line) == 1
        (library / name).write_text(source.replace(line, f"    mark: str = {made}\n{line}"))
    return folder


async def marks_of(deployment, sale):
    data = (await deployment.observer.db.store.get(Offer.key_of(sale.offer_id))).data
    return [data.get("mark"), *(each.get("mark") for each in data["escrow"]["shares"])]


async def test_two_releases_finish_each_others_sales_through_an_upgrade_and_a_rollback(
    tmp_path, agents
):
    patient = {"settings": {"operation_wait_seconds": 60}}
    async with Deployment(
        tmp_path / "data", instances=2, functions=["settlement"], **patient
    ) as it:
        newer, worker = next_release(tmp_path / "next"), it.functions["settlement"]
        old, new = 0, 1

        async def run(process, library):
            process.library = library
            await process.restart()

        async def sale_begun_on(instance):
            sale = Sale(*[await agents.register(it, instance) for _ in "sb"])
            await sale.accepted()
            return sale

        async def finish_on(instance, sale):
            sale.seller, sale.buyer = await sale.seller.on(instance), await sale.buyer.on(instance)
            assert (await sale.confirmed())["delivery_payload"] == PAYLOAD
            assert await sale.seller.balance_drops() == 100 * XRP + SELLER_DROPS

        before = await sale_begun_on(old)
        assert await marks_of(it, before) == [None] * 3
        await asyncio.gather(run(worker, newer), run(it.entrypoints[new], newer))
        await finish_on(new, before)
        during, across = await sale_begun_on(new), await sale_begun_on(new)
        await finish_on(old, during)
        marks = await marks_of(it, across)
        assert all(marks)

        await run(worker, None)
        await finish_on(old, across)
        assert await marks_of(it, across) == marks
        async with asyncio.timeout(60):
            while await treasury_drops(it) != TREASURY_DROPS + 3 * FEE_DROPS:
                await it.cloud.fire(SWEEP)
