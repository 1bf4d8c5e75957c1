import pytest

from browsergate.auth import oidc_provider
from browsergate.auth.authenticator import Authenticator
from browsergate.config.loading import PolicyFiles
from browsergate.config.service import StoreSettings
from browsergate.runs.repositories import open_repositories
from tests.auth.issuer import AUDIENCE, Issuer


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setattr(oidc_provider, "RETRY_SECONDS", 0)
    issuer = Issuer()
    yield issuer
    issuer.close()


@pytest.fixture(scope="module")
async def repositories(tmp_path_factory):
    async with open_repositories(tmp_path_factory.mktemp("identity"), StoreSettings()) as repositories:
        yield repositories


@pytest.fixture
def authenticator(product, repositories):
    return Authenticator(repositories.audit, PolicyFiles(product.config), (AUDIENCE,))
