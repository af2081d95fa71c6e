import re
from contextlib import suppress

from xrpl.core.addresscodec import XRPLAddressCodecException, decode_seed


def seeds_in(data):
    """Those whose checksum holds. Now and then an RSA key's base64 has a seed's shape too."""
    seeds = []
    for shaped in re.findall(rb"sEd\w{28}", data):
        with suppress(XRPLAddressCodecException, ValueError):
            decode_seed(shaped.decode())
            seeds.append(shaped)
    return seeds
