import secrets

import pytest

from tests.browser.model import supervised
from tests.product import Product
from tests.recipes.harbour import Harbour


@pytest.fixture(scope="package")
async def shared_model(tmp_path_factory, apart_from_the_user):
    async with supervised(Product(tmp_path_factory.mktemp("recipes") / "state")) as model:
        yield model


@pytest.fixture
async def model(shared_model):
    """A model and a person on one server, whose config and recipes the tests share."""
    shared_model.person.reset()
    shared_model.seen = ""
    yield shared_model
    while shared_model.sessions:
        await shared_model.close()


@pytest.fixture
def name():
    return f"Zoë's Übung {secrets.token_hex(3)}"


@pytest.fixture
def harbour(serve):
    return Harbour(serve)
