import pytest

from tests.support.terraform import Workspace


@pytest.fixture(scope="session")
def deployments(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("terraform")).deployments()
