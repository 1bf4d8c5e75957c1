import pytest
from hypothesis import settings

from tests.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def serve():
    """Starts loopback sites that close with the test."""
    sites = []

    def start(routes=None, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()
