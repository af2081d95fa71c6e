import asyncio
from pathlib import Path

import pytest
from icp_canister import Canister

from mangrove.sandbox.icp.ledger import CANISTER_ID, Ledger
from tests.support.icrc import DOLLAR, FEE, UNSET, Holder, account

STANDARDS = Path(__file__).parents[4] / "shared" / "services" / "data" / "icp"
HOUR_NS = 3600 * 10**9


@pytest.fixture
async def system(module_sandbox):
    return await module_sandbox(chains=["icp"])


async def test_transfers_are_refused_in_the_real_ledgers_order(system):
    payer, payee = await Holder(system).fund(1), Holder(system).principal
    now = system.clock.now() * 10**6
    everything, once = DOLLAR - FEE, {"created_at_time": [now]}
    block = (await payer.transfer(payee, everything, **once))["Ok"]
    for change, error in (
        (once, {"Duplicate": {"duplicate_of": block}}),
        ({**once, "memo": [b"another"]}, {"InsufficientFunds": {"balance": 0}}),
        ({"created_at_time": [now - 25 * HOUR_NS]}, {"TooOld": None}),
        ({"created_at_time": [0], "fee": [1]}, {"BadFee": {"expected_fee": FEE}}),
    ):
        assert await payer.transfer(payee, everything, **change) == {"Err": error}
    early = await payer.transfer(payee, 1, created_at_time=[now + HOUR_NS])
    assert "CreatedInFuture" in early["Err"]
    assert await payer.balance(payee) == await payer.ask("icrc1_total_supply") == everything

    reopened = Ledger(system.options.data / "icrc-ledger.json", system.clock)
    with reopened.books() as books:
        assert (books.balance(payee), len(books.recent)) == (everything, 1)


async def test_an_allowance_covers_the_fee_is_used_up_and_expires(system):
    owner, spender = await Holder(system).fund(1), Holder(system, "secp256k1")
    expiry = [system.clock.now() * 10**6 + HOUR_NS]
    assert "Expired" in (await owner.approve(spender.principal, 1, expires_at=[1]))["Err"]
    changed = await owner.approve(spender.principal, 1, expected_allowance=[5])
    assert changed == {"Err": {"AllowanceChanged": {"current_allowance": 0}}}
    await owner.approve(spender.principal, 3 * FEE, expires_at=expiry)
    assert "Ok" in await spender.pull(owner.principal, 1)
    short = await spender.pull(owner.principal, FEE)
    assert short == {"Err": {"InsufficientAllowance": {"allowance": 2 * FEE - 1}}}
    await system.advance(3601)
    expired = await spender.pull(owner.principal, 1)
    assert expired == {"Err": {"InsufficientAllowance": {"allowance": 0}}}
    assert (await owner.balance(), await spender.balance()) == (DOLLAR - 2 * FEE - 1, 1)


@pytest.mark.skipif(not STANDARDS.exists(), reason="needs the standards' own Candid files")
async def test_it_speaks_the_standards_own_candid(system):
    holder, other = await Holder(system).fund(1), Holder(system).principal
    agent = await holder.stock_agent()

    async def call(standard, method, *arguments):
        canister = Canister(agent, CANISTER_ID, (STANDARDS / f"ICRC-{standard}.did").read_text())
        run = getattr(canister, f"icrc{standard}_{method}")
        return (await asyncio.to_thread(run, *arguments, verify_certificate=False))[0]["value"]

    assert "icrc1:symbol" in str(await call(1, "metadata"))
    assert len(await call(1, "supported_standards")) == 3
    own, theirs, write = account(holder.principal), account(other), {**UNSET, "amount": 5}
    unset = {"from_subaccount": [], "expected_allowance": [], "expires_at": []}
    assert "Ok" in await call(2, "approve", {**write, **unset, "spender": theirs})
    allowed = await call(2, "allowance", {"account": own, "spender": theirs})
    assert allowed == {"allowance": 5, "expires_at": []}
    assert "Ok" in await call(1, "transfer", {**write, "from_subaccount": [], "to": theirs})
    pull = {**write, "spender_subaccount": [], "from": theirs, "to": own}
    refused = await call(2, "transfer_from", pull)
    assert refused == {"Err": {"InsufficientAllowance": {"allowance": 0}}}
