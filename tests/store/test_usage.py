from collections import Counter

import pytest

from browsergate.store.database import Store
from browsergate.store.tables import runs
from browsergate.store.usage import DAY, by_day, sum_past_hours


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
async def test_summing_past_hours_changes_no_figure(engine, tmp_path, request):
    store = Store(tmp_path, request.getfixturevalue("postgres") if engine == "postgres" else None)
    made = [
        (10 * DAY - 0.2, "acme", "fetch", "ok"),
        (10 * DAY, "acme", "fetch", "ok"),
        (10 * DAY + 9, "acme", None, "policy_denied"),
        (10 * DAY + 9, "globex", "render", "ok"),
        (11 * DAY, "acme", None, "running"),
        (11 * DAY + 7200, "acme", "agent", "ok"),
    ]
    common = {"owner": "o", "writer": "w", "tool": "t", "usd": 0.5}
    rows = [
        dict(zip(("started", "tenant", "step", "outcome"), each, strict=True), id=str(n), **common)
        for n, each in enumerate(made)
    ]

    async def figures():
        calls, usd = Counter(), 0
        for each in await by_day(store, "acme", 10):
            calls[each.day, each.step] += each.runs
            usd += each.usd
        return calls, usd

    await store.write(lambda connection: connection.execute(runs.insert(), rows))
    before = await figures()
    assert before == ({(10, "fetch"): 1, (10, ""): 1, (11, ""): 1, (11, "agent"): 1}, 2)
    await sum_past_hours(store, 12 * DAY)
    assert await figures() == before

    await store.write(
        lambda connection: connection.execute(runs.update().filter_by(id="4").values(outcome="ok", step="agent"))
    )
    for _ in range(2):
        await sum_past_hours(store, 12 * DAY)
    await store.write(lambda connection: connection.execute(runs.delete()))
    assert await figures() == ({(10, "fetch"): 1, (10, ""): 1, (11, "agent"): 2}, 2)
    store.close()
