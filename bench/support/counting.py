"""Counts what a sandbox asks of its store, its queue and its ledger."""

from collections import Counter

from google.cloud.firestore_v1.types import RunAggregationQueryRequest, RunQueryRequest

from mangrove.store.port import Check, ConflictError, Delete, Expect


class CountingStore:
    """Counts as Firestore bills: an empty query is one read, and a check is a write or delete."""

    def __init__(self, store, counts):
        self._store, self._counts = store, counts
        self.close, self.scan = store.close, store.scan

    def _add(self, what, collection, number=1):
        self._counts.update({what: number, (what, collection): number})

    async def get(self, key):
        self._add("reads", key.collection)
        return await self._store.get(key)

    async def get_many(self, keys):
        for key in keys:
            self._add("reads", key.collection)
        return await self._store.get_many(keys)

    async def query(self, query, *arguments, **options):
        page = await self._store.query(query, *arguments, **options)
        self._add("reads", query.name, max(1, len(page.documents)))
        return page

    async def commit(self, writes):
        for write in writes:
            absent = isinstance(write, Check) and write.expect is Expect.ABSENT
            kind = "deletes" if absent or isinstance(write, Delete) else "writes"
            self._add(kind, write.key.collection)
        try:
            await self._store.commit(writes)
        except ConflictError:
            for collection in {write.key.collection for write in writes}:
                self._add("conflicts", collection)
            raise


def count_firestore(store) -> Counter[str]:
    """Below the adapter, where a feed's own reads show too."""
    counts: Counter[str] = Counter()
    read, commit = store._read, store.commit

    async def counted_read(method, request):
        replies = await read(method, request)
        if isinstance(request, RunQueryRequest):
            counts["reads"] += max(1, sum(each.HasField("document") for each in replies))
        elif isinstance(request, RunAggregationQueryRequest):
            counts["reads"] += 1
        else:
            counts["reads"] += len(request.documents)
        return replies

    async def counted_commit(writes):
        counts.update(commits=1, writes=len(writes))
        await commit(writes)

    store._read, store.commit = counted_read, counted_commit
    return counts


def count_tasks(queue, counts):
    enqueue = queue.enqueue

    async def counted(*arguments):
        counts["tasks"] += 1
        await enqueue(*arguments)

    queue.enqueue = counted


def count_ledger_requests(node, counts):
    handle = node.handle

    def counted(method, params):
        counts.update(["ledger requests", ("ledger requests", method)])
        return handle(method, params)

    node.handle = counted
