"""A model and a person at one MCP client: the one drives sessions, the other answers their questions."""

import asyncio
import re
from contextlib import asynccontextmanager

import mcp_types as types


class Person:
    def __init__(self):
        self.reset()

    def reset(self):
        self.questions = []
        self.approve = True
        self.remember = self.read = False
        # Further boxes that they tick.
        self.also = {}
        # Called while a question is open, to see what has been sent by then.
        self.meanwhile = lambda: None

    async def __call__(self, context, params):
        self.questions.append(params.message)
        if asyncio.iscoroutine(looking := self.meanwhile()):
            await looking
        return types.ElicitResult(
            action="accept",
            content={"approve": self.approve, "remember": self.remember, "read": self.read, **self.also},
        )


class Model:
    """Knows the replies, and nothing else."""

    def __init__(self, gate, person=None):
        self.gate, self.person = gate, person
        self.sessions = []
        self.seen = ""

    async def open(self, url, **arguments):
        result = self._saw(await self.gate.call("browser_open", url=url, **arguments))
        if result.meta.get("session"):
            self.sessions.append(result.meta["session"])
        return result

    async def act(self, *actions):
        return self._saw(await self.gate.call("browser_act", session=self.sessions[-1], actions=list(actions)))

    async def do(self, action, name=None, **fields):
        return await self.act({"action": action, **({"ref": self.ref(name)} if name else {}), **fields})

    async def close(self):
        return self._saw(await self.gate.call("browser_close", session=self.sessions.pop()))

    def ref(self, name):
        found = re.findall(rf'"{re.escape(name)}"[^\n]*?\[ref=(e\d+)\]', self.seen)
        assert found, f"no {name!r} in {self.seen}"
        return found[-1]

    def _saw(self, result):
        self.seen += "\n".join(["", *result.texts])
        return result


@asynccontextmanager
async def supervised(product, **options):
    person = Person()
    async with product.connect(elicitation_callback=person, **options) as gate:
        yield Model(gate, person)


async def eventually(condition, seconds=20):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.01)
