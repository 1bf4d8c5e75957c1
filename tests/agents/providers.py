"""The three model APIs on loopback, answering from a script. Replies are built from the SDKs' own types."""

import asyncio
import itertools
import json
import re
from dataclasses import dataclass, field
from functools import cache

from aiohttp import web
from pydantic import TypeAdapter

from tests.site import Site

KEY = "stand-in-key-5f3a9c"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100


@dataclass
class Reply:
    """Each call is a tool's name and its arguments. For OpenAI's "computer" they are a list of actions."""

    text: str = ""
    calls: list = field(default_factory=list)
    ending: str | None = None
    checks: list = field(default_factory=list)
    # All input, of which `cached_tokens` were read from the cache.
    input_tokens: int = INPUT_TOKENS
    cached_tokens: int = 0
    # They count as output. If the request's limit has no room for them, Anthropic's reply is cut while it thinks.
    thinking_tokens: int = 0

    @property
    def output_tokens(self):
        return OUTPUT_TOKENS + self.thinking_tokens


@dataclass
class Failure:
    status: int
    message: str = "It went wrong."
    retry_after: str = "0"


SILENCE = object()


def use(name, given=None, /, text="", **options):
    return Reply(text, [(name, {} if given is None else given)], **options)


def act(*actions, **options):
    return use("act", {"actions": list(actions)}, **options)


def click(name, **options):
    """Clicks what the request's last snapshot calls `name`."""
    return lambda request: act({"action": "click", "ref": request.ref(name)}, **options)


def report(*claims):
    return use("report", {"values": [dict(zip(("pointer", "value", "quote"), each, strict=True)) for each in claims]})


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def history(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def text(self):
        return "\n".join(_strings(self.history))

    @property
    def latest(self):
        return "\n".join(_strings(self.history[-1]))

    @property
    def pictures(self):
        return len(re.findall(r"(?m)^(?:data:image/jpeg;base64,)?/9j/", self.text))

    def ref(self, name):
        return re.findall(rf'"{name}" \[ref=(e\d+)\]', self.text)[-1]


class Providers:
    def __init__(self):
        self._numbers = itertools.count(1)
        self.site = Site(dict.fromkeys(_APIS, self._answer))
        self.url = f"{self.site.url}/v1"
        self.env = {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.site.url,
            "OPENAI_API_KEY": KEY,
            "OPENAI_BASE_URL": self.url,
        }
        self.script()

    def script(self, *replies, then=None):
        """A reply may be a function of the request. `then` answers for ever once the replies have run out."""
        self._replies = itertools.chain(replies, itertools.repeat(then or Failure(400, "The script has ended.")))
        self.requests, self._awaited, self._before = [], set(), []

    async def _answer(self, raw):
        request = Request(raw.path, {name.lower(): value for name, value in raw.headers.items()}, await raw.json())
        self.requests.append(request)
        reply = self._refusal(request) or next(self._replies)
        reply = reply(request) if callable(reply) else reply
        if reply is SILENCE:
            await asyncio.Event().wait()
        if isinstance(reply, Failure):
            body = {"type": "error", "error": {"type": "api_error", "message": reply.message}}
            return web.json_response(body, status=reply.status, headers={"Retry-After": reply.retry_after})
        ids = [f"call_{next(self._numbers)}" for _ in reply.calls]
        self._awaited, self._before = set(ids), request.history
        return web.json_response(_APIS[raw.path](reply, ids, request.body).to_dict(mode="json"))

    def _refusal(self, request):
        """Refuses what the real APIs refuse: a malformed body, an unanswered call, an edited history."""
        try:
            checker = _checker(request.path)
            # Lists in these types are validated lazily, so they are walked.
            _strings(checker.validate_python(request.body))
        except ValueError as error:
            return Failure(400, str(error))
        if len(request.history) > 2:
            if _without_cache_marks(request.history[: len(self._before)]) != _without_cache_marks(self._before):
                return Failure(400, "An earlier turn was edited.")
            added = _strings(request.history[len(self._before) :])
            if unanswered := [id for id in self._awaited if added.count(id) != 2]:
                return Failure(400, f"No result for {unanswered}.")
        return None


def _without_cache_marks(history):
    return re.sub(r', "cache_control": \{[^}]*\}', "", json.dumps(history))


def _strings(value):
    if isinstance(value, str):
        return [value]
    members = value.values() if isinstance(value, dict) else value if hasattr(value, "__iter__") else ()
    return [text for member in members for text in _strings(member)]


@cache
def _checker(path):
    from anthropic.types.message_create_params import MessageCreateParamsBase
    from openai.types.chat.completion_create_params import CompletionCreateParamsBase
    from openai.types.responses.response_create_params import ResponseCreateParamsBase

    kinds = MessageCreateParamsBase, ResponseCreateParamsBase, CompletionCreateParamsBase
    return TypeAdapter(dict(zip(_APIS, kinds, strict=True))[path])


def _message(reply, ids, asked):
    from anthropic.types import Message, TextBlock, ThinkingBlock, ToolUseBlock, Usage

    if reply.output_tokens > asked["max_tokens"]:
        reply, ids = Reply(ending="cut", thinking_tokens=asked["max_tokens"] - OUTPUT_TOKENS), []
    own = {tool.get("name") for tool in asked["tools"]}
    content = [ThinkingBlock(type="thinking", thinking="", signature="signed")]
    content += [TextBlock(type="text", text=reply.text)] if reply.text else []
    for id, (name, given) in zip(ids, reply.calls, strict=True):
        toolset = {} if name in own else {"toolset_name": "computer"}
        content.append(ToolUseBlock(type="tool_use", id=id, name=name, input=given, **toolset))
    ending = {"cut": "max_tokens", "refusal": "refusal"}.get(reply.ending, "tool_use" if ids else "end_turn")
    usage = Usage(
        input_tokens=reply.input_tokens - reply.cached_tokens,
        cache_read_input_tokens=reply.cached_tokens,
        output_tokens=reply.output_tokens,
    )
    return Message(
        id="msg_1", type="message", role="assistant", model=asked["model"], content=content, stop_reason=ending,
        usage=usage,
    )  # fmt: skip


def _response(reply, ids, asked):
    from openai.types import responses as types

    thought = types.ResponseReasoningItem(type="reasoning", id="rs_1", summary=[], encrypted_content="sealed")
    output, done = [thought], {"status": "completed"}
    if reply.text or reply.ending == "refusal":
        part = types.ResponseOutputText(type="output_text", text=reply.text, annotations=[])
        part = types.ResponseOutputRefusal(type="refusal", refusal="No.") if reply.ending == "refusal" else part
        output.append(types.ResponseOutputMessage(type="message", id="m_1", role="assistant", content=[part], **done))
    for id, (name, given) in zip(ids, reply.calls, strict=True):
        if name == "computer":
            call = types.ResponseComputerToolCall(
                type="computer_call", id="cu_1", call_id=id, actions=given, pending_safety_checks=reply.checks, **done
            )
        else:
            call = types.ResponseFunctionToolCall(
                type="function_call", id="fc_1", call_id=id, name=name, arguments=json.dumps(given), **done
            )
        output.append(call)
    usage = types.ResponseUsage(
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        total_tokens=reply.input_tokens + reply.output_tokens,
        input_tokens_details={"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
        output_tokens_details={"reasoning_tokens": reply.thinking_tokens},
    )
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return types.Response(
        id="resp_1", object="response", created_at=1, model=asked["model"], output=output, usage=usage,
        parallel_tool_calls=False, tool_choice="auto", tools=[], **(cut if reply.ending == "cut" else done),
    )  # fmt: skip


def _completion(reply, ids, asked):
    from openai.types.chat import ChatCompletion

    calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": _as_sent(given)}}
        for id, (name, given) in zip(ids, reply.calls, strict=True)
    ]
    ending = {"cut": "length", "refusal": "content_filter"}.get(reply.ending, "tool_calls" if ids else "stop")
    message = {"role": "assistant", "content": reply.text or None, "tool_calls": calls or None}
    used = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    return ChatCompletion(
        id="chat_1", object="chat.completion", created=1, model=asked["model"],
        choices=[{"index": 0, "finish_reason": ending, "message": message}],
        usage=used | {"total_tokens": sum(used.values())} if reply.input_tokens else None,
    )  # fmt: skip


def _as_sent(given):
    return given if isinstance(given, str) else json.dumps(given)


_APIS = {"/v1/messages": _message, "/v1/responses": _response, "/v1/chat/completions": _completion}
