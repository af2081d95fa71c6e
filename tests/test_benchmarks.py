"""Only `make bench` runs them, so a renamed module would break one unseen."""

import importlib
import inspect
import pkgutil

import pytest

import bench

NAMES = [
    each.name
    for each in pkgutil.iter_modules(bench.__path__)
    if not each.ispkg and not each.name.startswith("_")
]


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_still_loads(name):
    assert inspect.iscoroutinefunction(importlib.import_module(f"bench.{name}").run)
