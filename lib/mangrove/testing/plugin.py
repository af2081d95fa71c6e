"""The pytest plugin. It loads in every run where Mangrove is installed, so it imports little."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from mangrove.testing.sandbox import Agent, Sandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "mangrove_dev_flags",
        "Flags for the `mangrove dev` that the Mangrove fixtures start.",
        default="--no-rate-limits",
    )


@pytest.fixture(scope="session")
def mangrove_sandbox(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["Sandbox"]:
    """The whole of Mangrove on loopback, shared by the run."""
    from mangrove.testing.sandbox import running_sandbox

    flags = shlex.split(pytestconfig.getini("mangrove_dev_flags"))
    with running_sandbox(tmp_path_factory.mktemp("mangrove"), flags) as sandbox:
        yield sandbox


@pytest.fixture
def mangrove_agent(mangrove_sandbox: "Sandbox") -> "Agent":
    """A new agent with a linked wallet of 100 XRP."""
    return mangrove_sandbox.new_agent()
