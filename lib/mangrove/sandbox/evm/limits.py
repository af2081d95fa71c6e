"""What a provider may deny that anvil itself would allow. By default, nothing."""

import re
from dataclasses import dataclass
from typing import Any

_WHOLE_CHAIN = 2**63
_BLOCK_ARGUMENT = {"eth_call": 1, "eth_getTransactionCount": 1, "eth_getBalance": 1}


@dataclass(frozen=True)
class Limits:
    log_blocks: int = _WHOLE_CHAIN
    """The widest search of logs. Alchemy's free tier allows 10, and Base's public server none."""
    state_blocks: int = _WHOLE_CHAIN
    """How many of the latest blocks still have their state."""
    receipt_lag_blocks: int = 0
    batch_size: int = 100
    refused_methods: tuple[str, ...] = ()

    def refusal(self, method: str, params: list[Any], head_number: int) -> tuple[int, str] | None:
        if method in self.refused_methods:
            return -32601, "This method is not offered."
        if method == "eth_getLogs" and params and isinstance(params[0], dict):
            first, last = (
                _block(params[0].get(end), head_number) for end in ("fromBlock", "toBlock")
            )
            if last - first >= self.log_blocks:
                return -32600, f"A search of logs may span {self.log_blocks} blocks."
        at = params[_BLOCK_ARGUMENT[method] :] if method in _BLOCK_ARGUMENT else []
        if at and _block(at[0], head_number) <= head_number - self.state_blocks:
            return -32000, "missing trie node"
        return None

    def hides(self, method: str, result: Any, head_number: int) -> bool:
        if method != "eth_getTransactionReceipt" or not result:
            return False
        return int(result["blockNumber"], 16) > head_number - self.receipt_lag_blocks


def _block(tag: object, head_number: int) -> int:
    is_number = isinstance(tag, str) and re.fullmatch("0x[0-9a-fA-F]+", tag)
    return int(str(tag), 16) if is_number else head_number
