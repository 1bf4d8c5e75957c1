"""Fixtures for tests in which a model drives pages and a person answers."""

import pytest

from tests.browser.model import supervised
from tests.product import OPEN_LOOPBACK, Product


@pytest.fixture(scope="module")
async def client(tmp_path_factory, apart_from_the_user):
    async with supervised(Product(tmp_path_factory.mktemp("supervised") / "state")) as model:
        yield model


@pytest.fixture
async def model(client):
    yield client
    while client.sessions:
        await client.close()
    client.person.reset()
    client.gate.product.configure(OPEN_LOOPBACK)


@pytest.fixture
def routes():
    return {}


@pytest.fixture
def visit(model, serve, routes):
    async def visit(page, own_routes=None):
        site = serve({"/": f"<!doctype html><title>Shop</title>{page}", **routes, **(own_routes or {})})
        opened = await model.open(site.url)
        assert opened.code is None, opened
        return site

    return visit
