import cbor2
import pytest
from icp_candid.candid import LEB128
from icp_principal import Principal

from mangrove.chains.icp.certificates import CertificateError, verify
from mangrove.core.settings.betting import MAINNET_ROOT_KEY
from mangrove.sandbox.icp.certifying import RootKey
from tests.support.football import icp_data

MAINNET = bytes.fromhex(MAINNET_ROOT_KEY)
CANISTER = Principal.from_str("ivg37-qiaaa-aaaab-aaaga-cai").bytes
ELSEWHERE = Principal.from_str("ryjl3-tyaaa-aaaaa-aaaba-cai").bytes
RECORDED_NS = 1763796896688941908
MINUTE_NS = 60 * 10**9
ROOT, SUBNET = RootKey(b"root"), RootKey(b"subnet")


def recorded(name="ivg37_time"):
    data = icp_data(f"certificates/{name}.bin")
    return cbor2.loads(data).get("certificate", data)


def delegated(delegator=ROOT, age_ns=0, **parent_fields):
    ranges = cbor2.dumps([[CANISTER, CANISTER]])
    parent = delegator.certify(
        {
            b"time": LEB128.encode_u(RECORDED_NS - age_ns),
            b"subnet": {b"s": {b"public_key": SUBNET.der, b"canister_ranges": ranges}},
        }
    )
    delegation = {"subnet_id": b"s", "certificate": cbor2.dumps(parent | parent_fields)}
    return SUBNET.certify({b"time": LEB128.encode_u(RECORDED_NS)}) | {"delegation": delegation}


@pytest.mark.parametrize(
    ("name", "now_ns"), [("ivg37_time", RECORDED_NS), ("ivg37_delegated_v2", 1645601880652705378)]
)
def test_mainnet_certificates_verify_with_either_form_of_ranges(name, now_ns):
    assert verify(recorded(name), CANISTER, MAINNET, now_ns + MINUTE_NS).lookup_time() == now_ns


@pytest.mark.parametrize(
    ("name", "canister", "key", "late_minutes", "cause"),
    [
        ("ivg37_time", ELSEWHERE, MAINNET, 0, "not shown to hold"),
        ("ivg37_time_pruned_ranges", CANISTER, MAINNET, 0, "not shown to hold"),
        ("ivg37_time", CANISTER, ROOT.der, 0, "root key"),
        ("ivg37_time", CANISTER, MAINNET, 6, "5 minutes"),
        ("ivg37_time", CANISTER, MAINNET, -6, "5 minutes"),
    ],
)
def test_a_real_certificate_proves_nothing_out_of_place(name, canister, key, late_minutes, cause):
    with pytest.raises(CertificateError, match=cause):
        verify(recorded(name), canister, key, RECORDED_NS + late_minutes * MINUTE_NS)


def test_an_altered_tree_is_refused():
    altered = recorded().replace(LEB128.encode_u(RECORDED_NS), LEB128.encode_u(RECORDED_NS + 1))
    with pytest.raises(CertificateError, match="root key"):
        verify(altered, CANISTER, MAINNET, RECORDED_NS)


def test_a_delegation_must_be_the_roots_own_direct_and_recent():
    assert verify(cbor2.dumps(delegated()), CANISTER, ROOT.der, RECORDED_NS)
    for certificate, cause in [
        (delegated(delegator=SUBNET), "root key"),
        (delegated(delegation=delegated()["delegation"]), "twice"),
        (delegated(age_ns=31 * 24 * 60 * MINUTE_NS), "30 days"),
    ]:
        with pytest.raises(CertificateError, match=cause):
            verify(cbor2.dumps(certificate), CANISTER, ROOT.der, RECORDED_NS)


@pytest.mark.parametrize(
    "change",
    [{"signature": 2**40}, {"signature": b"x" * 48}, {"tree": [3, 2**40]}, {"tree": [9]}],
)
def test_a_malformed_certificate_is_refused(change):
    with pytest.raises(CertificateError, match="malformed"):
        verify(cbor2.dumps(delegated() | change), CANISTER, ROOT.der, RECORDED_NS)
