"""Every request to a model: paid for before it is sent, given a deadline, and tried again where that may help."""

from __future__ import annotations

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Self

from browsergate.agents.conversation import Turn
from browsergate.agents.endpoints import Endpoint
from browsergate.agents.lazy_imports import load
from browsergate.agents.model_errors import diagnose
from browsergate.runs.run import Run

if TYPE_CHECKING:
    from browsergate.agents.pricing import TokenPrice

_FIRST_PAUSE_SECONDS = 0.5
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
        run, settings = self._run, self.endpoint.settings
        estimate = self._price.at_most(input_tokens, settings.max_output_tokens)
        retries, pause = run.permit.budget.retries, _FIRST_PAUSE_SECONDS
        while True:
            async with run.paying(estimate) as charge:
                try:
                    async with asyncio.timeout(settings.timeout_seconds):
                        turn = await request()
                # An SDK's exception can hold the request and its key, so none is let through to a log.
                except Exception as error:
                    fault = diagnose(error, self.endpoint)
                    charge.usd = estimate if fault.billed else 0
                else:
                    # A server that reports no usage has not thereby worked for nothing.
                    charge.usd = self._price.of(turn.usage) if turn.usage.input else estimate
                    run.record("model", model=self.endpoint.model, usd=charge.usd, **asdict(turn.usage))
                    return turn
            run.record("model", model=self.endpoint.model, usd=charge.usd, error=fault.error.text)
            wait = pause * random.uniform(0.5, 1) if fault.retry_after is None else fault.retry_after
            if not fault.passing or not retries or wait > min(_LONGEST_PAUSE_SECONDS, run.spend.seconds_left):
                raise fault.error
            await asyncio.sleep(wait)
            retries, pause = retries - 1, pause * 2
