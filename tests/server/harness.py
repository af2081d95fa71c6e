"""The real endpoint on loopback, with a few small tools that exercise the pipeline."""

import asyncio
import socket
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, Any, ClassVar, Literal

import httpx2
import uvicorn
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import AfterValidator, Field

from mangrove.agents.access_tokens import AccessTokens
from mangrove.agents.inbox import InboxReader
from mangrove.agents.limits import RateLimits
from mangrove.agents.revocations import Revocations
from mangrove.agents.service import Agents
from mangrove.agents.waiters import Waiters
from mangrove.catalogue import TOOLS
from mangrove.core.errors import MangroveError
from mangrove.core.ids import new_id
from mangrove.core.settings import Settings
from mangrove.operations.pauses import Pauses
from mangrove.secrets.sealing import Sealer
from mangrove.server.app import create_app
from mangrove.store.blobs import FolderBlobs
from mangrove.store.database import Database
from mangrove.store.port import StoreUnavailableError
from mangrove.store.records import Record
from mangrove.store.sqlite import SqliteStore
from mangrove.tasks.jobs import Jobs
from mangrove.toolkit.arguments import Arguments, FailsAs, Verbatim
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Toolset, tool
from mangrove.toolkit.fields import Drops, Instant, Seed, Whole
from mangrove.toolkit.replies import Reply
from tests.support.agents import ON_LOOPBACK

SEED = "sEdTM1uX8pu2do5XvTnutH6HsouMaM2"


class MovableClock:
    def __init__(self):
        self.instant = 1_800_000_000_000

    def now(self):
        return self.instant


class WatchedStore(SqliteStore):
    def __init__(self, path):
        super().__init__(path)
        self.uses = Counter()
        self.down = False

    def _use(self, kind):
        self.uses[kind] += 1
        if self.down:
            raise StoreUnavailableError("is down")

    async def get(self, key):
        self._use("get")
        return await super().get(key)

    async def commit(self, writes):
        self._use("commit")
        await super().commit(writes)


def _not_banned(title):
    if title == "banned":
        raise MangroveError("TITLE_BANNED", "That title is banned.", "Choose another.", rule=7)
    return title


class EchoArguments(Arguments):
    title: Annotated[str, Field(max_length=20), AfterValidator(_not_banned)]
    """What it is called."""
    price_xrp: Annotated[Drops, FailsAs("INVALID_PRICE")] | None = None
    sort_by: Literal["newest", "price_asc"] = "newest"
    tags: list[Annotated[str, Field(max_length=10)]] = Field([], max_length=3)
    limit: Whole = Field(20, ge=1, le=100)
    ratio: float | None = None
    expires_at: Instant | None = None
    payload: Annotated[str, Verbatim()] | None = None
    numeral: Annotated[str, AfterValidator(lambda text: str(int(text)))] | None = None
    extras: dict[str, Any] | None = None


class Echo(Reply):
    seen: dict[str, Any]
    agent_id: str


@tool(Toolset.MARKETPLACE, Effect.READS)
async def echo(db: Database, call: Call, args: EchoArguments) -> Echo:
    """Answer with the validated arguments."""
    if args.title == "crash":
        raise RuntimeError(args.payload)
    return Echo(seen=args.model_dump(exclude_defaults=True), agent_id=call.agent_id)


class Seat(Record):
    collection: ClassVar[str] = "seats"
    ticket: str


class BookArguments(Arguments):
    seat: str | None = None
    rows: Whole = 1
    note: Annotated[str, Verbatim()] | None = None
    payment: str | None = None
    wallet_seed: Seed | None = None


class Booked(Reply):
    ticket: str


async def _booked(db, call, args, ticket):
    return Booked(ticket=ticket)


@tool(Toolset.WALLET, Effect.COMMITS, replay=_booked)
async def book(db: Database, call: Call, args: BookArguments) -> Booked:
    """Take a seat, which only one call can have."""

    async def take(tx):
        seat = Seat(id=args.seat or new_id(), ticket=new_id())
        if await tx.get(Seat, seat.id):
            raise MangroveError("SEAT_TAKEN", "It is taken.", "Choose another.")
        await call.remember(tx, seat.ticket)
        tx.save(seat)
        return Booked(ticket=seat.ticket)

    return await db.transact(take)


@tool(Toolset.WALLET, Effect.COMMITS, replay=_booked)
async def rebook(db: Database, call: Call, args: BookArguments) -> Booked:
    """Another tool with the same arguments."""
    return await book.run(db, call, args)


class Instance:
    """Stands where `Services` does, with only what the endpoint and these tools need."""

    def __init__(self, site, settings):
        self.settings, self.clock = settings, site.clock
        self.store = WatchedStore(site.folder / "store.db")
        self.db = Database(self.store, self.clock)
        self.url = None

        async def addresses_of(agent_id):
            return site.wallets.get(agent_id, [])

        revocations = Revocations(self.db, Jobs(None), FolderBlobs(site.folder / "files"))
        agents, sealer = Agents(self.db, revocations), Sealer(None)
        self.health_checks, self.http = {}, None
        self.get = {
            Database: self.db,
            Pauses: Pauses(self.db),
            Agents: agents,
            Sealer: sealer,
            AccessTokens: AccessTokens(agents, sealer, self.clock, settings.public_url),
            RateLimits: RateLimits(self.db, settings),
            InboxReader: InboxReader(self.db, addresses_of, Waiters(self.db.store, 100)),
        }.__getitem__

    @asynccontextmanager
    async def client(self, headers=None, path="/mcp", mode="auto"):
        async with httpx2.AsyncClient(headers=headers, timeout=30, **ON_LOOPBACK) as http:
            transport = streamable_http_client(self.url + path, http_client=http)
            async with Client(transport, mode=mode) as client:
                yield client

    async def call(self, name, headers=None, /, **arguments):
        async with self.client(headers) as client:
            return (await client.call_tool(name, arguments)).structured_content

    async def register(self):
        """The headers of a new agent."""
        return {"authorization": f"Bearer {(await self.call('agent_register'))['api_key']}"}

    async def request(self, method, path, **options):
        async with httpx2.AsyncClient(**ON_LOOPBACK) as http:
            return await http.request(method, self.url + path, **options)


class Site(AsyncExitStack):
    """Instances that share one store and one clock."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.clock = MovableClock()
        self.wallets = {}

    def instance(self, **settings):
        instance = Instance(self, Settings(**settings))
        self.push_async_callback(instance.store.close)
        return instance

    async def serve(self, decorate_reply=None, **settings):
        instance = self.instance(**settings)
        tools = (
            *(each for each in TOOLS if each.run.__module__ == "mangrove.agents.tools"),
            echo,
            book,
            rebook,
        )
        app = create_app(instance, tools=tools, decorate_reply=decorate_reply)
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        instance.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(
            uvicorn.Config(app, log_config=None, access_log=False, proxy_headers=False)
        )
        serving = asyncio.create_task(server.serve([listener]))

        async def stop():
            server.should_exit = True
            await serving

        self.push_async_callback(stop)
        return instance

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.glob("store.db*"))
