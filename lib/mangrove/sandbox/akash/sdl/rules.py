"""What must hold between the parts of an SDL."""

from collections.abc import Iterator

from mangrove.integrations.akash.sdl.checking import check_sdl, read_as
from mangrove.integrations.akash.sdl.models import Problem
from mangrove.sandbox.akash.sdl.models import Resources, Sdl

MAX_GROUPS = 20
MAX_SERVICES_PER_GROUP = 20


def judge(text: str) -> Sdl:
    """Raises INVALID_SDL."""
    check_sdl(text)
    return read_as(text, Sdl, _problems)


def _problems(sdl: Sdl) -> Iterator[Problem]:
    if len(sdl.groups) > MAX_GROUPS:
        yield ("deployment",), f"uses more than {MAX_GROUPS} placements"
    for placement in sdl.groups:
        yield from _group(sdl, placement)
    yield from _endpoints(sdl)


def _group(sdl: Sdl, name: str) -> Iterator[Problem]:
    members = sdl.groups[name]
    if len(members) > MAX_SERVICES_PER_GROUP:
        yield ("profiles", "placement", name), f"has over {MAX_SERVICES_PER_GROUP} services"
    if len({sdl.services[each].params.tee for each in members} - {None}) > 1:
        yield ("profiles", "placement", name), "has services with different kinds of tee"
    for service, replicas in members.items():
        yield from _fit(sdl, service, sdl.profiles.compute[replicas.profile].resources)


def _fit(sdl: Sdl, service: str, resources: Resources) -> Iterator[Problem]:
    params, at = sdl.services[service].params, ("services", service, "params")
    if params.tee == "cpu-gpu" and not resources.gpu.units:
        yield (*at, "tee"), "is cpu-gpu, but the service's compute profile has no GPU"
    volumes = {volume.name: volume for volume in resources.storage}
    if len(volumes) < len(resources.storage):
        yield ("deployment", service), "uses a profile in which two volumes share a name"
    mounts = {name: each.mount for name, each in params.storage.items() if each.mount}
    for name in sorted(params.storage.keys() - volumes.keys()):
        yield (*at, "storage", name), "is not a volume of the service's compute profile"
    if len(set(mounts.values())) < len(mounts):
        yield (*at, "storage"), "mounts two volumes at one path"
    if len(params.storage) - len(mounts) > 1:
        yield (*at, "storage"), "has more than one root volume: give the others a mount"
    for name, volume in volumes.items():
        if volume.attributes.persistent and name not in mounts:
            yield (*at, "storage", name, "mount"), "is required for a persistent volume"


def _endpoints(sdl: Sdl) -> Iterator[Problem]:
    taken: set[tuple[str, int, str]] = set()
    for name, service in sdl.services.items():
        for index, exposure in enumerate(service.expose):
            for ip in sorted({target.ip for target in exposure.to if target.ip}):
                socket = (ip, exposure.outer_port or exposure.port, exposure.proto)
                if ip not in sdl.endpoints:
                    yield ("services", name, "expose", index), "names an ip not under endpoints"
                elif socket in taken:
                    yield ("services", name, "expose", index), "takes a port in use on that ip"
                taken.add(socket)
    for name in sorted(sdl.endpoints.keys() - {ip for ip, _, _ in taken}):
        yield ("endpoints", name), "is not used by any service"
