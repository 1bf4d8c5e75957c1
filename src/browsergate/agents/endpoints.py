"""Chooses the model, base URL and API key from the config and the environment."""

import os
from dataclasses import dataclass, field

from browsergate.config.models import ModelSettings
from browsergate.errors import InvalidInput

_KEY_VARIABLES = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "openai-chat": "OPENAI_API_KEY",
    "openai-responses": "OPENAI_API_KEY",
}
_WITHOUT_A_MODEL = "To drive the browser yourself, with no key, use browser_open."


@dataclass(frozen=True)
class Endpoint:
    # In Pydantic AI's naming.
    provider: str
    model: str
    settings: ModelSettings
    base_url: str | None = None
    # None where the provider's own library finds the key, or no key is needed.
    key_variable: str | None = None
    key: str | None = field(default=None, repr=False)


def claude_endpoint(settings: ModelSettings) -> Endpoint:
    return _endpoint("anthropic", settings.claude, settings)


def openai_endpoint(settings: ModelSettings) -> Endpoint:
    return _endpoint("openai", settings.openai, settings)


def chat_endpoint(settings: ModelSettings) -> Endpoint:
    """Returns the model that the config names, or else that of the first provider whose key is set."""
    if settings.name and settings.base_url:
        variable = settings.key_variable
        return Endpoint("openai-chat", settings.name, settings, settings.base_url, variable, _key(variable))
    if settings.name:
        provider, _, model = settings.name.partition(":")
        return _endpoint(provider, model, settings)
    if _variable("ANTHROPIC_API_KEY"):
        return claude_endpoint(settings)
    if _variable("OPENAI_API_KEY"):
        # Servers that stand in for OpenAI all speak Chat Completions, and only some the Responses API.
        return _endpoint("openai-chat" if _variable("OPENAI_BASE_URL") else "openai", settings.openai, settings)
    raise InvalidInput(
        "the agent has no model. Set ANTHROPIC_API_KEY or OPENAI_API_KEY in browsergate's environment, or name "
        f"another provider or a local server under [model] in the config. {_WITHOUT_A_MODEL}"
    )


def _endpoint(provider: str, model: str, settings: ModelSettings) -> Endpoint:
    variable = _KEY_VARIABLES.get(provider)
    return Endpoint(provider, model, settings, key_variable=variable, key=_key(variable))


def _key(variable: str | None) -> str | None:
    if variable and not _variable(variable):
        raise InvalidInput(f"the model needs a key. Set {variable} in browsergate's environment. {_WITHOUT_A_MODEL}")
    return variable and _variable(variable)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
