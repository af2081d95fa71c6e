"""marketplace_search over HTTP on the production entrypoint, with meaning, at 100,000 listings."""

import asyncio
import itertools
import random
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.support import catalogue, entrypoint, servers
from bench.support.figures import Figure, percentile
from mangrove.core.clock import SystemClock
from mangrove.core.settings import Settings
from mangrove.marketplace.meaning.files import model_folder
from mangrove.marketplace.meaning.service import Embedder
from mangrove.marketplace.search.archive import Cursors
from mangrove.marketplace.search.filters import unfiltered
from mangrove.marketplace.search.follower import empty_index
from mangrove.marketplace.search.snapshots import BLOB_NAME, Snapshots
from mangrove.marketplace.search.vectors import Vectors
from mangrove.sandbox.wiring import SNAPSHOT_FOLDER, STORE_FILE
from mangrove.store.blobs import FileBlob
from mangrove.store.database import Database
from mangrove.store.port import Document
from mangrove.store.sqlite import SqliteStore

WARM_UP = 50
SEARCHES = 1_000
RECALL_QUERIES = 30
_SORTS = ("relevance", "newest", "oldest", "price_asc", "price_desc", "rating")


async def run() -> list[Figure]:
    return await measure(100_000, target_p95_ms=25, target_first_ms=10_000, target_mib=600)


async def _write_snapshot(data: Path, count: int) -> float:
    """Straight into the index, since the store would only add time. Gives the vectors' recall."""
    model = await Embedder(model_folder(Settings())).model()
    if model is None:
        raise RuntimeError("run `mangrove fetch-model` first")
    meanings, listings, index = catalogue.Meanings(model), catalogue.generate(count), empty_index()
    while page := list(itertools.islice(listings, 20_000)):
        for each in page:
            each.embedding = meanings.embedding(each)
        index.apply([Document(each.key, each.to_data(), "1", 1) for each in page], [], 0)
    recall = _recall(index._vectors, meanings, count)
    store = SqliteStore(data / STORE_FILE)
    blob = FileBlob(data / SNAPSHOT_FOLDER / BLOB_NAME)
    await Snapshots(Database(store, SystemClock()), blob, Settings().snapshot_max_bytes).save(
        index, Cursors(), None
    )
    index.close()
    await store.close()
    return recall


def _recall(vectors: Vectors, meanings: catalogue.Meanings, count: int) -> float:
    """The share of the truly nearest ten that the search by signs finds."""
    dice, found = random.Random(3), 0
    for _ in range(RECALL_QUERIES):
        query = meanings.of(catalogue.words(dice, 3))
        blocks = np.array_split(np.arange(count), count // 10_000)
        tenth = np.partition(
            np.concatenate([vectors.cosines(query, each) for each in blocks]), -10
        )[-10]
        nearest = vectors.nearest(query, unfiltered("listing"), (), 10)
        found += int((vectors.cosines(query, nearest) >= tenth - 1e-6).sum())
    return found / (10 * RECALL_QUERIES)


async def measure(
    listings: int, *, target_p95_ms: int, target_first_ms: int, target_mib: int
) -> list[Figure]:
    await entrypoint.compile_bytecode()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder)
        recall = await _write_snapshot(data, listings)
        snapshot = data / SNAPSHOT_FOLDER / BLOB_NAME
        snapshot_mib = (await asyncio.to_thread(snapshot.stat)).st_size / 2**20

        started = time.perf_counter()
        async with entrypoint.cold(data) as server:
            await server.register()
            _, first = await _timed(server, {"query": catalogue.words(random.Random(0), 1)[0]})
            cold_ms = (time.perf_counter() - started) * 1_000
            _, everything = await _timed(server, {})
            if everything["total_count"] != listings or not first["by_meaning"]:
                raise RuntimeError("the server lacks some listings, or the model")
            timed = (await _search(server, WARM_UP + SEARCHES))[WARM_UP:]
            maps = server.process.memory_maps()
            own_mib = sum(each.rss for each in maps if "mangrove-search-" not in each.path) / 2**20
    times_ms = [time_ms for time_ms, _ in timed]
    by_meaning_ms = [time_ms for time_ms, by_meaning in timed if by_meaning]
    figures = [
        ("snapshot", snapshot_mib, "MiB", None),
        ("process start to first result", cold_ms, "ms", target_first_ms),
        ("p50", percentile(times_ms, 50), "ms", None),
        ("p95", percentile(times_ms, 95), "ms", target_p95_ms),
        ("p95 of those by meaning", percentile(by_meaning_ms, 95), "ms", target_p95_ms),
        # On Cloud Run the index's files are memory, read or not.
        ("resident memory and index files", own_mib + snapshot_mib, "MiB", target_mib),
        ("recall of the nearest ten vectors", 100 * recall, "%", None),
    ]
    return [Figure(f"{listings:,}: {name}", *rest) for name, *rest in figures]


async def _search(server: servers.Server, count: int) -> list[tuple[float, bool]]:
    dice = random.Random(2)
    timed = []
    arguments = _arguments(dice)
    for _ in range(count):
        time_ms, page = await _timed(server, arguments)
        timed.append((time_ms, page["by_meaning"]))
        wants_more = page["next_cursor"] and dice.random() < 0.2
        arguments = {**arguments, "cursor": page["next_cursor"]} if wants_more else _arguments(dice)
    return timed


def _arguments(dice: random.Random) -> dict[str, Any]:
    arguments: dict[str, Any] = {"sort_by": dice.choice(["relevance", dice.choice(_SORTS)])}
    if arguments["sort_by"] == "relevance" or dice.random() < 0.8:
        arguments["query"] = " ".join(catalogue.words(dice, dice.randint(1, 3)))
    if dice.random() < 0.3:
        arguments["category"] = dice.choice(catalogue.CATEGORIES)
    if dice.random() < 0.3:
        arguments["max_price"] = dice.randint(5, 100)
    if dice.random() < 0.1:
        arguments["tags"] = catalogue.words(dice, 2)
    return arguments


async def _timed(server: servers.Server, arguments: dict[str, Any]) -> tuple[float, dict[str, Any]]:
    started = time.perf_counter()
    page = await server.call("marketplace_search", **arguments)
    return (time.perf_counter() - started) * 1_000, page
