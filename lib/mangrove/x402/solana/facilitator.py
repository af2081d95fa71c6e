"""A remote facilitator on Solana, which also names the fee payer."""

import httpx
from cachetools import TTLCache

from mangrove.chains.solana.addresses import is_address
from mangrove.x402.facilitator import CoinbaseKey, RemoteFacilitator

_FEE_PAYERS_KEPT_SECONDS = 300


class SolanaFacilitator(RemoteFacilitator):
    def __init__(
        self,
        http: httpx.AsyncClient,
        url: str,
        timeout_seconds: float,
        key: CoinbaseKey | None = None,
    ) -> None:
        super().__init__(http, "Solana", url, timeout_seconds, key)
        self._fee_payers: TTLCache[str, list[str]] = TTLCache(
            maxsize=1, ttl=_FEE_PAYERS_KEPT_SECONDS
        )

    async def fee_payers(self, network: str) -> list[str]:
        """The facilitator's fee payers, the one to offer first. A payment may name any of them."""
        found = self._fee_payers.get(network)
        if found is None:
            found = self._fee_payers[network] = await self._read_fee_payers(network)
        return found

    async def _read_fee_payers(self, network: str) -> list[str]:
        status, supported = await self._ask("GET", "supported")
        try:
            offered = [
                kind["extra"]["feePayer"]
                for kind in supported["kinds"]
                if (kind["x402Version"], kind["scheme"], kind["network"]) == (2, "exact", network)
            ]
            if not offered or not is_address(offered[0]):
                raise self._unusable(f"it does not offer the scheme exact on {network}")
            signers = supported.get("signers") or {}
            return [*offered, *signers.get("solana:*", []), *signers.get(network, [])]
        except (LookupError, TypeError, AttributeError):
            raise self._unusable(f"its /supported reply (HTTP {status}) is malformed") from None
