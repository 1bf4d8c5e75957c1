"""A stand-in model that follows a script, and speaks the streaming APIs of Anthropic, OpenAI and Google."""

import itertools
import json
from dataclasses import dataclass

from aiohttp import web

from tests.site import Site


@dataclass(frozen=True)
class OfferedTool:
    name: str
    schema: dict
    namespace: str | None = None


class StandInModel:
    """Serves `script`, a generator function that takes the offered tools by name.

    The script yields a tool and its arguments, and is sent the text of the result. Tools that the client offers later
    are added to the same dictionary.
    """

    def __init__(self, script):
        self._script, self._steps = script, None
        self._offered = {}
        self._numbers = itertools.count(1)
        self.site = Site({"*": self._answer})

    async def _answer(self, request):
        api = next((api for ending, api in _APIS.items() if request.path.endswith(ending)), None)
        if api is None:
            return web.json_response({}, status=404)
        body = await request.json()
        tools = {tool.name: tool for tool in api.tools(body)}
        # A request with no tools is one of the client's own, such as for the conversation's title.
        call = self._next_call(tools, api, body) if tools else None
        events = api.reply(f"call_{next(self._numbers)}", *(call or (None, None)))
        text = "".join(f"{_event_line(event)}data: {json.dumps(event)}\n\n" for event in events)
        return web.Response(text=text, content_type="text/event-stream")

    def _next_call(self, tools, api, body):
        self._offered.update(tools)
        if self._steps is None:
            self._steps = self._script(self._offered)
            return next(self._steps, None)
        try:
            return self._steps.send("\n".join(_strings(api.results(body)[-1])))
        except StopIteration:
            return None


def _event_line(event):
    return f"event: {event['type']}\n" if "type" in event else ""


def _strings(value):
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return [text for member in members for text in _strings(member)]
    return [value] if isinstance(value, str) else []


class AnthropicMessages:
    def tools(self, body):
        return [OfferedTool(tool["name"], tool.get("input_schema", {})) for tool in body.get("tools", [])]

    def results(self, body):
        blocks = (block for turn in body["messages"] if isinstance(turn["content"], list) for block in turn["content"])
        return [block["content"] for block in blocks if block["type"] == "tool_result"]

    def reply(self, id, tool, arguments):
        usage = {"input_tokens": 1, "output_tokens": 1}
        if tool:
            block = {"type": "tool_use", "id": id, "name": tool.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "stand-in", "content": []}
        return [
            {"type": "message_start", "message": message | {"usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class OpenAIResponses:
    def tools(self, body):
        for tool in body.get("tools", []):
            namespace = tool["name"] if tool["type"] == "namespace" else None
            for member in tool["tools"] if namespace else [tool]:
                if member["type"] == "function":
                    yield OfferedTool(member["name"], member["parameters"], namespace)

    def results(self, body):
        return [item["output"] for item in body["input"] if item.get("type") == "function_call_output"]

    def reply(self, id, tool, arguments):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if tool:
            item = {"type": "function_call", "call_id": id, "name": tool.name, "arguments": json.dumps(arguments)}
            item |= {"namespace": tool.namespace} if tool.namespace else {}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return [
            {"type": "response.created", "response": {"id": f"resp_{id}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
        ]


class OpenAIChat:
    def tools(self, body):
        functions = (tool["function"] for tool in body.get("tools", []) if tool["type"] == "function")
        return [OfferedTool(function["name"], function.get("parameters", {})) for function in functions]

    def results(self, body):
        return [message["content"] for message in body["messages"] if message["role"] == "tool"]

    def reply(self, id, tool, arguments):
        delta = {"role": "assistant", "content": "Done."}
        if tool:
            function = {"name": tool.name, "arguments": json.dumps(arguments)}
            call = {"index": 0, "id": id, "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [call]}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if tool else "stop"}
        chunk = {"id": f"chat_{id}", "object": "chat.completion.chunk", "created": 1, "model": "stand-in"}
        return [chunk | {"choices": [choice], "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}]


class GeminiGenerate:
    def tools(self, body):
        functions = (function for tool in body.get("tools", []) for function in tool.get("functionDeclarations", []))
        return [OfferedTool(function["name"], function.get("parametersJsonSchema", {})) for function in functions]

    def results(self, body):
        parts = (part for turn in body["contents"] for part in turn["parts"])
        return [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]

    def reply(self, id, tool, arguments):
        part = {"functionCall": {"id": id, "name": tool.name, "args": arguments}} if tool else {"text": "Done."}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


_APIS = {
    "/messages": AnthropicMessages(),
    "/responses": OpenAIResponses(),
    "/chat/completions": OpenAIChat(),
    ":streamGenerateContent": GeminiGenerate(),
}
