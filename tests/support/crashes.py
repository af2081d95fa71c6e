"""Killing a request at one of its commits, and retrying as an agent would."""

import asyncio
from collections import Counter

import pytest

from mangrove.core.ids import new_id
from mangrove.store.port import StoreUnavailableError
from tests.support.stores import FaultyStore


class Crash:
    """Kills the request that makes the chosen commit, whether in the entrypoint or the worker.

    A dead request commits nothing more, so no error handler can tidy up after it.
    """

    def __init__(self):
        self.arm(None, None)

    def arm(self, moment, commit_number):
        self._target, self._seen, self.victim = (moment, commit_number), Counter(), None

    def wrap(self, store):
        faulty = FaultyStore(store)
        faulty.before_commit = lambda _: self._reach("before")
        faulty.after_commit = lambda _: self._reach("after")
        return faulty

    async def _reach(self, moment):
        self._seen[moment] += 1
        if (moment, self._seen[moment]) == self._target:
            self.victim = asyncio.current_task()
        if self.victim is asyncio.current_task():
            raise StoreUnavailableError("lost its caller")


async def insist(agent, tool, after_first=None, /, **arguments):
    arguments["idempotency_key"] = new_id()
    reply = await agent.attempt(tool, **arguments)
    if after_first:
        await after_first()
    for _ in range(20):
        if reply.get("error"):
            assert reply["code"] == "STORE_UNAVAILABLE", reply
        elif "operation" not in reply or reply["operation"]["state"] == "done":
            return reply
        await agent.sandbox.advance(5)
        reply = await agent.attempt(tool, **arguments)
    pytest.fail(f"{tool} never finished: {reply}")
