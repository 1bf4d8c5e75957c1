"""The `[model]` table of the config file, for the models that agents and extraction use."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, StringConstraints, model_validator

from browsergate.policy.section import Section

ModelName = Annotated[str, StringConstraints(min_length=1)]


class Rates(Section):
    """A model's prices, in US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class ModelSettings(Section):
    # "provider:model" or, with `base_url`, whatever that server calls it. For browser_use_agent and extraction.
    name: ModelName | None = None
    # An OpenAI-compatible server.
    base_url: Annotated[str, StringConstraints(pattern=r"^https?://\S+$")] | None = None
    # The environment variable that holds that server's key. No other key is ever sent to it.
    key_variable: Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")] | None = None
    # Whether the model of `name` fills what extraction leaves.
    extract: bool = True
    claude: ModelName = "claude-sonnet-5-6"
    openai: ModelName = "gpt-6.2-sol"
    prices: dict[str, Rates] = Field(default_factory=dict)
    max_output_tokens: int = Field(4096, ge=16)
    # Added to `max_output_tokens` for a provider's model that thinks, since thinking counts as output.
    thinking_tokens: int = Field(12_000, ge=0)
    context_tokens: int = Field(48_000, ge=2000)
    timeout_seconds: PositiveFloat = 240

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.base_url and not self.name:
            raise ValueError("base_url needs a name: what that server calls the model")
        if self.key_variable and not self.base_url:
            raise ValueError("key_variable goes with base_url. A provider's key is read from its usual variable")
        if self.name and not self.base_url and ":" not in self.name:
            raise ValueError('write name as "provider:model", such as "openai:gpt-6.2-sol", or give a base_url')
        if 2 * self.max_output_tokens > self.context_tokens:
            raise ValueError("max_output_tokens may be at most half of context_tokens")
        return self
