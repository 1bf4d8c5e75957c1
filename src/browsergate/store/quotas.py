"""Quotas that hold across processes: calls a minute and dollars a day. Each update is one atomic statement."""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Double, bindparam, case, select

from browsergate.errors import BudgetExceeded, RateLimited
from browsergate.store.database import upsert
from browsergate.store.tables import meters

_TAKING: dict[str, Any] = {}


def take_call(connection: Connection, subject: str, per_minute: int) -> None:
    """Takes one call from a token bucket, which is stored as the time at which it will be full again."""
    key, now, interval = f"calls {subject}", time.time(), 60 / per_minute
    room_until = now + 60 - interval
    values = {"subject": key, "now": now, "interval": interval, "room_until": room_until}
    if connection.scalar(_taking(connection), values) is None:
        full_at = connection.execute(select(meters.c.level).where(meters.c.key == key)).scalar_one()
        wait = math.ceil(full_at - room_until)
        raise RateLimited(f"{subject} may make {per_minute} calls a minute (calls_per_minute). Retry in {wait} s.")


def _taking(connection: Connection) -> Any:
    """Built once for each dialect, since building it takes longer than running it."""
    dialect = connection.dialect.name
    if dialect not in _TAKING:
        now, interval, room_until = (bindparam(name, type_=Double) for name in ("now", "interval", "room_until"))
        later = case((meters.c.level > now, meters.c.level), else_=now) + interval
        _TAKING[dialect] = (
            upsert(connection, meters)
            .values(key=bindparam("subject"), level=now + interval)
            .on_conflict_do_update(index_elements=["key"], set_={"level": later}, where=meters.c.level <= room_until)
            .returning(meters.c.level)
        )
    return _TAKING[dialect]


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def add_usd(connection: Connection, subject: str, day: str, usd: float, limit: float = math.inf) -> None:
    """Adds to a day's spending. Past `limit` it raises, which rolls the transaction back."""
    statement = upsert(connection, meters).values(key=f"usd {day} {subject}", level=usd)
    statement = statement.on_conflict_do_update(index_elements=["key"], set_={"level": meters.c.level + usd})
    total = connection.scalar(statement.returning(meters.c.level))
    if total > limit + 1e-9:
        raise BudgetExceeded(
            f"{subject} has used ${total - usd:.4f} of ${limit:g} today (daily_usd), and the next step may cost "
            f"${usd:.4f}. It starts again at 00:00 UTC."
        )
    if math.isfinite(limit):
        # A caller's budget follows from their groups, which nothing else stores.
        noting = upsert(connection, meters).values(key=f"limit {day} {subject}", level=limit)
        connection.execute(noting.on_conflict_do_update(index_elements=["key"], set_={"level": limit}))


@dataclass(frozen=True)
class Spent:
    tenant: str
    # None for the whole tenant.
    name: str | None
    usd: float
    # That of the last paid call.
    limit: float | None


def spent(connection: Connection, day: str) -> list[Spent]:
    def levels(prefix: str) -> dict[str, float]:
        rows = connection.execute(select(meters).where(meters.c.key.startswith(prefix)))
        return {row.key.removeprefix(prefix): row.level for row in rows}

    amounts, limits = levels(f"usd {day} "), levels(f"limit {day} ")
    found = []
    for subject, usd in amounts.items():
        tenant, _, name = subject.removeprefix("tenant ").partition("/")
        found.append(Spent(tenant, name or None, usd, limits.get(subject)))
    return found
