"""A scripted caller that knows only the replies, and keeps every call and reply for the count of tokens."""

import json
import re

from tests.browser.model import Model

PROFILE = {"profile": {"id": "app"}}


class Transcript:
    """Stands in for a client, and notes what passes."""

    def __init__(self, gate):
        self.texts = []
        self._gate = gate

    async def call(self, tool, /, **arguments):
        result = await self._gate.call(tool, **arguments)
        self.texts += [json.dumps({tool: arguments}), *result.texts]
        # A call that takes long is followed to its end.
        while result.meta.get("state") == "running":
            result = await self._gate.call("read_result", id=result.meta["run"])
            self.texts += result.texts
        return result


class ScriptedCaller:
    def __init__(self, gate, origin):
        self.transcript, self.origin = Transcript(gate), origin
        self.model = Model(self.transcript)

    async def open(self, path):
        return _succeeded(await self.model.open(self.origin + path, sessionOptions=PROFILE))

    async def do(self, action, line=None, **fields):
        """`line` is a pattern for the start of the target's line, such as `button "Save"`. The latest is taken."""
        if line:
            refs = re.findall(rf"{line}[^\n]*?\[ref=(e\d+)\]", self.model.seen)
            assert refs, f"no {line} in {self.model.seen[-6000:]}"
            fields["ref"] = refs[-1]
        return _succeeded(await self.model.act({"action": action, **fields}))

    async def see(self, text):
        if text not in self.model.seen:
            await self.do("wait", text=text, seconds=30)


def _succeeded(result):
    assert result.code is None, result
    return result
