"""Sends chat requests to a model of any provider, through Pydantic AI."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, cast

from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import UserError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.settings import ModelSettings

from browsergate.agents.conversation import TokenUsage, ToolCall, Turn
from browsergate.agents.endpoints import Endpoint
from browsergate.errors import InvalidInput


class Chat:
    def __init__(self, model: Model, endpoint: Endpoint) -> None:
        self._model, self._endpoint = model, endpoint
        # A server of one's own has a small context, and its models' names say nothing certain.
        self.thinks = not endpoint.base_url and model.profile.get("supports_thinking", False)

    async def request(
        self, messages: Sequence[ModelMessage], tools: ModelRequestParameters, max_tokens: int
    ) -> ModelResponse:
        settings = self._settings(max_tokens)
        return await model_request(
            self._model, messages, model_settings=settings, model_request_parameters=tools, instrument=False
        )

    def _settings(self, max_tokens: int) -> ModelSettings:
        endpoint = self._endpoint
        settings: dict[str, Any] = {"max_tokens": max_tokens}
        if endpoint.provider in ("openai", "openai-responses"):
            settings["openai_store"] = False
        elif endpoint.provider == "anthropic":
            settings["anthropic_cache"] = True
        elif endpoint.base_url and "openai.com" not in endpoint.base_url:
            # Some compatible servers ignore the newer name of this limit, and would write without end.
            settings["extra_body"] = {"max_tokens": max_tokens}
        return cast(ModelSettings, settings)


def turn_of(response: ModelResponse, calls: Sequence[ToolCall] = ()) -> Turn:
    used = response.usage
    return Turn(
        response.text or "",
        tuple(calls),
        TokenUsage(used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens),
        cut=response.finish_reason == "length",
        refusal="its content filter stopped the reply" if response.finish_reason == "content_filter" else None,
    )


@asynccontextmanager
async def open_chat(endpoint: Endpoint) -> AsyncIterator[Chat]:
    # In a thread, since this imports the provider's SDK.
    async with await asyncio.to_thread(_model, endpoint) as model:
        yield Chat(model, endpoint)


def _model(endpoint: Endpoint) -> Model:
    def provider(name: str) -> Provider[Any]:
        # Given no key, the OpenAI provider would send OPENAI_API_KEY to whichever server the config names.
        key = endpoint.key or (endpoint.base_url and "no-key")
        options = {option: value for option, value in (("api_key", key), ("base_url", endpoint.base_url)) if value}
        return infer_provider_class(name)(**options)

    try:
        model = infer_model(f"{endpoint.provider}:{endpoint.model}", provider)
    except (UserError, ImportError, ValueError) as error:
        raise InvalidInput(
            f"the model {endpoint.provider}:{endpoint.model} cannot be used: {str(error).partition(' or pass it')[0]}. "
            "To drive the browser yourself, use browser_open."
        ) from None
    client = getattr(model, "client", None)
    if client is not None and hasattr(client, "max_retries"):
        # The meter retries, so that each attempt is counted.
        client.max_retries = 0
    return model
