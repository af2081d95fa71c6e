from mangrove.core.settings import Settings
from mangrove.marketplace.instant.prices import LOOK_FOR_FILE_SECONDS

PINATA_TAKES_SECONDS = 7


def test_the_default_gateways_are_in_service_and_a_sale_waits_for_the_slowest():
    gateways = Settings().ipfs_gateways
    assert "https://ipfs.io" not in gateways
    assert "https://ipfs.filebase.io" in gateways
    assert LOOK_FOR_FILE_SECONDS >= 2 * PINATA_TAKES_SECONDS
