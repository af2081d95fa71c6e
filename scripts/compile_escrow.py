"""Prints the code of the sandbox's escrow stand-in, compiled by the solc of `make tools`."""

# ruff: noqa: T201

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "lib/mangrove/sandbox/evm/escrow.sol"
NODE = ROOT / ".tools/node/bin/node"
SOLC = ROOT / ".tools/js/node_modules/solc"
COMPILE = "console.log(require(process.argv[1]).compile(require('fs').readFileSync(0, 'utf8')))"
SETTINGS = {
    "evmVersion": "cancun",
    "optimizer": {"enabled": True},
    "viaIR": True,
    # Otherwise a changed comment would move every operator's store, and strand what it holds.
    "metadata": {"appendCBOR": False},
    "outputSelection": {"*": {"*": ["evm.deployedBytecode.object"]}},
}


def main() -> int:
    sources = {SOURCE.name: {"content": SOURCE.read_text()}}
    request = json.dumps({"language": "Solidity", "sources": sources, "settings": SETTINGS})
    ran = subprocess.run(
        [NODE, "-e", COMPILE, SOLC], input=request.encode(), capture_output=True, check=True
    )
    output = json.loads(ran.stdout)
    if errors := [each for each in output.get("errors", []) if each["severity"] == "error"]:
        print(*(each["formattedMessage"] for each in errors), file=sys.stderr)
        return 1
    contracts = output["contracts"][SOURCE.name]
    code = {
        name: "0x" + contracts[name]["evm"]["deployedBytecode"]["object"]
        for name in ("Escrow", "Collector")
    }
    print(json.dumps(code, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main())
