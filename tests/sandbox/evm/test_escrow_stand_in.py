"""The stand-in for AuthCaptureEscrow, held to a recording of the real contract."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from eth_abi.abi import decode, encode
from eth_utils.abi import abi_to_signature, get_abi_input_types
from eth_utils.crypto import keccak

from mangrove.chains.evm import holds
from mangrove.chains.evm.abi import encode_call
from mangrove.chains.evm.networks import BASE_SEPOLIA
from mangrove.escrow.base import wire
from tests.support.dollars import GAS, smart_wallet_code
from tests.support.evm import USDC, require_anvil
from tests.support.recordings import SHARED

ROOT = Path(__file__).parents[3]
FOLDER = SHARED / "base"
RECORDING = json.loads(path.read_text()) if (path := FOLDER / "auth_capture.json").exists() else {}
SCENES = {scene["name"]: scene for scene in RECORDING.get("scenes", [])}
needs_recording = pytest.mark.skipif(not SCENES, reason=f"there is no recording in {FOLDER}")
USDC_EVENTS = {
    "Transfer": ("address,address,uint256", 2),
    "Mint": ("address,address,uint256", 2),
    "AuthorizationUsed": ("address,bytes32", 2),
    "AuthorizationCanceled": ("address,bytes32", 2),
    "Blacklisted": ("address", 1),
    "UnBlacklisted": ("address", 1),
    "Pause": ("", 0),
    "Unpause": ("", 0),
}


class Replay:
    def __init__(self, chain, scene):
        self.chain, self.scene = chain, scene
        self.addresses = dict(RECORDING["addresses"])
        self.abi = {each["name"]: each for each in json.loads((FOLDER / "abi.json").read_text())}

    async def read(self, contract, returns, function, *arguments):
        call = {"to": contract, "data": encode_call(function, *arguments)}
        return decode(returns, bytes.fromhex((await self.chain.anvil("eth_call", call))[2:]))

    async def set_up(self):
        for store, operator in (("store", "@operator"), ("stranger_store", "@stranger")):
            (self.addresses[store],) = await self.read(
                holds.ESCROW, ["address"], "getTokenStore(address)", self.value(operator)
            )
        for name, units in self.scene["mint"].items():
            await self.chain.administer(USDC, "mint(address,uint256)", self.addresses[name], units)
        if self.scene.get("needs"):
            code = smart_wallet_code(self.addresses["wallet_owner"])
            await self.chain.anvil("anvil_setCode", self.addresses["wallet"], code)

    def value(self, named):
        if not isinstance(named, str):
            return named
        if named.startswith("@"):
            return self.addresses[named[1:]]
        if named.startswith("$"):
            payment, field = named[1:].split(".")
            found = self.scene["payments"][payment][field]
            if field != "info":
                return self.value(found)
            *terms, salt = found.values()
            return *map(self.value, terms), int(salt, 16)
        return bytes.fromhex(named[2:]) if named.startswith("0x") else named

    def revert_data(self, error):
        entry = self.abi.get(error["name"], {"name": "Error", "inputs": [{"type": "string"}]})
        entry = entry | {"type": "function"}
        return keccak(text=abi_to_signature(entry))[:4], get_abi_input_types(entry)

    def log_of(self, event):
        emitter, name, *arguments = event
        if name in USDC_EVENTS:
            listed, indexed = USDC_EVENTS[name]
            kinds = listed.split(",") if listed else []
        else:
            kinds, indexed = get_abi_input_types(self.abi[name] | {"type": "function"}), 1
        values = [*map(self.value, arguments)]
        topics = [keccak(text=f"{name}({','.join(kinds)})")]
        topics += [encode([kinds[n]], [values[n]]) for n in range(indexed)]
        data = encode(kinds[indexed:], values[indexed:])
        return (
            self.value(emitter).lower(),
            [f"0x{each.hex()}" for each in topics],
            f"0x{data.hex()}",
        )

    async def check(self, step):
        anvil, sender = self.chain.anvil, self.value(step["from"])
        data = encode_call(RECORDING["functions"][step["function"]], *map(self.value, step["args"]))
        await anvil("anvil_impersonateAccount", sender)
        await anvil("anvil_setBalance", sender, hex(10**18))
        call = (
            {"from": sender, "to": self.value(step["to"]), "data": data} | GAS | {"gas": hex(10**6)}
        )
        tx_hash = await anvil("eth_sendTransaction", call)
        await anvil("evm_mine", {"timestamp": step["time"]})
        receipt = await anvil("eth_getTransactionReceipt", tx_hash)
        assert (receipt["status"] == "0x1") == step["ok"]
        logs = [(each["address"], each["topics"], each["data"]) for each in receipt["logs"]]
        assert logs == [*map(self.log_of, step["events"])]
        if not step["ok"]:
            trace = await anvil("debug_traceTransaction", tx_hash, {"tracer": "callTracer"})
            output, (selector, kinds) = (
                bytes.fromhex(trace["output"][2:]),
                self.revert_data(step["error"]),
            )
            recorded = encode(kinds, [*map(self.value, step["error"]["args"])])
            assert output[:4] == selector
            assert decode(kinds, output[4:], strict=False) == decode(kinds, recorded)
        await self.check_state(step)

    async def check_state(self, step):
        if name := step.get("payment"):
            payment_hash, kinds = self.value(f"${name}.hash"), ["bool", "uint120", "uint120"]
            state = await self.read(holds.ESCROW, kinds, "paymentState(bytes32)", payment_hash)
            assert list(state) == step["paymentState"]
            spent = self.value(f"${name}.info")[1], self.value(f"${name}.nonce")
            used = await self.read(USDC, ["bool"], "authorizationState(address,bytes32)", *spent)
            assert used == (step["nonceUsed"],)
        for party in RECORDING["parties"]:
            held = await self.read(USDC, ["uint256"], "balanceOf(address)", self.addresses[party])
            assert held == (step["balances"].get(party, 0),), party


@needs_recording
@pytest.mark.parametrize("name", SCENES)
async def test_each_scene_has_the_recorded_outcomes_events_and_balances(module_sandbox, name):
    require_anvil()
    chain = (await module_sandbox(chains=["evm"])).parts["evm"].handle.base
    async with chain.changing():
        snapshot = await chain.anvil("evm_snapshot")
        try:
            replay = Replay(chain, SCENES[name])
            await replay.set_up()
            for step in SCENES[name]["steps"]:
                await replay.check(step)
        finally:
            await chain.anvil("evm_revert", snapshot)


@needs_recording
def test_our_hashes_challenges_and_typed_data_are_the_stock_clients():
    assert RECORDING["wire"]
    for each in RECORDING["wire"]:
        payment = SCENES[each["scene"]]["payments"][each["payment"]]
        terms = {
            name: RECORDING["addresses"][value[1:]] if str(value).startswith("@") else value
            for name, value in payment["info"].items()
        }
        info, (asked,) = holds.PaymentInfo(**terms), each["challenge"]["accepts"]
        assert info.hash(BASE_SEPOLIA.chain_id) == payment["hash"]
        assert holds.to_sign(info, BASE_SEPOLIA)["message"] == each["signed"]["message"]
        ours = wire.requirements(info, BASE_SEPOLIA, asked["maxTimeoutSeconds"])
        asked["extra"].pop("receiverAuthorizer", None)
        assert ours == asked


@pytest.mark.slow
def test_the_committed_code_is_what_its_source_compiles_to():
    if not (ROOT / ".tools/js/node_modules/solc").exists():
        pytest.skip("solc is missing. Run `make tools`.")
    command = [sys.executable, ROOT / "scripts/compile_escrow.py"]
    compiled = subprocess.run(command, capture_output=True, check=True).stdout
    assert compiled == (ROOT / "lib/mangrove/sandbox/evm/escrow.json").read_bytes()
