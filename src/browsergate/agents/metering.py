"""Every request to a model: paid for before it is sent, given a deadline, and tried again where that may help."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Self

from tenacity import AsyncRetrying, RetryCallState, retry_if_result, wait_random_exponential

from browsergate.agents.conversation import Turn
from browsergate.agents.endpoints import Endpoint
from browsergate.agents.lazy_imports import load
from browsergate.agents.model_errors import ModelError, diagnose
from browsergate.runs.run import Run
from browsergate.tasks import last_result

if TYPE_CHECKING:
    from browsergate.agents.pricing import TokenPrice

_BACKOFF = wait_random_exponential(multiplier=0.5, min=0.25)
_LONGEST_PAUSE_SECONDS = 60


class ModelMeter:
    def __init__(self, run: Run, endpoint: Endpoint, price: TokenPrice) -> None:
        self._run, self.endpoint, self._price = run, endpoint, price

    @classmethod
    async def open(cls, run: Run, endpoint: Endpoint) -> Self:
        """Raises for a model that has no price."""
        return cls(run, endpoint, (await load("pricing")).TokenPrice(endpoint))

    def fit_to_send(self, text: str) -> str:
        """Without known secrets, and without the halves of surrogate pairs that no SDK can encode."""
        self._run.scope.on_emit()
        return self._run.scope.redactor.scrub(text).encode(errors="replace").decode()

    async def ask(self, request: Callable[[], Awaitable[Turn]], input_tokens: int) -> Turn:
        run = self._run

        def gives_up(state: RetryCallState) -> bool:
            longest = min(_LONGEST_PAUSE_SECONDS, run.spend.seconds_left)
            return state.attempt_number > run.permit.budget.retries or state.upcoming_sleep > longest

        retrying = AsyncRetrying(
            retry=retry_if_result(lambda result: isinstance(result, ModelError) and result.passing),
            wait=_pause,
            stop=gives_up,
            retry_error_callback=last_result,
        )
        result: Turn | ModelError = await retrying(self._ask_once, request, input_tokens)
        if isinstance(result, ModelError):
            raise result.error
        return result

    async def _ask_once(self, request: Callable[[], Awaitable[Turn]], input_tokens: int) -> Turn | ModelError:
        run, settings = self._run, self.endpoint.settings
        estimate = self._price.at_most(input_tokens, settings.max_output_tokens)
        async with run.paying(estimate) as charge:
            try:
                async with asyncio.timeout(settings.timeout_seconds):
                    turn = await request()
            # An SDK's exception can hold the request and its key, so none is let through to a log.
            except Exception as error:
                fault = diagnose(error, self.endpoint)
                charge.usd = estimate if fault.billed else 0
                run.record("model", model=self.endpoint.model, usd=charge.usd, error=fault.error.text)
                return fault
            # A server that reports no usage has not thereby worked for nothing.
            charge.usd = self._price.of(turn.usage) if turn.usage.input else estimate
            run.record("model", model=self.endpoint.model, usd=charge.usd, **asdict(turn.usage))
            return turn


def _pause(state: RetryCallState) -> float:
    asked: float | None = last_result(state).retry_after
    return _BACKOFF(state) if asked is None else asked
