"""A fair queue of calls. The tenant, and then the principal, with the fewest calls running goes first."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from browsergate.config.service import Limits
from browsergate.errors import RateLimited
from browsergate.policy.grants import LOCAL, Principal

MAX_WAITING = 2000
MAX_WAITING_EACH = 200


@dataclass(frozen=True, eq=False)
class _Waiter:
    principal: Principal
    limits: Limits
    turn: asyncio.Future[None]


class Scheduler:
    def __init__(self) -> None:
        self._tenants: Counter[str] = Counter()
        self._principals: Counter[tuple[str, str]] = Counter()
        self._waiters: list[_Waiter] = []

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    async def take(self, principal: Principal, limits: Limits) -> None:
        """Waits for a slot. Raises `RateLimited` if none comes free in time."""
        if self._full(principal, limits) is None:
            self._count(principal, 1)
            return
        own = sum(waiter.principal == principal for waiter in self._waiters)
        waiter = _Waiter(principal, limits, asyncio.get_running_loop().create_future())
        if own < MAX_WAITING_EACH and len(self._waiters) < MAX_WAITING:
            self._waiters.append(waiter)
            try:
                await asyncio.wait([waiter.turn], timeout=limits.queue_seconds)
            except asyncio.CancelledError:
                if waiter.turn.done():
                    self.give_back(principal)
                raise
            finally:
                if not waiter.turn.done():
                    self._waiters.remove(waiter)
        if not waiter.turn.done():
            raise busy(self._full(principal, limits) or "limits.in_flight", limits)

    def give_back(self, principal: Principal) -> None:
        self._count(principal, -1)
        while ready := [waiter for waiter in self._waiters if self._full(waiter.principal, waiter.limits) is None]:
            first = min(ready, key=lambda waiter: self._load(waiter.principal))
            self._waiters.remove(first)
            self._count(first.principal, 1)
            first.turn.set_result(None)

    def _load(self, principal: Principal) -> tuple[int, int]:
        return self._tenants[principal.tenant], self._principals[principal.tenant, principal.name]

    def _full(self, principal: Principal, limits: Limits) -> str | None:
        if self._tenants.total() >= limits.in_flight:
            return "limits.in_flight"
        return None if principal == LOCAL else over_limit(*self._load(principal), limits)

    def _count(self, principal: Principal, change: int) -> None:
        self._tenants += Counter({principal.tenant: change})
        self._principals += Counter({(principal.tenant, principal.name): change})


class Busy(RateLimited):
    """A concurrency limit was reached. Unlike a rate limit, it may clear at any moment."""


def over_limit(of_tenant: int, of_principal: int, limits: Limits) -> str | None:
    """Returns the name of the limit that one more running call would exceed, if any."""
    if of_principal >= limits.concurrent:
        return "limits.concurrent"
    return "limits.tenant_concurrent" if limits.tenant_concurrent and of_tenant >= limits.tenant_concurrent else None


def busy(limit: str, limits: Limits) -> Busy:
    return Busy(f"too many calls are running ({limit}). Retry in {max(1, round(limits.queue_seconds))} s.")
