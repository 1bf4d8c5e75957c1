"""Asks a model for the values that extraction has left. The caller checks each one against the page."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from browsergate.agents.chat import open_chat, turn_of
from browsergate.agents.conversation import Turn, estimate_tokens
from browsergate.agents.endpoints import Endpoint
from browsergate.agents.metering import ModelMeter
from browsergate.agents.missing_fields import MAX_FIELDS, describe_wanted
from browsergate.agents.prompts import prompt
from browsergate.errors import ExtractionFailed
from browsergate.extract import Missing, MissingPassage, Target

_MAX_VALUES = 100
_MAX_PASSAGE_TOKENS = 12_000
_OVERHEAD_TOKENS = 800


@dataclass(frozen=True)
class ProposedValue:
    pointer: str
    value: object
    quote: str


async def ask_for(meter: ModelMeter, target: Target, missing: Sequence[Missing]) -> list[ProposedValue]:
    """Sends one request, with the best passages for each missing field and no whole page."""
    endpoint = meter.endpoint
    room = min(_MAX_PASSAGE_TOKENS, endpoint.settings.context_tokens // 3)
    shown = (f'<passage url="{each.url}">\n{each.text}\n</passage>' for each in _best_passages(missing, room))
    naming = "\nChoose a short pointer for each fact, such as /price." if target.is_open else ""
    question = meter.redact("\n\n".join([*shown, describe_wanted(target, missing) + naming]))
    messages = [ModelRequest([SystemPromptPart(prompt("extraction")), UserPromptPart(question)])]
    output = _output_format(
        endpoint, None if target.is_open else [each.pointer or "/" for each in missing[:MAX_FIELDS]]
    )
    responses: list[ModelResponse] = []
    async with open_chat(endpoint) as chat:

        async def request(max_tokens: int) -> Turn:
            responses.append(await chat.request(messages, output, max_tokens))
            return turn_of(responses[-1])

        turn = await meter.ask(request, estimate_tokens(question) + _OVERHEAD_TOKENS, thinks=chat.thinks)
    if (listed := _reported_values(responses[-1])) is None:
        why = turn.refusal or (
            "it ran past model.max_output_tokens" if turn.cut else "it was not in the form asked for"
        )
        raise ExtractionFailed(f"the reply of the model {endpoint.model} could not be used: {why}.")
    return [_proposed_value(each) for each in listed[:_MAX_VALUES] if isinstance(each, dict)]


def _output_format(endpoint: Endpoint, pointers: list[str] | None) -> ModelRequestParameters:
    pointer = {"type": "string", "enum": pointers} if pointers else {"type": "string"}
    anything = {"type": ["string", "number", "boolean", "array", "object"], "items": {}}
    members = {"pointer": pointer, "quote": {"type": "string"}, "value": anything}
    values: dict[str, Any] = {
        "type": "array",
        "items": {"type": "object", "properties": members, "required": [*members]},
    }
    # "/plans/-" may be answered once for each item that was left out.
    if pointers and not any(each.endswith("/-") for each in pointers):
        values["maxItems"] = len(pointers)
    schema = {"type": "object", "properties": {"values": values}, "required": ["values"]}
    if endpoint.base_url:
        # A local server holds any model to a schema, but offers tools only where the model's chat template has them.
        shape = OutputObjectDefinition(schema, name="report", strict=False)
        return ModelRequestParameters(output_mode="native", output_object=shape)
    report = ToolDefinition(name="report", parameters_json_schema=schema, strict=False, kind="output")
    return ModelRequestParameters(output_mode="tool", output_tools=[report], allow_text_output=False)


def _best_passages(missing: Sequence[Missing], room: int) -> Iterator[MissingPassage]:
    """Yields every field's first passage, then every field's second, for as long as there is room."""
    ranks = zip_longest(*(each.passages for each in missing))
    for passage in dict.fromkeys(passage for rank in ranks for passage in rank if passage):
        room -= estimate_tokens(passage.url + passage.text)
        if room < 0:
            return
        yield passage


def _reported_values(response: ModelResponse) -> list[Any] | None:
    """Reads the values from the tool calls or, where there are none, from JSON in the text."""
    text = response.text or ""
    reports = [call.args for call in response.tool_calls] or [text[text.find("{") : text.rfind("}") + 1]]
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        return [each for report in reports for each in _decoded(_decoded(report)["values"])]
    return None


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _proposed_value(given: dict[str, Any]) -> ProposedValue:
    pointer = str(given.get("pointer") or "").strip().removeprefix("/")[:200]
    return ProposedValue(pointer and f"/{pointer}", given.get("value"), str(given.get("quote") or ""))
