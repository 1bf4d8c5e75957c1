"""Sends each request to a model within the budget, with a timeout and retries."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Self

from tenacity import AsyncRetrying, RetryCallState, retry_if_result, wait_random_exponential

from browsergate.agents.conversation import Turn
from browsergate.agents.endpoints import Endpoint
from browsergate.agents.lazy_imports import load
from browsergate.agents.model_errors import ModelError, diagnose
from browsergate.errors import BudgetExceeded
from browsergate.runs.run import Charge, Run
from browsergate.tasks import last_result

if TYPE_CHECKING:
    from browsergate.agents.pricing import TokenPrice

_BACKOFF = wait_random_exponential(multiplier=0.5, min=0.25)
_MAX_BACKOFF_SECONDS = 60

# Sends one request, given the limit on output tokens.
SendRequest = Callable[[int], Awaitable[Turn]]


class ModelMeter:
    def __init__(self, run: Run, endpoint: Endpoint, price: TokenPrice) -> None:
        self._run, self.endpoint, self._price = run, endpoint, price

    @classmethod
    async def open(cls, run: Run, endpoint: Endpoint) -> Self:
        """Raises `InvalidInput` for a model that has no price."""
        return cls(run, endpoint, (await load("pricing")).TokenPrice(endpoint))

    def redact(self, text: str) -> str:
        """Removes known secrets, and lone surrogates, which no SDK can encode."""
        self._run.scope.on_emit()
        return self._run.scope.redactor.scrub(text).encode(errors="replace").decode()

    async def ask(self, request: SendRequest, input_tokens: int, *, thinks: bool) -> Turn:
        """Sends a request, retrying where that may help, and charges each attempt for what it used."""
        run = self._run

        def gives_up(state: RetryCallState) -> bool:
            longest = min(_MAX_BACKOFF_SECONDS, run.spend.seconds_left)
            return state.attempt_number > run.permit.budget.retries or state.upcoming_sleep > longest

        retrying = AsyncRetrying(
            retry=retry_if_result(lambda result: isinstance(result, ModelError) and result.retryable),
            wait=_backoff_seconds,
            stop=gives_up,
            retry_error_callback=last_result,
        )
        result: Turn | ModelError = await retrying(self._ask_once, request, input_tokens, thinks)
        if isinstance(result, ModelError):
            raise result.error
        return result

    async def _ask_once(self, request: SendRequest, input_tokens: int, thinks: bool) -> Turn | ModelError:
        run, settings = self._run, self.endpoint.settings
        async with AsyncExitStack() as stack:
            charge, max_tokens = await self._reserve(stack, input_tokens, settings.thinking_tokens if thinks else 0)
            try:
                async with asyncio.timeout(settings.timeout_seconds):
                    turn = await request(max_tokens)
            # An SDK's exception can hold the request and its key, so none is let through to a log.
            except Exception as error:
                fault = diagnose(error, self.endpoint)
                if not fault.billed:
                    charge.usd = 0
                run.record("model", model=self.endpoint.model, usd=charge.usd, error=fault.error.text)
                return fault
            # A reply that reports no usage is charged the whole reservation.
            if turn.usage.input:
                charge.usd = self._price.of(turn.usage)
            run.record("model", model=self.endpoint.model, usd=charge.usd, **asdict(turn.usage))
            return turn

    async def _reserve(self, stack: AsyncExitStack, input_tokens: int, thinking_tokens: int) -> tuple[Charge, int]:
        """Reserves the most that a request can cost, and returns the charge and the limit on output tokens.

        Providers count thinking against that limit, so it has room for both. A tight budget gets less room to think.
        """

        async def reserve(thinking: int) -> tuple[Charge, int]:
            max_tokens = self.endpoint.settings.max_output_tokens + thinking
            cost = self._price.at_most(input_tokens, max_tokens)
            return await stack.enter_async_context(self._run.paying(cost)), max_tokens

        for thinking in filter(None, (thinking_tokens, thinking_tokens // 2, thinking_tokens // 4)):
            with suppress(BudgetExceeded):
                return await reserve(thinking)
        return await reserve(0)


def _backoff_seconds(state: RetryCallState) -> float:
    asked: float | None = last_result(state).retry_after
    return _BACKOFF(state) if asked is None else asked
