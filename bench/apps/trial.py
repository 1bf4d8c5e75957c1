"""A model that knows only the replies, and a person who approves each request once, apart from a delete."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.browser.model import Model

SECRET = "{{secret:app}}"
PROFILE = {"profile": {"id": "app"}}


class TaskFailed(Exception):
    pass


@dataclass
class Trial:
    model: Model
    origin: str
    # The application's own data.
    folder: Path
    # The caller's uploads and downloads.
    files: Path

    async def open(self, path):
        return _succeeded(await self.model.open(self.origin + path, sessionOptions=PROFILE))

    async def scrape(self, path):
        return _succeeded(await self.model.gate.call("scrape_webpage", url=self.origin + path, sessionOptions=PROFILE))

    async def do(self, action, line=None, **fields):
        """`line` is a pattern for the target's line in the snapshots that the model has been given."""
        return _succeeded(await self.attempt(action, line, **fields))

    async def attempt(self, action, line=None, **fields):
        if line:
            refs = re.findall(rf"{line}[^\n]*?\[ref=(e\d+)\]", self.model.seen)
            if not refs:
                raise TaskFailed(f"no line like {line}")
            fields["ref"] = refs[-1]
        return await self.model.do(action, **fields)

    async def see(self, text):
        """Waits for a text, and then looks at the whole page."""
        if (await self.model.do("wait", text=text, seconds=30)).code:
            await self.do("wait", text=text, seconds=30)
        return await self.do("snapshot")

    def download(self, pattern):
        return max(self.files.glob(pattern), key=lambda path: path.stat().st_mtime).read_text()


def request_of(question):
    """The method and the path of the request that a question shows."""
    return re.sub(r"\w+://[^/\s]*|(?<=/)[\da-f-]{32,36}", "", question.splitlines()[1]).strip()


def _succeeded(result):
    if result.code:
        raise TaskFailed(result.text)
    return result
