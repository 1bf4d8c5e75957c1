import pytest

from tests.backends.service import KEY, Service, chromium
from tests.product import OPEN_LOOPBACK, Product


@pytest.fixture(scope="package")
def cdp_url(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("remote")) as url:
        yield url


@pytest.fixture(scope="package")
def _service(cdp_url):
    service = Service(cdp_url)
    yield service
    service.close()


@pytest.fixture(scope="module")
async def _keyed(tmp_path_factory, _service, apart_from_the_user, anyio_backend):
    product = Product(tmp_path_factory.mktemp("keyed") / "state")
    product.env |= {"HYPERBROWSER_API_KEY": KEY, "HYPERBROWSER_BASE_URL": _service.url}
    async with product.connect() as gate:
        yield gate


@pytest.fixture
def service(_service):
    _service.reset()
    return _service


@pytest.fixture
def keyed(_keyed, service):
    """A server that has the key and, until a test writes one, no grant."""
    _keyed.product.configure(OPEN_LOOPBACK)
    return _keyed
