"""Drives Claude's computer-use toolset through the Anthropic SDK."""

import base64
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from anthropic import AsyncAnthropic
from anthropic.types import (
    ImageBlockParam,
    MessageParam,
    TextBlockParam,
    ToolResultBlockParam,
    ToolUnionParam,
    ToolUseBlock,
)

from browsergate.agents.conversation import Conversation, PageView, TokenUsage, ToolCall, ToolCallResult, Turn
from browsergate.agents.endpoints import Endpoint
from browsergate.agents.providers import computer_use

_TOOLS: list[ToolUnionParam] = [
    # Screenshots are sent at the page's own size, so a zoom would show nothing more.
    {"type": "computer_toolset_20260801", "configs": {"zoom": {"enabled": False}}},
    {
        "name": computer_use.NAVIGATE,
        "description": computer_use.NAVIGATE_DESCRIPTION,
        "input_schema": computer_use.NAVIGATE_SCHEMA,
    },
]
_CLICKS = {
    "left_click": ("left", 1),
    "right_click": ("right", 1),
    "middle_click": ("middle", 1),
    "double_click": ("left", 2),
    "triple_click": ("left", 3),
}
_WHEEL = {"up": ("dy", -100), "down": ("dy", 100), "left": ("dx", -100), "right": ("dx", 100)}
_MAX_WAIT_SECONDS = 30


class ClaudeConversation(Conversation):
    uses_screenshots = True
    overhead = 6000

    def __init__(self, client: AsyncAnthropic, endpoint: Endpoint) -> None:
        self._client, self._endpoint = client, endpoint
        self._messages: list[MessageParam] = []
        self._toolsets: dict[str, str | None] = {}
        self._pointer = {"x": 0, "y": 0}

    def begin(self, brief: str, view: PageView) -> None:
        self._messages = [{"role": "user", "content": [_text(brief), *_view_blocks(view)]}]

    def answer(self, results: Sequence[ToolCallResult], view: PageView, remark: str) -> None:
        blocks: list[ToolResultBlockParam | TextBlockParam | ImageBlockParam] = []
        for result in results:
            # The API takes no screenshot in a result that is an error.
            shown = _view_blocks(view) if result is results[-1] and not result.failed else []
            block = ToolResultBlockParam(
                type="tool_result",
                tool_use_id=result.id,
                content=[_text(result.text or "Done. The last result of this turn has the screenshot."), *shown],
                is_error=result.failed,
            )
            if toolset := self._toolsets[result.id]:
                block["toolset_name"] = toolset
            blocks.append(block)
        blocks += _view_blocks(view) if results[-1].failed else []
        self._messages.append({"role": "user", "content": [*blocks, _text(remark)] if remark else blocks})

    async def reply(self, max_tokens: int) -> Turn:
        message = await self._client.messages.create(
            model=self._endpoint.model,
            max_tokens=max_tokens,
            system=computer_use.instructions(),
            tools=_TOOLS,
            messages=self._messages,
            cache_control={"type": "ephemeral"},
        )
        uses = [block for block in message.content if block.type == "tool_use"]
        used = message.usage
        read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
        reason = (message.stop_details and message.stop_details.explanation) or "it declined the task"
        turn = Turn(
            "\n".join(block.text for block in message.content if block.type == "text"),
            tuple(self._call(use) for use in uses),
            TokenUsage(used.input_tokens + read + written, used.output_tokens, read, written),
            cut=message.stop_reason in ("max_tokens", "model_context_window_exceeded", "schema_enforcement_failed"),
            refusal=reason if message.stop_reason == "refusal" else None,
        )
        self._messages.append(message.to_param())
        self._toolsets = {use.id: use.toolset_name for use in uses}
        return turn

    def _call(self, use: ToolUseBlock) -> ToolCall:
        if use.toolset_name != "computer":
            return ToolCall.parse(use.id, lambda: [computer_use.navigation(use.name, use.input)])
        if use.name == "screenshot":
            return ToolCall(use.id)
        if use.name == "cursor_position":
            return ToolCall(use.id, reply="X={x},Y={y}".format(**self._pointer))
        return ToolCall.parse(use.id, lambda: [self._action(use.name, use.input)])

    def _action(self, name: str, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("coordinate"):
            self._pointer = _point(given["coordinate"])
        held = {"modifiers": computer_use.modifiers((given.get("text") or "").split("+"))}
        match name:
            case _ if name in _CLICKS:
                button, count = _CLICKS[name]
                return {"action": "click", "button": button, "count": count, **self._pointer, **held}
            case "mouse_move":
                return {"action": "hover", **self._pointer}
            case "left_mouse_down" | "left_mouse_up":
                return {"action": "click", "op": name.removeprefix("left_mouse_"), **self._pointer}
            case "left_click_drag":
                to = {"to_x": self._pointer["x"], "to_y": self._pointer["y"]}
                return {"action": "drag", **_point(given["start_coordinate"]), **to, **held}
            case "scroll":
                axis, pixels = _WHEEL[given["scroll_direction"]]
                at = self._pointer if any(self._pointer.values()) else {}
                return {"action": "scroll", axis: pixels * float(given["scroll_amount"]), **at, **held}
            case "type":
                return {"action": "type", "text": given["text"]}
            case "key":
                return computer_use.keystroke(given["text"]) | {"count": given.get("repeat")}
            case "hold_key":
                return computer_use.keystroke(given["text"]) | {"seconds": min(given["duration"], _MAX_WAIT_SECONDS)}
            case "wait":
                return {"action": "wait", "seconds": min(given["duration"], _MAX_WAIT_SECONDS)}
        raise ValueError(f"{name} is not available here")


def _point(coordinate: Any) -> dict[str, int]:
    x, y = coordinate
    return {"x": int(x), "y": int(y)}


def _text(text: str) -> TextBlockParam:
    return {"type": "text", "text": text}


def _view_blocks(view: PageView) -> list[TextBlockParam | ImageBlockParam]:
    data = base64.b64encode(view.screenshot or b"").decode()
    return [_text(view.text), {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}]


@asynccontextmanager
async def open_conversation(endpoint: Endpoint) -> AsyncIterator[Conversation]:
    # The meter keeps the deadline and retries, so that each attempt is counted.
    async with AsyncAnthropic(api_key=endpoint.key, max_retries=0, timeout=None) as client:
        yield ClaudeConversation(client, endpoint)
