"""Lets any model that can call tools drive the browser by reading text snapshots."""

import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from browsergate.agents.chat import Chat, open_chat, turn_of
from browsergate.agents.conversation import Conversation, PageView, ToolCall, ToolCallResult, Turn
from browsergate.agents.endpoints import Endpoint
from browsergate.agents.prompts import prompt
from browsergate.browser.actions import Action

# A local model whose chat template has no tools can only write its actions out.
_ACTIONS_AS_TEXT = re.compile(r'(?:```(?:json)?\s*)?((?:\[\s*)?\{\s*"actions?"\s*:.*[\]}])(?:\s*```)?', re.DOTALL)


def _tools() -> ModelRequestParameters:
    action = Action.model_json_schema()
    names = action["properties"]["action"]
    # This model is shown no screenshots; and few grants allow scripts, so trying one would most often end the task.
    names["enum"] = [name for name in names["enum"] if name not in ("screenshot", "evaluate")]
    act = {"type": "object", "properties": {"actions": {"type": "array", "items": action}}, "required": ["actions"]}
    nothing = {"type": "object", "properties": {}}
    described = ("act", "Run browser actions in order.", act), ("more", "Show the rest of text that was cut.", nothing)
    return ModelRequestParameters(
        function_tools=[
            ToolDefinition(name=name, description=description, parameters_json_schema=schema, strict=False)
            for name, description, schema in described
        ]
    )


class SnapshotConversation(Conversation):
    uses_screenshots = False
    overhead = 1500

    def __init__(self, chat: Chat) -> None:
        self._chat, self._tools, self.thinks = chat, _tools(), chat.thinks
        self._messages: list[ModelMessage] = []
        self._names: dict[str, str] = {}

    def begin(self, brief: str, view: PageView) -> None:
        instructions = SystemPromptPart(f"{prompt('agent')}\n{prompt('snapshots')}")
        self._messages = [ModelRequest([instructions, UserPromptPart(f"{brief}\n\n<page>\n{view.text}\n</page>")])]

    def answer(self, results: Sequence[ToolCallResult], view: PageView, remark: str) -> None:
        texts = [result.text for result in results]
        texts[-1] = f"{texts[-1]}\n{view.text}".strip()
        parts: list[ModelRequestPart] = [
            ToolReturnPart(self._names[result.id], text, result.id)
            if self._names
            else UserPromptPart(f"<page>\n{text}\n</page>")
            for result, text in zip(results, texts, strict=True)
        ]
        self._messages.append(ModelRequest([*parts, UserPromptPart(remark)] if remark else parts))

    async def reply(self, max_tokens: int) -> Turn:
        response = await self._chat.request(self._messages, self._tools, max_tokens)
        self._messages.append(response)
        self._names = {part.tool_call_id: part.tool_name for part in response.tool_calls}
        written = _ACTIONS_AS_TEXT.fullmatch((response.text or "").strip())
        parts = response.tool_calls or ([ToolCallPart("act", written[1])] if written else [])
        return turn_of(response, [_call(part) for part in parts])


def _call(part: ToolCallPart) -> ToolCall:
    if part.tool_name == "more":
        return ToolCall(part.tool_call_id, more=True)
    return ToolCall.parse(part.tool_call_id, lambda: _actions(part))


def _actions(part: ToolCallPart) -> list[Any]:
    """Reads the actions of a tool call. Small models send a single action without a list, or the list as a string."""
    if part.tool_name != "act":
        raise ValueError(f"there is no tool {part.tool_name}. Call act")
    given = json.loads(part.args) if isinstance(part.args, str) else part.args or {}
    actions = given.get("actions", given) if isinstance(given, dict) else given
    actions = json.loads(actions) if isinstance(actions, str) else actions
    if not actions:
        raise ValueError("give at least one action")
    return actions if isinstance(actions, list) else [actions]


@asynccontextmanager
async def open_conversation(endpoint: Endpoint) -> AsyncIterator[Conversation]:
    async with open_chat(endpoint) as chat:
        yield SnapshotConversation(chat)
