"""Sums the calls and costs for each rung. Past hours are summed once, so charts need not read their runs."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, func, literal_column, select

from browsergate.store.database import Store, upsert
from browsergate.store.tables import hourly_usage, runs

DAY = 86_400
_HOUR = 3600
# A run is dated a moment before its row is stored, and by another machine's clock.
_SETTLED_SECONDS = 300


@dataclass(frozen=True)
class Usage:
    # Since 1970, in UTC.
    day: int
    # Empty for calls that reached no site.
    step: str
    runs: int
    usd: float


async def by_day(store: Store, tenant: str | None, first_day: int) -> list[Usage]:
    """Returns usage by day and rung. The same day and rung may come more than once."""

    def read(connection: Connection) -> list[Usage]:
        summed, until = hourly_usage.c, _summed_until(connection)
        past = select(summed.hour, summed.step, func.sum(summed.runs).label("runs"), func.sum(summed.usd).label("usd"))
        past = past.where(summed.hour >= first_day * 24, summed.hour < until // _HOUR).group_by("hour", "step")
        recent = _by_hour(max(until, first_day * DAY))
        if tenant is not None:
            past, recent = past.where(summed.tenant == tenant), recent.where(runs.c.tenant == tenant)
        rows = [*connection.execute(past), *connection.execute(recent)]
        return [Usage(int(row.hour) // 24, row.step or "", row.runs, row.usd) for row in rows]

    return await store.read(read)


async def sum_past_hours(store: Store, now: float) -> None:
    """Sums each finished hour, up to the first with an unfinished run. Several processes may do this at once."""

    def read(connection: Connection) -> list[dict[str, Any]]:
        unended = connection.scalar(select(func.min(runs.c.started)).where(runs.c.outcome == "running"))
        until = min(now - _SETTLED_SECONDS, unended or now) // _HOUR * _HOUR
        rows = connection.execute(_by_hour(_summed_until(connection)).where(runs.c.started < until))
        return [{**row, "hour": int(row["hour"]), "step": row["step"] or ""} for row in rows.mappings()]

    if rows := await store.read(read):
        await store.write(lambda db: db.execute(upsert(db, hourly_usage).on_conflict_do_nothing(), rows))


def _summed_until(connection: Connection) -> int:
    last: int | None = connection.scalar(select(func.max(hourly_usage.c.hour)))
    return 0 if last is None else (last + 1) * _HOUR


def _by_hour(since: float) -> Select[*tuple[Any, ...]]:
    hour = func.floor(runs.c.started / literal_column(str(_HOUR))).label("hour")
    sums = func.count().label("runs"), func.sum(runs.c.usd).label("usd")
    keys = hour, runs.c.tenant, runs.c.step
    return select(*keys, *sums).where(runs.c.started >= since).group_by(*keys)
