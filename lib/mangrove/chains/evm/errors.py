"""Why an EVM server gave no answer."""

from mangrove.chains.evm.networks import EvmNetwork
from mangrove.core.errors import UnavailableError

_MAX_REASON_LENGTH = 200


class RefusedError(UnavailableError):
    """The server answered with an error. `reason` is its own text, and not for agents."""

    def __init__(self, network: EvmNetwork, reason: str) -> None:
        super().__init__("NETWORK_ERROR", f"{network.name}'s server refused a request.")
        self.reason = reason[:_MAX_REASON_LENGTH]


class RevertedError(RefusedError):
    """The contract itself refused, or there is no such contract."""


def unusable(network: EvmNetwork, cause: str, retry_after: int = 5) -> UnavailableError:
    message = f"{network.name}'s server gave no usable answer: {cause}."
    return UnavailableError("NETWORK_ERROR", message, retry_after)
