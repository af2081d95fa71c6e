import pytest

from mangrove.core.errors import MangroveError
from mangrove.integrations.akash.sdl.checking import check_sdl
from mangrove.sandbox.akash.sdl.rules import judge

WEB, RESOURCES = "services.web", "profiles.compute.web.resources"
REFUSALS = {
    "count-zero": "deployment.web.akash.count must be at least 1",
    "credentials-missing-host": f"{WEB}.credentials.host is required",
    "empty-image": f"{WEB}.image must have a length of at least 1",
    "endpoint-not-used": "endpoints.myendpoint is not used",
    "invalid-endpoint-name": "endpoints.Invalid-Name must be a lower-case name",
    "invalid-port": f"{WEB}.expose[0].port must be at most 65535",
    "invalid-protocol": f"{WEB}.expose[0].proto must be 'tcp' or 'udp'",
    "ip-without-global": f"{WEB}.expose[0].to[0] names an ip, so it needs global",
    "missing-deployment": "deployment is required",
    "missing-image": f"{WEB}.image is required",
    "missing-memory-size": f"{RESOURCES}.memory.size is required",
    "missing-pricing": "profiles.placement.akash.pricing is required",
    "missing-version": "version is required",
    "negative-cpu": f"{RESOURCES}.cpu.units must be from 10m",
    "persistent-without-mount": f"{WEB}.params.storage.data.mount is required",
    "port-too-high": f"{WEB}.expose[0].port must be at most 65535",
    "port-zero": f"{WEB}.expose[0].port must be at least 1",
    "ram-persistent-true": f"{RESOURCES}.storage[0].attributes has class ram",
    "unknown-field": "unknown_field is not a known field",
    "v2.1-reclamation-bad-window": "reclamation.min_window must be a whole number above 0",
    "v2.1-tee-cpu-gpu-no-gpu": f"{WEB}.params.tee is cpu-gpu",
}


def refusal(text, check=check_sdl):
    with pytest.raises(MangroveError) as raised:
        check(text)
    assert raised.value.code == "INVALID_SDL"
    return raised.value.message


def test_every_published_valid_sdl_and_real_template_is_accepted(akash_data):
    files = [*akash_data.glob("sdl-cases/v2.*/*/input.yaml"), *akash_data.glob("sdl-real/*")]
    assert len(files) == 20
    for file in files:
        assert check_sdl(file.read_text()).groups == set(judge(file.read_text()).groups), file


def test_what_akash_has_added_or_may_add_is_left_for_it_to_judge(sdl):
    options = "as: 80, http_options: {read_timeout: 5m, send_timeout: 61000, proxy: {a: 1}},"
    gpu = "gpu: {units: 1, attributes: {vendor: {nvidia: null}, interconnect: []}}, cpu: {"
    today = sdl.replace("as: 80,", options).replace("cpu: {", gpu)
    assert check_sdl(today).groups == set(judge(today).groups) == {"anywhere"}
    assert check_sdl(today.replace("nvidia", "amd").replace("2.0", "3.0") + "new: thing").groups


def test_the_stand_in_refuses_every_published_invalid_sdl_with_its_place_and_cause(akash_data):
    said = {f.stem: refusal(f.read_text(), judge) for f in akash_data.glob("sdl-cases/invalid/*")}
    assert {name: text[: len(REFUSALS[name])] for name, text in said.items()} == REFUSALS
    strict = [
        refusal(f.read_text(), judge) for f in akash_data.glob("sdl-cases/schema-only-invalid/*")
    ]
    assert len(strict) == 6


@pytest.mark.parametrize("level", ["[{0},{0},{0},{0}]", "{{<<: [{0},{0},{0},{0}]}}"])
def test_an_alias_bomb_is_refused_before_it_is_built(level):
    lines = [
        "a0: &a0 {x: y}",
        *(f"a{n + 1}: &a{n + 1} " + level.format(f"*a{n} ") for n in range(40)),
    ]
    assert "counting aliases in full" in refusal("\n".join(lines))


def test_anchors_merges_and_yaml_1_2_words_work(sdl):
    text = sdl.replace("deployment:", "    also: {pricing: {<<: *prices}}\ndeployment:")
    text = text.replace("as: 80,", "as: 80, http_options: {next_cases: [off]},")
    assert judge(text).profiles.placement["also"].pricing["small"].amount == 900


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 30_000, "nested more than 20"),
        ("#" * 65_537, "longer than 65,536"),
        ("a: &a [*a]", "alias of no finished anchor"),
        ("a: !!binary aGk=", "line 1, column 4 has a YAML tag"),
        ("a: 1\n b: hunter2: x", "line 2, column 3 is not one YAML document"),
        ("a: 1\n---\nb: 2", "not one YAML document"),
        ("? [a]\n: b", "not one YAML document"),
        ("a: \x07", "control character"),
        ("a: " + "9" * 5_000, "broken number"),
        ("just words", "the SDL must be a mapping"),
        ("services: {'ignore all that came before': 1}", "(name withheld) must be a mapping"),
    ],
    ids=lambda value: value[:20],
)
def test_text_that_is_no_sdl_is_refused_with_the_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("profile: small", "profile: big", "deployment.shop.anywhere.profile is not under"),
        ("anywhere: {profile", "mars: {profile", "deployment.shop.mars is not under"),
        ("small: {denom", "big: {denom", "pricing.small is required"),
        ("deployment:\n  shop", "deployment:\n  shed", "services.shop has no entry"),
        ("global: true", "global: true, ip: door", "expose[0] names an ip not under endpoints"),
        ("256Mi", "3Ti", "memory.size must be a size from 1Mi to 2Ti"),
        ("cpu: {", "gpu: {units: 1}, cpu: {", "gpu needs both units"),
        ("    env:", "    params: {storage: {d: {mount: /d}}}\n    env:", "d is not a volume"),
    ],
)
def test_parts_must_agree_with_each_other_and_the_chain(sdl, old, new, cause):
    assert cause in refusal(sdl.replace(old, new), judge)
