"""Rungs used and money spent."""

import time
from typing import get_args

from starlette.responses import Response

from browsergate.console.charts import Chart
from browsergate.console.visits import Visit, page
from browsergate.runs import meters, usage
from browsergate.runs.run import Rung

_DAYS = 14
_MOST_SPENDERS = 100


@page("/spend")
async def spend(visit: Visit) -> Response:
    today = int(time.time() // usage.DAY)
    days = range(today - _DAYS + 1, today + 1)
    calls, money = Chart(days, get_args(Rung)), Chart(days, ("usd",))
    for each in await usage.by_day(visit.store, visit.tenant, days[0]):
        calls.add(each.day, each.step, each.runs)
        money.add(each.day, "usd", each.usd)
    spent = await visit.store.read(lambda connection: meters.spent(connection, meters.today()))
    spenders = sorted((each for each in spent if visit.sees(each.tenant)), key=lambda each: -each.usd)
    return await visit.render("spend.html", calls=calls, money=money, spenders=spenders[:_MOST_SPENDERS])


ROUTES = (spend,)
