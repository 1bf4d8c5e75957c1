"""The Spend page, which charts the rungs used and the money spent."""

import time
from typing import get_args

from starlette.responses import Response

from browsergate.console.charts import Chart
from browsergate.console.request import ConsoleRequest, page
from browsergate.runs.run import Rung
from browsergate.store import quotas, usage

_DAYS = 14
_MAX_SPENDERS = 100


@page("/spend")
async def spend(visit: ConsoleRequest) -> Response:
    today = int(time.time() // usage.DAY)
    days = range(today - _DAYS + 1, today + 1)
    calls, money = Chart(days, get_args(Rung)), Chart(days, ("usd",))
    for each in await usage.by_day(visit.store, visit.tenant, days[0]):
        calls.add(each.day, each.step, each.runs)
        money.add(each.day, "usd", each.usd)
    spent = await visit.store.read(lambda connection: quotas.spent(connection, quotas.today()))
    spenders = sorted((each for each in spent if visit.sees(each.tenant)), key=lambda each: -each.usd)
    return await visit.render("spend.html", calls=calls, money=money, spenders=spenders[:_MAX_SPENDERS])


ROUTES = (spend,)
