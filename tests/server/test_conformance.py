"""The official MCP conformance suite. Its other scenarios call tools and resources of its own."""

import asyncio
import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

TOOLS = Path(__file__).parents[2] / ".tools"
NODE = TOOLS / "node/bin/node"
COMMON = ("tools-list", "prompts-list", "dns-rebinding-protection")
SCENARIOS = {
    "2025-11-25": (*COMMON, "server-initialize", "ping"),
    "2026-07-28": (
        *COMMON,
        *("server-stateless", "http-header-validation", "server-sse-multiple-streams", "caching"),
    ),
}
NOT_GENERIC = {
    # These call the suite's diagnostic tool, `test_missing_capability`.
    "server-stateless": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
    },
}


def suite(revision):
    script = TOOLS / f"js/node_modules/conformance-{revision[:4]}/dist/index.js"
    if not (NODE.exists() and script.exists()):
        pytest.skip("needs Node and the MCP conformance suite: run `make tools`")
    return script


async def run(revision, scenario, url, folder):
    flags = ["--url", url, "--scenario", scenario, "--spec-version", revision, "-o", folder]
    process = await asyncio.create_subprocess_exec(
        *(NODE, suite(revision), "server", *flags),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(), 120)
    finally:
        if process.returncode is None:
            process.kill()
    reports = list(folder.rglob("checks.json"))
    assert len(reports) == 1, output.decode()
    return json.loads(reports[0].read_text())


@pytest.mark.parametrize(
    ("revision", "scenario"),
    [(revision, scenario) for revision, names in SCENARIOS.items() for scenario in names],
)
async def test_a_generic_scenario_passes(revision, scenario, shared_sandboxes, tmp_path):
    suite(revision)
    sandbox = await shared_sandboxes("sqlite")
    checks = await run(revision, scenario, sandbox.urls[0], tmp_path)
    faults = {
        check["id"]: check.get("errorMessage")
        for check in checks
        if check["status"] in ("FAILURE", "WARNING")
    }
    assert faults.keys() == NOT_GENERIC.get(scenario, set()), json.dumps(faults, indent=1)
    assert any(check["status"] == "SUCCESS" for check in checks)
