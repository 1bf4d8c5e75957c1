import pytest
from mcp_types import ElicitResult

from tests.agents.providers import Providers
from tests.product import OPEN_LOOPBACK, Product

SHOP = """<!doctype html><title>Shop</title>
<style>form, a { position: absolute; left: 0 } a, input, button { width: 200px; height: 50px }</style>
<a href="/hours" style="top: 0">Hours</a>
<form method="post" action="/orders" style="top: 100px"><button name="item" value="tea">Buy</button></form>
<form action="/search" style="top: 200px"><input name="q" aria-label="Search"></form>
"""


class AgentRig:
    """One server whose keys lead to the stand-ins, and the person who answers its questions."""

    def __init__(self, product, providers):
        self.product, self.models, self.gate = product, providers, None
        self.reset()

    def reset(self):
        self.approves, self.questions = False, []
        self.configure()
        self.models.script()

    def configure(self, text=""):
        # On a loaded machine, importing the SDKs and starting Chromium can outlast the usual wait for a reply.
        self.product.configure(f"limits.reply_seconds = 110\n{OPEN_LOOPBACK}{text}\n")

    def grant(self, lines, more=""):
        self.configure(f'{more}\n[[grant]]\nwho = ["local"]\n{lines}')

    def local_model(self, lines="", price=0):
        """The `[model]` table for the stand-in as a server of one's own."""
        prices = f"prices.small = {{ input = {price}, output = {price} }}"
        return f'[model]\nname = "small"\nbase_url = "{self.models.url}"\n{prices}\n{lines}\n'

    async def answer(self, _context, question):
        self.questions.append(question.message)
        return ElicitResult(action="accept", content={"approve": self.approves})

    async def call(self, tool, /, **arguments):
        return await self.gate.call(tool, **arguments)


@pytest.fixture(scope="session")
def providers():
    providers = Providers()
    yield providers
    providers.site.close()


@pytest.fixture(scope="session")
async def shared_rig(tmp_path_factory, providers, apart_from_the_user):
    rig = AgentRig(Product(tmp_path_factory.mktemp("agents") / "state"), providers)
    rig.product.env |= providers.env
    async with rig.product.connect(elicitation_callback=rig.answer) as rig.gate:
        yield rig


@pytest.fixture
def rig(shared_rig):
    shared_rig.reset()
    return shared_rig


@pytest.fixture
def shop(serve):
    return serve(
        {
            "/": SHOP,
            "/hours": "<title>Hours</title><p>Open from 9 to 5.</p><a href='/'>Home</a>",
            "/orders": "<p>Ordered.</p>",
            "/search": "<p>One result.</p>",
        }
    )
