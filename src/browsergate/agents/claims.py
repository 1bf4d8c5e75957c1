"""Asking a model for the values that extraction has left. Nothing here believes what it says."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from browsergate.agents.chat import open_chat, turn_of
from browsergate.agents.conversation import Turn, tokens_in
from browsergate.agents.metering import Meter
from browsergate.agents.prompts import prompt
from browsergate.agents.wanted import describe_wanted
from browsergate.errors import ExtractionFailed
from browsergate.extract import Missing, MissingPassage, Target

_MOST_CLAIMS = 100
_MOST_PASSAGE_TOKENS = 12_000
_OVERHEAD_TOKENS = 800
_CLAIM = {
    "type": "object",
    "properties": {"pointer": {"type": "string"}, "quote": {"type": "string"}, "value": {}},
    "required": ["pointer", "quote", "value"],
}
_REPORT = ToolDefinition(
    name="report",
    description="Give the values that the passages state.",
    parameters_json_schema={
        "type": "object",
        "properties": {"values": {"type": "array", "items": _CLAIM}},
        "required": ["values"],
    },
    strict=False,
    kind="output",
)


@dataclass(frozen=True)
class Claim:
    pointer: str
    value: object
    quote: str


async def ask_for(meter: Meter, target: Target, missing: Sequence[Missing]) -> list[Claim]:
    """One request, which holds the best passages for each missing field and no whole page."""
    endpoint = meter.endpoint
    room = min(_MOST_PASSAGE_TOKENS, endpoint.settings.context_tokens // 3)
    shown = (f'<passage url="{each.url}">\n{each.text}\n</passage>' for each in _best(missing, room))
    naming = "\nChoose a short pointer for each fact, such as /price." if target.is_open else ""
    question = meter.fit_to_send("\n\n".join([*shown, describe_wanted(target, missing) + naming]))
    messages = [ModelRequest([SystemPromptPart(prompt("claims")), UserPromptPart(question)])]
    tools = ModelRequestParameters(output_mode="tool", output_tools=[_REPORT], allow_text_output=False)
    responses: list[ModelResponse] = []
    async with open_chat(endpoint) as chat:

        async def request() -> Turn:
            responses.append(await chat.request(messages, tools))
            return turn_of(responses[-1])

        turn = await meter.ask(request, tokens_in(question) + _OVERHEAD_TOKENS)
    if (listed := _listed(responses[-1])) is None:
        why = turn.refusal or (
            "it ran past model.max_output_tokens" if turn.cut else "it was not in the form asked for"
        )
        raise ExtractionFailed(f"the reply of the model {endpoint.model} could not be used: {why}.")
    return [_claim(each) for each in listed[:_MOST_CLAIMS] if isinstance(each, dict)]


def _best(missing: Sequence[Missing], room: int) -> Iterator[MissingPassage]:
    """Every field's first passage, then every field's second, for as long as there is room."""
    ranks = zip_longest(*(each.passages for each in missing))
    for passage in dict.fromkeys(passage for rank in ranks for passage in rank if passage):
        room -= tokens_in(passage.url + passage.text)
        if room < 0:
            return
        yield passage


def _listed(response: ModelResponse) -> list[Any] | None:
    """From the tool calls or, since not every model can be made to call one, from JSON in the text."""
    text = response.text or ""
    reports = [call.args for call in response.tool_calls] or [text[text.find("{") : text.rfind("}") + 1]]
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        return [each for report in reports for each in _decoded(_decoded(report)["values"])]
    return None


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _claim(given: dict[str, Any]) -> Claim:
    pointer = str(given.get("pointer") or "").strip().removeprefix("/")[:200]
    return Claim(pointer and f"/{pointer}", given.get("value"), str(given.get("quote") or ""))
