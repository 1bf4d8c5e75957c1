import pytest

from tests.auth.issuer import Issuer
from tests.product import OPEN_LOOPBACK, Product
from tests.server.http.service import Service
from tests.site import Site

WEBHOOK_SECRET = "whsec_" + "c2VjcmV0" * 5


@pytest.fixture(scope="session")
def issuer():
    issuer = Issuer()
    yield issuer
    issuer.close()


@pytest.fixture(scope="session")
def receiver():
    """Takes the shared service's webhooks and traces."""
    site = Site({"*": ""})
    yield site
    site.close()


@pytest.fixture(scope="session")
def service(tmp_path_factory, apart_from_the_user, issuer, receiver):
    config = f"""{OPEN_LOOPBACK}
[server]
allowed_origins = ["https://chat.example"]
allowed_hosts = ["gate.internal"]
max_request_bytes = 100_000
max_sessions_per_caller = 3
webhook = {{ url = "{receiver.url}/hook" }}

[[grant]]
who = ["group:readers"]
tools = ["scrape_webpage"]

[[grant]]
who = ["alice", "bob", "corp:alice", "mock:dana"]

{issuer.table(more='scopes = ["browse"]')}
"""
    env = {
        "BROWSERGATE_WEBHOOK_SECRET": WEBHOOK_SECRET,
        "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
        "OTEL_BSP_SCHEDULE_DELAY": "50",
    }
    with Service(Product(tmp_path_factory.mktemp("service") / "state", config), "--sse", env=env) as service:
        service.webhook_secret = WEBHOOK_SECRET
        yield service


@pytest.fixture(scope="session")
def alice(service):
    return service.token("alice")


@pytest.fixture(scope="session")
def bob(service):
    return service.token("bob")
