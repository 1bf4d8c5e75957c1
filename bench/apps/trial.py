"""A model that knows only the replies, and a person who approves all but a delete."""

import re
from collections import Counter
from contextlib import asynccontextmanager

from tests.browser.model import supervised

PROFILE = {"profile": {"id": "app"}}


class Trial:
    def __init__(self, product, remember):
        self.product, self.remember = product, remember
        # All that the model and the person were shown.
        self.shown = ""

    @asynccontextmanager
    async def server(self):
        async with supervised(self.product) as self.model:
            self.model.person.remember, self.model.person.meanwhile = self.remember, self._weigh
            yield
            self.shown += self.model.seen + "".join(self.model.person.questions)

    async def count(self, title, task):
        """Runs a task to the close of its session, and prints and returns the number of questions."""
        questions = self.model.person.questions
        before = len(questions)
        await task()
        while self.model.sessions:
            await self.model.close()
        asked = Counter(_request(question) for question in questions[before:])
        listed = ", ".join(f"{request} x{times}" if times > 1 else request for request, times in asked.items())
        print(f"  {title:<34}{asked.total():3}  {listed}", flush=True)
        return asked.total()

    async def open(self, url):
        return _succeeded(await self.model.open(url, sessionOptions=PROFILE))

    async def scrape(self, url):
        result = _succeeded(await self.model.gate.call("scrape_webpage", url=url, sessionOptions=PROFILE))
        self.shown += result.text
        return result.text

    async def do(self, action, name=None, **fields):
        return _succeeded(await self.model.do(action, name, **fields))

    def _weigh(self):
        person = self.model.person
        person.approve = not re.match(r"DELETE |POST \S*/delete/", _request(person.questions[-1]))


def _request(question):
    """Its method and path."""
    return re.sub(r"\w+://[^/]*|\?.*|(?<=/)[\da-f-]{36}", "", question.splitlines()[1]).strip()


def _succeeded(result):
    assert result.code is None, result
    return result
