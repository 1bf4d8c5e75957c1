"""Computes what a model's tokens cost."""

import json
from contextlib import suppress
from decimal import Decimal

import genai_prices
from genai_prices.types import ModelPrice

from browsergate.agents.conversation import TokenUsage
from browsergate.agents.endpoints import Endpoint
from browsergate.errors import InvalidInput


class TokenPrice:
    """A model's rates, from the config or from the list that ships with genai-prices. Nothing is fetched."""

    def __init__(self, endpoint: Endpoint) -> None:
        prices = endpoint.settings.prices
        if rates := prices.get(endpoint.model) or prices.get(f"{endpoint.provider}:{endpoint.model}"):
            self._rates = ModelPrice(input_mtok=Decimal(str(rates.input)), output_mtok=Decimal(str(rates.output)))
        else:
            self._rates = _listed(endpoint)

    def of(self, usage: TokenUsage) -> float:
        counts = genai_prices.Usage(
            input_tokens=max(usage.input, usage.cache_read + usage.cache_write),
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            output_tokens=usage.output,
        )
        return float(self._rates.calc_price(counts)["total_price"])

    def at_most(self, input: int, output: int) -> float:
        """Returns the most that a request can cost. Input that is written to a cache can cost more than plain input."""
        return max(self.of(TokenUsage(input, output)), self.of(TokenUsage(input, output, cache_write=input)))


def _listed(endpoint: Endpoint) -> ModelPrice:
    probe = genai_prices.Usage(input_tokens=1000, output_tokens=1000)
    with suppress(LookupError):
        if endpoint.base_url:
            found = genai_prices.calc_price(probe, endpoint.model, provider_api_url=endpoint.base_url)
        else:
            found = genai_prices.calc_price(probe, endpoint.model, provider_id=endpoint.provider)
        # The list has entries with no figures, and those are unknown rather than free.
        if found.total_price:
            return found.model_price
    raise InvalidInput(
        f"no price is known for the model {endpoint.model}, so no budget could be kept. Give it in the config, in "
        "dollars for a million tokens (0 only if it costs you nothing):\n"
        f"[model.prices]\n{json.dumps(endpoint.model)} = {{ input = 0, output = 0 }}"
    )
