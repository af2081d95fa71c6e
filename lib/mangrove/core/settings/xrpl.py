"""Settings: The XRP Ledger."""

from pydantic import Field

from mangrove.core.settings.base import Group, Network


class XrplSettings(Group):
    """The XRP Ledger"""

    network: Network = "testnet"
    """The network that this deployment's marketplace settles on."""
    allow_mainnet: bool = False
    """Whether real money may move. Each call must also say `network: "mainnet"`."""
    xrpl_testnet_url: str = "https://s.altnet.rippletest.net:51234/"
    """The testnet JSON-RPC servers, tried in order. Commas separate them. Empty switches the
    network off."""
    xrpl_devnet_url: str = "https://s.devnet.rippletest.net:51234/"
    """The same for devnet."""
    xrpl_mainnet_url: str = "https://xrplcluster.com/"
    """The same for mainnet."""
    xrpl_standalone: bool = False
    """Whether a standalone rippled, which names no network, may play testnet.
    `mangrove dev --xrpl-url` sets it, and production refuses it."""
    xrpl_testnet_faucet_url: str = "https://faucet.altnet.rippletest.net/accounts"
    """The testnet faucet."""
    xrpl_devnet_faucet_url: str = "https://faucet.devnet.rippletest.net/accounts"
    """The devnet faucet."""
    xrpl_timeout_seconds: float = Field(5, gt=0)
    """The time limit of one request to a ledger server."""
    xrpl_max_fee_drops: int = Field(2_000, ge=10)
    """The highest network fee of a plain transaction that Mangrove builds or signs."""
    xrpl_tickets: int = Field(200, ge=0, le=250)
    """How many tickets the operator's account and custody each keep, if they can spare the
    reserve. Each lets one more transaction go side by side."""
