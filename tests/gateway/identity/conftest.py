import pytest

from browsergate.gateway.identity import provider
from browsergate.gateway.identity.authenticator import Authenticator
from browsergate.policy.files import PolicyFiles
from browsergate.policy.service import StoreSettings
from browsergate.runs.ledger import open_ledger
from tests.gateway.identity.issuer import AUDIENCE, Issuer


@pytest.fixture
def issuer(monkeypatch):
    monkeypatch.setattr(provider, "RETRY_SECONDS", 0)
    issuer = Issuer()
    yield issuer
    issuer.close()


@pytest.fixture(scope="module")
async def ledger(tmp_path_factory):
    async with open_ledger(tmp_path_factory.mktemp("identity"), StoreSettings()) as ledger:
        yield ledger


@pytest.fixture
def authenticator(product, ledger):
    return Authenticator(ledger.audit, PolicyFiles(product.config), (AUDIENCE,))
