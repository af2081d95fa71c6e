"""Benchmarks. Each module here is one, with `async def run() -> list[Figure]`."""

import pkgutil

NAMES = [
    each.name
    for each in pkgutil.iter_modules(__path__)
    if not each.ispkg and not each.name.startswith("_")
]
