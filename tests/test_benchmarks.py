"""Only `make bench` runs them, so a renamed module would break one unseen."""

import importlib
import inspect

import pytest

from bench import NAMES


@pytest.mark.parametrize("name", NAMES)
def test_a_benchmark_still_loads(name):
    assert inspect.iscoroutinefunction(importlib.import_module(f"bench.{name}").run)
