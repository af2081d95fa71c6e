import re

import httpx

from tests.support.agents import ON_LOOPBACK

FOREIGN = (
    {"origin": "https://evil.example"},
    {"origin": "null"},
    {"host": "rebound.example"},
    {"sec-fetch-site": "cross-site"},
)


async def test_no_stand_in_answers_a_foreign_page(start_sandbox):
    system = await start_sandbox(chains=["icp", "evm", "solana"])
    origins = set(re.findall(r"http://127\.0\.0\.1:\d+", system.worker.settings.model_dump_json()))
    origins.remove(system.worker.settings.public_url)
    assert len(origins) >= 10
    call = {"method": "server_state", "params": [{}]}
    async with httpx.AsyncClient(**ON_LOOPBACK) as http:
        answered = [
            (origin, headers)
            for origin in origins
            for headers in FOREIGN
            if (await http.post(origin, json=call, headers=headers)).status_code != 403
        ]
        assert (await http.post(system.xrpl_url, json=call)).status_code == 200
    assert not answered
