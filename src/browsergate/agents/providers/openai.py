"""Drives OpenAI's computer-use tool through the Responses API."""

import base64
import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from openai import AsyncOpenAI
from openai.types.responses import Response, ResponseComputerToolCall, ResponseFunctionToolCall, ToolParam

from browsergate.agents.conversation import Conversation, PageView, TokenUsage, ToolCall, ToolCallResult, Turn
from browsergate.agents.endpoints import Endpoint
from browsergate.agents.providers import computer_use

_TOOLS: list[ToolParam] = [
    {"type": "computer"},
    {
        "type": "function",
        "name": computer_use.NAVIGATE,
        "description": computer_use.NAVIGATE_DESCRIPTION,
        "parameters": computer_use.NAVIGATE_SCHEMA,
        "strict": True,
    },
]
_WAIT_SECONDS = 2
_ResponseCall = ResponseComputerToolCall | ResponseFunctionToolCall


class OpenAIConversation(Conversation):
    uses_screenshots = True
    overhead = 3000

    def __init__(self, client: AsyncOpenAI, endpoint: Endpoint) -> None:
        self._client, self._endpoint = client, endpoint
        self._items: list[Any] = []
        self._calls: dict[str, _ResponseCall] = {}

    def begin(self, brief: str, view: PageView) -> None:
        """Starts without a screenshot, because this tool's models ask for their first one."""
        self._items = [{"role": "user", "content": f"{brief}\n\n{view.text}"}]

    def answer(self, results: Sequence[ToolCallResult], view: PageView, remark: str) -> None:
        screenshot = f"data:image/jpeg;base64,{base64.b64encode(view.screenshot or b'').decode()}"
        # A computer call's output has room for a screenshot alone.
        texts = []
        for result in results:
            call = self._calls[result.id]
            if call.type == "function_call":
                self._items.append({"type": "function_call_output", "call_id": result.id, "output": result.text})
                continue
            # At any other detail the screenshot may be scaled down, and clicks would land in the wrong place.
            output = {"type": "computer_screenshot", "image_url": screenshot, "detail": "original"}
            item: dict[str, Any] = {"type": "computer_call_output", "call_id": result.id, "output": output}
            if call.pending_safety_checks:
                item["acknowledged_safety_checks"] = [check.to_dict() for check in call.pending_safety_checks]
            self._items.append(item)
            texts.append(result.text)
        report = "\n".join(filter(None, [*texts, view.text]))
        self._items.append({"role": "user", "content": f"<page>\n{report}\n</page>\n{remark}".strip()})

    async def reply(self, max_tokens: int) -> Turn:
        response = await self._client.responses.create(
            model=self._endpoint.model,
            max_output_tokens=max_tokens,
            instructions=computer_use.instructions(),
            tools=_TOOLS,
            input=self._items,
            parallel_tool_calls=False,
            # Screenshots may show a signed-in page, so the provider is not asked to keep them.
            store=False,
            include=["reasoning.encrypted_content"],
        )
        if response.error:
            raise RuntimeError(response.error.code)
        calls = [item for item in response.output if isinstance(item, _ResponseCall)]
        checks = [check for call in calls if call.type == "computer_call" for check in call.pending_safety_checks or ()]
        turn = Turn(
            response.output_text,
            tuple(_call(call) for call in calls),
            _usage(response),
            cut=response.status == "incomplete",
            refusal=_refusal(response),
            warnings=tuple(": ".join(filter(None, [check.code, check.message])) or check.id for check in checks),
        )
        self._items += [item.to_dict(warnings=False) for item in response.output]
        self._calls = {call.call_id: call for call in calls}
        return turn


def _usage(response: Response) -> TokenUsage:
    if not (used := response.usage):
        return TokenUsage(0, 0)
    cache = used.input_tokens_details
    read, written = (cache.cached_tokens or 0, cache.cache_write_tokens or 0) if cache else (0, 0)
    return TokenUsage(used.input_tokens, used.output_tokens, read, written)


def _refusal(response: Response) -> str | None:
    if response.incomplete_details and response.incomplete_details.reason == "content_filter":
        return "its content filter stopped the reply"
    parts = (part for item in response.output if item.type == "message" for part in item.content)
    return next((part.refusal for part in parts if part.type == "refusal"), None)


def _call(call: _ResponseCall) -> ToolCall:
    if call.type == "function_call":
        return ToolCall.parse(call.call_id, lambda: [computer_use.navigation(call.name, json.loads(call.arguments))])
    given = call.actions or filter(None, [call.action])
    return ToolCall.parse(
        call.call_id, lambda: [_action(each.to_dict(warnings=False)) for each in given if each.type != "screenshot"]
    )


def _action(given: dict[str, Any]) -> dict[str, Any]:
    at = {"x": given.get("x"), "y": given.get("y"), "modifiers": computer_use.modifiers(given.get("keys"))}
    match given["type"], given.get("button"):
        case "click", "back" | "forward" as direction:
            return {"action": direction}
        case "click", button:
            return {"action": "click", "button": "middle" if button == "wheel" else button, **at}
        case "double_click", _:
            return {"action": "click", "count": 2, **at}
        case "move", _:
            return {"action": "hover", **at}
        case "scroll", _:
            return {"action": "scroll", "dx": given["scroll_x"], "dy": given["scroll_y"], **at}
        case "drag", _:
            start, end = given["path"][0], given["path"][-1]
            return {"action": "drag", **at, "x": start["x"], "y": start["y"], "to_x": end["x"], "to_y": end["y"]}
        case "type", _:
            return {"action": "type", "text": given["text"]}
        case "keypress", _:
            # A letter comes in upper case whether or not Shift is meant.
            return computer_use.keystroke("+".join(key.lower() for key in given["keys"]))
        case "wait", _:
            return {"action": "wait", "seconds": _WAIT_SECONDS}
    raise ValueError(f"{given['type']} is not available here")


@asynccontextmanager
async def open_conversation(endpoint: Endpoint) -> AsyncIterator[Conversation]:
    # The meter keeps the deadline and retries, so that each attempt is counted.
    async with AsyncOpenAI(api_key=endpoint.key, max_retries=0, timeout=None) as client:
        yield OpenAIConversation(client, endpoint)
