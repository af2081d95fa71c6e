"""The wallets from which the operator pays network fees."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from mangrove.chains.evm.networks import ETH_DECIMALS
from mangrove.chains.solana.client import solana_client
from mangrove.chains.solana.networks import SOL_DECIMALS
from mangrove.chains.xrpl.networks import XrplNetworks
from mangrove.core.errors import UnavailableError
from mangrove.core.money import XRP_DECIMALS, format_units
from mangrove.escrow.xrpl.reserve import OperatorReserve
from mangrove.operations.evm.operator import BaseOperator
from mangrove.operations.own_keys import OwnKeys
from mangrove.registry import Services
from mangrove.secrets.port import OPERATOR_XRPL_SEED

_MARGIN_DROPS = 5_000_000
_BASE_FEES_IN_HAND = 4
_SOLANA_FEES_IN_HAND = 200


@dataclass(frozen=True)
class FeeWallet:
    address: str
    symbol: str
    decimals: int
    spendable_units: int
    wanted_units: int

    @property
    def is_low(self) -> bool:
        return self.spendable_units < self.wanted_units

    @property
    def summary(self) -> str:
        spendable = format_units(self.spendable_units, self.decimals)
        wanted = format_units(self.wanted_units, self.decimals)
        return f"{self.address} can spend {spendable} {self.symbol}, and should have {wanted}."


async def note_operator_addresses(services: Services) -> None:
    """For the entrypoint, which has none of the keys."""
    await services.get(OperatorReserve).note_address()
    if services.settings.base_rpc_url:
        try:
            await services.get(BaseOperator).note_address()
        except UnavailableError:
            # A deployment with no escrow in USDC needs no key if a facilitator pays for x402.
            if services.settings.treasury_base_address:
                raise


class FeeWallets:
    def __init__(self, services: Services) -> None:
        self._services = services
        settings = self._settings = services.settings
        self.readers: dict[str, Callable[[], Awaitable[FeeWallet]]] = {"xrpl": self._xrpl}
        """By chain, for those on which the operator pays."""
        has_escrow = bool(settings.treasury_base_address)
        if settings.base_rpc_url and (has_escrow or not settings.base_facilitator_url):
            self.readers["base"] = self._base
        pays_on_solana = settings.solana_fee_payer_address and not settings.solana_facilitator_url
        if settings.solana_rpc_url and pays_on_solana:
            self.readers["solana"] = self._solana

    async def _xrpl(self) -> FeeWallet:
        address = (await self._services.get(OwnKeys).xrpl(OPERATOR_XRPL_SEED)).address
        client = self._services.get(XrplNetworks).get(self._settings.network)
        account = await client.account(address)
        drops = account.available_drops(await client.state()) if account else 0
        reserved = await self._services.get(OperatorReserve).reserved_drops()
        wanted = self._settings.operator_refund_floor_drops + reserved + _MARGIN_DROPS
        return FeeWallet(address, "XRP", XRP_DECIMALS, drops, wanted)

    async def _base(self) -> FeeWallet:
        operator = self._services.get(BaseOperator)
        address = (await operator.key()).address
        wei = await operator.client.balance_wei(address, "latest")
        wanted = operator.max_fee_wei * _BASE_FEES_IN_HAND + await operator.reserved_wei()
        return FeeWallet(address, "ETH", ETH_DECIMALS, wei, wanted)

    async def _solana(self) -> FeeWallet:
        address = self._settings.solana_fee_payer_address.strip()
        client = solana_client(self._services.http, self._settings)
        account = (await client.accounts([address], 0))[address]
        wanted = self._settings.solana_max_fee_lamports * _SOLANA_FEES_IN_HAND
        return FeeWallet(address, "SOL", SOL_DECIMALS, account.lamports if account else 0, wanted)
