import asyncio
import traceback

from mangrove.core.sharing import SharedReading


async def test_a_shared_error_does_not_grow_with_its_callers():
    readings = []

    async def read():
        readings.append(await asyncio.sleep(0))
        raise ConnectionError

    async def frames_seen():
        try:
            await reading.get()
        except ConnectionError as error:
            return tuple(each.name for each in traceback.extract_tb(error.__traceback__))

    reading = SharedReading(read)
    seen = await asyncio.gather(*(frames_seen() for _ in range(50)))
    assert len(readings) == 1
    assert set(seen) == {("frames_seen", "get", "get", "read")}
