"""Starts a browser session at the hosted service, and charges its cost to the call's budget."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from browsergate.backends.backend_choice import BrowserNeeds
from browsergate.backends.cleanup import Rental, to_the_end
from browsergate.backends.hyperbrowser.api import HyperbrowserApi, ServiceFailed
from browsergate.backends.hyperbrowser.session_options import session_options
from browsergate.errors import GateError
from browsergate.runs.run import Run

_BILL_SECONDS = 3


def affordable_minutes(api: HyperbrowserApi, run: Run) -> int:
    """Returns the session's time limit. Half of the budget is left for whatever else the call pays for."""
    a_minute = api.settings.prices.browser_hour / 60
    affordable = run.spend.left("usd") / 2 / a_minute if a_minute else math.inf
    return max(1, int(min(api.settings.session_minutes, affordable)))


@asynccontextmanager
async def rented_browser(api: HyperbrowserApi, run: Run, needs: BrowserNeeds) -> AsyncIterator[str]:
    """Starts a hosted browser, yields its CDP URL, and stops it afterwards."""
    await api.load()
    minutes, prices = affordable_minutes(api, run), api.settings.prices
    options = session_options(api.settings, run.permit, needs, run.scope.device, minutes)
    rental = Rental(
        api, run, "session", lambda sdk: sdk.sessions.create(options), lambda sdk, id: sdk.sessions.stop(id)
    )
    async with run.paying(minutes * prices.browser_hour / 60) as charge:
        started = time.monotonic()
        try:
            async with rental.running(options=options.model_dump(by_alias=True, exclude_none=True)) as session:
                address = session.ws_endpoint or ""
                if not address.startswith(("ws://", "wss://")):
                    raise ServiceFailed("the hosted service started a session with no CDP address. Try again.")
                # Without this, the service ends the session when the first of our connections closes.
                yield f"{address}{'&' if '?' in address else '?'}keepAlive=true"
        finally:
            if rental.ended:
                charge.usd = (time.monotonic() - started) * prices.browser_hour / 3600 if rental.id else 0
            if rental.ended and rental.id and (credits := await to_the_end(_credits(api, rental.id))) is not None:
                charge.usd = credits * prices.credit


async def _credits(api: HyperbrowserApi, id: str) -> float | None:
    with suppress(GateError, TimeoutError):
        async with asyncio.timeout(_BILL_SECONDS):
            credits = (await api.call("give the session's cost", lambda sdk: sdk.sessions.get(id), 0)).credits_used
            return credits if credits is not None and 0 <= credits < math.inf else None
    return None
