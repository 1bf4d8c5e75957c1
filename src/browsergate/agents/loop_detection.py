"""Detects an agent that repeats the same steps to no effect."""

import hashlib
import re
from collections.abc import Sequence

from browsergate.agents.conversation import PageView, ToolCall, ToolCallResult
from browsergate.errors import AgentFailed

_WARN_AT, _STOP_AT = 2, 4
# An element gets a new ref each time that its page is loaded.
_REF = re.compile(r"\be\d+\b")


class LoopDetector:
    """Counts consecutive steps that repeated an earlier action and got the same result."""

    def __init__(self) -> None:
        self._seen: set[bytes] = set()
        self._in_a_row = 0

    def check(self, calls: Sequence[ToolCall], results: Sequence[ToolCallResult], view: PageView) -> str:
        """Records a step, and returns a warning for the model or "". It raises once warnings have not helped."""
        step = repr(([call.actions for call in calls], [result.text for result in results], view.text))
        digest = hashlib.sha256(_REF.sub("", step).encode() + (view.screenshot or b"")).digest()
        self._in_a_row = self._in_a_row + 1 if digest in self._seen else 0
        self._seen.add(digest)
        if self._in_a_row >= _STOP_AT:
            raise AgentFailed(
                f"the agent is stuck in a loop: its last {_STOP_AT} steps only repeated earlier ones. "
                "Give it a narrower task, or use browser_open."
            )
        if self._in_a_row >= _WARN_AT:
            return "You are repeating steps to no effect. Try another way, or answer with what you have."
        return ""
